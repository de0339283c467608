"""The search's cost partitionings, held back to what the checker can verify and in its layout."""

from dataclasses import replace

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Ints, Rows
from satplan.search.heuristics.pattern_databases import Collection, Pattern
from satplan.search.heuristics.projection import IMPOSSIBLE
from satplan.task import Task
from satplan.verify.checker.kinds import ClosedSet
from satplan.verify.checker.projections import DEAD_END, MAX_SUMS, UNREACHABLE, Projector


class CheckableCollection(Collection):
    """It sees no more than the checker: disjoint variables, forward mutexes, no effect conditions.

    Its projections then have every transition that the checker's have.
    """

    def __init__(self, projector: Projector, structure: Structure, weights: Ints) -> None:
        task = _with_opaque_conditions(projector.task)
        known = Structure(task)
        known.mutex_groups, known.along_plans = projector.variables, structure.mutexes
        super().__init__(task, known, weights)
        self._projector = projector
        self._kept: list[Ints] = []
        self._tables: list[list[tuple[Pattern, Ints]]] = []
        self._patterns_listed = 0

    def keep_candidate(self) -> None:
        if self._projector.transitions_by_action(self._candidate).sum() <= tuning.TABLE_TRANSITIONS:
            super().keep_candidate()

    def partition_for(self, state: Ints) -> bool:
        """Unlike a search, a proof must keep every sum by which it has ever left a state out."""
        is_full = len(self._kept) == MAX_SUMS or sum(map(len, self._kept)) > tuning.TABLE_ENTRIES
        if is_full or not self.patterns:
            return False
        super().partition_for(state)
        sums = self._sums[: self.num_states].astype(np.int64)
        if int(sums.max()) * self.unit >= DEAD_END:
            return False
        sums = np.where(sums < 0, DEAD_END, sums * self.unit)
        places = self._abstract_states(state[None])[0]
        best = max((old[places[places < len(old)]].sum() for old in self._kept), default=-1)
        if sums[places].sum() <= best:
            return False
        self._kept.append(sums.copy())
        sums[self.pool.kinds[: len(sums)] == IMPOSSIBLE] = UNREACHABLE
        parts = np.split(sums, self.pool.state_starts[1 : len(self.patterns)])
        tables = [
            (pattern, self._widened(pattern, table))
            for index, (pattern, table) in enumerate(zip(self.patterns, parts, strict=True))
            # A table that knows only dead ends is needed in just one sum.
            if (table[(table < DEAD_END) | (index >= self._patterns_listed)] > 0).any()
        ]
        self._patterns_listed = len(self.patterns)
        self._tables += [tables] if tables else []
        return True

    def _widened(self, pattern: Pattern, table: Ints) -> Ints:
        """The checker gives every variable a value for "none", even if it always has another."""
        shape = [self.domain_sizes[variable] for variable in reversed(pattern)]
        wide = np.full([self._projector.sizes[v] for v in reversed(pattern)], UNREACHABLE)
        wide[tuple(slice(-size, None) for size in shape)] = table.reshape(shape)
        return wide.ravel()

    def added_to(self, proof: ClosedSet) -> ClosedSet:
        listed = [item for tables in self._tables for item in tables]
        return proof._replace(
            patterns=Rows.of(pattern for pattern, _ in listed),
            entries=np.concatenate([np.zeros(0, np.int64), *(table for _, table in listed)]),
            partitions=np.array([len(tables) for tables in self._tables], np.int64),
        )


def _with_opaque_conditions(task: Task) -> Task:
    """Each effect's condition becomes one new derived fact, about which nothing is known."""
    count = len(task.conditional.actions)
    conditions = Rows.sized(np.ones(count), np.full(count, 2 * task.num_facts))
    return replace(
        task,
        fact_names=[*task.fact_names, "<unknown>"],
        conditional=task.conditional._replace(conditions=conditions),
    )
