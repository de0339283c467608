"""The limits of a run, and how it ended."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from satplan.errors import InputError


@dataclass(frozen=True)
class Limits:
    seconds: float | None = None
    """Wall time."""
    megabytes: float | None = None
    """Resident memory of the worker and of its own workers together."""

    def __post_init__(self) -> None:
        for name, limit in (("time-limit", self.seconds), ("memory-limit", self.megabytes)):
            if limit is not None and not (isinstance(limit, int | float) and limit > 0):
                raise InputError(f"{name} must be a number above 0, not {limit!r}")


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
