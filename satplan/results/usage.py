"""The answer of `action_usage`."""

from dataclasses import dataclass, field

from satplan.options import Query
from satplan.results import Status


@dataclass(frozen=True)
class ActionUsage:
    """With a plan, each action is in one of the four lists. Without one, they are all empty."""

    status: Status
    """`feasible` once every action is placed; `no_plan`, `unsolvable` or `unknown`."""
    always: list[str] = field(default_factory=list)
    """These occur in every plan within the bounds."""
    sometimes: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    """Those that a limit left open."""
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    seconds: float = 0.0
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
