"""When actions may share a parallel step: the meaning of `--objective steps`.

Two actions interfere if one may set a literal whose opposite the other relies on or may set.
Distinct actions that all apply in a state and do not interfere run in any order, to the same end.
So actions also interfere if one changes a numeric variable that the other reads; increases commute.
"""

from collections.abc import Iterator, Sequence, Set
from itertools import pairwise, starmap
from operator import xor
from typing import cast

import numpy as np

from satplan.rows import Rows
from satplan.task import State, Task
from satplan.task.numbers import COST


def relied_on(task: Task) -> Rows:
    """For each action, the fluent literals that must not be undone beside it.

    These are its preconditions and both values of what its effect conditions read. A derived
    literal stands for every fluent literal that can support it. Variable v counts as the fluent
    `num_facts + v`, on whose falsity its readers rely, and which its writers set.
    """
    if not (task.conditional or task.numbers) and task.num_facts == task.num_fluents:
        return task.preconditions
    read = task.effect_conditions
    if effects := task.numbers.effects:
        read = read.beside(Rows.of([lit for e in each for lit in e.condition] for each in effects))
    direct = task.preconditions.beside(read).beside(read.with_items(read.items ^ 1)).distinct()
    used, position = np.unique(direct.items, return_inverse=True)
    supports = supports_of(task, used.tolist()).take(position)
    relied = Rows.grouped(direct.owners[supports.owners], supports.items, task.num_actions)
    if effects:
        amounts = (
            [v for e in es for v in e.amount.variables | e.divisor.variables] for es in effects
        )
        variables = Rows.of(amounts)
        relied = relied.beside(variables.with_items(2 * (task.num_facts + variables.items) + 1))
    return relied.distinct()


def written(task: Task) -> Rows:
    """For each action, the literals that it may set. Variables count as in `relied_on`."""
    if not task.numbers.effects:
        return task.possible_effects
    variables = Rows.of(
        [e.variable for e in es if e.variable != COST] for es in task.numbers.effects
    )
    return task.possible_effects.beside(
        variables.with_items(2 * (task.num_facts + variables.items))
    )


def supports_of(task: Task, literals: list[int]) -> Rows:
    """For each literal, the fluent literals and the variables on which it rests."""
    bodies = task.rules.bodies
    feeds = Rows.grouped(task.rules.heads[bodies.owners], bodies.items, task.num_facts).lists()
    supports, conditions = [], task.numbers.by_fact
    for root in literals:
        seen, pending = {root}, [root]
        while pending:
            lit = pending.pop()
            fresh = {part ^ (lit & 1) for part in feeds[lit >> 1]} - seen
            seen |= fresh
            pending += fresh
        compared = [conditions[lit >> 1].polynomial for lit in seen if lit >> 1 in conditions]
        variables = [2 * (task.num_facts + v) + 1 for each in compared for v in each.variables]
        supports.append([lit for lit in seen if lit >> 1 < task.num_fluents] + variables)
    return Rows.of(supports)


def split_into_steps(task: Task, plan: Sequence[int]) -> list[list[int]]:
    """Cut a legal plan into the fewest parallel steps that keep its order.

    Taking as many actions as fit is best, since any part of a step is a step.
    """
    relies, sets = relied_on(task), written(task)
    steps: list[list[int]] = []
    taken, needed, touched, flipped = (set[int]() for _ in range(4))
    for action, flips in zip(plan, _flips(task, plan), strict=False):
        writes = set(sets.row(action).tolist())
        needs = writes.union(relies.row(action).tolist())
        if (
            not steps
            or action in taken
            # It applies now, so it applied at the step's start unless what it needs has flipped.
            or any(lit >> 1 in flipped for lit in task.preconditions.row(action).tolist())
            or any(lit ^ 1 in needed for lit in writes)
            or any(lit ^ 1 in touched for lit in needs)
        ):
            steps.append([])
            taken, needed, touched, flipped = set(), set(), set(), set()
        steps[-1].append(action)
        taken.add(action)
        needed |= needs
        touched |= writes
        flipped ^= flips
    return steps


def _flips(task: Task, plan: Sequence[int]) -> Iterator[Set[int]]:
    """The facts that each action changes. Whole states are built only if derived facts matter."""
    reads = task.preconditions.items, task.conditional.conditions.items
    if any(literals.max(initial=-1) >= 2 * task.num_fluents for literals in reads):
        yield from starmap(xor, pairwise(task.trajectory(plan)))
        return
    state = set(np.flatnonzero(task.initial).tolist())
    for action in plan:
        fired = set(task.fired_effects(action, cast(State, state)))
        winners = (lit for lit in fired if not (lit & 1 and lit ^ 1 in fired))
        flips = {lit >> 1 for lit in winners if (lit >> 1 in state) == lit & 1}
        state ^= flips
        yield flips
