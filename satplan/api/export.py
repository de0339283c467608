"""`satplan.export_pddl`."""

from pathlib import Path
from typing import Unpack

from satplan.api.options import LimitOptions, Source, parse_limits, reject_unknown
from satplan.errors import InputError
from satplan.frontends.export import HEADER
from satplan.runtime.files import read_text, write_atomically
from satplan.runtime.workers import run_limited


def export_pddl(
    *problem: Source, output: str | Path, **options: Unpack[LimitOptions]
) -> tuple[Path, Path] | None:
    """Write a blocks or GOAP model as `domain.pddl` and `problem.pddl` in the folder `output`.

    Returns their paths, or None if a limit came first. Only files that an earlier export wrote
    are replaced.
    """
    reject_unknown(options, LimitOptions)
    outcome = run_limited(
        "satplan.answers.export:export_sources", (problem,), parse_limits(options)
    )
    if outcome.stop is not None:
        return None
    folder = Path(output)
    paths = folder / "domain.pddl", folder / "problem.pddl"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", str(folder)) from None
    for path in paths:
        if path.exists() and not read_text(path).startswith(HEADER):
            raise InputError("the file exists and is no earlier export; it is kept", str(path))
    for path, text in zip(paths, outcome.value, strict=True):
        with write_atomically(path) as file:
            file.write(text.encode())
    return paths
