"""Run a task list on satplan and on whichever peers are present, then report.

Rows are appended as they finish. Running again skips what the results file holds, so a run can be
resumed, or joined by more contestants. The exit status is 1 if one of our answers is wrong.
"""

import json
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from contestants import PLAN, QUESTIONS, Contestant, Satplan, peers
from measure import available_cores, interrupted, measure, pin
from report import load_rows, report
from tasks import Task, add_task_arguments, read_tasks

PROGRAMS = {
    "downward": "Fast Downward's fast-downward.py",
    "scorpion": "Scorpion's fast-downward.py",
    "symk": "SymK's fast-downward.py",
    "madagascar": "Madagascar's MpC",
    "nfd": "Numeric Fast Downward's fast-downward.py",
    "kairos": "the kairos program",
    "powerlifted": "Powerlifted's powerlifted.py",
    "enhsp": "a script that starts ENHSP",
    "patty": "a script that starts Patty's main.py",
    "lpg": "the lpg program",
    "optic": "optic-clp",
    "val": "VAL's Validate, which then checks our plans",
}
SETTLED = ("optimal", "no_plan", "unsolvable")


def parse_arguments() -> Namespace:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("-o", "--results", type=Path, required=True, help="a file for one track")
    parser.add_argument(
        "--track", choices=("optimal", "any", "quality", "language"), default="optimal"
    )
    parser.add_argument(
        "--satplan",
        nargs="*",
        type=Satplan.parse,
        default=[Satplan.parse("auto:2")],
        metavar="ENGINE:CORES[:QUESTION]",
        help=f"our configurations (default auto:2); the questions are {', '.join(QUESTIONS)}",
    )
    parser.add_argument("--again", action="store_true", help="redo satplan's rows; the last counts")
    parser.add_argument("--seconds", type=float, default=10, help="for each task (default 10)")
    parser.add_argument("--cores", type=int, default=2, help="how many to use in all (default 2)")
    for program, meaning in PROGRAMS.items():
        parser.add_argument(f"--{program}", type=Path, metavar="PATH", help=meaning)
    return parser.parse_args()


def present_programs(arguments: Namespace) -> dict[str, Path]:
    paths = {name: path for name in PROGRAMS if (path := getattr(arguments, name))}
    for name, path in paths.items():
        if not path.is_file():
            print(f"skipping {name}: there is no {path}", file=sys.stderr)
    return {name: path.resolve() for name, path in paths.items() if path.is_file()}


def attempt(contestant: Contestant, task: Task, arguments: Namespace) -> dict[str, Any]:
    is_ours = isinstance(contestant, Satplan)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # satplan stops itself at the limit, and gets a moment to print its bounds.
        kill_after = arguments.seconds + (2 if is_ours else 0)
        run = measure(contestant.command(task, arguments.seconds), folder, kill_after)
        answer = contestant.answer(task, run, folder)
        if is_ours and arguments.val and (folder / PLAN).exists():
            files = [task.domain, task.problem, PLAN]
            verdict = measure([arguments.val, "-t", "0.0001", *files], folder, 60)
            if "Checking plan" in verdict.output:  # otherwise VAL could not read the problem
                answer["val_accepts"] = "Plan valid" in verdict.output
    enough = (*SETTLED, "feasible") if arguments.track in ("any", "quality") else SETTLED
    return {
        "contestant": contestant.name,
        "question": contestant.question,
        "task": task.name,
        "solved": answer["status"] in enough and run.seconds <= arguments.seconds,
        "seconds": round(run.seconds, 3),
        "megabytes": round(run.peak_megabytes),
        **answer,
        "optimum": None if task.optimum is None else float(task.optimum),
        "track": arguments.track,
        "limit": arguments.seconds,
    }


def run_all(runs: Sequence[tuple[Contestant, Task]], width: int, arguments: Namespace) -> None:
    """Do runs that need `width` cores each, as many at a time as get cores of their own."""
    cores = available_cores()[: arguments.cores]
    if width > len(cores):
        sys.exit(f"a contestant needs {width} cores, but there are {len(cores)}")
    seats: SimpleQueue[list[int]] = SimpleQueue()
    for first in range(0, len(cores) - width + 1, width):
        seats.put(cores[first : first + width])
    lock = threading.Lock()

    def run_one(number: int) -> None:
        row = attempt(*runs[number], arguments)
        if interrupted.is_set():
            return
        with lock, arguments.results.open("a") as file:
            print(json.dumps(row), file=file)
        keys = ("contestant", "question", "task", "status", "seconds")
        print(f"[{number + 1}/{len(runs)}]", *(row[k] for k in keys if row[k]), file=sys.stderr)

    with ThreadPoolExecutor(seats.qsize(), initializer=lambda: pin(seats.get())) as threads:
        try:
            list(threads.map(run_one, range(len(runs))))
        except BaseException:
            interrupted.set()
            threads.shutdown(cancel_futures=True)
            raise


def main() -> int:
    arguments = parse_arguments()
    programs = present_programs(arguments)
    arguments.val = programs.get("val")
    ours = [replace(each, track=arguments.track) for each in arguments.satplan]
    arguments.results.touch()
    rows = load_rows(arguments.results)
    if any((row["track"], row["limit"]) != (arguments.track, arguments.seconds) for row in rows):
        sys.exit(f"{arguments.results} holds another track or time limit")
    done = {(row["contestant"], row["question"], row["task"]) for row in rows}
    runs = [
        (each, task)
        for task in read_tasks(arguments)
        for each in [*ours, *peers(arguments.track, programs)]
        if each.takes(task)
        and (
            (each.name, each.question, task.name) not in done or (arguments.again and each in ours)
        )
    ]
    for width in sorted({each.cores for each, _ in runs}, reverse=True):
        run_all([run for run in runs if run[0].cores == width], width, arguments)
    return report(arguments.results)


if __name__ == "__main__":
    sys.exit(main())
