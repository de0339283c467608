"""Which strategies run for which question, on which core, and with what share of its time."""

from satplan.engines.job import Job
from satplan.engines.lanes import Turn
from satplan.query import Engine


def lineup(engine: Engine, lanes: int, job: Job, lane: int) -> list[Turn]:
    if engine in (Engine.AUTO, Engine.ASTAR):
        from satplan.engines.searches import optimal_search

        return [Turn(optimal_search, 1)] if lane == 0 else []
    from satplan.engines.horizons import horizon_strategy

    return [Turn(horizon_strategy(engine.value), 1)] if lane == 0 else []
