"""`satplan encode`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_output
from satplan.cli.progress import live_line
from satplan.render.encoded import describe_encoded

_Output = Annotated[
    Path, Option("--output", "-o", callback=is_output, metavar="FILE", help="The file to write.")
]
_Steps = Annotated[int | None, Option(metavar="N", help="Only plans of at most N parallel steps.")]


@options.bounds
@options.encoding
def encode(
    problem: options.Problem,
    *,
    output: _Output,
    steps: _Steps = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Write the question as DIMACS, for any SAT solver."""
    with live_line():
        encoded = satplan.encode(
            *problem,
            output=output,
            steps=steps,
            time_limit=time_limit,
            memory_limit=memory_limit,
            **given,
        )
    if encoded.path and not output.is_file():  # a solver may be reading standard output
        return Exit.YES
    return answer(encoded, describe_encoded, as_json)
