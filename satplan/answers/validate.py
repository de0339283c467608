"""Validating a plan, and measuring it against the best one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.errors import InternalError
from satplan.frontends.load import load_problem
from satplan.model.plans import Validation
from satplan.model.problem import Problem
from satplan.options import Query, Settings
from satplan.results import Result, Status


def validate_sources(
    sources: Sequence[str | Path | Problem],
    plan: list[str],
    settings: Settings | None,
    report: Callable[[Validation], None] = lambda _: None,
) -> Validation:
    """With `settings`, a valid plan is also compared with the best, which needs grounding."""
    problem = load_problem(sources)
    validation = problem.replay(plan)
    if settings is None or not validation.valid:
        return validation
    report(_compared(validation, Result(Status.UNKNOWN)))

    from satplan.answers.solve import solve_problem

    best = solve_problem(problem, Query(), settings, lambda r: report(_compared(validation, r)))
    return _compared(validation, best)


def _compared(validation: Validation, best: Result) -> Validation:
    cost = validation.cost
    assert cost is not None
    lower_bound = best.cost if best.status is Status.OPTIMAL else best.lower_bound
    if best.status is Status.UNSOLVABLE or (lower_bound or 0) > cost:
        raise InternalError(f"the search ruled out a plan of cost {cost}, which replays as valid")
    best_cost, best_plan = cost, validation.plan
    if best.cost is not None and best.plan is not None and best.cost < cost:
        best_cost, best_plan = best.cost, best.plan
    is_proved = best_cost == (lower_bound or 0)
    return replace(
        validation,
        best_status=Status.OPTIMAL if is_proved else Status.FEASIBLE,
        optimal=False if best_cost < cost else is_proved or None,
        best_cost=best_cost,
        best_plan=best_plan,
        lower_bound=lower_bound,
        gap=cost - best_cost,
    )
