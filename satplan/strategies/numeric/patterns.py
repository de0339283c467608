"""Not built yet."""

from collections.abc import Iterator

from satplan.strategies.job import Job
from satplan.task.features import Feature, supports


@supports(Feature.NONE)
def geometric_horizons(job: Job) -> Iterator[None]:
    yield


@supports(Feature.NONE)
def goal_agenda(job: Job) -> Iterator[None]:
    yield
