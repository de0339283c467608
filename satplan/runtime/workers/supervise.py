"""Runs a function in a worker, and ends the worker when it reaches a limit."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from satplan import tuning
from satplan.options import Limits
from satplan.runtime.choices import Choices, choosing, chosen
from satplan.runtime.workers import Finished, Stopped, Worker, WorkerDied, is_cancelled
from satplan.runtime.workers.memory import spare_megabytes


@dataclass(frozen=True)
class Outcome:
    value: Any
    """What the function returned or, if it was stopped, last reported; else None."""
    stop: Stopped | None = None
    seconds: float = 0.0
    peak_memory: float = 0.0
    """Megabytes, as often as the limits were checked."""
    net_seconds: float | None = None
    """If the function returned: its time without the worker's start, imports and kernel loading."""

    @property
    def message(self) -> str | None:
        return None if self.stop is None else str(self.stop)


def run_limited(
    target: str,
    args: Sequence[Any] = (),
    limits: Limits | None = None,
    on_report: Callable[[Any], object] | None = None,
) -> Outcome:
    """Call `"module:function"` in a worker, as `function(*args, report=callable)`.

    A `SatplanError` is raised here as it was there; any other error becomes an `InternalError`.
    """
    latest = None
    watch = _Watch(limits or Limits())
    with watch.worker as worker:
        worker.start("satplan.runtime.workers.serve:call_timed", (target, tuple(args)))
        try:
            while not isinstance(message := watch.receive(), Finished):
                (latest,) = message
                if on_report is not None:
                    on_report(latest)
        except Stopped as stopped:
            with suppress(WorkerDied, MemoryError):  # what was sent before the end still counts
                for message in worker.poll():
                    if isinstance(message, Finished):
                        return watch.outcome(*message.value)
                    (latest,) = message
            return watch.outcome(latest, stop=stopped)
        return watch.outcome(*message.value)


def stream_limited(
    target: str, args: Sequence[Any], limits: Limits, choices: Choices | None = None
) -> Generator[Any, None, None]:
    """Iterate over the generator `function(*args)` in a worker, which works only when asked.

    The clock starts with the first item asked for, and a limit raises `Stopped`. Closing or
    dropping the stream frees the worker.
    """
    watch = _Watch(limits)
    patience = 0.0
    try:
        with choosing(choices or chosen()):
            watch.worker.start("satplan.runtime.workers.serve:yield_on_demand", (target, args))
        while not isinstance(message := watch.receive(), Finished):
            yield message[0]
            watch.worker.send(True)
    except GeneratorExit:
        watch.worker.send(False)
        patience = tuning.LONGEST_PAUSE
    finally:
        watch.worker.give_back(patience)


class _Watch:
    """A borrowed worker under limits."""

    def __init__(self, limits: Limits) -> None:
        self._seconds = limits.time_limit or math.inf
        self._megabytes = limits.memory_limit or math.inf
        self._is_cancelled = is_cancelled.get()
        self._peak = 0.0
        # What earlier calls left in a warm worker must not use up this call's allowance.
        leftovers = max(self._megabytes / 2, min(self._megabytes * 0.8, tuning.SMALL_MEGABYTES))
        self.worker = Worker.borrow(min(leftovers, tuning.IDLE_MEGABYTES))
        self._start = self._next_check = self.worker.prestarted_at or time.monotonic()

    def outcome(self, value: Any, net: float | None = None, stop: Stopped | None = None) -> Outcome:
        seconds = time.monotonic() - self._start
        return Outcome(value, stop, seconds, max(self._peak, self.worker.megabytes()), net)

    def receive(self) -> Any:
        try:
            while True:
                if time.monotonic() >= self._next_check:
                    self._next_check = self._check() + time.monotonic()
                message = self.worker.receive(self._next_check - time.monotonic())
                if message is not None:
                    return message
        except MemoryError:
            raise self._end("the machine ran short of memory") from None

    def _check(self) -> float:
        """Stop the worker if it is past a limit. Otherwise, the seconds until the next check."""
        if self._is_cancelled():
            raise self._end("the run was cancelled")
        if (seconds_left := self._start + self._seconds - time.monotonic()) <= 0:
            raise self._end(f"the time limit of {self._seconds:g} s was reached")
        size = self.worker.megabytes()
        self._peak = max(self._peak, size)
        if (room := self._megabytes - size) < 0:
            raise self._end(f"the memory limit of {self._megabytes:g} MB was reached")
        if size > tuning.SMALL_MEGABYTES and (room := min(room, spare_megabytes())) < 0:
            raise self._end(f"the machine ran short of memory at {size:.0f} MB")
        pause = max(room / tuning.FASTEST_GROWTH, tuning.SHORTEST_PAUSE)
        return min(pause, tuning.LONGEST_PAUSE, seconds_left)

    def _end(self, message: str) -> Stopped:
        self.worker.kill()
        return Stopped(message)
