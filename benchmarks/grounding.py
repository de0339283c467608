"""Time reading and grounding beside Fast Downward's translator, whole process."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import available_cores, measure, pin
from report import mean, table
from tasks import add_task_arguments, read_tasks

GROUND = "import sys, satplan; print(satplan.load_problem(sys.argv[1:]).task.num_actions)"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--downward", type=Path, required=True, help="its fast-downward.py")
    parser.add_argument("--min-actions", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=30, help="for each task (default 30)")
    arguments = parser.parse_args()
    pin(available_cores()[:1])
    translate = [sys.executable, arguments.downward.resolve(), "--translate"]
    lines, ratios = [], []
    for task in read_tasks(arguments):
        files = [task.domain, task.problem]
        with TemporaryDirectory() as folder:
            ours = measure([sys.executable, "-c", GROUND, *files], folder, arguments.seconds)
            if ours.exit_code == 0 and int(ours.output) < arguments.min_actions:
                continue
            theirs = measure([*translate, *files], folder, arguments.seconds)
        if ours.exit_code == theirs.exit_code == 0:
            ratios.append(theirs.seconds / ours.seconds)
        times = ["-" if run.exit_code else f"{run.seconds:.2f}" for run in (ours, theirs)]
        lines.append([task.name, ours.output.strip(), *times])
    table("Grounding", ["task", "actions", "satplan s", "translator s"], lines)
    print(f"\nSpeed-up where both finish: {mean(ratios)}")


if __name__ == "__main__":
    main()
