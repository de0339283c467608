"""What numeric operator counting leaves for a certificate. It is apart, so that it imports fast."""

from typing import TYPE_CHECKING, NamedTuple

from satplan.task.ranges import Interval

if TYPE_CHECKING:
    from satplan.strategies.operator_counting.program import Constraint


class Refined(NamedTuple):
    """What a bound rests on, beyond the constraints that are quick to find again."""

    bound: float
    projections: list[tuple[list[int], dict[int, Interval], list[int]]]
    """Of each: its fluents, its numeric variables with their ranges, and its travel."""
    checkpoints: list[list[int]]
    """Each an action, then the preconditions that are tested."""
    cuts: "list[Constraint]"
    """On the STRIPS form of the task without its numbers."""
