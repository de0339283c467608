"""The arrays in which one thread searches, bound to the kernel without making a game wait.

The kernel normally comes built. If not, numba would hold the GIL for seconds, so a short-lived
process fills the cache and a thread only links the result. Until then the kernel is interpreted.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread, main_thread
from time import perf_counter, sleep

import numpy as np

from satplan import tuning
from satplan.goap.search import goals, heuristic, kernel
from satplan.goap.search.domain import Domain
from satplan.runtime.native import Call
from satplan.search.astar import Heuristic, Pruning, new_search
from satplan.search.pruning.stubborn import new_stubborn
from satplan.search.space import state_space

_interpreted_seconds = 0.0
_started_in: set[int] = set()
"""Process ids, because a fork inherits this but not the thread."""


class Workspace:
    def __init__(self, domain: Domain, capacity: int) -> None:
        task, never, in_range, integers, links, wants, flows = domain
        space = state_space(task)
        weights = np.zeros(task.num_actions, np.int64)
        target = goals.Target(
            np.zeros(2 * space.width + len(integers) // 3 * 2, np.int64),
            space.width,
            in_range,
            integers,
            np.zeros(task.num_fluents + 1, np.int32),
        )
        pool = heuristic.new_pool(task, weights, target, flows, never)
        stubborn = new_stubborn(links, task.goal, weights, is_on=False)
        marks = np.zeros(links.set_by.height, np.int8)
        data = goals.GoalPruning(target, wants, stubborn, marks, np.zeros(len(marks) + 1, np.int32))
        pruning = Pruning(goals.select, data, goals.update_in_range, target)
        guide = Heuristic(heuristic.estimate, pool)
        search = new_search(space, weights, guide, pruning, capacity=capacity)
        batch = kernel.new_batch(search)
        self.call = kernel.answer_batch.bind(batch, search)
        self.prices, self.costs = batch.prices.data.cast("B").cast("q"), batch.costs.data
        self.ends, self.steps = batch.ends.data, batch.steps.data
        self._registers = batch.registers.data
        self._starts, self._goals = batch.starts.data.cast("B"), batch.goals.data.cast("B")
        self._goal_size = target.record.nbytes
        self._run: Callable[[], int] = self._interpret

    def answer(
        self, count: int, starts: bytes, records: bytes, budget: int, deadline: float | None
    ) -> None:
        """Fill `costs`, `ends` and `steps`. If it raises, the workspace is of no further use."""
        self._starts[: len(starts)] = starts
        self._goals[: len(records)] = records
        registers = self._registers
        registers[kernel.COUNT] = count
        registers[kernel.SHARES_GOAL] = len(records) == self._goal_size
        registers[kernel.ALLOWANCE] = budget
        registers[kernel.SLICE] = tuning.GOAP_SLICE if deadline is None else tuning.GOAP_TIMED_SLICE
        while not self._run():
            if deadline is not None and perf_counter() > deadline:
                for question in range(registers[kernel.CURRENT], count):
                    self.costs[question] = kernel.GAVE_UP
                    self.ends[question + 1] = self.ends[question]
                registers[kernel.CURRENT] = registers[kernel.UNDERWAY] = 0
                return

    def _interpret(self) -> int:
        global _interpreted_seconds
        if self.call.is_compiled:
            self._run = self.call.compile().run
            return self._run()
        start = perf_counter()
        is_done = self.call.interpret()
        _interpreted_seconds += perf_counter() - start
        if _interpreted_seconds > tuning.GOAP_PATIENCE and os.getpid() not in _started_in:
            _started_in.add(os.getpid())
            with suppress(RuntimeError):  # no daemon: Python must not exit from under LLVM
                Thread(None, _prepare, "satplan compiler", (self.call,), daemon=False).start()
        return is_done


def _prepare(call: Call) -> None:
    """Where no process can fill the cache, this thread compiles instead."""
    if not call.is_cached and not getattr(sys, "frozen", False):  # else sys.executable is the game
        with suppress(OSError):
            _compile_in_a_process()
    if main_thread().is_alive():
        call.compile()


def _compile_in_a_process() -> None:
    """Wait while the game runs. The process outlives a short game, for its next start's sake."""
    import subprocess

    path = [str(entry) for entry in sys.path]
    script = f"import sys; sys.path[:] = {path!a}; import satplan.goap; satplan.goap.warm_up()"
    process = subprocess.Popen(
        [sys.executable, "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    while process.poll() is None and main_thread().is_alive():
        sleep(tuning.LONGEST_PAUSE)
