"""What a certificate asserts, and what follows from that for a given problem."""

from dataclasses import fields
from decimal import Decimal

import msgspec

from satplan.errors import InputError
from satplan.options import Query, parse_cost
from satplan.problem import Problem
from satplan.results import Status
from satplan.task import Task
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical

_WITH_PLAN = (Status.OPTIMAL, Status.FEASIBLE)
_WITHOUT_PLAN = (Status.NO_PLAN, Status.UNSOLVABLE)
_UNDERSTOOD = ("exactly", "at_most", "max_cost", "no_revisit", "objective", "require", "forbid")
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
        for number in (self.cost, self.query.max_cost):
            if number is not None:
                parse_cost(number, "a cost")


def pose_claim(problem: Problem, claim: Claim) -> tuple[Task, Bounds]:
    """The task that proofs refer to, and the claim's bounds in its units."""
    query = Query() if claim.status is Status.UNSOLVABLE else claim.query
    for name in (field.name for field in fields(query) if field.name not in _UNDERSTOOD):
        require(getattr(query, name) == getattr(type(query)(), name), f"'{name}' is not supported")
    try:
        required = {problem.resolve_action(text) for text in query.require}
        forbidden = {problem.resolve_action(text) for text in query.forbid}
    except InputError as error:
        raise Rejected(f"the claim is not about this problem: {error.cause}") from None
    task = canonical(problem.task, required, forbidden)
    return task, Bounds.of(query, task.cost_decimals)


def denied_plans(
    problem: Problem, task: Task, bounds: Bounds, claim: Claim, audit: Audit
) -> Bounds | None:
    """Verify the claim's plan. Returns the bounds within which the claim says that none lies."""
    if claim.plan is None:
        return bounds.normalized(task)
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
    return bounds.better_than(task, plan, claim.query.objective).normalized(task)
