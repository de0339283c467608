"""A* whose heuristic keeps improving while it runs, so that easy tasks pay for little."""

import time
from collections.abc import Iterator, Sequence
from typing import Protocol

from satplan.analysis.structure import Structure
from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints
from satplan.search.abstractions.collection import Collection
from satplan.search.abstractions.patterns import CausalGraph, systematic
from satplan.search.abstractions.refinement import refined
from satplan.search.astar import Ending, Heuristic
from satplan.search.formulation import Formulation
from satplan.search.orbits import real_plan
from satplan.search.pruning import new_pruning

_SLICE = 0.02
_TURNS = 8
_FIRST_ROUND = 0.03
_LAST_CHOOSING_ROUND = 60.0
_STATES_PER_SECOND = 80_000
"""The size of the patterns that a round tries grows with its length."""


class InformedSearch:
    def __init__(
        self,
        posed: Formulation,
        structure: Structure,
        may_reorder: bool,
        symmetries: Sequence[Symmetry],
    ) -> None:
        self.collection = Collection(posed.task, structure, posed.weights)
        self._symmetries = symmetries
        self._pruning = new_pruning(posed.task, may_reorder, symmetries)
        self.astar = posed.start(self.collection.heuristic(), self._pruning)

    @property
    def plan(self) -> list[int]:
        astar = self.astar
        return real_plan(
            astar.search.space, self._pruning.data.orbits, self._symmetries, astar.plan
        )

    def steps(self) -> Iterator[None]:
        return improving(self.collection, self.astar)


class Guided(Protocol):
    """A search that can change its heuristic as it goes."""

    @property
    def ending(self) -> Ending | None: ...
    @property
    def next_state(self) -> Ints: ...
    def use(self, heuristic: Heuristic) -> None: ...
    def run_for(self, seconds: float) -> None: ...


def improving(collection: Collection, search: Guided) -> Iterator[None]:
    """Rounds of doubling length: choose more patterns, then search and repartition by turns."""
    graph = CausalGraph(collection)
    seconds = _FIRST_ROUND
    while True:
        if seconds < _LAST_CHOOSING_ROUND:
            max_states = int(seconds * _STATES_PER_SECOND)
            yield from _in_slices(systematic(collection, graph, max_states, seconds / 7))
            yield from _in_slices(refined(collection, graph, max_states, seconds / 12))
        partitioning = 0.0
        for turn in range(_TURNS):
            start = time.perf_counter()
            if partitioning <= seconds / 8 * turn / _TURNS:
                if collection.partition_for(search.next_state):
                    search.use(collection.heuristic())
                partitioning += time.perf_counter() - start
            deadline = time.perf_counter() + 0.65 * seconds / _TURNS
            while (left := deadline - time.perf_counter()) > 0:
                search.run_for(min(left, _SLICE))
                yield
                if search.ending:
                    return
        seconds = min(2 * seconds, _LAST_CHOOSING_ROUND)


def _in_slices(steps: Iterator[None]) -> Iterator[None]:
    deadline = time.perf_counter() + _SLICE
    for _ in steps:
        if time.perf_counter() > deadline:
            yield
            deadline = time.perf_counter() + _SLICE
