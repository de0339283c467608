"""`satplan.export_pddl`."""

from pathlib import Path

from satplan.answers.export import export_sources
from satplan.api.options import Source


def export_pddl(*problem: Source, output: str | Path) -> tuple[Path, Path]:
    """Write a blocks or GOAP model as `domain.pddl` and `problem.pddl` in the folder `output`.

    Returns their paths. Only files that an earlier export wrote are replaced.
    """
    return export_sources(problem, Path(output))
