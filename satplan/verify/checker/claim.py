"""What a certificate asserts, and about which problem."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256
from math import floor
from typing import NamedTuple

import msgspec
import numpy as np

from satplan.errors import MAX_DIGITS, InputError
from satplan.options import CONDITIONS, Objective, Query
from satplan.problem import Problem
from satplan.results import Cost, Status, as_written
from satplan.results.words import action_noun, describe_bounds, number, plural
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.denial import Proof, Reduction
from satplan.verify.checker.spending import CostCounter, with_cost_variable

_WITH_PLAN = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_PLAN = (Status.NO_PLAN, Status.UNSOLVABLE)
_UNDERSTOOD = (
    "exactly",
    "at_most",
    "max_cost",
    "exact_cost",
    "no_revisit",
    "objective",
    "require",
    "forbid",
    *CONDITIONS,
)
"""The fields of a query that the checker reads. A claim that uses another is refused."""


class Claim(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    status: Status
    query: Query
    plan: list[str] | None = None
    cost: str | None = None
    """A decimal, or a fraction such as `1/3`."""

    def __post_init__(self) -> None:
        if self.status not in _WITH_PLAN + _WITHOUT_PLAN:
            raise InputError(f"'{self.status}' is no claim")
        if {self.plan is not None, self.cost is not None} != {self.status in _WITH_PLAN}:
            raise InputError("a plan and its cost go with 'optimal' or 'feasible', and only there")
        if self.cost is not None:
            exactly(self.cost)

    def in_words(self, kind: str) -> str:
        bounds, noun = describe_bounds(self.query, kind), action_noun(kind)
        if self.status is Status.UNSOLVABLE:
            return "there is no plan at all"
        if self.plan is None or self.cost is None:
            return f"there is no plan{bounds}"
        cost = number(exactly(self.cost))
        plan = f"the plan of {plural(len(self.plan), noun)} and cost {cost} is legal"
        if self.status is Status.FEASIBLE or self.query.objective is Objective.NONE:
            return f"{plan}, and is a plan{bounds}" if bounds else plan
        better = {
            Objective.COST: "is cheaper",
            Objective.LENGTH: "is shorter",
            Objective.STEPS: "has fewer parallel steps",
        }[self.query.objective]
        if bounds:
            return f"{plan}; among plans{bounds}, of which it is one, none {better}"
        return f"{plan}, and no plan {better}"


def exactly(text: object) -> Cost:
    """A number of a claim. An exponent could make a short text take all memory."""
    with suppress(ArithmeticError, TypeError, ValueError):
        parts = [Decimal(part) for part in str(text).split("/")]
        if len(str(text)) < 4 * MAX_DIGITS and all(abs(p.adjusted()) <= MAX_DIGITS for p in parts):
            return as_written(Fraction(*map(Fraction, parts)))
    raise InputError(f"a cost or a time must be a number, not {str(text)[:40]!r}")


class Certificate(NamedTuple):
    fingerprint: str
    claim: Claim
    proof: Proof | None
    reductions: Sequence[Reduction] = ()
    """Applied in turn to what the claim denies. The proof is of the outcome."""


def pose_claim(problem: Problem, claim: Claim) -> tuple[Task, Bounds]:
    """The task that proofs refer to, and the claim's bounds in its units."""
    query = Query() if claim.status is Status.UNSOLVABLE else claim.query
    for name in (field.name for field in fields(query) if field.name not in _UNDERSTOOD):
        require(getattr(query, name) == getattr(type(query)(), name), f"'{name}' is not supported")
    try:
        required, forbidden = problem.patterns(query.require), problem.patterns(query.forbid)
        problem = problem.under(query)
    except InputError as error:
        raise Rejected(f"the claim is not about this problem: {error.cause}") from None
    task, bounds = problem.task, Bounds.of(query, problem.task)
    if query.exact_cost is None:
        return canonical(task, required, forbidden), bounds
    total = task.cost_in_units(query.exact_cost)
    most = total if bounds.max_cost is None else min(total, bounds.max_cost)
    if Feature.VARIABLE_COSTS in task.features:
        require(not query.no_revisit, "an exact cost that depends on the state hides revisits")
        task = with_cost_variable(canonical(task, required, forbidden), total)
        return task, replace(
            bounds, max_cost=most if Feature.FRACTIONS in task.features else floor(most)
        )
    counter = CostCounter(task.costs.tolist(), total)
    longest = bounds.max_length if counter.is_reachable else -1
    bounds = replace(bounds, max_cost=floor(most), max_length=longest)
    return canonical(task, required, forbidden, counter), bounds


def denied_plans(
    problem: Problem, task: Task, bounds: Bounds, claim: Claim, audit: Audit
) -> Bounds | None:
    """Verify the claim's plan. Returns the bounds within which the claim says that none lies."""
    if claim.plan is None:
        return bounds.normalized(task)
    problem = problem.under(claim.query)
    replay = problem.replay(claim.plan)
    require(replay.valid, f"the plan is not legal: {replay.reason}")
    require(replay.cost == exactly(claim.cost), f"the plan costs {replay.cost}, not {claim.cost}")
    numbers = {name: action for action, name in enumerate(task.action_names)}
    require(numbers.keys() >= set(claim.plan), "the plan does not spell an action as satplan does")
    plan = [numbers[name] for name in claim.plan]
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == replay.cost, f"the plan costs {cost} once grounded, not {claim.cost}")
    require(bounds.admit(task, plan), "the plan breaks a bound of the claim")
    audit.passed("moves replayed on the problem as written", len(plan))
    audit.passed("plans that reach the goal within the bounds, at the cost claimed", 1)
    if claim.status is Status.FEASIBLE:
        return None
    objective, is_exact = claim.query.objective, claim.query.exact_cost is not None
    is_measured = objective is not Objective.STEPS or not (problem.task.constraints or is_exact)
    require(is_measured, "parallel steps under constraints or an exact cost are not supported")
    if is_exact and objective is Objective.COST:
        objective = Objective.NONE  # all plans cost the same
    return bounds.better_than(task, plan, objective).normalized(task)


def fingerprint(task: Task) -> str:
    """Tells problems apart. Soundness does not rest on it: proofs are checked against the task."""
    effects, rules = task.conditional, task.rules
    parts: Sequence[object] = (
        *(task.initial, task.goal, *task.preconditions, *task.effects),
        *(task.costs, [task.cost_decimals]),
        *(effects.actions, *effects.conditions, effects.literals, rules.heads, *rules.bodies),
    )
    names = [*task.fact_names[: task.num_fluents], *task.action_names]
    digest = sha256("\n".join(names).encode(errors="replace"))
    for part in parts:
        numbers = np.asarray(part, "<i8")
        digest.update(len(numbers).to_bytes(8, "little") + numbers.tobytes())
    if task.numbers:
        numeric = task.numbers
        terms = [[sorted(map(repr, own)) for own in numeric.effects], numeric.conditions]
        digest.update(repr([numeric.variables, *terms, task.metric]).encode(errors="replace"))
    return digest.hexdigest()
