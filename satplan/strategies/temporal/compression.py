"""Not built yet."""

from collections.abc import Iterator

from satplan.strategies.temporal.job import TimedJob
from satplan.task.features import Feature, supports


@supports(Feature.NONE)
def compression(job: TimedJob) -> Iterator[None]:
    yield
