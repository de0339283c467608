"""Optional events whose times are variables, and the points at which the state is read."""

from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

from satplan.encoding.numeric.terms import Linear
from satplan.encoding.temporal.activities import Snap
from satplan.solvers.formula import FALSE, TRUE
from satplan.task.polynomials import Number, exact


class Order(Enum):
    APART = "at least epsilon before"
    BEFORE = "before"
    NOT_AFTER = "before or at the same time"


class Estimate(NamedTuple):
    """A value, and literals under which the true one may be higher or lower."""

    known: Linear
    higher: int = FALSE
    lower: int = FALSE


class Repeats(NamedTuple):
    number: Linear
    duration: Linear | None
    """Their total, if that has a limit."""
    are_more: int
    """Whether there are more than are counted."""


@dataclass(eq=False)
class Moment:
    """An optional occurrence of a snap. Times are in ticks, and durations are not."""

    snap: Snap
    time: Linear
    present: int = TRUE
    duration: Estimate = field(default_factory=lambda: Estimate({}))
    start: "Moment | None" = None
    """Of an end."""
    further: Repeats | None = None
    latest: Linear | None = None
    """Of further occurrences. `time` is their earliest."""


class Instant(NamedTuple):
    """The state after the events that are in this order to the moment; without one, the last."""

    moment: Moment | None = None
    order: Order = Order.APART
    reader: Moment | None = None
    """Whose duration is meant, if not the moment's own."""


class Clock(NamedTuple):
    tick: Number
    is_exact: bool
    """Whether some best plan has all its events on ticks. If not, times are real."""

    def ticks(self, time: Number) -> Number:
        return exact(Fraction(time, self.tick))
