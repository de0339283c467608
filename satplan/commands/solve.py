"""`satplan.solve`. Other commands share its result and its work: see `results` and `solving`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from satplan.commands import LIMITS, QUERY, SETTINGS, Report, Request, command
from satplan.errors import InputError
from satplan.frontends.load import Source
from satplan.options import Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.runtime.files import discard_drafts
from satplan.runtime.workers.supervise import Outcome


@command(*QUERY, *SETTINGS, *LIMITS)
def solve(
    *problem: Source, progress: Callable[[Result], None] | None = None, **options: Any
) -> Result:
    """Find the best plan within the bounds, or prove there is none.

    `problem` is a model, or a PDDL domain and problem. `progress` is called with the result so far
    whenever that improves. Bad input raises `InputError`; a limit raises nothing, and gives
    `unknown` or the best plan so far as `feasible`.
    """
    if options.get("unordered") and not options.get("unique"):
        raise InputError("--unordered says what --unique means, so it needs that too")
    return solve_request(Request.of(problem, options), progress).value  # type: ignore[no-any-return]


def solve_request(request: Request, progress: Callable[[Result], None] | None = None) -> Outcome:
    """Its value is the worker's answer, or the last that it reported before it was stopped."""
    outcome = request.run(_solve, request.query, request.settings, progress=progress)
    result: Result = outcome.value or Result(Status.UNKNOWN, query=request.query)
    if outcome.stop is not None:
        result = replace(result, message="; ".join(filter(None, (outcome.message, result.message))))
        if request.settings.certificate is not None:
            discard_drafts(request.settings.certificate)
    statistics = replace(result.statistics, peak_memory=round(outcome.peak_memory, 1))
    return replace(outcome, value=replace(result, seconds=outcome.seconds, statistics=statistics))


def _solve(problem: Problem, query: Query, settings: Settings, report: Report[Result]) -> Result:
    from satplan.solving import solve_problem

    return solve_problem(problem, query, settings, report)
