"""`satplan.count`."""

from dataclasses import replace
from typing import Unpack

from satplan.api.options import Source
from satplan.api.plan_sets import PlanSetOptions, parse_plan_set
from satplan.results.count import Count, CountStatus
from satplan.runtime.workers import run_limited


class CountOptions(PlanSetOptions, total=False):
    cross_check: bool


def count(*problem: Source, optimal: bool = False, **options: Unpack[CountOptions]) -> Count:
    """Count the plans within the bounds, or with `optimal` the best ones among them.

    The status is `exact` or `infinite`; after a limit it is `unknown`, with a `lower_bound`.
    """
    query, settings, limits = parse_plan_set(options, CountOptions, optimal)
    arguments = (problem, query, settings, optimal)
    outcome = run_limited("satplan.answers.count:count_sources", arguments, limits)
    result: Count = outcome.value or Count(CountStatus.UNKNOWN, query=query)
    if result.status is CountStatus.UNKNOWN:
        result = replace(result, message="; ".join(filter(None, (outcome.message, result.message))))
    return replace(result, seconds=outcome.seconds)
