"""The SAT solver and the seed of the current run, which its workers inherit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Choices:
    solver: str = "cadical195"
    seed: int = 0
    """For every random choice."""
    ticks: int | None = None
    """The work done so far, if `clock` counts that in place of time."""


_current = ContextVar("choices", default=Choices())  # noqa: B039 - it has no ticks to change
chosen = _current.get


@contextmanager
def choosing(choices: Choices) -> Iterator[None]:
    token = _current.set(choices)
    try:
        yield
    finally:
        _current.reset(token)
