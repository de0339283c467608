"""How each planner is started, and how its answer is read."""

import json
import re
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import SATPLAN, Measurement, measure
from tasks import Task

PLAN = "plan"
"""The file, in its scratch folder, to which every planner writes."""

QUESTIONS = {
    "at-most-k-1": lambda k: ["--at-most", k - 1],
    "exactly-k": lambda k: ["--exactly", k],
    "exactly-k+3": lambda k: ["--exactly", k + 3],
    "exactly-k+3-no-revisit": lambda k: ["--exactly", k + 3, "--no-revisit"],
}
"""Bounded questions for a task without costs whose optimum is k."""

_SCORPION_SEARCH = (
    "astar(scp_online([projections(sys_scp(max_time=1,max_time_per_restart=0.3)),"
    "cartesian(max_time=0.5)],saturator=perimstar,max_time=3,interval=10K,orders=greedy_orders()),"
    "pruning=limited_pruning(pruning=atom_centric_stubborn_sets(),min_required_pruning_ratio=0.2))"
)
_NFD_SEARCH = (
    "orbit_astar(lmcutnumeric(use_second_order_simple=true,bound_iterations=10,"
    "ceiling_less_than_one=true),symmetry=symmetry_state_pruning(goal_only))"
)
_POWERLIFTED = "-d D -i P --plan-file PLAN -s alt-bfws1 -e ff -g yannakakis --unit-cost"
_PATTY_SEARCH = (
    "-s jair --pattern enhanced --jair-search-strategy brave --jair-pattern-h complete "
    "--jair-refinement yes"
)


@dataclass(frozen=True)
class Satplan:
    engine: str
    cores: int
    question: str | None
    track: str = "optimal"

    @staticmethod
    def parse(text: str) -> "Satplan":
        match = re.fullmatch(r"(auto|sat|cpsat|astar):([1-9]\d*)(?::(.+))?", text)
        if not match or match[3] not in (None, *QUESTIONS):
            raise ArgumentTypeError(f"give ENGINE:CORES[:{'|'.join(QUESTIONS)}], not {text}")
        return Satplan(match[1], int(match[2]), match[3])

    @property
    def name(self) -> str:
        return f"satplan {self.engine}:{self.cores}"

    def takes(self, task: Task) -> bool:
        return self.question is None or (bool(task.optimum) and not task.has_costs)

    def command(self, task: Task, seconds: float) -> list[object]:
        limit = seconds - (self.track == "quality")  # that run ends by its limit, yet must count
        options = ["--engine", self.engine, "--jobs", self.cores, "--time-limit", limit]
        options += ["--any"] if self.track == "any" else []
        options += QUESTIONS[self.question](int(task.optimum)) if self.question else []
        files = [task.domain, task.problem, "--plan-file", PLAN]
        return [*SATPLAN, "solve", *files, "--json", *options]

    def answer(self, task: Task, run: Measurement, folder: Path) -> dict[str, Any]:
        if not run.output.endswith("}\n"):
            return {"status": "error", "message": run.errors[-500:] or "no output in time"}
        result = json.loads(run.output)
        keys = ("status", "cost", "length", "lower_bound", "strategy", "cross_check", "message")
        return {key: result.get(key) for key in keys}


@dataclass(frozen=True)
class Downward:
    """Fast Downward, or a planner built on it."""

    name: str
    driver: Path
    before: Sequence[str]
    after: Sequence[str] = ()
    is_optimal: bool = True
    cores = 1
    question = None

    def takes(self, task: Task) -> bool:
        return True

    def command(self, task: Task, seconds: float) -> list[object]:
        files = [task.domain, task.problem]
        return [sys.executable, self.driver, "--plan-file", PLAN, *self.before, *files, *self.after]

    def answer(self, task: Task, run: Measurement, folder: Path) -> dict[str, Any]:
        plans = sorted(folder.glob(f"{PLAN}*"))
        if run.exit_code != 0 or not plans:
            return {"status": "unknown", "message": f"exit status {run.exit_code}"}
        text = plans[-1].read_text()
        return {
            "status": "optimal" if self.is_optimal else "feasible",
            "cost": int(re.findall(r"; cost = (\d+)", text)[0]),
            "length": text.count("\n") - 1,
        }


@dataclass(frozen=True)
class Madagascar:
    program: Path
    is_optimal: bool
    name = "madagascar"
    cores = 1
    question = None

    def takes(self, task: Task) -> bool:
        return not (self.is_optimal and task.has_costs)

    def command(self, task: Task, seconds: float) -> list[object]:
        options = "-P 0 -A 1 -S 1" if self.is_optimal else "-m 4096"
        return [self.program, *options.split(), "-Q", "-o", PLAN, task.domain, task.problem]

    def answer(self, task: Task, run: Measurement, folder: Path) -> dict[str, Any]:
        if run.exit_code != 0 or not (folder / PLAN).exists():
            return {"status": "unknown", "message": f"exit status {run.exit_code}"}
        actions = re.findall(r"\(.*?\)", (folder / PLAN).read_text())
        cost = len(actions)
        if task.has_costs:  # which Madagascar ignores
            (folder / PLAN).write_text("\n".join(actions))
            files = [task.domain, task.problem, "--plan", PLAN]
            replay = measure([*SATPLAN, "validate", *files, "--json"], folder, kill_after=60)
            cost = json.loads(replay.output or "{}").get("cost")
        status = "optimal" if self.is_optimal else "feasible"
        return {"status": status, "cost": cost, "length": len(actions)}


@dataclass(frozen=True)
class Peer:
    """Any other planner. `satplan validate` prices the last plan that it wrote."""

    name: str
    program: Path
    arguments: str
    is_optimal: bool = False
    cores = 1
    question = None

    def takes(self, task: Task) -> bool:
        return True

    def command(self, task: Task, seconds: float) -> list[object]:
        names = {
            "D": task.domain,
            "P": task.problem,
            "PLAN": PLAN,
            "S": seconds,
            "S-1": seconds - 1,
        }
        return [self.program, *(names.get(word, word) for word in self.arguments.split())]

    def answer(self, task: Task, run: Measurement, folder: Path) -> dict[str, Any]:
        if ";;;; Solution Found" in run.output:  # OPTIC writes no file
            (folder / PLAN).write_text(run.output)
        plans = sorted(folder.glob(f"{PLAN}*"), key=lambda path: path.stat().st_mtime_ns)
        if not plans:
            return {"status": "unknown", "message": f"exit status {run.exit_code}"}
        files = [task.domain, task.problem, "--plan", plans[-1], "--epsilon", "0.0001"]
        replay = measure([*SATPLAN, "validate", *files, "--json"], folder, kill_after=60)
        verdict = json.loads(replay.output or "{}")
        status = "optimal" if self.is_optimal else "feasible"
        if not verdict.get("valid"):  # it still counts as solved, but has no cost
            return {"status": status, "cost": None, "message": verdict.get("reason", replay.errors)}
        return {"status": status, "cost": verdict["cost"], "length": verdict["length"]}


def _peer(name: str, arguments: str, is_optimal: bool = False) -> Callable[[Path], Peer]:
    return lambda path: Peer(name, path, arguments, is_optimal)


Contestant = Satplan | Downward | Madagascar | Peer


def peers(track: str, paths: dict[str, Path]) -> list[Contestant]:
    """The peers of a track, among the programs at `paths`."""
    makers = {
        "optimal": {
            "scorpion": lambda path: Downward(
                "scorpion", path, ["--preprocess"], ["--search", _SCORPION_SEARCH]
            ),
            "symk": lambda path: Downward("symk", path, [], ["--search", "sym_bd()"]),
            "downward": lambda path: Downward("lmcut", path, ["--alias", "seq-opt-lmcut"]),
            "madagascar": lambda path: Madagascar(path, is_optimal=True),
            "nfd": _peer("nfd", f"--plan-file PLAN D P --search {_NFD_SEARCH}", is_optimal=True),
        },
        "any": {
            "downward": lambda path: Downward("lama", path, ["--alias", "lama-first"], [], False),
            "scorpion": lambda path: Downward(
                "nolan", path, ["--preprocess", "--alias", "nolan"], [], False
            ),
            "madagascar": lambda path: Madagascar(path, is_optimal=False),
            "powerlifted": _peer("powerlifted", _POWERLIFTED),
            "kairos": _peer("kairos", "D P --timeout S --threads 1 --no-anytime --output PLAN"),
            "enhsp": _peer("enhsp", "-o D -f P -planner sat-mq3h3n -sp PLAN"),
            "patty": _peer("patty", f"-o D -f P {_PATTY_SEARCH} --save-plan PLAN"),
            "lpg": _peer("lpg", "-o D -f P -n 1 -seed 1 -out PLAN"),
            "optic": _peer("optic", "-N D P"),
        },
        "quality": {
            "kairos": _peer("kairos", "D P --timeout S-1 --threads 1 --anytime --output PLAN"),
        },
        "language": {
            "downward": lambda path: Downward("blind", path, [], ["--search", "astar(blind())"]),
        },
    }
    return [make(paths[program]) for program, make in makers[track].items() if program in paths]
