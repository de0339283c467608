"""Solve each task with a certificate and check it. Times are wall seconds of whole processes."""

import json
from argparse import ArgumentParser
from decimal import Decimal
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from measure import SATPLAN, measure
from report import table
from tasks import Task, add_task_arguments, read_tasks


class Row(NamedTuple):
    task: str
    verdict: str
    proof: str
    megabytes: float
    solving: float
    certifying: float
    """Solving again, and writing the certificate."""
    checking: float


def run(task: Task, folder: str, limit: float, jobs: int) -> Row | None:
    """None if no certificate was written within the limit."""

    def satplan(command: str, *options: object) -> tuple[dict[str, Any], float]:
        line = [*SATPLAN, command, task.domain, task.problem, "--json", "--time-limit", limit]
        done = measure([*line, *options], folder, kill_after=limit + 10)
        return json.loads(done.output or "{}", parse_float=Decimal), done.seconds

    path = Path(folder) / "certificate"
    result, certifying = satplan("solve", "--jobs", jobs, "--certificate", path)
    if not result.get("certificate"):
        return None
    if task.optimum not in (None, result["cost"]):
        raise SystemExit(f"{task.name}: the optimum is {task.optimum}, not {result['cost']}")
    verdict, checking = satplan("check", "--certificate", path)
    _, solving = satplan("solve", "--jobs", jobs)
    figures = (round(x, 2) for x in (path.stat().st_size / 1e6, solving, certifying, checking))
    return Row(task.name, verdict.get("verdict", "error"), verdict.get("proof") or "", *figures)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--time-limit", type=float, default=60, help="for each process")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    tasks = read_tasks(arguments)
    with TemporaryDirectory() as folder:
        rows = [r for t in tasks if (r := run(t, folder, arguments.time_limit, arguments.jobs))]
    header = ["task", "verdict", "proof", "MB", "solve s", "solve and certify s", "check s"]
    table("Certificates", header, map(list, rows))

    checked = [row for row in rows if row.verdict == "checked"]
    in_time = sum(row.certifying + row.checking <= arguments.time_limit for row in checked)
    print(f"\nOf {len(tasks)} tasks, {len(rows)} were certified and {len(checked)} checked;")
    print(f"{in_time} took at most {arguments.time_limit:g} s for both together.")
    for name, field in (("solving with a certificate", "certifying"), ("solving", "solving")):
        if ratios := [row.checking / getattr(row, field) for row in checked]:
            print(
                f"Checking over {name}: median {median(ratios):.2f}, at most {max(ratios):.2f}, "
                f"over 3 on {sum(ratio > 3 for ratio in ratios)} tasks."
            )


if __name__ == "__main__":
    main()
