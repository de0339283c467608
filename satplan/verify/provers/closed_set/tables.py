"""The pattern databases of A*, with every cost partitioning that a closed set has relied on."""

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END
from satplan.analysis.structure import Structure
from satplan.rows import Bools, Ints, Rows
from satplan.search.heuristics.cost_partitioning import Lookup
from satplan.search.heuristics.pattern_databases import Collection, unit_of
from satplan.search.heuristics.projection import IMPOSSIBLE
from satplan.verify.checker.closed_set import ClosedSet
from satplan.verify.checker.closed_set import tables as checker
from satplan.verify.provers import Obligation


class Tables:
    """A search may replace a partitioning by a better one, but a proof has to keep both."""

    def __init__(self, obligation: Obligation, searched: Collection | None) -> None:
        weights, budget = obligation.bounds.budget(obligation.task, obligation.measure)
        self._unit, self._has_weights = unit_of(weights), bool(weights.any())
        self.limit = budget if self._has_weights else DEAD_END - 1
        """On a path's weight plus its estimate. Without weights, only dead ends count."""
        self.are_reused = searched is not None and (
            not self._has_weights or np.array_equal(searched.weights, weights // self._unit)
        )
        if searched is None or not self.are_reused:
            guiding = weights if self._has_weights else np.ones_like(weights)
            searched = Collection(obligation.task, _as_checked(obligation), guiding)
        self.collection = searched
        self._sums: list[tuple[Ints, Ints]] = []
        """The patterns and the entries of each."""
        for partitioning in searched.partitionings:
            self.keep(partitioning)

    @property
    def are_full(self) -> bool:
        """Leaves room for a round of partitionings, and for the sum of dead ends."""
        has_room = len(self._sums) + tuning.PARTITIONINGS < checker.MAX_SUMS
        return not has_room or sum(len(entries) for _, entries in self._sums) > tuning.TABLE_ENTRIES

    def lookup(self) -> Lookup:
        lookup: Lookup = self.collection.heuristic().data
        return lookup._replace(unit=self._unit)

    def keep(self, partitioning: Ints) -> None:
        if self._has_weights and len(partitioning):
            self._add(partitioning, np.maximum.reduceat(partitioning, self._starts[:-1]) > 0)

    @property
    def _starts(self) -> Ints:
        return self.collection.pool.state_starts[: len(self.collection.patterns) + 1]

    def _add(self, partitioning: Ints, is_chosen: Bools) -> None:
        if is_chosen.any():
            states = is_chosen.repeat(np.diff(self._starts))
            entries, kinds = partitioning[states], self.collection.pool.kinds[: len(states)][states]
            entries[entries < 0] = checker.DEAD_END
            entries[kinds == IMPOSSIBLE] = checker.UNREACHABLE
            self._sums.append((np.flatnonzero(is_chosen), entries))

    def added_to(self, proof: ClosedSet) -> ClosedSet:
        """The patterns that are in no sum, but know dead ends, make one more."""
        collection, none = self.collection, np.zeros(0, np.int32)
        if collection.patterns:
            marks = np.minimum(collection.table[: collection.num_states, 0], 0)
            is_missing = np.minimum.reduceat(marks, self._starts[:-1]) < 0
            for patterns, _ in self._sums:
                is_missing[patterns] = False
            self._add(marks, is_missing)
        values, listed = collection.variables.values, [patterns for patterns, _ in self._sums]
        return proof._replace(
            variables=values.where(values.items >= 0),
            never_empty=np.flatnonzero(values.items[values.starts[:-1]] >= 0),
            patterns=Rows.of(collection.patterns).take(np.concatenate([none, *listed])),
            entries=np.concatenate([none, *(entries for _, entries in self._sums)]),
            partitions=np.array([len(patterns) for patterns in listed], np.int64),
            unit=self._unit,
        )


def _as_checked(obligation: Obligation) -> Structure:
    """A proof that brings its own invariants has only the forward mutexes."""
    structure = obligation.structure
    if obligation.known:
        return structure
    forward = Structure(obligation.task)
    forward.mutex_groups, forward.along_plans = structure.mutex_groups, structure.mutexes
    return forward
