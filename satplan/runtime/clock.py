"""The time by which strategies share a core and size their efforts.

In a repeatable run, both clocks give an estimate from the work done, which no load can change.
Solvers and searches `spend` what they count. All else pays a fixed charge for each reading, and so
for each turn. Limits and reports go by the real time.
"""

import time

from satplan import tuning
from satplan.runtime.choices import chosen

_TICKS_PER_SECOND = 2**30  # a power of two, so that the difference of two readings is exact


def is_counted() -> bool:
    return chosen().ticks is not None


def spend(seconds: float) -> None:
    """Note work that takes about this long. The figure must not come from a measurement."""
    if (run := chosen()).ticks is not None:
        run.ticks += int(seconds * _TICKS_PER_SECOND)


def process_time() -> float:
    return _reading() or time.process_time()


def perf_counter() -> float:
    """For short spans, which some systems do not resolve in processor time."""
    return _reading() or time.perf_counter()


def _reading() -> float | None:
    if (run := chosen()).ticks is None:
        return None
    run.ticks += int(tuning.READING_SECONDS * _TICKS_PER_SECOND)
    return run.ticks / _TICKS_PER_SECOND
