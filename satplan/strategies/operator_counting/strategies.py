"""The strategies that prove optima without searching states.

They take monotone questions about cost or length, and may end without settling them.
"""

from collections.abc import Iterator

from satplan.strategies.job import Job
from satplan.strategies.operator_counting.counting import Counting
from satplan.strategies.operator_counting.cutting import CuttingPlanes
from satplan.strategies.operator_counting.deepening import deepen
from satplan.task.features import CLASSICAL, Feature, supports
from satplan.transforms.strips import to_strips


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def operator_counting(job: Job) -> Iterator[None]:
    """Best where the counting bound is exact, however long the plan."""
    if planes := _cutting_planes(job):
        yield
        yield from Counting(planes).run()


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def cost_deepening(job: Job) -> Iterator[None]:
    """Best where the optimum lies a little above the counting bound, or order matters much."""
    if planes := _cutting_planes(job):
        yield
        yield from deepen(planes)


def _cutting_planes(job: Job) -> CuttingPlanes | None:
    task = job.task
    if task.is_goal(task.initial_state()):
        job.gap.offer_plan([])
        return None
    strips = to_strips(task, job.structure, job.question.weights(task))
    return CuttingPlanes(strips, job.gap) if strips and strips.num_actions else None
