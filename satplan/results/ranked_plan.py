"""The answer of `plans`."""

from dataclasses import dataclass, field

from satplan.options import Query
from satplan.results import Cost, Status


@dataclass(frozen=True)
class RankedPlan:
    plan: list[str]
    cost: Cost
    length: int
    rank: int
    """Counted from 1. No later plan is better."""
    steps: int | None = None
    """Its parallel steps, if they are the objective."""


@dataclass(frozen=True)
class Selection:
    """How a listing picks from the plans within the bounds."""

    unordered: bool = False
    """One plan for each multiset of actions."""
    must_end: bool = False
    """Raise `InputError` once the plans turn out to be infinitely many."""


@dataclass(frozen=True)
class ListingState:
    """How far a listing has come."""

    status: Status = Status.UNKNOWN
    """`optimal` once all the plans asked for are listed; `unknown` if a limit comes first."""
    complete: bool = False
    """Whether it is proved that there are no further plans."""
    engine: str | None = None
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
