"""Solve random problems of four or five blocks with `satplan batch`, and with Fast Downward
started for each on the same cores. Also reports the memory of the batch's own process."""

import json
import random
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

from contestants import peers
from measure import SATPLAN, Measurement, available_cores, measure_success, pin
from report import table
from tasks import Task
from towers import random_supports

DOMAIN = """(define (domain blocks) (:requirements :strips)
  (:predicates (on ?x ?y) (ontable ?x) (clear ?x) (handempty) (holding ?x))
  (:action pick-up :parameters (?x)
    :precondition (and (clear ?x) (ontable ?x) (handempty))
    :effect (and (holding ?x) (not (clear ?x)) (not (ontable ?x)) (not (handempty))))
  (:action put-down :parameters (?x)
    :precondition (holding ?x)
    :effect (and (clear ?x) (ontable ?x) (handempty) (not (holding ?x))))
  (:action stack :parameters (?x ?y)
    :precondition (and (holding ?x) (clear ?y))
    :effect (and (on ?x ?y) (clear ?x) (handempty) (not (holding ?x)) (not (clear ?y))))
  (:action unstack :parameters (?x ?y)
    :precondition (and (on ?x ?y) (clear ?x) (handempty))
    :effect (and (holding ?x) (clear ?y) (not (on ?x ?y)) (not (clear ?x)) (not (handempty)))))
"""


def random_towers(blocks: str, rng: random.Random) -> str:
    supports = random_supports(blocks, rng)
    facts = [f"(on {x} {y})" if y else f"(ontable {x})" for x, y in supports.items()]
    return " ".join(facts + [f"(clear {x})" for x in supports if x not in supports.values()])


def write_problems(folder: Path, count: int) -> list[Task]:
    rng = random.Random(0)
    domain = folder / "domain.pddl"
    domain.write_text(DOMAIN)
    tasks = []
    for number in range(count):
        blocks, path = rng.choice(["abcd", "abcde"]), folder / f"p{number}.pddl"
        path.write_text(
            f"(define (problem p{number}) (:domain blocks) (:objects {' '.join(blocks)})\n"
            f"  (:init (handempty) {random_towers(blocks, rng)})\n"
            f"  (:goal (and {random_towers(blocks, rng)})))\n"
        )
        tasks.append(Task(str(path), domain, path, None))
    return tasks


def downward_cost(driver: Path, task: Task) -> int | None:
    (lmcut,) = peers("optimal", {"downward": driver})
    with TemporaryDirectory() as folder:  # unsampled: that would slow so short a run
        ended = run(list(map(str, lmcut.command(task, 0))), cwd=folder, capture_output=True)
        return lmcut.answer(task, Measurement(exit_code=ended.returncode), Path(folder)).get("cost")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=500)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--downward", type=Path, help="its fast-downward.py")
    arguments = parser.parse_args()
    pin(available_cores()[: arguments.cores])
    with TemporaryDirectory() as folder:
        tasks = write_problems(Path(folder), arguments.problems)
        command = [*SATPLAN, "batch", folder, "-o", "results.jsonl", "--jobs", arguments.cores]
        ours = measure_success(command, folder)
        with Path(folder, "results.jsonl").open() as file:
            costs = {
                r["problem"]: r["cost"] for r in map(json.loads, file) if r["status"] == "optimal"
            }
        if len(costs) != len(tasks):
            sys.exit(f"only {len(costs)} of the problems were solved")
        times = {"satplan batch": ours.seconds}
        if arguments.downward:
            driver, start = arguments.downward.resolve(), time.perf_counter()
            with ThreadPoolExecutor(arguments.cores) as threads:
                theirs = list(threads.map(lambda task: downward_cost(driver, task), tasks))
            times["Fast Downward, LM-cut"] = time.perf_counter() - start
            if theirs != [costs[task.name] for task in tasks]:
                sys.exit("the two planners' costs differ")
    table(
        f"{len(tasks)} problems on {arguments.cores} cores",
        ["planner", "seconds", "problems a second", "time over ours"],
        (
            [n, f"{t:.2f}", f"{len(tasks) / t:.1f}", f"{t / ours.seconds:.1f}"]
            for n, t in times.items()
        ),
    )
    print(f"\nPeak memory of the batch's own process: {ours.own_megabytes:.0f} MB")


if __name__ == "__main__":
    main()
