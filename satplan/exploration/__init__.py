"""What a state space is like: its size, its dead ends, and the levels that it holds."""

from typing import NamedTuple


class Wanted(NamedTuple):
    """A level."""

    moves: int | None
    """None for the hardest."""
    unique: bool
    seed: int
    unordered: bool = False


class Budget(NamedTuple):
    states: int
    megabytes: float
    counting_seconds: float
    seconds: float | None
    """For counting and sampling together, if the user set a limit."""
