"""A claim posed on the ground task: its plans are verified, and the rest becomes a denial."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from hashlib import sha256
from math import floor
from typing import NamedTuple

import numpy as np

from satplan.errors import InputError
from satplan.model.patterns import ActionPattern
from satplan.options import CONDITIONS, Objective, Query
from satplan.problem import Problem
from satplan.results import Status
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.claim import Claim, exactly
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.spending import CostCounter, with_cost_variable
from satplan.verify.checker.steps import count_steps, footprints
from satplan.verify.checker.uniqueness import Reorderings

_UNDERSTOOD = (
    "exactly",
    "at_most",
    "max_cost",
    "exact_cost",
    "no_revisit",
    "objective",
    "epsilon",  # it means nothing without time
    "require",
    "forbid",
    *CONDITIONS,
)
"""The fields of a query that the checker reads. A claim that uses another is refused."""


def require_understood(query: Query, names: Sequence[str]) -> None:
    for name in (field.name for field in fields(query) if field.name not in names):
        require(getattr(query, name) == getattr(type(query)(), name), f"'{name}' is not supported")


class Named(NamedTuple):
    """What the texts of a query mean."""

    problem: Problem
    """With the query's conditions among its constraints."""
    required: list[ActionPattern]
    forbidden: list[ActionPattern]

    @staticmethod
    def by(query: Query, problem: Problem) -> "Named":
        try:
            required, forbidden = problem.patterns(query.require), problem.patterns(query.forbid)
            return Named(problem.under(query), required, forbidden)
        except InputError as error:
            raise Rejected(f"the claim is not about this problem: {error.cause}") from None


def pose_claim(problem: Problem, claim: Claim) -> tuple[Task, Bounds]:
    """The task that proofs refer to, and the claim's bounds in its units."""
    require_understood(query := claim.question, _UNDERSTOOD)
    problem, required, forbidden = Named.by(query, problem)
    task, bounds = problem.task, Bounds.of(query, problem.task)
    if query.exact_cost is None:
        return canonical(task, required, forbidden), bounds
    total = task.cost_in_units(query.exact_cost)
    most = total if bounds.max_cost is None else min(total, bounds.max_cost)
    if Feature.VARIABLE_COSTS in task.features or (task.numbers and not query.no_revisit):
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
) -> Denial | None:
    """Verify the claim's plans. Returns what is left to prove."""
    if claim.plan is None:
        return Denial.of(task, bounds.normalized(task))
    problem = problem.under(claim.query)
    plan = _replayed(problem, task, bounds, claim.plan, audit)
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == exactly(claim.cost), f"the plan costs {cost}, not {claim.cost}")
    audit.passed("plans that reach the goal within the bounds, at the cost claimed", 1)
    as_good, better = _rivals(problem.task, task, bounds, claim, plan)
    if claim.alternative is not None:
        other = _replayed(problem, task, as_good, claim.alternative, audit)
        require(other != plan, "the second plan is the first")
        audit.passed("other plans that are as good", 1)
    if not claim.unique:
        is_best = claim.status is Status.OPTIMAL
        return Denial.of(task, better.normalized(task)) if is_best else None
    # A better plan would be another, so this covers the optimum too.
    by_steps = claim.objective is Objective.STEPS
    has_history = bool(by_steps or bounds.no_revisit or problem.task.constraints)
    graph = Reorderings(task, plan, as_tree=claim.unordered and has_history)
    if claim.unordered:
        graph.add_swaps(as_good)
    if by_steps:  # a reordering keeps the length and the cost, but may take fewer steps
        others = replace(as_good, excepts=lambda p: graph.has(p) and not better.admit(task, p))
        return Denial.of(task, others)
    task = graph.other_plans(as_good, audit)
    return Denial.of(task, as_good.normalized(task))


def _rivals(
    written: Task, task: Task, bounds: Bounds, claim: Claim, plan: list[int]
) -> tuple[Bounds, Bounds]:
    """The plans that are as good as this one, and those that are better.

    Steps are counted on the task as `written` where monitors or uniqueness are involved. Only a
    list of prefixes can prove such a bound.
    """
    objective = claim.objective
    is_beyond_proofs = written.constraints or claim.query.exact_cost is not None or claim.unique
    if objective is not Objective.STEPS or not is_beyond_proofs:
        return bounds.as_good_as(task, plan, objective), bounds.better_than(task, plan, objective)
    by_name = sorted(range(written.num_actions), key=written.action_names.__getitem__)
    count = partial(count_steps, task, given=list(footprints(written, by_name)))
    steps = count(plan)
    return (
        replace(bounds, allows=lambda other: count(other) <= steps),
        replace(bounds, allows=lambda other: count(other) < steps),
    )


def _replayed(
    problem: Problem, task: Task, bounds: Bounds, names: list[str], audit: Audit
) -> list[int]:
    replay = problem.replay(names)
    require(replay.valid, f"the plan is not legal: {replay.reason}")
    numbers = {name: action for action, name in enumerate(task.action_names)}
    require(numbers.keys() >= set(names), "the plan does not spell an action as satplan does")
    plan = [numbers[name] for name in names]
    require(bounds.admit(task, plan), "the plan breaks a bound of the claim")
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == replay.cost, f"the plan costs {cost} once grounded, not {replay.cost}")
    audit.passed("moves replayed on the problem as written", len(plan))
    return plan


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
