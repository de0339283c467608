"""A claim posed on the ground task: its plans are verified, and the rest becomes a denial."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from hashlib import sha256
from math import floor

import numpy as np

from satplan.errors import InputError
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
    "require",
    "forbid",
    *CONDITIONS,
)
"""The fields of a query that the checker reads. A claim that uses another is refused."""


def require_understood(query: Query, names: Sequence[str]) -> None:
    for name in (field.name for field in fields(query) if field.name not in names):
        require(getattr(query, name) == getattr(type(query)(), name), f"'{name}' is not supported")


def pose_claim(problem: Problem, claim: Claim) -> tuple[Task, Bounds]:
    """The task that proofs refer to, and the claim's bounds in its units."""
    query = Query() if claim.status is Status.UNSOLVABLE else claim.query
    require_understood(query, _UNDERSTOOD)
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
    problem, objective = problem.under(claim.query), claim.objective
    plan = _replayed(problem, task, bounds, claim.plan, audit)
    cost = task.written_cost(task.plan_cost(plan))
    require(cost == exactly(claim.cost), f"the plan costs {cost}, not {claim.cost}")
    audit.passed("plans that reach the goal within the bounds, at the cost claimed", 1)
    as_good, better = bounds.as_good_as(task, plan, objective), None
    if objective is Objective.STEPS and _needs_own_steps(problem, claim):
        written = problem.task
        by_name = sorted(range(written.num_actions), key=written.action_names.__getitem__)
        count = partial(count_steps, task, given=list(footprints(written, by_name)))
        steps = count(plan)
        as_good = replace(bounds, allows=lambda other: count(other) <= steps)
        better = replace(bounds, allows=lambda other: count(other) < steps)
    if claim.alternative is not None:
        other = _replayed(problem, task, as_good, claim.alternative, audit)
        require(other != plan, "the second plan is the first")
        audit.passed("other plans that are as good", 1)
    if claim.unique:  # a better plan would be another, so this covers the optimum too
        by_steps = objective is Objective.STEPS
        has_history = bool(by_steps or bounds.no_revisit or problem.task.constraints)
        graph = Reorderings(task, plan, as_tree=claim.unordered and has_history)
        if claim.unordered:
            graph.add_swaps(as_good)
        if by_steps:
            return Denial.of(task, replace(as_good, excepts=graph.has))
        task = graph.other_plans(as_good, audit)
        return Denial.of(task, as_good.normalized(task))
    if claim.status is Status.FEASIBLE:
        return None
    return Denial.of(task, (better or bounds.better_than(task, plan, objective)).normalized(task))


def _needs_own_steps(problem: Problem, claim: Claim) -> bool:
    """Whether parallel steps are beyond every other proof, which leaves only a list of prefixes."""
    has_monitors = problem.task.constraints or claim.query.exact_cost is not None
    return bool(has_monitors or claim.unique)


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
