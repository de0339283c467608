"""`satplan export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, show

_Folder = Annotated[
    Path, Option("--output", "-o", metavar="FOLDER", help="For domain.pddl and problem.pddl.")
]


def export(problem: options.Problem, *, output: _Folder) -> Exit:
    """Write a blocks or GOAP model as PDDL, for other planners."""
    domain, instance = satplan.export_pddl(*problem, output=output)
    show([f"Wrote {domain} and {instance}."])
    return Exit.YES
