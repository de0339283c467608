"""State-space search as strategies."""

from collections.abc import Iterator

from satplan.engines.job import Job
from satplan.search.reference import reference_plan


def optimal_search(job: Job) -> Iterator[None]:
    plan = reference_plan(job.task, job.question, True)
    if plan is not None:
        job.board.offer_plan(plan, "astar")
    job.board.rule_out_better("astar")
    yield
