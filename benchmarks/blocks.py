"""Prove optima for random problems of the blocks model. Times are those of whole processes."""

import json
import random
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SATPLAN, measure
from report import table
from towers import random_supports


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=30)
    parser.add_argument("--problems", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    rng, blocks = random.Random(0), [f"b{number}" for number in range(arguments.blocks)]
    rows = []
    for number in range(arguments.problems):
        initial, goal = (
            [f"on({block}, {below or 'table'})" for block, below in supports.items()]
            for supports in (random_supports(blocks, rng), random_supports(blocks, rng))
        )
        with TemporaryDirectory() as folder:
            model = {"kind": "blocks", "initial": initial, "goal": goal}
            Path(folder, "model.json").write_text(json.dumps(model))
            command = [*SATPLAN, "solve", "model.json", "--json", "--time-limit", arguments.seconds]
            run = measure(command, folder, arguments.seconds + 2)
        result = json.loads(run.output)
        figures = [result[key] for key in ("status", "length", "lower_bound")]
        rows.append([number, *figures, f"{run.seconds:.2f}", round(run.peak_megabytes)])
    headings = ["problem", "status", "moves", "lower bound", "seconds", "MB"]
    table(f"{arguments.blocks} blocks", headings, rows)


if __name__ == "__main__":
    main()
