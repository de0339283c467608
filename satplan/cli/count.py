"""`satplan count`."""

from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import live_line
from satplan.render.count import describe_count


@options.bounds
@options.objective
@options.engine
@options.limits
def count(
    problem: options.Problem,
    *,
    optimal: Annotated[bool, Option("--optimal", help="Count only the best plans.")] = False,
    cross_check: Annotated[
        bool, Option("--cross-check", help="A count by the other method must finish and agree.")
    ] = False,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Count the plans within the bounds, exactly."""
    with live_line():
        result = satplan.count(*problem, optimal=optimal, cross_check=cross_check, **given)
    return answer(result, describe_count, as_json)
