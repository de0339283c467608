"""Sharing one core among generators, each of which yields every few tens of milliseconds."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from satplan import tuning
from satplan.runtime.background import Background
from satplan.runtime.clock import process_time, spend

_Value = TypeVar("_Value")

Work = Generator[None, None, _Value]


@dataclass(eq=False)
class Turn(Generic[_Value]):
    work: Work[_Value | None]
    share: float = 1
    """Of the processor time, relative to the others."""
    delay: float = 0
    """Processor seconds before it starts, unless the core would be idle."""
    pace: Callable[[], float | None] = lambda: 1
    """A factor on the share that may change. 0 prolongs the delay, and None ends the work."""
    charged: float = 0
    """The time that it has used, divided by its share."""


def take_turns(turns: Iterable[Turn[_Value]]) -> Work[_Value | None]:
    """Run whichever is furthest behind its share, until one returns a value or all have ended.

    One that waits for a `Background` thread keeps the turn until it is far ahead of its share.
    """
    waiting = sorted(turns, key=lambda turn: turn.delay)
    running: list[Turn[_Value]] = []
    start, current = process_time(), None
    try:
        while waiting or running:
            now = process_time()
            due = [turn for turn in waiting if turn.delay <= now - start and turn.pace() != 0]
            for turn in due or ([] if running else waiting[:1]):
                turn.charged = min((other.charged for other in running), default=0)
                waiting.remove(turn)
                running.append(turn)
            behind = min(running, key=lambda turn: turn.charged)
            if current is None or not (Background.is_running() and _may_stay(current, behind)):
                Background.interrupt()
                current = behind
            turn = current
            if (pace := turn.pace()) is None:
                turn.work.close()
            try:
                next(turn.work)
            except StopIteration as end:
                if end.value is not None:
                    return end.value  # type: ignore[no-any-return]
                running.remove(turn)
                current = None
            turn.charged += (process_time() - now) / (turn.share * (pace or 0.01))
            yield
        return None
    finally:
        for turn in running:
            turn.work.close()
        Background.interrupt()


def _may_stay(turn: Turn[_Value], behind: Turn[_Value]) -> bool:
    """The limit grows with the run, so an interrupted thread gets longer each time."""
    return (turn.charged - tuning.LEAD * behind.charged) * turn.share < tuning.LEAD_SECONDS


def finish(work: Work[_Value]) -> _Value:
    try:
        while True:
            next(work)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


def within(seconds: float, work: Work[_Value]) -> Work[_Value | None]:
    """The same work, given up after about this much processor time."""
    deadline = process_time() + seconds
    try:
        while process_time() < deadline:
            yield next(work)
            spend(tuning.SLICE / 8)  # the turns of a checker count none of their work
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        work.close()
        Background.interrupt()
    return None
