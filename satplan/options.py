"""Every option that commands share, declared once.

The command line, the library's keywords, a manifest's columns and a batch's resume key all follow
from these declarations. A command declares its own options in the same form, in its signature.
"""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from enum import StrEnum
from fractions import Fraction
from functools import cache
from inspect import signature
from math import inf
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, cast

from satplan import tuning
from satplan.errors import InputError

MAX_LENGTH_BOUND = 10**9
CONDITIONS = ("always", "never", "sometime")


class Objective(StrEnum):
    COST = "cost"
    LENGTH = "length"
    STEPS = "steps"
    MAKESPAN = "makespan"
    NONE = "none"


class Engine(StrEnum):
    AUTO = "auto"
    SAT = "sat"
    CPSAT = "cpsat"
    ASTAR = "astar"


class Strategy(StrEnum):
    AUTO = "auto"
    ASTAR = "astar"
    GREEDY = "greedy"
    LOOKAHEAD = "lookahead"
    WIDTH = "width"
    HORIZONS = "horizons"
    GEOMETRIC_HORIZONS = "geometric-horizons"
    GOAL_AGENDA = "goal-agenda"
    PDR = "pdr"
    DETOURS = "detours"
    OPERATOR_COUNTING = "operator-counting"
    COST_DEEPENING = "cost-deepening"
    BIDIRECTIONAL = "bidirectional"
    PARITY = "parity"
    MUTEXES = "mutexes"
    PIGEONHOLE = "pigeonhole"
    RATIONAL = "rational"
    COMPRESSION = "compression"
    NEIGHBOURHOODS = "neighbourhoods"
    INTERVALS = "intervals"
    LIFTED_SEARCH = "lifted-search"
    LIFTED_HORIZONS = "lifted-horizons"


class Encoding(StrEnum):
    AUTO = "auto"
    SEQUENTIAL = "sequential"
    FORALL = "forall"
    EXISTS = "exists"


class SatSolver(StrEnum):
    """By PySAT's names."""

    CADICAL195 = "cadical195"
    CADICAL153 = "cadical153"
    CADICAL300 = "cadical300"
    GLUCOSE3 = "glucose3"
    GLUCOSE42 = "glucose42"
    KISSAT404 = "kissat404"
    MAPLESAT = "maplesat"
    MINISAT22 = "minisat22"


class ProofKind(StrEnum):
    AUTO = "auto"
    REFUTATION = "refutation"


class Option(NamedTuple):
    """Annotates a field or a keyword. Flags, choices and paths are checked by their type."""

    help: str
    metavar: str = ""
    parse: Callable[[Any, str], Any] | None = None
    """Takes a value and the option's name. Gives the value in its one form, or raises."""
    aliases: tuple[str, ...] = ()
    reads: bool = False
    writes: str = ""
    """The kind of file, as `satplan.runtime.files` names them."""
    shapes_answer: bool = True
    """Whether results that were stored under another value are out of date."""


class Declared(NamedTuple):
    name: str
    type: Any
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    def checked(self, value: Any) -> Any:
        """None stands for the default."""
        if value is None:
            return self.default
        if self.option.parse is not None:
            return self.option.parse(value, self.flag[2:])
        if self.type is bool:
            return bool(value)
        if isinstance(self.default, StrEnum):
            if (value or self.default) not in list(self.type):
                known = ", ".join(self.type)
                raise InputError(f"{self.name} must be one of {known}, not {value!r}")
            return self.type(value or self.default)
        return os.fspath(value) if self.option.writes else value


@cache
def declared(owner: Any) -> dict[str, Declared]:
    """The options among a function's keywords or a dataclass's fields."""
    return {
        name: Declared(name, keyword.annotation.__origin__, keyword.default, option)
        for name, keyword in signature(owner).parameters.items()
        for option in getattr(keyword.annotation, "__metadata__", ())
    }


def whole_number(least: int, most: int | None = None) -> Callable[[Any, str], int]:
    def parse(value: Any, name: str) -> int:
        if type(value) is not int or value < least or (most is not None and value > most):
            span = "up" if most is None else f"to {most:,}"
            raise InputError(f"{name} must be a whole number from {least} {span}, not {value!r}")
        return value

    return parse


def parse_cost(value: int | float | str | Decimal, name: str = "max-cost") -> Decimal:
    """The number as it was typed: the float 0.3 is three tenths."""
    try:
        cost = Decimal(str(value))
        if 0 <= cost < 10**30 and cost.adjusted() > -100:
            return cost
    except InvalidOperation:
        pass
    raise InputError(f"{name} must be a number from 0 to 1e30, not {value!r}")


def parse_metric(value: Any, name: str = "cost") -> Any:
    """Likewise for a metric's value, which may be negative. A `Fraction` stays one."""
    if isinstance(value, Fraction):
        return value
    is_negative = str(value).startswith("-")
    try:
        size = parse_cost(str(value).removeprefix("-"))
    except InputError:
        raise InputError(f"{name} must be a number from -1e30 to 1e30, not {value!r}") from None
    return size.copy_negate() if is_negative and size else size


def _time(value: Any, name: str) -> Decimal:
    try:
        if 0 <= (time := Decimal(str(value))) < 10**15 and time.adjusted() > -100:
            return time
    except InvalidOperation:
        pass
    raise InputError(f"{name} must be a number from 0 to 1e15, not {value!r}")


def _epsilon(value: Any, name: str) -> Decimal:
    if (epsilon := _time(value, name)) < Decimal("0.000001"):
        raise InputError(f"{name} must be at least 0.000001, not {value!r}")
    return epsilon


def _positive(value: Any, name: str) -> float:
    if not (isinstance(value, int | float) and value > 0):
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return value


def _texts(given: Any, name: str, what: str = "the names of actions") -> tuple[str, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    texts = tuple(given) if is_several else (given,)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{name} takes {what}, not {given!r}")
    return texts


def _conditions(given: Any, name: str) -> tuple[str, ...]:
    return tuple(" ".join(text.split()) for text in _texts(given, name, "conditions as text"))


_length = whole_number(0, MAX_LENGTH_BOUND)


class _Group:
    """A dataclass of options, which checks their values."""

    def __post_init__(self) -> None:
        for name, option in declared(cast(Hashable, type(self))).items():
            object.__setattr__(self, name, option.checked(getattr(self, name)))

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From those of the keywords that are this group's."""
        names = declared(cast(Hashable, cls))
        return cls(**{name: value for name, value in options.items() if name in names})


@dataclass(frozen=True)
class Query(_Group):
    """Bounds narrow the set of plans, and the objective picks within that set."""

    exactly: Annotated[int | None, Option("Only plans of exactly K actions.", "K", _length)] = None
    at_most: Annotated[int | None, Option("Only plans of at most K actions.", "K", _length)] = None
    max_cost: Annotated[
        Decimal | None, Option("Only plans that cost at most C.", "C", parse_metric)
    ] = None
    no_revisit: Annotated[bool, Option("Only plans that visit no state twice.")] = False
    require: Annotated[
        Sequence[str],
        Option(
            "Only plans that use this action, schema or object; * is a wildcard. May be repeated.",
            "ACTION",
            _texts,
        ),
    ] = ()
    forbid: Annotated[
        Sequence[str],
        Option("Only plans that do not use this. Written as for --require.", "ACTION", _texts),
    ] = ()
    objective: Annotated[
        Objective,
        Option("What to minimise. The default is cost; steps are parallel steps."),
    ] = Objective.COST
    deadline: Annotated[
        Decimal | None, Option("Only timed plans that end by time T.", "T", _time)
    ] = None
    epsilon: Annotated[
        Decimal, Option("The least time between events that interfere (0.001).", "E", _epsilon)
    ] = Decimal("0.001")
    always: Annotated[
        Sequence[str],
        Option("Only plans in which COND always holds. May be repeated.", "COND", _conditions),
    ] = ()
    never: Annotated[
        Sequence[str],
        Option("Only plans in which COND never holds. May be repeated.", "COND", _conditions),
    ] = ()
    sometime: Annotated[
        Sequence[str],
        Option(
            "Only plans in which COND holds at some point. May be repeated.", "COND", _conditions
        ),
    ] = ()
    exact_cost: Annotated[
        Decimal | None, Option("Only plans that cost exactly C.", "C", parse_metric)
    ] = None

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """Each with the name of its option."""
        return [(name, text) for name in CONDITIONS for text in getattr(self, name)]

    @property
    def is_narrowed(self) -> bool:
        """Whether a "no" leaves room for other plans."""
        bounds = (self.exactly, self.at_most, self.max_cost, self.exact_cost, self.deadline)
        is_picky = bool(self.require or self.forbid or self.conditions)
        return is_picky or any(bound is not None for bound in bounds)


@dataclass(frozen=True)
class Settings(_Group):
    """How to find the answer, and what to do besides."""

    engine: Annotated[Engine, Option("Which method may answer; auto runs several.")] = Engine.AUTO
    encoding: Annotated[Encoding, Option("Which actions may share a step of the formula.")] = (
        Encoding.AUTO
    )
    strategy: Annotated[
        Strategy, Option(f"Run only this strategy: {', '.join(list(Strategy)[1:])}.", "NAME")
    ] = Strategy.AUTO
    proof: Annotated[
        ProofKind,
        Option("The kind of --certificate. 'satplan check' can export a refutation as DRAT."),
    ] = ProofKind.AUTO
    cross_check: Annotated[
        bool, Option("Wait for an independent method to confirm the answer.")
    ] = False
    unique: Annotated[bool, Option("Also decide whether another plan is as good.")] = False
    certificate: Annotated[
        str | Path | None,
        Option("Write a proof for 'satplan check'.", writes="certificate", shapes_answer=False),
    ] = None
    jobs: Annotated[
        int, Option("Use at most N cores.", "N", whole_number(1), ("-j",), shapes_answer=False)
    ] = 1
    unordered: Annotated[bool, Option("Ignore the order of independent actions.")] = False
    solver: Annotated[SatSolver, Option(f"The SAT solver: {', '.join(SatSolver)}.", "NAME")] = (
        SatSolver.CADICAL195
    )
    seed: Annotated[
        int | None,
        Option("Make the run repeatable, on one core.", "N", whole_number(0, 2**31 - 1)),
    ] = None
    verbose: Annotated[
        bool, Option("Log each strategy, bound and formula on standard error.", shapes_answer=False)
    ] = field(default=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.proof is not ProofKind.AUTO and self.certificate is None:
            raise InputError("--proof picks the kind of certificate, so it needs --certificate too")

    @property
    def enumerating_engine(self) -> Engine:
        return Engine.ASTAR if self.engine is Engine.AUTO else self.engine

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Without `jobs`: every core that the memory limit can feed, or one for a seeded run."""
        if (jobs := options.get("jobs")) is None:
            megabytes = Limits.of(options).memory_limit or inf
            cores = available_cores() if options.get("seed") is None else 1
            jobs = int(min(cores, max(2, megabytes / tuning.WORKER_MEGABYTES)))
        return super().of({**options, "jobs": jobs})


@dataclass(frozen=True)
class Limits(_Group):
    time_limit: Annotated[
        float | None, Option("Give up after S seconds, reading included.", "S", _positive)
    ] = None
    memory_limit: Annotated[
        float | None, Option("Give up beyond this many megabytes of memory.", "MB", _positive)
    ] = None
    """Resident, of the worker and of its own workers together."""


SHARED = {**declared(Query), **declared(Settings), **declared(Limits)}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
