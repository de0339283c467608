"""`satplan check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_input, is_output
from satplan.cli.progress import live_line
from satplan.render.verdict import describe_verdict

_Certificate = Annotated[
    Path,
    Option(
        callback=is_input, metavar="FILE", readable=False, help="What 'solve --certificate' wrote."
    ),
]
_Dimacs = Annotated[
    Path | None, Option(callback=is_output, metavar="FILE", help="Write a refutation's formula.")
]
_Drat = Annotated[
    Path | None, Option(callback=is_output, metavar="FILE", help="Write a refutation's lemmas.")
]


def check(
    problem: options.Problem,
    *,
    certificate: _Certificate,
    dimacs: _Dimacs = None,
    drat: _Drat = None,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.AsJson = False,
) -> Exit:
    """Decide whether a certificate proves its claim."""
    with live_line():
        verdict = satplan.check(
            *problem,
            certificate=certificate,
            dimacs=dimacs,
            drat=drat,
            time_limit=time_limit,
            memory_limit=memory_limit,
        )
    return answer(verdict, describe_verdict, as_json)
