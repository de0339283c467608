"""Parallel steps, derived here anew so that a fault in the planner's own rule cannot pass.

An action *relies on* its precondition, and on both values of what its effect conditions read. A
derived literal stands for every literal that its rules read, in turn. One action *interferes* with
another if it may set the opposite of a literal that the other relies on or may set. A *step* is
made of distinct actions that all apply in one state, none interfering with another.

A numeric variable is like a literal on which its readers rely, and which its writers undo. A
constraint is like one that is both relied on and undone by each action that may change what it
reads.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from satplan.task import Task
from satplan.task.numbers import COST

Footprint = tuple[set[int], set[int]]
"""What an action may undo, and what no other may undo. Literals, and past those, other things."""


def footprints(task: Task, actions: Iterable[int]) -> Iterator[Footprint]:
    first_variable = 2 * task.num_facts
    first_constraint = first_variable + len(task.numbers.variables)
    read_by_rules: dict[int, set[int]] = defaultdict(set)
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        read_by_rules[2 * head].update(body)
        read_by_rules[2 * head + 1].update(lit ^ 1 for lit in body)

    for fact, polynomial, _ in task.numbers.conditions:
        read = {first_variable + variable for variable in polynomial.variables}
        read_by_rules[2 * fact] = read_by_rules[2 * fact + 1] = read

    @cache
    def in_fluents(lit: int) -> set[int]:
        found, newest = set(), {lit}
        while newest:
            found |= newest
            newest = {part for whole in newest for part in read_by_rules[whole]} - found
        return {part for part in found if not 2 * task.num_fluents <= part < first_variable}

    watched = [
        set().union(*(in_fluents(lit ^ sign) for lit in each.literals for sign in (0, 1)))
        for each in task.constraints
    ]
    for action in actions:
        may_set, read_by_effects = task.effects.row(action).tolist(), []
        for effect in task.conditional_by_action.row(action).tolist():
            may_set.append(int(task.conditional.literals[effect]))
            read_by_effects += task.conditional.conditions.row(effect).tolist()
        undoes, keeps = {lit ^ 1 for lit in may_set}, set(may_set)
        for variable, amount, condition, divisor in task.numbers.effects_of(action):
            undoes |= set() if variable == COST else {first_variable + variable}
            keeps |= {first_variable + other for other in amount.variables | divisor.variables}
            read_by_effects += condition
        relied_on = [lit ^ sign for lit in read_by_effects for sign in (0, 1)]
        keeps.update(*map(in_fluents, [*task.preconditions.row(action).tolist(), *relied_on]))
        touched = {c for c, reads in enumerate(watched, first_constraint) if reads & undoes}
        yield undoes | touched, keeps | touched


def count_steps(task: Task, plan: Sequence[int], given: Sequence[Footprint] = ()) -> int:
    """The fewest steps that legal actions can be cut into, in their order.

    The end of a step is a step too, so nothing is lost by making each as long as it can be.
    Footprints are `given`, by action, if the task has monitors that must not count.
    """
    states = task.trajectory(plan)
    prints = map(given.__getitem__, plan) if given else footprints(task, plan)
    count = first = 0
    step_undoes: set[int] = set()
    step_keeps: set[int] = set()
    for position, (action, (undoes, keeps)) in enumerate(zip(plan, prints, strict=True)):
        joins = action not in plan[first:position] and task.is_applicable(action, states[first])
        if not count or not joins or undoes & step_keeps or keeps & step_undoes:
            count, first, step_undoes, step_keeps = count + 1, position, set(), set()
        step_undoes |= undoes
        step_keeps |= keeps
    return count
