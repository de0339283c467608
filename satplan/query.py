"""What is asked, in the user's terms (`Query`) and in a task's (`Question`)."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from enum import StrEnum

from satplan.errors import InputError

MAX_LENGTH_BOUND = 10**9


class Objective(StrEnum):
    COST = "cost"
    LENGTH = "length"
    STEPS = "steps"
    NONE = "none"


class Engine(StrEnum):
    AUTO = "auto"
    SAT = "sat"
    CPSAT = "cpsat"
    ASTAR = "astar"


class Proof(StrEnum):
    AUTO = "auto"
    REFUTATION = "refutation"


class Encoding(StrEnum):
    AUTO = "auto"
    SEQUENTIAL = "sequential"
    FORALL = "forall"
    EXISTS = "exists"


@dataclass(frozen=True)
class Query:
    """Bounds narrow the set of plans, and the objective picks within that set."""

    exactly: int | None = None
    at_most: int | None = None
    max_cost: Decimal | None = None
    no_revisit: bool = False
    objective: Objective = Objective.COST
    require: Sequence[str] = ()
    """Actions that must each occur at least once."""
    forbid: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name, bound in (("exactly", self.exactly), ("at-most", self.at_most)):
            if bound is not None and not (type(bound) is int and 0 <= bound <= MAX_LENGTH_BOUND):
                raise InputError(f"{name} must be a whole number from 0 to {MAX_LENGTH_BOUND:,}")

    @property
    def is_narrowed(self) -> bool:
        """Whether a "no" leaves room for other plans."""
        bounds = (self.exactly, self.at_most, self.max_cost)
        return bool(self.require or self.forbid) or any(bound is not None for bound in bounds)


@dataclass(frozen=True)
class Settings:
    """How to find the answer, and what to do besides."""

    engine: Engine = Engine.AUTO
    encoding: Encoding = Encoding.AUTO
    jobs: int = 1
    cross_check: bool = False
    """Whether the A* reference must finish. It always gets a small budget."""
    unique: bool = False
    certificate: str | None = None
    proof: Proof = Proof.AUTO


@dataclass(frozen=True)
class Question:
    """A query in one task's units. Required and forbidden actions are compiled into the task."""

    min_length: int = 0
    """Either 0 or, for "exactly", at least `max_length`."""
    max_length: int | None = None
    max_cost: int | None = None
    no_revisit: bool = False
    objective: Objective = Objective.COST

    @property
    def is_monotone(self) -> bool:
        """Whether dropping needless actions keeps a plan within the bounds. Pruning needs this."""
        return self.min_length == 0 and not self.no_revisit

    @property
    def is_bounded(self) -> bool:
        return self.max_length is not None or self.max_cost is not None

    def admits(self, length: int, cost: int) -> bool:
        return (
            self.min_length <= length
            and (self.max_length is None or length <= self.max_length)
            and (self.max_cost is None or cost <= self.max_cost)
        )


def parse_cost(value: int | float | str | Decimal, name: str = "max-cost") -> Decimal:
    """The number as it was typed: the float 0.3 is three tenths."""
    try:
        cost = Decimal(str(value))
        if 0 <= cost < 10**30 and cost.adjusted() > -100:
            return cost
    except InvalidOperation:
        pass
    raise InputError(f"{name} must be a number from 0 to 1e30, not {value!r}")
