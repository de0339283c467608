"""The arrays in which one thread searches, bound to the kernel."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from satplan.goap.search import compiler, pruning, zones
from satplan.goap.search.domain import Domain
from satplan.goap.search.goals import Target
from satplan.goap.search.kernel import (
    ALLOWANCE,
    COUNT,
    CURRENT,
    GAVE_UP,
    SHARES_GOAL,
    SLICE,
    UNDERWAY,
    answer_batch,
    new_batch,
)
from satplan.search.astar import Heuristic, Pruning, new_search
from satplan.search.space import state_space
from satplan.search.stubborn import new_stubborn

_LONG_SLICE, _SHORT_SLICE = 4096, 32


class Workspace:
    def __init__(self, domain: Domain, capacity: int) -> None:
        task, never, in_range, integers, links, wants, flows = domain
        space = state_space(task)
        weights = np.zeros(task.num_actions, np.int64)
        target = Target(
            np.zeros(2 * space.width + len(integers) // 3 * 2, np.int64),
            space.width,
            in_range,
            integers,
            np.zeros(task.num_fluents + 1, np.int32),
        )
        cuts = zones.new_zones(task, weights, target, flows, never)
        focus = pruning.Focus(target, wants, new_stubborn(links, task.goal, weights, is_on=False))
        search = new_search(
            space,
            weights,
            Heuristic(zones.estimate, cuts),
            Pruning(pruning.select, pruning.canonicalize, focus),
            capacity=capacity,
        )
        batch = new_batch(target, links, capacity)
        self.call = answer_batch.bind(batch, search)
        self.prices, self.costs = batch.prices.data.cast("B").cast("q"), batch.costs.data
        self.ends, self.steps = batch.ends.data, batch.steps.data
        self._dials = batch.dials.data
        self._starts, self._goals = batch.starts.data.cast("B"), batch.goals.data.cast("B")
        self._goal_size = target.record.nbytes
        self._run: Callable[[], int] = self._interpret

    def answer(
        self, count: int, starts: bytes, goals: bytes, budget: int, deadline: float | None
    ) -> None:
        """Fill `costs`, `ends` and `steps`. If it raises, the workspace is of no further use."""
        self._starts[: len(starts)] = starts
        self._goals[: len(goals)] = goals
        dials = self._dials
        dials[COUNT] = count
        dials[SHARES_GOAL] = len(goals) == self._goal_size
        dials[ALLOWANCE] = budget
        dials[SLICE] = _LONG_SLICE if deadline is None else _SHORT_SLICE
        while not self._run():
            if deadline is not None and perf_counter() > deadline:
                for question in range(dials[CURRENT], count):
                    self.costs[question] = GAVE_UP
                    self.ends[question + 1] = self.ends[question]
                dials[CURRENT] = dials[UNDERWAY] = 0
                return

    def _interpret(self) -> int:
        if self.call.is_compiled:
            self._run = self.call.compile().run
            return self._run()
        start = perf_counter()
        is_done = self.call.interpret()
        compiler.note_interpreted(self.call, perf_counter() - start)
        return is_done
