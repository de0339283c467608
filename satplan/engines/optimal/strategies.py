"""The strategies that prove optima without searching states.

They take monotone questions about cost or length, and may end without settling them.
"""

from collections.abc import Iterator

from satplan.engines.job import Job
from satplan.engines.optimal.counting import Counting
from satplan.engines.optimal.cutting import ENGINE, CuttingPlanes
from satplan.engines.optimal.deepening import deepen
from satplan.engines.optimal.strips import to_strips
from satplan.query import Objective


def by_counting(job: Job) -> Iterator[None]:
    """Best where the counting bound is exact, however long the plan."""
    if planes := _cutting_planes(job):
        yield
        yield from Counting(planes).run()


def by_deepening(job: Job) -> Iterator[None]:
    """Best where the optimum lies a little above the counting bound, or order matters much."""
    if planes := _cutting_planes(job):
        yield
        yield from deepen(planes)


def _cutting_planes(job: Job) -> CuttingPlanes | None:
    question, task = job.question, job.task
    assert question.is_monotone and question.objective in (Objective.COST, Objective.LENGTH)
    if task.is_goal(task.initial_state()):
        job.board.offer_plan([], ENGINE)
        return None
    strips = to_strips(job)
    return CuttingPlanes(strips, job.board) if strips and strips.num_actions else None
