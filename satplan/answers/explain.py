"""Explaining the answer to a query, or a plan that the user brings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.answers.causes import explain_plan
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Query, Settings
from satplan.results import Result, Status
from satplan.results.explanation import Explanation


def explain_given(
    sources: Sequence[str | Path | Problem], plan: Sequence[str], report: object
) -> Explanation:
    return explain_plan(load_problem(sources), plan)


def explain_answer(
    sources: Sequence[str | Path | Problem],
    query: Query,
    settings: Settings,
    report: Callable[[Explanation], None],
) -> Explanation:
    from satplan.answers.conflicts import explain_no_plan
    from satplan.answers.solve import solve_problem

    problem = load_problem(sources)
    explanation = Explanation(Status.UNKNOWN, query=query, kind=problem.kind)

    def explain_progress(result: Result) -> None:
        nonlocal explanation
        if result.plan is not None and result.plan != explanation.plan:
            explanation = replace(explain_plan(problem, result.plan), query=query, valid=None)
            report(explanation)

    result = solve_problem(problem, query, settings, explain_progress)
    if result.plan is not None:
        explain_progress(result)
        return replace(explanation, status=result.status)
    for explanation in explain_no_plan(problem, result, settings):
        report(explanation)
    return explanation
