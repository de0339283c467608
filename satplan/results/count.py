"""The answer of `count`."""

from dataclasses import dataclass, field
from enum import StrEnum

from satplan.options import Query
from satplan.results import CrossCheck


class CountStatus(StrEnum):
    EXACT = "exact"
    INFINITE = "infinite"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Count:
    status: CountStatus
    count: int | None = None
    """None unless the status is `exact`."""
    lower_bound: int = 0
    """There are at least this many plans."""
    engine: str | None = None
    cross_check: CrossCheck = CrossCheck.SKIPPED
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    seconds: float = 0.0
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
