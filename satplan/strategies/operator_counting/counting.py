"""Find the best counts that no cut rules out, and try to put them in order."""

from collections.abc import Generator, Iterator
from itertools import count

import numpy as np

from satplan.options import MAX_LENGTH_BOUND
from satplan.rows import Ints
from satplan.strategies.operator_counting.cutting import CuttingPlanes
from satplan.strategies.operator_counting.diving import Candidate, dive
from satplan.strategies.operator_counting.integer import best_counts
from satplan.strategies.operator_counting.sequencing import put_in_order, stand_in_classes

MAX_FAILURES = 12
"""Rounds since the bound last rose that gave no new cut, or lagged behind the gap."""
ORDERING_CONFLICTS = 2000
STAND_IN_CONFLICTS = 12_000
"""For counts that still break cuts. They are tried ever more rarely, so they get more."""


class Counting:
    def __init__(self, planes: CuttingPlanes) -> None:
        self._planes = planes
        self._strips = planes.strips
        self._classes = stand_in_classes(planes.strips)
        self._random = np.random.default_rng(0)
        self._tried: set[bytes] = set()
        self._effort = 0.5

    def run(self) -> Iterator[None]:
        planes, strips = self._planes, self._strips
        # Actions that touch few atoms are the least likely to get in each other's way.
        footprint = strips.needs.sizes + strips.adds.sizes + strips.deletes.sizes
        planes.relaxation.favour(np.clip(8 + int(np.median(footprint)) - footprint, 1, 16))
        failures = 0
        for round_ in count(1):
            bound, known = planes.bound, len(planes.relaxation.cuts)
            if failures == MAX_FAILURES or not (yield from planes.tighten(6)):
                return
            candidate = yield from dive(planes, planes.bound, self._random)
            candidate = candidate or (yield from self._solve_in_integers(round_))
            if candidate and candidate.meets_all_cuts:
                yield from self._order(candidate.counts, np.arange(strips.num_actions))
                yield from self._order(candidate.counts, self._classes)
                planes.relaxation.favour(self._random.integers(1, 17, strips.num_actions))
            elif candidate and round_ > 1 and round_.bit_count() == 1:
                yield from self._order(candidate.counts, self._classes, STAND_IN_CONFLICTS)
            is_idle = known == len(planes.relaxation.cuts) or planes.bound < planes.gap.lower_bound
            failures = 0 if planes.bound > bound else failures + is_idle

    def _solve_in_integers(self, seed: int) -> Generator[None, None, Candidate | None]:
        """Only values a little above the bound are looked at, as few actions fit in those."""
        planes, weights = self._planes, self._strips.weights
        most = min(planes.gap.upper_bound - 1, planes.bound + planes.bound // 20)
        uses = np.full(len(weights), MAX_LENGTH_BOUND)
        for room, sizes in ((planes.prices.room(most), planes.prices.extras), (most, weights)):
            uses[sizes > 0] = np.minimum(uses[sizes > 0], max(room, 0) // sizes[sizes > 0])
        bound, counts = yield from best_counts(
            planes.relaxation.cuts, weights, uses, planes.bound, most, self._effort, seed
        )
        if bound == planes.bound and (counts is None or counts @ weights > bound):
            self._effort *= 2
        planes.raise_bound(bound)
        yield
        if counts is None:
            return None
        return Candidate(counts, not planes.separate(counts.astype(float), thorough=True))

    def _order(
        self, counts: Ints, classes: Ints, conflicts: int = ORDERING_CONFLICTS
    ) -> Iterator[None]:
        gap = self._planes.gap
        key = np.bincount(classes, counts)[classes].astype(np.int32).tobytes()
        is_of_interest = gap.lower_bound <= counts @ self._strips.weights < gap.upper_bound
        if is_of_interest and key not in self._tried:
            self._tried.add(key)
            plan = yield from put_in_order(self._strips, counts, classes, conflicts)
            if plan is not None:
                gap.offer_plan(plan)
            yield
