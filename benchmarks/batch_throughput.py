"""Solve random problems of four or five blocks with `satplan batch`, and with Fast Downward
started for each on the same cores. Also reports the memory of the batch's own process.

With --replies, grade that many made-up replies to the problems instead."""

import json
import random
import resource
import sys
import time
from argparse import ArgumentParser
from collections import Counter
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


Supports = dict[str, str | None]


def towers(supports: Supports) -> str:
    facts = [f"(on {x} {y})" if y else f"(ontable {x})" for x, y in supports.items()]
    return " ".join(facts + [f"(clear {x})" for x in supports if x not in supports.values()])


def write_problems(folder: Path, count: int) -> dict[Task, list[str]]:
    """Each with a plan that takes every tower down and builds those of the goal."""
    rng = random.Random(0)
    domain = folder / "domain.pddl"
    domain.write_text(DOMAIN)
    tasks = {}
    for number in range(count):
        blocks, path = rng.choice(["abcd", "abcde"]), folder / f"p{number}.pddl"
        start, goal = random_supports(blocks, rng), random_supports(blocks, rng)
        path.write_text(
            f"(define (problem p{number}) (:domain blocks) (:objects {' '.join(blocks)})\n"
            f"  (:init (handempty) {towers(start)})\n"
            f"  (:goal (and {towers(goal)})))\n"
        )
        down = [f"(unstack {x} {y})\n(put-down {x})" for x, y in reversed(start.items()) if y]
        up = [f"(pick-up {x})\n(stack {x} {y})" for x, y in goal.items() if y]
        tasks[Task(str(path), domain, path, None)] = "\n".join(down + up).splitlines()
    return tasks


def write_replies(manifest: Path, plans: dict[Task, list[str]], count: int) -> Counter[str]:
    """Each model answers every problem in turn, in prose. Returns the grades to expect."""
    rng, grades, listed = random.Random(1), Counter[str](), [p for p in plans.items() if p[1]]
    with manifest.open("w") as file:
        for number in range(count):
            task, plan = listed[number % len(listed)]
            grade = rng.choices(["valid", "invalid", "unreadable", "blank"], [50, 46, 2, 2])[0]
            steps = plan.copy()
            if grade == "invalid":
                del steps[rng.randrange(len(steps))]
            lines = "\n".join(f"{place}. {step}" for place, step in enumerate(steps, 1))
            reply = f"I take the towers down, then build anew.\n\n{lines}\n\nThat meets the goal."
            reply = {"unreadable": "That is a hard one.", "blank": ""}.get(grade, reply)
            model = f"m{number // len(listed)}"
            print(json.dumps({"problem": task.name, "model": model, "plan": reply}), file=file)
            grades[grade] += 1
    return grades


def time_grading(problems: int, replies: int, cores: int) -> None:
    with TemporaryDirectory() as folder:
        plans = write_problems(Path(folder), problems)
        expected = write_replies(Path(folder, "replies.jsonl"), plans, replies)
        command = [*SATPLAN, "batch", "replies.jsonl", "-o", "grades.jsonl", "--jobs", cores]
        ours = measure_success([*command, "--grade-only", "--group-by", "model", "--json"], folder)
    total, used = json.loads(ours.output)["total"], resource.getrusage(resource.RUSAGE_CHILDREN)
    if any(total[grade] != count for grade, count in expected.items()):
        sys.exit(f"expected {expected}, but got {total}")
    figures = ours.seconds, used.ru_utime + used.ru_stime, ours.own_megabytes
    table(
        f"{replies} replies to {problems} problems on {cores} cores",
        ["seconds", "processor seconds", "MB of the batch's own process"],
        [[f"{figure:.1f}" for figure in figures]],
    )


def downward_cost(driver: Path, task: Task) -> int | None:
    (lmcut,) = peers("optimal", {"downward": driver})
    with TemporaryDirectory() as folder:  # unsampled: that would slow so short a run
        ended = run(list(map(str, lmcut.command(task, 0))), cwd=folder, capture_output=True)
        return lmcut.answer(task, Measurement(exit_code=ended.returncode), Path(folder)).get("cost")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=500)
    parser.add_argument("--replies", type=int)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--downward", type=Path, help="its fast-downward.py")
    arguments = parser.parse_args()
    pin(available_cores()[: arguments.cores])
    if arguments.replies:
        time_grading(arguments.problems, arguments.replies, arguments.cores)
        return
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
