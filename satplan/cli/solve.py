"""`satplan solve`."""

from typing import Any

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import progress_line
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
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Find the best plan within the bounds, or prove there is none."""
    with progress_line() as progress:
        result = satplan.solve(*problem, certificate=certificate, progress=progress, **given)
    if plan_file and result.plan is not None:
        satplan.write_plan(result, plan_file)
    return answer(result, describe_result, as_json)
