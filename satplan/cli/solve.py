"""`satplan solve`."""

from collections.abc import Sequence
from typing import Any

import satplan
from satplan.api.options import Source
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import live_line, progress_line
from satplan.render.solution import describe_result


@options.bounds
@options.objective
@options.engine
@options.encoding
@options.checks
@options.limits
def solve(
    problem: options.Problem,
    *,
    plan_file: options.PlanFile = None,
    certificate: options.Certificate = None,
    html: options.Html = None,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Find the best plan within the bounds, or prove there is none."""
    sources: Sequence[Source] = problem
    if html and not all(path.is_file() for path in problem):  # a pipe can be read only once
        sources = [satplan.load_problem(problem)]
    with progress_line() as progress:
        result = satplan.solve(*sources, certificate=certificate, progress=progress, **given)
    if plan_file and result.plan is not None:
        satplan.write_plan(result, plan_file)
    if html:
        limits = {name: given[name] for name in ("time_limit", "memory_limit")}
        with live_line(lambda: "writing the page"):
            satplan.write_html(result, html, *sources, **limits)
    return answer(result, describe_result, as_json)
