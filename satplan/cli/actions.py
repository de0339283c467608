"""`satplan actions`."""

from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import live_line
from satplan.render.usage import describe_usage


@options.bounds
@options.objective
@options.engine
@options.limits
def actions(
    problem: options.Problem,
    *,
    optimal: Annotated[bool, Option("--optimal", help="Consider only the best plans.")] = False,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Find the actions that are in every plan, and those in none."""
    with live_line():
        result = satplan.action_usage(*problem, optimal=optimal, **given)
    return answer(result, describe_usage, as_json)
