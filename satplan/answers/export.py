"""Writing a model as PDDL."""

from collections.abc import Sequence
from pathlib import Path

from satplan.errors import InputError
from satplan.files import read_text, write_atomically
from satplan.frontends.export import HEADER, as_pddl
from satplan.frontends.load import load_problem
from satplan.problem import Problem


def export_sources(sources: Sequence[str | Path | Problem], folder: Path) -> tuple[Path, Path]:
    problem = load_problem(sources)
    if problem.kind == "pddl":
        raise InputError("the problem is PDDL already; export takes a blocks or GOAP model")
    texts, paths = as_pddl(problem), (folder / "domain.pddl", folder / "problem.pddl")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", str(folder)) from None
    for path in paths:
        if path.exists() and not read_text(path).startswith(HEADER):
            raise InputError("the file exists and is no earlier export; it is kept", str(path))
    for path, text in zip(paths, texts, strict=True):
        with write_atomically(path) as file:
            file.write(text.encode())
    return paths
