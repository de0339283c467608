"""Runs a function in a worker, and ends the worker when it reaches a limit."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from satplan import tuning
from satplan.options import Limits
from satplan.runtime.workers.memory import spare_megabytes
from satplan.runtime.workers.worker import Finished, Worker, WorkerDied


class Stop(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    CRASH = "crash"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Outcome:
    value: Any
    """What the function returned or, if it was stopped, last reported; else None."""
    stop: Stop | None = None
    message: str | None = None
    """Why it was stopped, for the user."""
    seconds: float = 0.0
    peak_memory: float = 0.0
    """Megabytes, as often as the limits were checked."""


_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


@contextmanager
def cancelled_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Stop this thread's runs once the condition holds. Ctrl-C reaches only the main thread."""
    token = _is_cancelled.set(condition)
    try:
        yield
    finally:
        _is_cancelled.reset(token)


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
        worker.start("satplan.runtime.workers.serve:call_with_reports", (target, tuple(args)))
        try:
            while not isinstance(message := watch.receive(), Finished):
                (latest,) = message
                if on_report is not None:
                    on_report(latest)
        except _Stopped as stopped:
            with suppress(WorkerDied, MemoryError):  # what was sent before the end still counts
                for message in worker.poll():
                    if isinstance(message, Finished):
                        return watch.outcome(message.value)
                    (latest,) = message
            return watch.outcome(latest, stopped.stop, stopped.message)
        return watch.outcome(message.value)


class Stream:
    """Iterates over the generator `function(*args)` in a worker, which works only when asked.

    The clock starts with the first item asked for. If a limit ends the iteration, `stop` and
    `message` say which. Closing or dropping the stream frees the worker.
    """

    def __init__(self, target: str, args: Sequence[Any] = (), limits: Limits | None = None) -> None:
        self.stop: Stop | None = None
        self.message: str | None = None
        self._items = _items(target, tuple(args), limits or Limits())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        try:
            return next(self._items)
        except _Stopped as stopped:
            self.stop, self.message = stopped.stop, stopped.message
            raise StopIteration from None

    def close(self) -> None:
        self._items.close()


def _items(target: str, args: tuple[Any, ...], limits: Limits) -> Generator[Any, None, None]:
    watch = _Watch(limits)
    patience = 0.0
    try:
        watch.worker.start("satplan.runtime.workers.serve:yield_on_demand", (target, args))
        while not isinstance(message := watch.receive(), Finished):
            yield message[0]
            watch.worker.send(True)
    except GeneratorExit:
        watch.worker.send(False)
        patience = tuning.LONGEST_PAUSE
    finally:
        watch.worker.give_back(patience)


class _Stopped(Exception):
    def __init__(self, stop: Stop, message: str) -> None:
        self.stop = stop
        self.message = message


class _Watch:
    """A borrowed worker under limits."""

    def __init__(self, limits: Limits) -> None:
        self._seconds = limits.time_limit or math.inf
        self._megabytes = limits.memory_limit or math.inf
        self._is_cancelled = _is_cancelled.get()
        self._peak = 0.0
        # What earlier calls left in a warm worker must not use up this call's allowance.
        leftovers = max(self._megabytes / 2, min(self._megabytes * 0.8, tuning.SMALL_MEGABYTES))
        self.worker = Worker.borrow(min(leftovers, tuning.IDLE_MEGABYTES))
        self._start = self._next_check = self.worker.prestarted_at or time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def outcome(self, value: Any, stop: Stop | None = None, message: str | None = None) -> Outcome:
        return Outcome(value, stop, message, self.seconds, max(self._peak, self.worker.megabytes()))

    def receive(self) -> Any:
        try:
            while True:
                if time.monotonic() >= self._next_check:
                    self._next_check = self._check() + time.monotonic()
                message = self.worker.receive(self._next_check - time.monotonic())
                if message is not None:
                    return message
        except WorkerDied as death:
            raise _Stopped(Stop.CRASH, str(death)) from None
        except MemoryError:
            raise self._end(Stop.MEMORY, "the machine ran short of memory") from None

    def _check(self) -> float:
        """Stop the worker if it is past a limit. Otherwise, the seconds until the next check."""
        if self._is_cancelled():
            raise self._end(Stop.CANCELLED, "the run was cancelled")
        if (seconds_left := self._seconds - self.seconds) <= 0:
            raise self._end(Stop.TIME, f"the time limit of {self._seconds:g} s was reached")
        size = self.worker.megabytes()
        self._peak = max(self._peak, size)
        if (room := self._megabytes - size) < 0:
            raise self._end(Stop.MEMORY, f"the memory limit of {self._megabytes:g} MB was reached")
        if size > tuning.SMALL_MEGABYTES and (room := min(room, spare_megabytes())) < 0:
            raise self._end(Stop.MEMORY, f"the machine ran short of memory at {size:.0f} MB")
        return min(
            max(room / tuning.FASTEST_GROWTH, tuning.SHORTEST_PAUSE),
            tuning.LONGEST_PAUSE,
            seconds_left,
        )

    def _end(self, stop: Stop, message: str) -> _Stopped:
        self.worker.kill()
        return _Stopped(stop, message)
