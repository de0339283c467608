"""When actions may share a parallel step: the meaning of `--objective steps`.

Two actions interfere if one may set a literal whose opposite the other relies on or may set.
Distinct actions that all apply in a state and do not interfere run in any order, to the same end.
"""

from collections.abc import Sequence

import numpy as np

from satplan.rows import Rows
from satplan.task import Task


def relied_on(task: Task) -> Rows:
    """For each action, the fluent literals that must not be undone beside it.

    These are its preconditions and both values of what its effect conditions read. A derived
    literal stands for every fluent literal that can support it.
    """
    if not len(task.conditional.actions) and task.num_facts == task.num_fluents:
        return task.preconditions
    read = task.effect_conditions
    direct = task.preconditions.beside(read).beside(read.with_items(read.items ^ 1)).distinct()
    used, position = np.unique(direct.items, return_inverse=True)
    supports = _supports(task, used.tolist()).take(position)
    return Rows.grouped(direct.owners[supports.owners], supports.items, task.num_actions).distinct()


def _supports(task: Task, literals: list[int]) -> Rows:
    bodies = task.rules.bodies
    feeds = Rows.grouped(task.rules.heads[bodies.owners], bodies.items, task.num_facts).lists()
    supports = []
    for root in literals:
        seen, pending = {root}, [root]
        while pending:
            lit = pending.pop()
            fresh = {part ^ (lit & 1) for part in feeds[lit >> 1]} - seen
            seen |= fresh
            pending += fresh
        supports.append([lit for lit in seen if lit >> 1 < task.num_fluents])
    return Rows.of(supports)


def split_into_steps(task: Task, plan: Sequence[int]) -> list[list[int]]:
    """Cut a legal plan into the fewest parallel steps that keep its order.

    Taking as many actions as fit is best, since any part of a step is a step.
    """
    relies = relied_on(task)
    steps: list[list[int]] = []
    needed: set[int] = set()
    written: set[int] = set()
    start: frozenset[int] = frozenset()
    for action, state in zip(plan, task.trajectory(plan), strict=False):
        writes = set(task.possible_effects.row(action).tolist())
        needs = writes.union(relies.row(action).tolist())
        if (
            not steps
            or action in steps[-1]
            or not task.is_applicable(action, start)
            or any(lit ^ 1 in needed for lit in writes)
            or any(lit ^ 1 in written for lit in needs)
        ):
            steps.append([])
            needed, written, start = set(), set(), state
        steps[-1].append(action)
        needed |= needs
        written |= writes
    return steps
