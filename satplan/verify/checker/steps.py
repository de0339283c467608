"""Parallel steps, derived here anew so that a fault in the planner's own rule cannot pass.

An action *relies on* its precondition, and on both values of what its effect conditions read. A
derived literal stands for every literal that its rules read, in turn. One action *interferes* with
another if it may set the opposite of a literal that the other relies on or may set. A *step* is
made of distinct actions that all apply in one state, none interfering with another.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from satplan.task import Task


def footprints(task: Task, actions: Iterable[int]) -> Iterator[tuple[set[int], set[int]]]:
    """For each action, the fluent literals that it may undo, and those that no other may undo."""
    read_by_rules: dict[int, set[int]] = defaultdict(set)
    for head, body in zip(task.rules.heads.tolist(), task.rules.bodies.lists(), strict=True):
        read_by_rules[2 * head].update(body)
        read_by_rules[2 * head + 1].update(lit ^ 1 for lit in body)

    @cache
    def in_fluents(lit: int) -> set[int]:
        found, newest = set(), {lit}
        while newest:
            found |= newest
            newest = {part for whole in newest for part in read_by_rules[whole]} - found
        return {part for part in found if part < 2 * task.num_fluents}

    for action in actions:
        may_set = task.effects.row(action).tolist()
        relied_on = task.preconditions.row(action).tolist()
        for effect in task.conditional_by_action.row(action).tolist():
            may_set.append(int(task.conditional.literals[effect]))
            for lit in task.conditional.conditions.row(effect).tolist():
                relied_on += [lit, lit ^ 1]
        yield {lit ^ 1 for lit in may_set}, set(may_set).union(*map(in_fluents, relied_on))


def count_steps(task: Task, plan: Sequence[int]) -> int:
    """The fewest steps that legal actions can be cut into, in their order.

    The end of a step is a step too, so nothing is lost by making each as long as it can be.
    """
    states, prints = task.trajectory(plan), footprints(task, plan)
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
