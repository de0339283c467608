"""Times the best plans beside SymK and kstar-planner, and the 30-move count. Prints Markdown.

Every time is that of a whole process, reading included. The peers drop actions that do not serve
the goal, and so lack some plans: their k-th plan may cost more than ours, but never less.
"""

import json
import os
import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from measure import SATPLAN, available_cores, measure, measure_success, pin
from report import NOTICEABLE_SECONDS, mean, table
from tasks import Task, add_task_arguments, read_tasks

BLOCKS = Path(__file__).resolve().parent.parent / "encodings" / "blocks-world.toml"

_SYMMETRIES = (
    "sym=structural_symmetries(time_bound=0,search_symmetries=oss,"
    "stabilize_initial_state=false,keep_operator_symmetries=true)"
)


class Planner(NamedTuple):
    command: Callable[[Task], list[object]]
    costs: Callable[[Path, str], list[float]]
    """From its folder and its output."""


class Run(NamedTuple):
    seconds: float
    costs: list[float]


def satplan(arguments: Namespace) -> Planner:
    options = ["--limit", arguments.plans, "--jobs", arguments.cores, "--json"]
    return Planner(
        lambda task: [*SATPLAN, "plans", task.domain, task.problem, *options],
        lambda _, output: [plan["cost"] for plan in json.loads(output)["plans"]],
    )


def symk(arguments: Namespace) -> Planner:
    search = ["--search", f"symk_bd(plan_selection=top_k(num_plans={arguments.plans}))"]
    return Planner(
        lambda task: [sys.executable, arguments.symk, task.domain, task.problem, *search],
        lambda folder, _: [
            int(re.findall(r"; cost = (\d+)", path.read_text())[0])
            for path in folder.glob("sas_plan.*")
        ],
    )


def kstar(arguments: Namespace) -> Planner:
    """As its own `plan_topk` runs it: LM-cut, with symmetry pruning."""
    locate = "import kstar_planner.planners as p; print(p.build_dir.absolute())"
    build = subprocess.check_output([arguments.kstar, "-c", locate], text=True).strip()
    driver = [arguments.kstar, "-m", "kstar_planner.driver.main", "--build", build]
    search = (
        f"kstar(lmcut(transform=undo_to_origin()), k={arguments.plans}, find_unordered_plans=false,"
        " dump_plan_files=false, json_file_to_dump=plans.json, symmetries=sym)"
    )
    options = ["--symmetries", _SYMMETRIES, "--search", search]
    return Planner(
        lambda task: [*driver, task.domain, task.problem, *options],
        lambda folder, _: [
            plan["cost"] for plan in json.loads((folder / "plans.json").read_text())["plans"]
        ],
    )


def run(planner: Planner, task: Task, seconds: float) -> Run | None:
    with TemporaryDirectory() as folder:
        result = measure(planner.command(task), folder, seconds)
        if result.exit_code != 0 or result.seconds > seconds:
            return None
        return Run(result.seconds, sorted(planner.costs(Path(folder), result.output)))


def is_wrong(task: Task, ours: Run, peers: list[Run], wanted: int) -> bool:
    return task.optimum not in (None, ours.costs[0]) or any(
        len(ours.costs) < min(len(peer.costs), wanted)
        or any(our > their for our, their in zip(ours.costs, peer.costs, strict=False))
        for peer in peers
    )


def time_the_count() -> None:
    command = [*SATPLAN, "count", BLOCKS, "--exactly", 30, "--json"]
    table("Plans of exactly 30 moves", ["count", "seconds"], [[*_best_of_five(command)]])


def _best_of_five(command: list[object]) -> list[object]:
    best = min((measure_success(command, os.curdir) for _ in range(5)), key=lambda m: m.seconds)
    return [json.loads(best.output)["count"], f"{best.seconds:.2f}"]


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add_task_arguments(parser)
    parser.add_argument("--symk", type=Path, help="SymK's fast-downward.py")
    parser.add_argument("--kstar", type=Path, help="a Python that has kstar-planner installed")
    parser.add_argument("--plans", type=int, default=1000, help="how many plans to ask for")
    parser.add_argument("--seconds", type=float, default=10, help="the limit for each run")
    parser.add_argument("--cores", type=int, default=1, help="for satplan; a peer uses one")
    arguments = parser.parse_args()
    pin(available_cores()[: arguments.cores])
    planners = {"satplan": satplan(arguments)}
    planners |= {p.__name__: p(arguments) for p in (symk, kstar) if getattr(arguments, p.__name__)}

    lines, speed_ups, noticeable, wrong = [], [], [], []
    finished = dict.fromkeys(planners, 0)
    for task in read_tasks(arguments):
        runs = {name: run(planner, task, arguments.seconds) for name, planner in planners.items()}
        finished = {name: count + bool(runs[name]) for name, count in finished.items()}
        lines.append([task.name, *(f"{r.seconds:.2f}" if r else "-" for r in runs.values())])
        print(*lines[-1], file=sys.stderr)
        ours = runs.pop("satplan")
        peers = [peer for peer in runs.values() if peer]
        if ours and is_wrong(task, ours, peers, arguments.plans):
            wrong.append([task.name])
        if peers:
            our_seconds = ours.seconds if ours else 2 * arguments.seconds
            their_seconds = min(peer.seconds for peer in peers)
            speed_ups.append(their_seconds / our_seconds)
            if max(our_seconds, their_seconds) >= NOTICEABLE_SECONDS:
                noticeable.append(speed_ups[-1])

    table(f"Seconds for the {arguments.plans} best plans", ["task", *planners], lines)
    table("Tasks finished", list(finished), [list(finished.values())])
    table(
        "Speed-up over the faster peer, where a peer finishes",
        ["all such tasks", "those where either needs a second"],
        [[mean(speed_ups), mean(noticeable)]],
    )
    table("Wrong costs", ["task"], wrong)
    time_the_count()
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
