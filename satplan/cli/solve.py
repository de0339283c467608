"""`satplan solve`."""

from pathlib import Path
from typing import Any

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import progress_line
from satplan.render.solution import describe_result


@options.command
@options.problem
@options.bounds
@options.objective
@options.engine
@options.encoding
@options.cross_check
@options.unique
@options.limits
@options.plan_file
@options.certificate
@options.as_json
def solve(problem: tuple[Path, ...], plan_file: Path | None, as_json: bool, **given: Any) -> Exit:
    """Find the best plan within the bounds, or prove that there is none.

    PROBLEM is a blocks or GOAP model file, or a PDDL problem with its domain.
    """
    with progress_line() as progress:
        result = satplan.solve(*problem, progress=progress, **given)
    if plan_file and result.plan is not None:
        satplan.write_plan(result, plan_file)
    return answer(result, describe_result, as_json)
