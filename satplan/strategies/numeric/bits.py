"""Not built yet."""

from collections.abc import Iterator

from satplan.strategies.job import Job
from satplan.task.features import Feature, supports


@supports(Feature.NONE)
def bits(job: Job) -> Iterator[None]:
    yield
