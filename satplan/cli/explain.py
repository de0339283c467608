"""`satplan explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_input
from satplan.cli.progress import live_line
from satplan.render.explanation import describe_explanation


@options.bounds
@options.objective
@options.engine
@options.limits
def explain(
    problem: options.Problem,
    *,
    plan: Annotated[
        Path | None,
        Option(
            callback=is_input,
            readable=False,
            metavar="FILE",
            help="Explain this plan instead of finding one.",
        ),
    ] = None,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Say why each move is allowed, or why there is no plan."""
    with live_line():
        explanation = satplan.explain(*problem, plan=plan, **given)
    return answer(explanation, describe_explanation, as_json)
