"""What the areas share."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from satplan.frontends.load import load_problem
from satplan.strategies.job import Job
from satplan.task.question import Question

BLOCKS = load_problem("""
kind = "blocks"
initial = ["on(a, table)", "on(b, a)", "on(c, b)", "on(d, c)", "on(e, table)", "on(f, table)"]
goal = ["on(a, b)", "on(b, d)", "on(d, c)", "on(c, table)"]
""")


def run(steps: Iterable[object], most: int = 200) -> None:
    deque(islice(steps, most), maxlen=0)


def run_until(steps: Iterable[object], is_done: Callable[[], object]) -> None:
    """For strategies that work by the clock, so that a slow machine needs more steps."""
    for _ in steps:
        if is_done():
            return


def blocks_job() -> Job:
    return Job.of(BLOCKS.task, Question())
