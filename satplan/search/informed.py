"""A* whose heuristic keeps improving while it runs, so that easy tasks pay for little."""

import time
from collections.abc import Iterator, Sequence
from typing import Protocol

from satplan.analysis.structure import Structure
from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints
from satplan.search.abstractions import patterns
from satplan.search.abstractions.collection import Collection
from satplan.search.astar import Ending, Heuristic
from satplan.search.formulation import Formulation
from satplan.search.orbits import real_plan
from satplan.search.pruning import new_pruning

_SLICE = 0.02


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
    """Take turns at improving the collection and at searching with it, until the search ends."""
    graph = patterns.CausalGraph(collection)
    seconds = 0.01
    while True:
        if seconds < 3:
            for chooser in patterns.choosers(collection, graph, seconds):
                yield from _in_slices(chooser)
        rounds = 8
        partitioning = 0.0
        for turn in range(rounds):
            start = time.perf_counter()
            if turn == 0 or partitioning < seconds * turn / rounds:
                if collection.partition_for(search.next_state):
                    search.use(collection.heuristic())
                partitioning += time.perf_counter() - start
            deadline = time.perf_counter() + 2 * seconds / rounds
            while (left := deadline - time.perf_counter()) > 0:
                search.run_for(min(left, _SLICE))
                yield
                if search.ending:
                    return
        seconds *= 2


def _in_slices(steps: Iterator[None]) -> Iterator[None]:
    deadline = time.perf_counter() + _SLICE
    for _ in steps:
        if time.perf_counter() > deadline:
            yield
            deadline = time.perf_counter() + _SLICE
