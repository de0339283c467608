"""Plans in the format of the International Planning Competition, which VAL reads."""

from pathlib import Path

from satplan.errors import InputError
from satplan.results import Result
from satplan.results.words import number
from satplan.runtime.files import write_atomically
from satplan.runtime.outputs import guard


def write_plan(result: Result, path: str | Path) -> None:
    """Write the result's plan, one action a line, and its cost in a comment."""
    if result.plan is None or result.cost is None:
        raise InputError(f"a result that is {result.status} has no plan to write", str(path))
    guard([(path, "plan")])
    lines = [*result.plan, f"; cost = {number(result.cost)}", ""]
    with write_atomically(path) as file:
        file.write("\n".join(lines).encode())
