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


def export(
    problem: options.Problem,
    *,
    output: _Folder,
    time_limit: options.TimeLimit = None,
    memory_limit: options.MemoryLimit = None,
) -> Exit:
    """Write a blocks or GOAP model as PDDL, for other planners."""
    paths = satplan.export_pddl(
        *problem, output=output, time_limit=time_limit, memory_limit=memory_limit
    )
    if paths is None:
        show(["Nothing was written: a limit came first."])
        return Exit.UNKNOWN
    show([f"Wrote {paths[0]} and {paths[1]}."])
    return Exit.YES
