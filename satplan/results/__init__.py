"""The answer of `solve`, and the words that all answers share. Nothing here imports numpy."""

from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from itertools import count
from typing import TYPE_CHECKING

from satplan.options import Query

if TYPE_CHECKING:
    Cost = int | Decimal | Fraction
    """Exact. It is a `Fraction` only if it is no finite decimal."""
else:
    Cost = int | Decimal  # as JSON holds it: schemas are derived from the types at run time


def as_written(number: int | Fraction) -> Cost:
    top, bottom = int(number.numerator), int(number.denominator)
    if bottom == 1:
        return top
    if 10 ** bottom.bit_length() % bottom:
        return number
    decimals = next(places for places in count() if 10**places % bottom == 0)
    return Decimal(f"{top * 10**decimals // bottom}e-{decimals}")


def difference(one: Cost, other: Cost) -> Cost:
    return as_written(Fraction(one) - Fraction(other))


class Status(StrEnum):
    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    NO_PLAN = "no_plan"
    UNSOLVABLE = "unsolvable"
    UNKNOWN = "unknown"
    ERROR = "error"


def without_plan(query: Query) -> Status:
    return Status.NO_PLAN if query.is_narrowed else Status.UNSOLVABLE


class CountStatus(StrEnum):
    EXACT = "exact"
    INFINITE = "infinite"
    UNKNOWN = "unknown"


class CrossCheck(StrEnum):
    AGREES = "agrees"
    GAVE_UP = "gave_up"
    SKIPPED = "skipped"

    @staticmethod
    def of(checked_by: str | None) -> "CrossCheck":
        return CrossCheck.GAVE_UP if checked_by is None else CrossCheck.AGREES


@dataclass(frozen=True)
class Attempt:
    """One horizon that a solver tried."""

    engine: str
    horizon: int
    answer: str
    """`sat`, `unsat` or `open`."""
    seconds: float
    """From its start, with the turns of other strategies."""
    strategy: str = ""
    encoding: str = ""
    bound: str = ""
    """In words, what the formula asks of a plan besides its horizon."""
    variables: int = 0
    clauses: int = 0
    finished: bool = True
    """If not, it is `open` and was still running after `seconds`."""


COMPILING = "compiling a kernel, which `satplan compile` does once for all of them"
"""The message of a result while that goes on."""

WRITTEN_DECIMALS = 9
"""A plan file rounds to so many places a time that has more, such as a third."""


@dataclass(frozen=True)
class TimedAction:
    start: Cost
    action: str
    duration: Cost = 0
    """0 for an instantaneous action."""

    def written(self) -> "TimedAction":
        start, duration = (as_written(Fraction(time)) for time in (self.start, self.duration))
        return TimedAction(start, self.action, duration)


@dataclass(frozen=True)
class Statistics:
    """Totals over every strategy that had a turn. The cross-check is not counted."""

    variables: int = 0
    clauses: int = 0
    conflicts: int = 0
    expansions: int = 0
    peak_memory: float = 0.0
    """Megabytes."""


@dataclass(frozen=True)
class Result:
    status: Status
    plan: list[str] | None = None
    cost: Cost | None = None
    length: int | None = None
    lower_bound: Cost | None = None
    """Proved of the objective, for every plan within the bounds. If that is a metric which is
    maximised, no plan exceeds this."""
    engine: str | None = None
    cross_check: CrossCheck = CrossCheck.SKIPPED
    query: Query = field(default_factory=Query)
    kind: str | None = None
    """The front end: `pddl`, `blocks` or `goap`."""
    steps: list[list[str]] | None = None
    """The plan cut into parallel steps, whose actions may run in any order."""
    initial_state: list[str] | None = None
    final_state: list[str] | None = None
    unique: bool | None = None
    """If asked and settled: whether no other plan is as good."""
    alternative: list[str] | None = None
    """A second plan that is as good, when `unique` is false."""
    certificate: str | None = None
    """The path of the certificate, once it is written."""
    attempts: list[Attempt] = field(default_factory=list)
    seconds: float = 0.0
    message: str | None = None
    """The limit that came first, or the error."""
    checked_by: str | None = None
    """With `agrees`, the method that does, such as `astar`, `certificate` or `replay`."""
    strategy: str | None = None
    """The one that settled the question, or found the plan."""
    statistics: Statistics = field(default_factory=Statistics)
    makespan: Cost | None = None
    """With durative actions: when the last action ends."""
    schedule: list[TimedAction] | None = None
    """With durative actions: the actions of `plan`, in the same order, with their times."""
    maximises: bool = False
    """Whether `cost` is a metric of which more is better."""
    initial_board: list[str] | None = None
    final_board: list[str] | None = None
    """With a board: its rows in those two states."""
    unordered: bool = False
    """Whether `unique` takes plans with the same actions in another order as one."""
    costs: list[Cost] | None = None
    """What each action adds to `cost`. Any rest is the metric's start, or its share of time."""
