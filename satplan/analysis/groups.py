"""Groups of fluents of which at most one is true: the task's finite-domain variables."""

from collections.abc import Iterator

import numpy as np

from satplan.rows import Bools, Rows
from satplan.task import Task

_GROUPS_PER_FLUENT = 3
"""A fluent seeds no more groups once it is in this many, as cliques can be countless."""


def mutex_groups(task: Task, exclusive: Bools) -> Rows:
    """Cliques of the `exclusive` matrix, grown along the actions that trade a fluent for another.

    Following the trades finds the natural variables, such as the place of one package.
    """
    effects = task.possible_effects
    adds = effects.where(effects.items & 1 == 0)
    deletes = effects.where(effects.items & 1 == 1)
    gained = adds.take(deletes.owners)
    trades = np.zeros_like(exclusive)
    trades[deletes.items[gained.owners] >> 1, gained.items >> 1] = True
    partners = _as_integers((trades | trades.T) & exclusive)
    rivals = _as_integers(exclusive)

    groups: list[list[int]] = []
    grouped_with = [0] * task.num_fluents
    memberships = [0] * task.num_fluents
    for seed in range(task.num_fluents):
        while memberships[seed] < _GROUPS_PER_FLUENT and (
            frontier := partners[seed] & ~grouped_with[seed]
        ):
            members, compatible, near = 1 << seed, rivals[seed], partners[seed]
            while frontier:
                fluent = (frontier & -frontier).bit_length() - 1
                members |= 1 << fluent
                compatible &= rivals[fluent]
                near |= partners[fluent]
                frontier = near & compatible
            groups.append(list(_members(members)))
            for fluent in groups[-1]:
                grouped_with[fluent] |= members
                memberships[fluent] += 1
    return Rows.of(groups)


def always_one_true(task: Task, groups: Rows) -> Bools:
    """The groups with a true member at the start, and a sure add beside every possible delete."""
    groups_of = groups.transposed(task.num_fluents)

    def touched(effects: Rows, negated: int) -> Rows:
        chosen = effects.where(effects.items & 1 == negated)
        hit = groups_of.take(chosen.items >> 1)
        return Rows(hit.starts[chosen.starts], hit.items)

    emptied = touched(task.possible_effects, 1)
    whole = groups.count_where(task.initial[groups.items]) == 1
    whole[emptied.items[~emptied.within(touched(task.effects, 0))]] = False
    return np.asarray(whole, bool)


def partition(task: Task, groups: Rows) -> Rows:
    """Give each fluent to one group. Whole groups with a goal choose first, then large ones."""
    is_goal = np.zeros(2 * task.num_facts, bool)
    is_goal[task.goal] = True
    preferred = (groups.count_where(is_goal[2 * groups.items]) == 1) & always_one_true(task, groups)
    ranked = groups.take(np.lexsort((-groups.sizes, ~preferred))).lists()
    free = set(range(task.num_fluents))
    variables = []
    for whole_only in (True, False):
        for group in ranked:
            members = [fluent for fluent in group if fluent in free]
            if len(members) >= (len(group) if whole_only else 2):
                variables.append(members)
                free.difference_update(members)
    return Rows.of(variables + [[fluent] for fluent in sorted(free)])


def _as_integers(matrix: Bools) -> list[int]:
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
