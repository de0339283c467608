"""Not built yet."""

from collections.abc import Iterator

from satplan.strategies.temporal.job import TimedJob
from satplan.task.features import Feature, supports


@supports(Feature.NONE)
def intervals(job: TimedJob) -> Iterator[None]:
    yield
