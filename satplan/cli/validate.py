"""`satplan validate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_input
from satplan.cli.progress import live_line
from satplan.render.validation import describe_validation

_Plan = Annotated[
    Path,
    Option(callback=is_input, metavar="FILE", readable=False, help="The plan, as text or JSON."),
]
_Optimal = Annotated[bool, Option("--optimal", help="Also say how far it is from the best plan.")]


@options.engine
@options.limits
def validate(
    problem: options.Problem,
    *,
    plan: _Plan,
    optimal: _Optimal = False,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Say whether a plan is legal, or which step fails and why."""
    with live_line():
        validation = satplan.validate(*problem, plan=plan, optimal=optimal, **given)
    return answer(validation, describe_validation, as_json)
