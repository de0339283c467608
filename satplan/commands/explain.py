"""`satplan.explain`. The reasoning and the form of its result are in `satplan.explanation`."""

from dataclasses import replace
from typing import Annotated, Any

from satplan.commands import LIMITS, QUERY, Report, Request, command
from satplan.errors import InputError
from satplan.explanation import Explanation
from satplan.frontends.load import Source
from satplan.frontends.plan_text import PlanSource, opened, read_plan
from satplan.options import Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status


@command(*QUERY, "engine", "encoding", "cross_check", *LIMITS)
def explain(
    *problem: Source,
    plan: Annotated[
        PlanSource | None, Option("Explain this plan instead of finding one.", reads=True)
    ] = None,
    **options: Any,
) -> Explanation:
    """Say why each move is allowed, or why there is no plan.

    With `plan`, a plan file, its text or a list of actions, nothing is searched.
    """
    request = Request.of(problem, options)
    if plan is None:
        outcome = request.run(explain_answer, request.query, request.settings)
    elif request.query != Query():
        raise InputError("a given plan is explained as it is, so it takes no bounds or objective")
    else:
        outcome = request.run(_explain_given, opened(plan))
    explanation: Explanation = outcome.value or Explanation(Status.UNKNOWN, query=request.query)
    return replace(explanation, message=outcome.message or explanation.message)


def _explain_given(problem: Problem, plan: PlanSource, report: object) -> Explanation:
    from satplan.explanation.causes import explain_plan

    return explain_plan(problem, *read_plan(plan, problem.model))


def explain_answer(
    problem: Problem, query: Query, settings: Settings, report: Report[Explanation]
) -> Explanation:
    from satplan.explanation.causes import explain_plan
    from satplan.explanation.conflicts import explain_no_plan
    from satplan.solving import solve_problem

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
