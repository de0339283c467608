"""`satplan.count`."""

import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any

from satplan import tuning
from satplan.commands import (
    LIMITS,
    QUERY,
    Report,
    Request,
    command,
    refuse_steps_by_solver,
)
from satplan.frontends.load import Source
from satplan.options import Engine, Objective, Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, CountStatus, CrossCheck


@dataclass(frozen=True)
class Count:
    status: CountStatus
    count: int | None = None
    """None unless the status is `exact`."""
    lower_bound: int = 0
    """There are at least this many plans."""
    engine: str | None = None
    cross_check: CrossCheck = CrossCheck.SKIPPED
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    seconds: float = 0.0
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
    checked_by: str | None = None
    """With `agrees`, the method that does."""
    metric: Cost | None = None
    """With `optimal` under `maximize`, the metric of each plan."""
    unordered: bool = False
    """Whether plans that differ only in the order of independent actions count as one."""


@command(*QUERY, "engine", "solver", "seed", "verbose", "cross_check", "unordered", *LIMITS)
def count(
    *problem: Source,
    optimal: Annotated[bool, Option("Count only the best plans.")] = False,
    **options: Any,
) -> Count:
    """Count the plans within the bounds, exactly.

    The status is `exact` or `infinite`; after a limit it is `unknown`, with a `lower_bound`.
    """
    request = Request.of(problem, options)
    if optimal:
        refuse_steps_by_solver(request)
    outcome = request.run(count_plans, request.query, request.settings, optimal)
    result: Count = outcome.value or Count(CountStatus.UNKNOWN, query=request.query)
    if result.status is CountStatus.UNKNOWN:
        result = replace(result, message="; ".join(filter(None, (outcome.message, result.message))))
    return replace(result, seconds=outcome.seconds, unordered=request.settings.unordered)


def count_plans(
    problem: Problem, query: Query, settings: Settings, optimal: bool, report: Report[Count]
) -> Count:
    from satplan.enumeration import totals
    from satplan.solving import any_plan, as_good_as, best_plan
    from satplan.verify.plan_sets import PlanSetCheck

    report(Count(CountStatus.UNKNOWN, query=query, kind=problem.kind))
    problem = problem.under(query)
    best = best_plan(problem, query, settings) if optimal else None
    query, posed, question, metric = as_good_as(problem, query, best)
    question = replace(question, objective=Objective.NONE)
    engine, unordered = settings.enumerating_engine, settings.unordered
    result = Count(CountStatus.UNKNOWN, engine=engine.value, query=query, kind=problem.kind)
    result = replace(result, metric=metric)
    if best is not None and query.objective is Objective.STEPS:
        result = replace(result, steps=int(best.value))
        series = totals.count_with_steps_of(posed.task, question, best.plan, unordered)
    elif engine is Engine.ASTAR:
        finder = partial(any_plan, settings)
        series = totals.count_over_states(posed.task, question, finder, unordered)
    else:
        series = totals.count_models(posed.task, question, engine.value, unordered)
        if any_plan(settings, posed.task, question) is None:  # rising horizons are slow at this
            series = iter([totals.Total(0, CountStatus.EXACT)])

    reported_at, most = 0.0, 0
    for total in series:
        most = max(most, total.plans)
        is_stale = time.perf_counter() - reported_at > tuning.REPORT_SECONDS
        if most > result.lower_bound and (is_stale or most > 2 * result.lower_bound):
            reported_at = time.perf_counter()
            report(result := replace(result, lower_bound=most))

    number = total.plans if total.status is CountStatus.EXACT else None
    settled = replace(result, status=total.status, count=number, lower_bound=most)
    if result.steps is not None:  # no bound speaks of steps
        return settled
    if settings.cross_check:
        report(replace(result, lower_bound=most, message="the cross-check did not finish"))
    else:
        report(replace(settled, cross_check=CrossCheck.GAVE_UP))
    method = PlanSetCheck(problem, query, engine, settings, metric).count(number)
    return replace(settled, cross_check=CrossCheck.of(method), checked_by=method)
