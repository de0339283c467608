"""Sums of tables by saturated cost partitioning (Seipp, Keller and Helmert 2020).

Each sum is made for one state that the exploration has met. Costs that the chosen patterns leave
over are offered to larger candidates, and those that can use them are chosen too. The tables
are over the checker's projections, which know less than those of `search.abstractions`.
"""

from collections.abc import Generator
from heapq import heappop, heappush
from math import prod
from typing import NamedTuple

import numpy as np

from satplan.certify.abstraction import MAX_STATES, MAX_TRANSITIONS, Abstraction, Ledger
from satplan.proof.audit import Rejected
from satplan.proof.kinds import ClosedSet
from satplan.proof.projections import MAX_ENTRY, MAX_SUMS, MAX_TABLES_IN_SUM, Projector
from satplan.rows import Ints, Rows

_NEW_CANDIDATES = 60
_NEW_TRANSITIONS = 1_000_000
"""Each sum tries about this many new candidates, and as much again of old ones."""
_KEPT_TRANSITIONS = 40_000_000
_KEPT_ENTRIES = 10_000_000

_Pattern = tuple[int, ...]


class _Choice(NamedTuple):
    abstraction: Abstraction
    distances: Ints
    """Under the full costs."""
    appetite: int


class Partitioner:
    def __init__(self, projector: Projector, weights: Ints, budget: int) -> None:
        self._projector = projector
        self._weights = weights
        self._cap = min(budget + 1, MAX_ENTRY // 2)
        self._ledger = Ledger.of(weights)
        self._rng = np.random.default_rng(0)
        self._goals, self._neighbours = _causal_graph(projector)
        self._queue: list[tuple[int, int, _Pattern]] = [
            (1, 0, (variable,)) for variable in sorted(self._goals)
        ]
        self._seen: set[_Pattern] = set()
        self._chosen: list[_Choice] = []
        self._candidates: list[Abstraction] = []
        self._transitions = self._entries = 0
        self._sums: list[dict[Abstraction, Ints]] = []

    @property
    def is_full(self) -> bool:
        return len(self._sums) >= MAX_SUMS or self._entries > _KEPT_ENTRIES

    def add_to(self, proof: ClosedSet) -> ClosedSet:
        tables = [item for tables in self._sums for item in tables.items()]
        return proof._replace(
            patterns=Rows.of(abstraction.pattern for abstraction, _ in tables),
            entries=np.concatenate([np.zeros(0, np.int64), *(table for _, table in tables)]),
            partitions=np.array([len(tables) for tables in self._sums], np.int64),
        )

    def improve(self, values: list[int]) -> Generator[None, None, bool]:
        """Make a sum for the state with these values, and keep it if it beats the others there."""
        tables: dict[Abstraction, Ints] = {}

        def take(abstraction: Abstraction, perimeter: bool) -> bool:
            state = self._index(abstraction, values)
            if not abstraction.distance(state, self._cap, perimeter) and perimeter:
                return False
            if len(tables) < MAX_TABLES_IN_SUM and (table := abstraction.saturate()) is not None:
                tables[abstraction] = table + tables.get(abstraction, 0)
            return True

        def appeal(choice: _Choice) -> float:
            distance = choice.distances[self._index(choice.abstraction, values)]
            return float(distance / choice.appetite * self._rng.uniform(0.7, 1))

        self._ledger.unspent[:] = self._weights
        order = [choice.abstraction for choice in sorted(self._chosen, key=appeal, reverse=True)]
        for abstraction in order:
            take(abstraction, perimeter=True)
        yield
        useful = [abstraction for abstraction in self._to_try() if take(abstraction, True)]
        yield
        for abstraction in order + useful:
            take(abstraction, perimeter=False)
        for abstraction in useful:
            self._choose(abstraction)

        def value(tables: dict[Abstraction, Ints]) -> int:
            return sum(int(table[self._index(part, values)]) for part, table in tables.items())

        if not tables or value(tables) <= max(map(value, self._sums), default=-1):
            return False
        self._sums.append({part: part.marked(table) for part, table in tables.items()})
        self._entries += sum(map(len, tables.values()))
        return True

    def _index(self, abstraction: Abstraction, values: list[int]) -> int:
        index = 0
        for variable in reversed(abstraction.pattern):
            index = index * self._projector.sizes[variable] + values[variable]
        return index

    def _to_try(self) -> list[Abstraction]:
        """Some candidates that have failed before, and some new ones."""
        old, work = [], 0
        for place in self._rng.permutation(len(self._candidates)).tolist():
            if work < 2 * _NEW_TRANSITIONS:
                old.append(self._candidates[place])
                work += old[-1].num_transitions + 1000
        first, limit = len(self._candidates), self._transitions + _NEW_TRANSITIONS
        while self._queue and self._transitions < min(limit, _KEPT_TRANSITIONS):
            length, _, pattern = heappop(self._queue)
            try:
                projection = self._projector.project(pattern, MAX_TRANSITIONS)
            except Rejected:
                limit -= _NEW_TRANSITIONS // 10
                continue
            self._candidates.append(Abstraction(pattern, projection, self._ledger))
            self._transitions += len(projection.actions)
            limit -= _NEW_TRANSITIONS // _NEW_CANDIDATES
            if length == 1:
                self._enqueue_extensions(pattern)
        return self._candidates[first:] + old

    def _choose(self, abstraction: Abstraction) -> None:
        self._candidates.remove(abstraction)
        self._ledger.unspent[:] = self._weights
        abstraction.distance(0, self._cap, perimeter=False)
        if (distances := abstraction.saturate()) is not None:
            appetite = int(self._ledger.shares.clip(0).sum())
            self._chosen.append(_Choice(abstraction, distances, max(appetite, 1)))
        self._enqueue_extensions(abstraction.pattern)

    def _enqueue_extensions(self, pattern: _Pattern) -> None:
        for variable in set().union(*(self._neighbours[v] for v in pattern)) - set(pattern):
            larger = tuple(sorted((*pattern, variable)))
            size = prod(self._projector.sizes[v] for v in larger)
            if size <= MAX_STATES and larger not in self._seen:
                self._seen.add(larger)
                heappush(self._queue, (len(larger), size, larger))


def _causal_graph(projector: Projector) -> tuple[set[int], list[set[int]]]:
    """The goal variables, and for each variable those that can matter in a pattern with it."""
    task, variables = projector.task, projector.variables
    variable_of = np.full(task.num_facts, -1)
    variable_of[variables.items] = variables.owners

    def by_variable(literals: Rows) -> Rows:
        mapped = variable_of[literals.items >> 1]
        return literals.with_items(mapped).where(mapped >= 0).distinct()

    def related(first: Rows, second: Rows) -> list[set[int]]:
        actions = first.transposed(variables.height)
        return [set(second.take(actions.row(v)).items.tolist()) for v in range(variables.height)]

    reads, writes = by_variable(task.preconditions), by_variable(task.possible_effects)
    goals = set(variable_of[task.goal >> 1].tolist()) - {-1}
    causes, results = related(writes, reads), related(reads.beside(writes), writes)
    return goals, [cause | result & goals for cause, result in zip(causes, results, strict=True)]
