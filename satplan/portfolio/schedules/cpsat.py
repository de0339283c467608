"""The schedules of `--engine cpsat`."""

from satplan.options import Engine
from satplan.portfolio.schedules.sat import by_horizons
from satplan.portfolio.schedules.slots import Schedule
from satplan.strategies.job import Job


def for_cpsat(job: Job) -> Schedule:
    return Schedule(by_horizons(job, engine=Engine.CPSAT), [])
