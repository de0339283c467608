"""The strategies that prove optima without searching states.

They take monotone questions about cost or length, and may end without settling them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from satplan.solvers.solver import BeyondSolver
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.counting import CountingSearch
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes
from satplan.strategies.operator_counting.deepening import deepen
from satplan.task.features import CLASSICAL, Feature, supports
from satplan.transforms.strips import to_strips


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def operator_counting(job: Job) -> Iterator[None]:
    """Best where the counting bound is exact, however long the plan."""
    return _run(job, lambda planes: CountingSearch(planes).run())


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def cost_deepening(job: Job) -> Iterator[None]:
    """Best where the optimum lies a little above the counting bound, or order matters much."""
    return _run(job, deepen)


def _run(job: Job, method: Callable[[CuttingPlanes], Iterator[None]]) -> Iterator[None]:
    task = job.task
    if task.is_goal(task.initial_state()):
        job.gap.offer_plan([])
        return
    strips = to_strips(task, job.structure, job.question.weights(task))
    if strips and strips.num_actions:
        with suppress(BeyondSolver):
            planes = CuttingPlanes(strips, job.gap)
            yield
            yield from method(planes)
