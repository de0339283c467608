"""Time easy questions, whole process, beside an interpreter that only imports numpy.

The kernel cache is empty, so the first runs are those after an install.
"""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import SATPLAN, measure_success
from report import table

TOWER = Path(__file__).resolve().parents[1] / "encodings" / "blocks-world.toml"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("problems", nargs="*", type=Path, help="more to ask for any plan")
    arguments = parser.parse_args()
    commands = {
        "five moves": [*SATPLAN, "solve", TOWER, "--exactly", 5],
        **{path.name: [*SATPLAN, "solve", path.resolve(), "--any"] for path in arguments.problems},
        "import numpy": [sys.executable, "-c", "import numpy"],
    }
    lines = []
    with TemporaryDirectory() as folder:
        os.environ["SATPLAN_CACHE_DIR"] = folder
        for name, command in commands.items():
            times = [measure_success(command, folder).seconds for _ in range(arguments.runs)]
            lines.append([name, *(f"{t:.3f}" for t in (times[0], median(times), min(times)))])
    table("Start-up", ["command", "first s", "median s", "least s"], lines)


if __name__ == "__main__":
    main()
