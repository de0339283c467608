"""The choices behind the pattern databases of a numeric search, for a proof to follow."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Seen(NamedTuple):
    fluents: list[int]
    variables: list[int]
    states: int
    """How many were explored."""


class Partitioning(NamedTuple):
    order: list[int]
    """The projections that got any cost, in the order in which they took it."""
    fluents: list[int]
    values: list[int]
    """These two are the state that it was made for."""


@dataclass
class Partitionings:
    projections: list[Seen] = field(default_factory=list)
    by_column: dict[int, Partitioning] = field(default_factory=dict)
