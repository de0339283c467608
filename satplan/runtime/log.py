"""The log of `--verbose`. A worker passes its lines to its caller, and the first caller prints."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic, process_time

from satplan.runtime import counters

began: ContextVar[float | None] = ContextVar("began", default=None)
"""When the run that is logged began, or None. Each call to a worker carries it along."""
_speaker: ContextVar[str] = ContextVar("speaker", default="")


def _show(line: str) -> None:
    import logging

    if (logger := logging.getLogger("satplan")).handlers:
        logger.handle(logger.makeRecord(logger.name, logging.INFO, "", 0, line, (), None))
    elif sys.stderr is not None:
        with suppress(OSError, ValueError):  # a closed stream must not cost the answer
            sys.stderr.write(f"{line}\n")


write: Callable[[str], None] = _show
"""A worker replaces this."""


@contextmanager
def enabled(is_wanted: bool) -> Iterator[None]:
    token = began.set(monotonic() if is_wanted else None)
    try:
        yield
    finally:
        began.reset(token)


def is_on() -> bool:
    return began.get() is not None


def say(text: str, speaker: str | None = None) -> None:
    """By default the speaker is the strategy whose turn it is."""
    if (start := began.get()) is not None:
        name = _speaker.get() if speaker is None else speaker
        write(f"{monotonic() - start:8.3f} s [{os.getpid()}] {name}{': ' * bool(name)}{text}")


def watched(name: str, work: Iterator[None]) -> Iterator[None]:
    """The same work. The log says when it starts and ends, and now and then what it has used."""
    return _watch(name, work) if is_on() else work


def _watch(name: str, work: Iterator[None]) -> Iterator[None]:
    used, seconds, due, ending = Counter[str](), 0.0, 1.0, "stopped"

    def say_used(what: str) -> None:
        counts = "".join(f", {count:,} {kind}" for kind, count in used.items())
        say(f"{what} after {seconds:.2f} processor seconds{counts}", name)

    say("started", name)
    try:
        while ending != "ended":
            before, start, token = counters.copy(), process_time(), _speaker.set(name)
            try:
                ending = "ended" if next(work, True) else ending
            finally:
                _speaker.reset(token)
            used, seconds = used + (counters - before), seconds + process_time() - start
            if seconds > due:
                say_used("still working")
                due = 2 * seconds
            if ending != "ended":
                yield
    finally:
        say_used(ending)
