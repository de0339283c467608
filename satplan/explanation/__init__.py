"""Why a plan works (`causes`) or why there is none (`conflicts`), and the form of both answers."""

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any

from satplan.options import Query
from satplan.results import Cost, Status, TimedAction, as_written

MAX_ROOTS = 8
"""More would not be read."""

NONE_WITHOUT_BOUNDS = "there is no plan without the bounds either, so any cause below ignores them"

Finding = dict[str, Any]
"""New values for some fields of an `Explanation`, which stand if a limit comes next."""


@dataclass(frozen=True)
class Supply:
    """Steps in a row, all with one action, that moved a number in a condition's favour."""

    fluent: str
    first: int
    last: int
    change: Cost


@dataclass(frozen=True)
class Reason:
    """Why a condition holds at the point where it is needed."""

    condition: str
    since: int
    """The step that made it true, counted from 1; 0 if it has held from the start."""
    static: bool = False
    """No action can change it."""
    because: list["Reason"] = field(default_factory=list)
    """For a derived or disjunctive condition: the plain facts that it rests on."""
    values: dict[str, Cost] = field(default_factory=dict)
    """For a comparison: the changing numbers that it reads there."""
    supplies: list[Supply] = field(default_factory=list)
    """The latest few for each of them, since it was last assigned."""


@dataclass(frozen=True)
class EffectReason:
    """Why a conditional effect that matters to the rest of the plan did or did not happen."""

    effect: str
    happens: bool
    because: list[Reason]


@dataclass(frozen=True)
class ExplainedStep:
    action: str
    needs: list[Reason]
    effects: list[EffectReason]
    added: list[str]
    deleted: list[str]
    """These two are the changes to the facts that `Explanation.initial_state` lists."""
    enables: list[int]
    """The later steps that rely on something that this one made true."""
    achieves: list[str]
    """The goals that this step makes true for good."""
    serves: list[str]
    """The goals that rest on this step, directly or through later ones."""
    cost: Cost = 1
    """What this step adds to the plan's cost or metric."""
    total: Cost = 0
    """The cost or metric after it."""
    board: list[str] | None = None
    """The rows of the problem's board after it."""


@dataclass(frozen=True)
class Shortage:
    """A number that stands in the way, with the range that it is proved to keep to."""

    fluent: str
    least: Cost | None
    most: Cost | None
    start: Cost | None = None
    stride: Cost | None = None
    """If set, every change is a multiple of this, so it steps over the values of the goal."""


@dataclass(frozen=True)
class Link:
    """A condition that rests on the next one in its chain."""

    condition: str
    action: str | None = None
    """One that would bring it about, and needs the next. None if it is derived from that."""


class Cause(StrEnum):
    MISSING = "missing"
    FORBIDDEN = "forbidden"
    USED_UP = "used_up"
    CIRCLE = "circle"
    NO_OBJECT = "no_object"
    UNDEFINED = "undefined"
    NEVER = "never"
    EXCLUSIVE = "exclusive"
    SELF_DEFEATING = "self_defeating"


@dataclass(frozen=True)
class Root:
    """The end of a chain of conditions, none of which can come true."""

    condition: str
    cause: Cause
    chain: list[Link] = field(default_factory=list)
    """From a goal down."""
    after: list[str] = field(default_factory=list)
    """If not empty, all this is said of the state after these actions, which is a dead end."""
    action: str | None = None
    """One that could bring it about, but is forbidden or defeats itself."""


@dataclass(frozen=True)
class Shortfall:
    """A number of the problem that keeps it from having a plan."""

    name: str
    has: Cost
    enough: Cost
    """With this in its place, and likewise for the other shortfalls, `plan` has been replayed."""
    short: Cost
    """No smaller multiple of `step` is enough of a change."""
    is_exact: bool
    """Whether `short` is the whole way to `enough`. If not, read it as "at least"."""
    step: Cost
    plan: list[str]
    is_time: bool = False
    """Whether the number is the time of the timed literal `name`."""
    failure: str | None = None
    """What goes wrong with that plan if this number stays as it is."""
    chain: list[Link] = field(default_factory=list)
    """From a goal down to the action that then fails."""


@dataclass(frozen=True)
class Remedy:
    """A change to the question after which there is a plan."""

    bound: str
    """`exactly`, `at_most`, `max_cost`, `exact_cost` or `deadline`; or what is dropped: `require`,
    `forbid`, `always`, `never`, `sometime`, `no_revisit` or `all`."""
    value: Cost | None
    plan: list[str]
    short: Cost | None = None
    """For an upper bound whose `value` is proved least: by how much the given one misses it."""

    @staticmethod
    def over(bound: str, value: Cost | None, plan: list[str], given: Cost | None) -> "Remedy":
        short = None if given is None else as_written(Fraction(value or 0) - Fraction(given))
        return Remedy(bound, value, plan, short)


class Wait(StrEnum):
    """Why an event cannot come sooner, given the one before it on the critical path."""

    DURATION = "duration"
    EPSILON = "epsilon"
    OVER_ALL = "over_all"
    RELEASE = "release"
    OWN_END = "own_end"


@dataclass(frozen=True)
class CriticalEvent:
    time: Cost
    event: str
    step: int | None
    """Of the schedule, counted from 1. None for a timed literal."""
    waits: Wait | None = None
    """None for the first."""
    fact: str | None = None
    """The fact or function that links it to the event before."""
    slack: Cost = 0
    """How much later it is than that link demands."""


@dataclass(frozen=True)
class Explanation:
    status: Status | None
    """None for a given plan that is invalid, which says nothing about other plans."""
    plan: list[str] | None = None
    cost: Cost | None = None
    length: int | None = None
    query: Query = field(default_factory=Query)
    kind: str | None = None
    initial_state: list[str] | None = None
    steps: list[ExplainedStep] = field(default_factory=list)
    goals: list[Reason] = field(default_factory=list)
    valid: bool | None = None
    """Set if the plan was given. An invalid one is explained up to the step that fails."""
    failed_step: int | None = None
    conflict: list[str] | None = None
    """Without a plan: goals and constraints that no plan within the bounds meets together.

    It is empty if no sequence of actions keeps to the bounds, whatever the goal.
    """
    minimal: bool = False
    """Whether it is proved that dropping any one goal of `conflict` lets the others be met."""
    unachievable: list[str] = field(default_factory=list)
    """Facts that the conflict needs, and that no allowed action can make true."""
    remedies: list[Remedy] = field(default_factory=list)
    message: str | None = None
    """The limit that came first, or why the given plan is invalid."""
    shortages: list[Shortage] = field(default_factory=list)
    """Numbers whose range rules out a goal of `conflict`, or without whose preconditions the
    conflict would go."""
    maximises: bool = False
    makespan: Cost | None = None
    schedule: list[TimedAction] | None = None
    critical_path: list[CriticalEvent] = field(default_factory=list)
    """With durative actions, in place of `steps` and `goals`. It leads to the last end."""
    least_makespan: Cost | None = None
    """If no plan meets the deadline: the proved optimum within the other bounds."""
    initial_board: list[str] | None = None
    choice: str | None = None
    """If the given reply has several lists that differ: which was taken, and by what rule."""
    roots: list[Root] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
