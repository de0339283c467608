"""Task lists: tab-separated `domain`, `problem` and `optimal_cost`, relative to a collection."""

import csv
import re
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Task:
    name: str
    domain: Path
    problem: Path
    optimum: Decimal | None

    @cached_property
    def has_costs(self) -> bool:
        return ":metric" in self.problem.read_text(errors="replace").lower()


def add_task_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tasks", type=Path, help="the task list")
    parser.add_argument("collection", type=Path, help="the folder that its paths start from")
    parser.add_argument("--only", default="", metavar="REGEX", help="only tasks whose path matches")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth task")


def read_tasks(arguments: Namespace) -> list[Task]:
    root = arguments.collection.resolve()
    with arguments.tasks.open(encoding="utf-8-sig", newline="") as file:
        tasks = [
            Task(
                row["problem"],
                root / row["domain"],
                root / row["problem"],
                Decimal(row["optimal_cost"]) if row.get("optimal_cost") else None,
            )
            for row in csv.DictReader(file, delimiter="\t")
            if re.search(arguments.only, row["problem"])
        ]
    return tasks[:: arguments.every]
