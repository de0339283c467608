"""For each optimum that is proved in time: solve again with a certificate, and check that.

Times are wall seconds of whole processes. The exit status is 1 if a certificate is rejected.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from decimal import Decimal
from pathlib import Path
from statistics import median, quantiles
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


def run(task: Task, folder: str, arguments: Namespace) -> Row | None:
    """None if the optimum is not proved in time."""

    def satplan(command: str, limit: float, *options: object) -> tuple[dict[str, Any], float]:
        line = [*SATPLAN, command, task.domain, task.problem, "--json", "--time-limit", limit]
        done = measure([*line, "--jobs", arguments.jobs, *options], folder, kill_after=limit + 10)
        return json.loads(done.output or "{}", parse_float=Decimal), round(done.seconds, 2)

    result, solving = satplan("solve", arguments.seconds)
    if result.get("status") != "optimal":
        return None
    path = Path(folder) / "certificate"
    result, certifying = satplan("solve", arguments.time_limit, "--certificate", path)
    if not result.get("certificate") or result["message"]:
        return Row(task.name, "not certified", "", 0, solving, certifying, 0)
    verdict, checking = satplan("check", arguments.time_limit, "--certificate", path)
    figures = round(path.stat().st_size / 1e6, 2), solving, certifying, checking
    return Row(task.name, verdict.get("verdict", "error"), verdict.get("proof") or "", *figures)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--seconds", type=float, default=10, help="for the optimum alone")
    parser.add_argument("--time-limit", type=float, default=30, help="to certify and to check")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows = [row for task in read_tasks(arguments) if (row := run(task, folder, arguments))]
    header = ["task", "verdict", "proof", "MB", "solve s", "solve and certify s", "check s"]
    table("Certificates", header, map(list, rows))

    limit, checked = arguments.time_limit, [row for row in rows if row.verdict == "checked"]
    in_time = sum(row.certifying + row.checking <= limit for row in checked)
    print(f"\nOf {len(rows)} optima, {in_time} were certified and checked within {limit:g} s.")
    for name, ratios in {
        "Solving with a certificate": [row.certifying / row.solving for row in rows],
        "Checking": [row.checking / row.solving for row in checked],
    }.items():
        if len(ratios) > 1:
            ninetieth = quantiles(ratios, n=10, method="inclusive")[-1]
            print(f"{name}, over solving: median {median(ratios):.2f}, 90% {ninetieth:.2f}")
    return any(row.verdict in ("rejected", "error") for row in rows)


if __name__ == "__main__":
    sys.exit(main())
