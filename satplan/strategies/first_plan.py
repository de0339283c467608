"""What the strategies share that only look for some plan, whatever its length and cost."""

from collections.abc import Iterator

from satplan.runtime.scheduler import Work
from satplan.search.simulation import shorten, without_loops
from satplan.strategies.job import Job


def offer_first_plan(job: Job, finder: Work[list[int] | None]) -> Iterator[None]:
    """Run the finder until there is an incumbent. A plan that breaks a bound is ignored."""
    try:
        while job.gap.incumbent is None:
            yield next(finder)
    except StopIteration as end:
        if end.value is not None:
            job.gap.offer_plan(shorten(job.task, without_loops(job.task, end.value)))
