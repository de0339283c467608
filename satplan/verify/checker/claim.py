"""What a certificate asserts, and about which problem."""

from collections.abc import Sequence
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256

import msgspec
import numpy as np

from satplan.errors import InputError
from satplan.options import CONDITIONS, Objective, Query, parse_cost
from satplan.problem import Problem
from satplan.results import Status
from satplan.results.words import action_noun, describe_bounds, number, plural
from satplan.task import Task
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.spending import CostCounter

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
    cost: Decimal | None = None

    def __post_init__(self) -> None:
        if self.status not in _WITH_PLAN + _WITHOUT_PLAN:
            raise InputError(f"'{self.status}' is no claim")
        if {self.plan is not None, self.cost is not None} != {self.status in _WITH_PLAN}:
            raise InputError("a plan and its cost go with 'optimal' or 'feasible', and only there")
        for cost in (self.cost, self.query.max_cost, self.query.exact_cost):
            if cost is not None:
                parse_cost(cost, "a cost")

    def in_words(self, kind: str) -> str:
        bounds, noun = describe_bounds(self.query, kind), action_noun(kind)
        if self.status is Status.UNSOLVABLE:
            return "there is no plan at all"
        if self.plan is None or self.cost is None:
            return f"there is no plan{bounds}"
        plan = f"the plan of {plural(len(self.plan), noun)} and cost {number(self.cost)} is legal"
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
    bounds, counter = Bounds.of(query, problem.task.cost_decimals), None
    if query.exact_cost is not None:
        total = Fraction(query.exact_cost) * 10**problem.task.cost_decimals
        counter = CostCounter(problem.task.costs.tolist(), total)
        most = int(total if bounds.max_cost is None else min(total, bounds.max_cost))
        longest = bounds.max_length if counter.is_reachable else -1
        bounds = replace(bounds, max_cost=most, max_length=longest)
    return canonical(problem.task, required, forbidden, counter), bounds


def denied_plans(
    problem: Problem, task: Task, bounds: Bounds, claim: Claim, audit: Audit
) -> Bounds | None:
    """Verify the claim's plan. Returns the bounds within which the claim says that none lies."""
    if claim.plan is None:
        return bounds.normalized(task)
    problem = problem.under(claim.query)
    replay = problem.replay(claim.plan)
    require(replay.valid, f"the plan is not legal: {replay.reason}")
    require(replay.cost == claim.cost, f"the plan costs {replay.cost}, not {claim.cost}")
    numbers = {name: action for action, name in enumerate(task.action_names)}
    require(numbers.keys() >= set(claim.plan), "the plan does not spell an action as satplan does")
    plan = [numbers[name] for name in claim.plan]
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == claim.cost, f"the plan costs {cost} once grounded, not {claim.cost}")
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
    return digest.hexdigest()
