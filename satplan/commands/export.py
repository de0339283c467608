"""`satplan.export_pddl`."""

from pathlib import Path
from typing import Annotated, Any

from satplan.commands import LIMITS, Request, command
from satplan.errors import InputError
from satplan.frontends.export import HEADER, as_pddl
from satplan.frontends.load import Source
from satplan.options import Option
from satplan.problem import Problem
from satplan.runtime.files import make_folder, read_text, write_atomically


@command(*LIMITS)
def export_pddl(
    *problem: Source,
    output: Annotated[
        str | Path, Option("Write domain.pddl and problem.pddl here.", "FOLDER", aliases=("-o",))
    ],
    **options: Any,
) -> tuple[Path, Path] | None:
    """Write a blocks or GOAP model as PDDL, for other planners.

    Returns the two paths, or None if a limit came first. Only an earlier export is replaced.
    """
    outcome = Request.of(problem, options).run(_export)
    if outcome.stop is not None:
        return None
    paths = Path(output, "domain.pddl"), Path(output, "problem.pddl")
    make_folder(Path(output))
    for path in paths:
        if path.exists() and not read_text(path).startswith(HEADER):
            raise InputError("the file exists and is no earlier export; it is kept", str(path))
    for path, text in zip(paths, outcome.value, strict=True):
        with write_atomically(path) as file:
            file.write(text.encode())
    return paths


def _export(problem: Problem, report: object) -> tuple[str, str]:
    if problem.kind == "pddl":
        raise InputError("the problem is PDDL already; export takes a blocks or GOAP model")
    return as_pddl(problem)
