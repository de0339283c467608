"""The answer of `explore`."""

from dataclasses import dataclass, field
from enum import StrEnum

from satplan.options import Query
from satplan.results import CrossCheck, Result


class ExploreStatus(StrEnum):
    EXACT = "exact"
    SAMPLED = "sampled"
    """There were too many states to count, but the trap or the level was found."""
    NO_LEVEL = "no_level"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Exploration:
    status: ExploreStatus
    states: int | None = None
    """That can be reached from the start. None if there were too many."""
    dead_ends: int | None = None
    """Those from which no goal can be reached."""
    distances: list[int] | None = None
    """Item k is the number of states whose shortest plan has k actions."""
    trap: list[str] | None = None
    """Actions that lead into a dead end; no actions if the start is one."""
    trap_is_shortest: bool | None = None
    """False if that was not proved."""
    level: Result | None = None
    """The new level, solved afresh for its shortest plan."""
    output: str | None = None
    """The path of the level, once it is written."""
    states_seen: int = 0
    cross_check: CrossCheck = CrossCheck.SKIPPED
    """Of the counts. A level has its own."""
    checked_by: str | None = None
    query: Query = field(default_factory=Query)
    kind: str | None = None
    seconds: float = 0.0
    message: str | None = None
    """Why the states were not counted, or why there is no level."""
    level_text: str | None = field(default=None, repr=False)
