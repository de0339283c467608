"""Sizing the slices of a kernel so that each takes about the same time."""

import time
from collections.abc import Callable


class Pace:
    def __init__(self) -> None:
        self._budget = 4

    def run_for(
        self, seconds: float, run: Callable[[int], object], done: Callable[[], object]
    ) -> None:
        """Call `run` with budgets of work until `done`, or until the time is about used up."""
        deadline = time.perf_counter() + seconds
        while not done() and (start := time.perf_counter()) < deadline:
            run(self._budget)
            took = time.perf_counter() - start
            if took < seconds / 8:
                self._budget *= 2
            elif took > seconds / 2:
                self._budget = max(1, self._budget // 2)
