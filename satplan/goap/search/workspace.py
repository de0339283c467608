"""The arrays in which one thread searches, bound to the kernel without making a game wait.

The kernel normally comes built. If not, numba would hold the GIL for seconds, so a short-lived
process fills the cache and a thread only links the result. Until then the kernel is interpreted.
"""

import os
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress
from threading import Thread, main_thread
from time import perf_counter, sleep
from typing import Any

import numpy as np

from satplan import tuning
from satplan.errors import InputError
from satplan.goap.search import kernel
from satplan.goap.search.domain import Domain
from satplan.goap.search.kernel import (
    ALLOWANCE,
    COUNT,
    CURRENT,
    SHARES_GOAL,
    UNDERWAY,
    USED,
    WEIGHT,
)
from satplan.rows import Rows
from satplan.runtime.native import Call
from satplan.search.astar import new_search
from satplan.search.numeric.greedy import with_room_for
from satplan.search.space import Masks

_interpreted_seconds = 0.0
_started_in: set[int] = set()
"""Process ids, because a fork inherits this but not the thread."""


class Workspace:
    def __init__(self, domain: Domain, tier: int) -> None:
        self.tier, capacity = tier, tuning.GOAP_CAPACITIES[tier]
        relaxation = domain.greedy.planner.relaxation
        edited = *relaxation.needs, relaxation.needed_by.items, domain.search.space.goal.triples
        search, greedy = _own_copy(domain, {id(each): each.copy() for each in edited})
        search = new_search(
            search.space, search.weights, search.heuristic, search.pruning, capacity=capacity
        )
        batch = kernel.new_batch(search)
        self.call = kernel.answer_batch.bind(batch, search, with_room_for(greedy, capacity // 16))
        self.costs, self.bounds, self.cramped = (
            batch.costs.data,
            batch.bounds.data,
            batch.cramped.data,
        )
        self.ends, self.steps, self.registers = (
            batch.ends.data,
            batch.steps.data,
            batch.registers.data,
        )
        self.marks, self._prices = search.pruning.data.marks, batch.prices.data.cast("B").cast("q")
        self._starts, self._goals = batch.starts.data.cast("B"), batch.goals.data.cast("B")
        self._goal_size = search.pruning.data.target.record.nbytes
        self._run: Callable[[], int] = self._interpret

    def ask(
        self, count: int, starts: bytes, records: bytes, prices: memoryview, limits: tuple[int, int]
    ) -> None:
        self._starts[: len(starts)] = starts
        self._goals[: len(records)] = records
        self._prices[:] = prices
        registers = self.registers
        registers[COUNT] = count
        registers[SHARES_GOAL] = len(records) == self._goal_size
        registers[ALLOWANCE], registers[WEIGHT] = limits
        registers[CURRENT] = registers[UNDERWAY] = registers[USED] = 0

    def run(self, steps: int) -> int:
        """Whether every question is answered. If it raises, the workspace is of no further use."""
        self.registers[kernel.SLICE] = steps
        return self._run()

    @property
    def questions_begun(self) -> int:
        return self.registers[CURRENT] + self.registers[UNDERWAY]

    def check(
        self, starts: bytes, records: bytes, steps: "array[int]", goal: int
    ) -> tuple[list[int], bool]:
        count, length = len(records) // self._goal_size, len(steps) * (goal >= 0)
        if count > kernel.MAX_QUESTIONS - 1:
            raise InputError(f"an agent has at most {kernel.MAX_QUESTIONS - 1} goals, not {count}")
        self._starts[: len(starts)] = starts
        self._goals[: len(records)] = records
        self.steps[:length] = memoryview(steps)[:length]
        self.registers[COUNT], self.registers[kernel.CHECKED], self.ends[1] = (
            count,
            max(goal, 0) + 1,
            length,
        )
        works = count and self._run()
        self.registers[kernel.CHECKED] = 0
        return self.costs[:count].tolist(), goal >= 0 and works == 1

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


class Workspaces:
    """Threads take a workspace and put it back, which needs no lock."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._idle: list[list[Workspace]] = [[] for _ in tuning.GOAP_CAPACITIES]
        self.prepare(1)

    def prepare(self, count: int) -> None:
        self._idle[0] += [Workspace(self.domain, 0) for _ in range(count - len(self._idle[0]))]

    def take(self, tier: int = 0) -> Workspace:
        try:
            return self._idle[tier].pop()
        except IndexError:
            return Workspace(self.domain, tier)

    def put_back(self, workspace: Workspace) -> None:
        idle = self._idle[workspace.tier]
        if workspace.tier < tuning.GOAP_TIERS_KEPT and len(idle) < tuning.GOAP_IDLE:
            idle.append(workspace)

    def check(
        self, starts: bytes, records: bytes, steps: "array[int]", goal: int
    ) -> tuple[list[int], bool]:
        """Which goals the first of two starts meets, and whether the steps lead from the second to
        the goal of that index, which may be -1."""
        tier = 0
        while len(steps) > tuning.GOAP_CAPACITIES[tier]:
            tier += 1
        found = (workspace := self.take(tier)).check(starts, records, steps, goal)
        self.put_back(workspace)
        return found


def _own_copy(part: Any, copies: dict[int, Any], is_table: bool = False) -> Any:
    """Kernels write to no tables but those among the `copies`, so the others are shared."""
    if id(part) not in copies and isinstance(part, tuple):
        is_table = isinstance(part, Rows | Masks)
        copies[id(part)] = type(part)(*(_own_copy(each, copies, is_table) for each in part))
    elif id(part) not in copies and isinstance(part, np.ndarray) and not is_table:
        copies[id(part)] = part.copy()
    return copies.get(id(part), part)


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
