"""`satplan.explain`. The reasoning and the form of its result are in `satplan.explanation`."""

from dataclasses import replace
from itertools import chain
from typing import Annotated, Any

from satplan.commands import LIMITS, QUERY, Report, Request, command
from satplan.commands.validate import PhraseFile, read_given
from satplan.errors import InputError
from satplan.explanation import Explanation, Finding
from satplan.frontends.load import Source
from satplan.frontends.phrases import PhraseSource, opened_phrases
from satplan.frontends.plan_text import PlanSource, opened
from satplan.frontends.written_plan import WrittenPlan
from satplan.options import CONDITIONS, Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status


@command(*QUERY, "engine", "solver", "seed", "encoding", "cross_check", "verbose", *LIMITS)
def explain(
    *problem: Source,
    plan: Annotated[
        PlanSource | None, Option("Explain this plan instead of finding one.", reads=True)
    ] = None,
    phrases: PhraseFile = None,
    **options: Any,
) -> Explanation:
    """Say why each move is allowed, or why there is no plan.

    With `plan`, a plan file, its text or a list of actions, nothing is searched.
    """
    request = Request.of(problem, options)
    if plan is None and phrases is not None:
        raise InputError("--phrases says how to read --plan, so it needs that too")
    if plan is None:
        outcome = request.run(explain_answer, request.query, request.settings)
    elif request.query != Query.of({name: options.get(name) for name in (*CONDITIONS, "epsilon")}):
        raise InputError("a given plan is explained as it is, so it takes no bounds or objective")
    else:
        given = opened(plan), None if phrases is None else opened_phrases(phrases)
        outcome = request.run(_explain_given, *given, request.query)
    explanation: Explanation = outcome.value or Explanation(Status.UNKNOWN, query=request.query)
    return replace(explanation, message=outcome.message or explanation.message)


def _explain_given(
    problem: Problem, plan: PlanSource, phrases: PhraseSource | None, query: Query, report: object
) -> Explanation:
    if (written := read_given(problem, plan, phrases)).says_no_plan:
        raise InputError("the reply says that there is no plan; validate says whether that is so")
    return replace(_explain_written(problem.under(query), written, query), choice=written.choice)


def _explain_written(problem: Problem, plan: WrittenPlan, query: Query) -> Explanation:
    if plan.schedule is not None:
        from satplan.explanation.critical_path import explain_schedule

        return replace(explain_schedule(problem, plan.schedule, query.epsilon), query=query)
    from satplan.explanation.causes import explain_plan

    return replace(explain_plan(problem, plan.actions, plan.starts), query=query)


def explain_answer(
    problem: Problem, query: Query, settings: Settings, report: Report[Explanation]
) -> Explanation:
    from satplan.explanation.conflicts import explain_no_plan
    from satplan.explanation.timed_conflicts import explain_no_schedule
    from satplan.solving import solve_problem

    problem = problem.under(query)
    explanation = Explanation(Status.UNKNOWN, query=query, kind=problem.kind)

    def explain_progress(result: Result) -> None:
        nonlocal explanation
        is_new = (result.plan, result.schedule) != (explanation.plan, explanation.schedule)
        if result.plan is not None and is_new:
            found = WrittenPlan(result.plan, schedule=result.schedule)
            explanation = replace(_explain_written(problem, found, result.query), valid=None)
            report(explanation)

    result = solve_problem(problem, query, settings, explain_progress)
    if result.plan is not None:
        explain_progress(result)
        return replace(explanation, status=result.status)
    if result.status is Status.UNKNOWN:
        return replace(explanation, message=result.message)
    why_not = explain_no_schedule if problem.model.is_temporal else explain_no_plan
    start: Finding = {"initial_state": result.initial_state, "initial_board": result.initial_board}
    explanation = Explanation(result.status, query=result.query, kind=problem.kind)
    for finding in chain([start], why_not(problem, result.query, settings)):
        report(explanation := replace(explanation, **finding))
    return explanation
