"""`satplan.solve`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from satplan.api.options import (
    SolveOptions,
    Source,
    parse_limits,
    parse_query,
    parse_settings,
    reject_unknown,
)
from satplan.options import Query
from satplan.results import Result, Status
from satplan.runtime.files import discard_drafts
from satplan.runtime.workers import Outcome, run_limited

SOLVE = "satplan.answers.solve:solve_sources"
"""What a worker runs, on the sources, the query and the settings."""


def solve(
    *problem: Source,
    progress: Callable[[Result], None] | None = None,
    **options: Unpack[SolveOptions],
) -> Result:
    """Find the best plan within the bounds, or prove that there is none.

    `problem` is a model file, or a PDDL domain and problem. `progress` is called with the result
    so far whenever that improves. Bad input raises `InputError`; a limit raises nothing, and
    gives `unknown` or the best plan so far as `feasible`.
    """
    reject_unknown(options, SolveOptions)
    query, settings = parse_query(options), parse_settings(options)
    outcome = run_limited(SOLVE, (problem, query, settings), parse_limits(options), progress)
    if outcome.stop is not None and settings.certificate is not None:
        discard_drafts(settings.certificate)
    return result_of(outcome, query)


def result_of(outcome: Outcome, query: Query) -> Result:
    """The worker's answer, or the last that it reported before it was stopped."""
    result: Result = outcome.value or Result(Status.UNKNOWN, query=query)
    if outcome.stop is not None:
        message = "; ".join(filter(None, (outcome.message, result.message)))
        result = replace(result, message=message)
    return replace(result, seconds=outcome.seconds)
