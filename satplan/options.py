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


def parse_cost(value: int | float | str | Decimal, name: str = "max-cost") -> Decimal:
    """The number as it was typed: the float 0.3 is three tenths."""
    try:
        cost = Decimal(str(value))
        if 0 <= cost < 10**30 and cost.adjusted() > -100:
            return cost
    except InvalidOperation:
        pass
    raise InputError(f"{name} must be a number from 0 to 1e30, not {value!r}")
