"""Strong stubborn sets, computed over literals (Roeger, Helmert, Seipp and Sievers 2020).

Of independent actions, only one order is tried. Some reordering of every plan survives, so
existence and every optimum are preserved, but revisits and steps are not.
"""

from typing import NamedTuple

import numpy as np

from satplan.bits import has_bit
from satplan.native import jitable
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task

_TRIAL = 1500
"""Applicable actions seen before deciding whether the pruning pays."""


class Stubborn(NamedTuple):
    goal: Ints
    preconditions: Rows
    effects: Rows
    actions_for: Rows
    """Row 2l has the actions that set literal l, and row 2l + 1 those that need it."""
    tally: Ints
    """Whether the pruning is on, and how many actions it has seen and kept."""
    is_queued: Bools
    is_member: Bools
    queue: Ints


def new_stubborn(task: Task, wanted: bool) -> Stubborn:
    is_on = wanted and not len(task.conditional.actions) and task.num_facts == task.num_fluents
    effects, preconditions = task.effects, task.preconditions
    roles = effects.with_items(2 * effects.items).beside(
        preconditions.with_items(2 * preconditions.items + 1)
    )
    rows = 4 * task.num_facts
    return Stubborn(
        np.ascontiguousarray(task.goal, np.int32),
        preconditions,
        effects,
        roles.transposed(rows),
        np.array([is_on, 0, 0], np.int64),
        np.zeros(rows, bool),
        np.zeros(task.num_actions, bool),
        np.zeros(rows + 1, np.int32),
    )


@jitable
def select(stubborn: Stubborn, state: Ints, actions: Ints, count: int) -> int:
    """Keep the applicable actions that are in a stubborn set of this non-goal state."""
    tally = stubborn.tally
    if not tally[0]:
        return count
    _grow(stubborn, state)
    kept = 0
    for i in range(count):
        actions[kept] = actions[i]
        kept += stubborn.is_member[actions[i]]
    tally[1] += count
    tally[2] += kept
    if tally[1] > _TRIAL and 10 * tally[2] > 7 * tally[1]:
        tally[0] = 0
    return kept


@jitable
def _grow(stubborn: Stubborn, state: Ints) -> None:
    preconditions, effects, actions_for = (
        stubborn.preconditions,
        stubborn.effects,
        stubborn.actions_for,
    )
    for row in range(len(stubborn.is_queued)):
        stubborn.is_queued[row] = False
    for action in range(len(stubborn.is_member)):
        stubborn.is_member[action] = False
    size = _enqueue(stubborn, 0, 2 * _unmet(stubborn, stubborn.goal, 0, len(stubborn.goal), state))
    while size:
        size -= 1
        row = stubborn.queue[size]
        for i in range(actions_for.starts[row], actions_for.starts[row + 1]):
            action = actions_for.items[i]
            if stubborn.is_member[action]:
                continue
            stubborn.is_member[action] = True
            first, last = preconditions.starts[action], preconditions.starts[action + 1]
            unmet = _unmet(stubborn, preconditions.items, first, last, state)
            if unmet >= 0:
                size = _enqueue(stubborn, size, 2 * unmet)
                continue
            for j in range(first, last):
                size = _enqueue(stubborn, size, 2 * (preconditions.items[j] ^ 1))
            for j in range(effects.starts[action], effects.starts[action + 1]):
                size = _enqueue(stubborn, size, 2 * (effects.items[j] ^ 1))
                size = _enqueue(stubborn, size, 2 * (effects.items[j] ^ 1) + 1)


@jitable
def _unmet(stubborn: Stubborn, literals: Ints, first: int, last: int, state: Ints) -> int:
    """A false literal, by preference one whose achievers are members anyway; or -1."""
    found = -1
    for i in range(first, last):
        lit = int(literals[i])
        if has_bit(state, lit >> 1) == lit & 1:
            if stubborn.is_queued[2 * lit]:
                return lit
            found = lit if found < 0 else min(found, lit)
    return found


@jitable
def _enqueue(stubborn: Stubborn, size: int, row: int) -> int:
    if stubborn.is_queued[row]:
        return size
    stubborn.is_queued[row] = True
    stubborn.queue[size] = row
    return size + 1
