"""`satplan.action_usage`."""

from dataclasses import replace
from typing import Unpack

from satplan.api.options import Source
from satplan.api.plan_sets import PlanSetOptions, parse_plan_set
from satplan.results import Status
from satplan.results.usage import ActionUsage
from satplan.runtime.workers import run_limited


def action_usage(
    *problem: Source, optimal: bool = False, **options: Unpack[PlanSetOptions]
) -> ActionUsage:
    """Find the actions that occur in every plan within the bounds, in some, and in none.

    With `optimal`, only the best plans count. Without bounds, `never` has the actions that can
    never be used on the way to the goal.
    """
    query, settings, limits = parse_plan_set(options, PlanSetOptions, optimal)
    arguments = (problem, query, settings, optimal)
    outcome = run_limited("satplan.answers.usage:usage_of_sources", arguments, limits)
    result: ActionUsage = outcome.value or ActionUsage(Status.UNKNOWN, query=query)
    return replace(result, seconds=outcome.seconds, message=outcome.message)
