"""`satplan.explain`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from satplan.api.options import (
    EngineOptions,
    LimitOptions,
    QueryOptions,
    Source,
    parse_limits,
    parse_query,
    parse_settings,
    reject_unknown,
)
from satplan.errors import InputError
from satplan.options import Query
from satplan.results import Status
from satplan.results.explanation import Explanation
from satplan.runtime.workers import run_limited

if TYPE_CHECKING:
    from satplan.frontends.plan_text import PlanSource


class ExplainOptions(QueryOptions, LimitOptions, EngineOptions, total=False):
    pass


def explain(
    *problem: Source,
    plan: "PlanSource | None" = None,
    **options: Unpack[ExplainOptions],
) -> Explanation:
    """Say why each step of the best plan is allowed and what it is for, or why there is no plan.

    With `plan`, a plan file, its text or a list of actions, that plan is explained and nothing
    is searched.
    """
    reject_unknown(options, ExplainOptions)
    query, settings, limits = parse_query(options), parse_settings(options), parse_limits(options)
    if plan is None:
        arguments = (problem, query, settings)
        outcome = run_limited("satplan.answers.explain:explain_answer", arguments, limits)
    elif query != Query():
        raise InputError("a given plan is explained as it is, so it takes no bounds or objective")
    else:
        from satplan.frontends.plan_text import read_plan

        given = read_plan(plan).actions
        outcome = run_limited("satplan.answers.explain:explain_given", (problem, given), limits)
    explanation: Explanation = outcome.value or Explanation(Status.UNKNOWN, query=query)
    return replace(explanation, message=outcome.message or explanation.message)
