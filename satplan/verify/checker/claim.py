"""What a certificate asserts, and the sentence that states it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import msgspec

from satplan.errors import MAX_DIGITS, InputError
from satplan.options import CONDITIONS, Objective, Query
from satplan.results import Cost, Status, as_written
from satplan.results.words import action_noun, describe_bounds, in_any_order, number, plural
from satplan.verify.checker.denial import Proof, Reduction

_WITH_PLAN = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_PLAN = (Status.NO_PLAN, Status.UNSOLVABLE)


class Timing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The times of a plan's actions, written like a cost."""

    starts: list[str]
    durations: list[str]
    makespan: str


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    status: Status
    query: Query
    plan: list[str] | None = None
    cost: str | None = None
    """A decimal, or a fraction such as `1/3`."""
    timing: Timing | None = None
    unique: bool | None = None
    """Whether no other plan within the bounds is as good."""
    alternative: list[str] | None = None
    """One that is, if not."""
    unordered: bool = False
    """Whether a plan that swaps of commuting neighbours lead to is no other."""

    def __post_init__(self) -> None:
        if self.status not in _WITH_PLAN + _WITHOUT_PLAN:
            raise InputError(f"'{self.status}' is no claim")
        if {self.plan is not None, self.cost is not None} != {self.status in _WITH_PLAN}:
            raise InputError("a plan and its cost go with 'optimal' or 'feasible', and only there")
        if (self.unique is False) != (self.alternative is not None):
            raise InputError("a second plan goes with 'not unique', and only there")
        if self.plan is None and (self.unique is not None or self.timing):
            raise InputError("uniqueness and times go with a plan")
        if self.timing:
            if {len(self.timing.starts), len(self.timing.durations)} != {len(self.plan or ())}:
                raise InputError("each action needs a start and a duration")
            exactly(self.timing.makespan)
        if self.cost is not None:
            exactly(self.cost)

    @property
    def question(self) -> Query:
        """That the claim answers. If there is no plan at all, the query does not matter."""
        return Query() if self.status is Status.UNSOLVABLE else self.query

    @property
    def objective(self) -> Objective:
        """By which the plan is claimed to be best. Under an exact cost, all plans cost the same."""
        query = self.query
        is_level = query.exact_cost is not None and query.objective is Objective.COST
        return Objective.NONE if self.status is Status.FEASIBLE or is_level else query.objective

    def in_words(self, kind: str, maximises: bool = False) -> str:
        bounds, noun = describe_bounds(_quoted(self.query), kind), action_noun(kind)
        if self.status is Status.UNSOLVABLE:
            return "there is no plan at all"
        if self.plan is None or self.cost is None:
            return f"there is no plan{bounds}"
        sizes = [plural(len(self.plan), noun), f"cost {number(exactly(self.cost))}"]
        legal = "legal"
        if self.timing:
            sizes[0] += f", makespan {number(exactly(self.timing.makespan))}"
            legal += f" at epsilon {number(self.query.epsilon)}"
        plan = f"the plan of {' and '.join(sizes)} is {legal}"
        better = {
            Objective.COST: "has a higher metric" if maximises else "is cheaper",
            Objective.LENGTH: "is shorter",
            Objective.STEPS: "has fewer parallel steps",
        }.get(Objective.NONE if self.status is Status.FEASIBLE else self.query.objective)
        others = {
            None: "",
            True: f"; no other is as good{in_any_order(self.unordered)}",
            False: "; another is as good",
        }[self.unique]
        if better is None:
            others = others.replace("other is as good", "other such plan exists")
            return f"{plan}, and is a plan{bounds}{others}" if bounds else plan + others
        if bounds:
            return f"{plan}; among plans{bounds}, of which it is one, none {better}{others}"
        return f"{plan}, and no plan {better}{others}"


def _quoted(query: Query) -> Query:
    """A comment or a line break in the file's own text must not pass for a part of the sentence."""

    def shown(text: str) -> str:
        return text if text.isprintable() and {";", "#"}.isdisjoint(text) else repr(text)

    names = ("require", "forbid", *CONDITIONS)
    texts: dict[str, Any] = {name: [*map(shown, getattr(query, name))] for name in names}
    return replace(query, **texts)


def exactly(text: object) -> Cost:
    """A number of a claim. An exponent could make a short text take all memory."""
    with suppress(ArithmeticError, TypeError, ValueError):
        parts = [Decimal(part) for part in str(text).split("/")]
        if len(str(text)) < 4 * MAX_DIGITS and all(abs(p.adjusted()) <= MAX_DIGITS for p in parts):
            return as_written(Fraction(*map(Fraction, parts)))
    raise InputError(f"a cost or a time must be a number, not {str(text)[:40]!r}")


class Certificate(NamedTuple):
    fingerprint: str
    """Empty for a plan that is checked as written."""
    claim: Claim
    proof: Proof | None
    reductions: Sequence[Reduction] = ()
    """Applied in turn to what the claim denies. The proof is of the outcome."""
    as_numbers: bool = False
    """Whether the task has a model file's integers as numeric variables, and not as bits."""
