"""Landmarks that given counts miss, found by growing the set of actions that they use."""

from collections.abc import Iterator

import numpy as np

from satplan.rows import Ints
from satplan.runtime.bits import pack
from satplan.runtime.native import Call
from satplan.strategies.operator_counting.counts import Cut, Floats
from satplan.strategies.operator_counting.reachability import (
    FULL_USE,
    Actions,
    Growth,
    Pairs,
    Singles,
    grow_by_pairs,
    grow_by_singles,
)
from satplan.transforms.strips import Strips

WORK_PER_ROUND = 8_000_000
"""Inner-loop steps after which a round makes do with the landmarks that it has."""


def _scratch(size: int) -> Ints:
    return np.zeros(size, np.int32)


class LandmarkFinder:
    def __init__(self, strips: Strips) -> None:
        self._strips = strips
        self._random = np.random.default_rng(0)
        atoms, actions = strips.num_atoms, strips.num_actions
        initial = np.flatnonzero(strips.initial).astype(np.int32)
        tables = Actions(strips.needs, strips.adds, strips.deletes, strips.needed_by, initial)
        self._growth = Growth._make([*map(_scratch, [actions] * 4), np.zeros(1, np.int64)])
        self._open_goals = strips.goal[~strips.initial[strips.goal]]
        self._target = _scratch(1)
        singles = Singles(*map(_scratch, (atoms, atoms, actions, atoms)))
        self._by_singles = grow_by_singles.bind(tables, self._growth, singles, self._target)

        start = pack(strips.initial)
        self._start_table = np.outer(strips.initial, start).ravel()
        self._table = self._start_table.copy()
        scratch = map(_scratch, (atoms, atoms, atoms, atoms, 2, actions, actions))
        pairs = Pairs._make([self._table, self._table.copy(), *scratch, start])
        self._by_pairs, self._by_pairs_for_all = (
            grow_by_pairs.bind(tables, self._growth, pairs, target).sized(100 * atoms * actions)
            for target in (self._target, strips.goal)
        )
        self._by_singles.sized(100 * len(strips.goal) * actions)

    def ignoring_deletes(self, counts: Floats, extras: Ints) -> list[Cut]:
        return self._round(counts, extras, self._each_goal(self._by_singles))

    def by_pairs(self, counts: Floats, extras: Ints) -> list[Cut]:
        found = self._round(counts, extras, self._each_goal(self._by_pairs))
        if found or not len(self._open_goals):
            return found
        return self._round(counts, extras, iter([self._by_pairs_for_all]))

    def _each_goal(self, call: Call) -> Iterator[Call]:
        for goal in self._random.permutation(self._open_goals):
            self._target[0] = goal
            yield call

    def _round(self, counts: Floats, extras: Ints, calls: Iterator[Call]) -> list[Cut]:
        """Cheap actions are tried first, which leaves the dear ones to the landmark."""
        growth = self._growth
        growth.uses[:] = np.minimum(counts, 1) * FULL_USE * 1.02
        growth.order[:] = np.lexsort((self._random.random(len(counts)), extras, -growth.uses))
        growth.work[0] = 0
        found = []
        for call in calls:
            if call is not self._by_singles:
                self._table[:] = self._start_table
            if (size := call.run()) >= 0:
                found.append(Cut(np.sort(growth.landmark[:size])))
            if growth.work[0] > WORK_PER_ROUND * (1 if found else 5):
                break
        return found
