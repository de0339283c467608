"""Counting plans by one method, and checking the count by the other."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.enumeration.totals import (
    Total,
    any_plan,
    count_models,
    count_over_states,
    count_small,
    count_with_steps_of,
)
from satplan.errors import InternalError
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Engine, Objective, Query, Settings
from satplan.results import CrossCheck
from satplan.results.count import Count, CountStatus
from satplan.task import Task
from satplan.task.question import Question
from satplan.transforms.monitors import pose

CHECK_SECONDS = 0.3
"""What a cross-check may take unless it was asked for. It is not begun for larger cases than:"""
MOST_CHECKED_PLANS, MOST_CHECKED_ACTIONS = 1000, 2000

_REPORT_SECONDS = 0.05


def count_sources(
    sources: Sequence[str | Path | Problem],
    query: Query,
    settings: Settings,
    optimal: bool,
    report: Callable[[Count], None],
) -> Count:
    problem = load_problem(sources)
    report(Count(CountStatus.UNKNOWN, query=query, kind=problem.kind))
    fewest_steps = None
    if optimal:
        from satplan.answers.optimum import only_optimal

        query, fewest_steps = only_optimal(problem, query, settings)
    task, question = pose(problem, replace(query, objective=Objective.NONE))
    uses_solver = settings.engine in (Engine.SAT, Engine.CPSAT)
    engine = settings.engine.value if uses_solver else Engine.ASTAR.value
    result = Count(CountStatus.UNKNOWN, engine=engine, query=query, kind=problem.kind)

    reported_at, most = 0.0, 0
    totals: Iterable[Total]
    if fewest_steps is not None:
        result = replace(result, steps=fewest_steps.value)
        totals = count_with_steps_of(task, question, fewest_steps.plan)
    elif not uses_solver:
        totals = count_over_states(task, question, settings)
    elif any_plan(task, question, settings) is None:  # rising horizons are slow to prove this
        totals = [Total(0, CountStatus.EXACT)]
    else:
        totals = count_models(task, question, settings)
    for total in totals:
        most = max(most, total.plans)
        is_stale = time.perf_counter() - reported_at > _REPORT_SECONDS
        if most > result.lower_bound and (is_stale or most > 2 * result.lower_bound):
            reported_at = time.perf_counter()
            report(result := replace(result, lower_bound=most))

    count = total.plans if total.status is CountStatus.EXACT else None
    settled = replace(result, status=total.status, count=count, lower_bound=most)
    if fewest_steps is not None:
        return settled
    if settings.cross_check:
        report(replace(result, lower_bound=most, message="the cross-check did not finish"))
    else:
        report(replace(settled, cross_check=CrossCheck.GAVE_UP))
    return replace(settled, cross_check=_cross_check(task, question, settings, total, uses_solver))


def _cross_check(
    task: Task, question: Question, settings: Settings, total: Total, by_states: bool
) -> CrossCheck:
    totals: Iterator[Total]
    if by_states:
        method = count_over_states if settings.cross_check else count_small
        totals = method(task, question, replace(settings, engine=Engine.ASTAR))
    elif settings.cross_check and total == Total(0, CountStatus.EXACT):
        plan = any_plan(task, question, replace(settings, engine=Engine.SAT))
        totals = iter([total if plan is None else Total(1)])
    elif settings.cross_check or (
        total.plans <= MOST_CHECKED_PLANS and task.num_actions <= MOST_CHECKED_ACTIONS
    ):
        totals = count_models(task, question, replace(settings, engine=Engine.SAT))
    else:
        return CrossCheck.GAVE_UP
    deadline = time.perf_counter() + CHECK_SECONDS
    for other in totals:
        if other == total:
            return CrossCheck.AGREES
        is_too_many = total.status is CountStatus.EXACT and other.plans > total.plans
        if is_too_many or other.status is not CountStatus.UNKNOWN:
            models, states = map(_spelled, (total, other) if by_states else (other, total))
            raise InternalError(
                f"the engines disagree: the solver has {models} models, the states {states} plans"
            )
        if not settings.cross_check and time.perf_counter() > deadline:
            break
    return CrossCheck.GAVE_UP


def _spelled(total: Total) -> str:
    if total.status is CountStatus.INFINITE:
        return "infinitely many"
    return f"{'at least ' * (total.status is CountStatus.UNKNOWN)}{total.plans}"
