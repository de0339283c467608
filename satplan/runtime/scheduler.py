"""Sharing one core among generators, each of which yields every few tens of milliseconds."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from time import process_time
from typing import Generic, TypeVar

_Value = TypeVar("_Value")

Work = Generator[None, None, _Value]


@dataclass
class Turn(Generic[_Value]):
    work: Work[_Value | None]
    share: float = 1
    """Of the processor time, relative to the others."""
    delay: float = 0
    """Processor seconds before it starts, unless the core would be idle."""
    charged: float = 0
    """The time that it has used, divided by its share."""


def take_turns(turns: Iterable[Turn[_Value]]) -> Work[_Value | None]:
    """Run whichever is furthest behind its share, until one returns a value or all have ended."""
    waiting = sorted(turns, key=lambda turn: turn.delay)
    running: list[Turn[_Value]] = []
    start = process_time()
    try:
        while waiting or running:
            now = process_time()
            while waiting and (not running or waiting[0].delay <= now - start):
                waiting[0].charged = min((other.charged for other in running), default=0)
                running.append(waiting.pop(0))
            behind = min(running, key=lambda turn: turn.charged)
            try:
                next(behind.work)
            except StopIteration as end:
                if end.value is not None:
                    return end.value  # type: ignore[no-any-return]
                running.remove(behind)
            behind.charged += (process_time() - now) / behind.share
            yield
        return None
    finally:
        for turn in running:
            turn.work.close()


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
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    finally:
        work.close()
    return None
