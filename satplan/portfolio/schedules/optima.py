"""The schedules for a best plan, where search may run."""

from satplan.options import Engine, Strategy
from satplan.portfolio.schedules.sat import by_horizons
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.strategies.job import Job


def for_general_questions(job: Job, engine: Engine) -> Schedule:
    return Schedule([Slot(Strategy.ASTAR)], by_horizons(job, 3) if engine is Engine.AUTO else [])


def for_optima(job: Job, engine: Engine) -> Schedule:
    """Each includes a quick way to some plan, for loose bounds and in case a limit comes first."""
    if engine is Engine.ASTAR:
        return Schedule([Slot(Strategy.ASTAR, 10), Slot(Strategy.LOOKAHEAD, 1, 0.3)], [])
    second = [
        Slot(Strategy.OPERATOR_COUNTING, 10),
        Slot(Strategy.COST_DEEPENING, 8, 0.5),
        *by_horizons(job, 2, 0.5),
        Slot(Strategy.LOOKAHEAD, 2, 0.3),
    ]
    return Schedule([Slot(Strategy.ASTAR, 10)], second)
