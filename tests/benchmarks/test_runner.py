import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.batch.problems import write, write_corridor

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the benchmarks use process groups")
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def script(name, *arguments):
    command = [sys.executable, BENCHMARKS / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_run_skips_absent_peers_and_catches_a_cost_that_differs_from_the_table(tmp_path):
    write_corridor(tmp_path / "p.pddl", 2)
    write(tmp_path / "tasks.tsv", "domain\tproblem\toptimal_cost\ndomain.pddl\tp.pddl\t1\n")
    run = script(
        *("run.py", tmp_path / "tasks.tsv", tmp_path, "-o", tmp_path / "out.jsonl"),
        *("--satplan", "astar:1", "--seconds", "100", "--symk", tmp_path / "absent"),
    )
    assert run.returncode == 1
    assert "skipping symk" in run.stderr
    assert "| satplan astar:1 | 1 | 1 |" in run.stdout
    assert "claims that no plan costs under 2, but one costs 1" in run.stdout


def test_speed_up_counts_slow_tasks_that_someone_solves(tmp_path):
    times = {"quick": (0.1, 0.9), "slow": (1, 2), "ours": (2.5, None), "nobody": (None, None)}
    shared = {"question": "exactly-k+3", "megabytes": 1, "optimum": None, "track": "optimal"}
    rows = [
        {"contestant": name, "task": task, "solved": bool(seconds), "seconds": seconds}
        | {"status": "optimal" if seconds else "unknown", "cost": None, "limit": 10, **shared}
        for task, pair in times.items()
        for name, seconds in zip(("satplan", "peer"), pair, strict=True)
    ]
    write(tmp_path / "out.jsonl", "\n".join(map(json.dumps, rows)))
    assert "| peer | 4.00 (2 tasks) |" in script("report.py", tmp_path / "out.jsonl").stdout
