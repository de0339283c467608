"""The schedules for a best plan, where search may run."""

from satplan.options import Engine, Strategy
from satplan.portfolio.schedules.any_plan import for_any_plan
from satplan.portfolio.schedules.improving import (
    improving,
    improving_if_hopeless,
    while_memory_lasts,
    with_first_plan,
)
from satplan.portfolio.schedules.sat import by_horizons
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.strategies.job import Job


def for_general_questions(job: Job, engine: Engine) -> Schedule:
    return Schedule([Slot(Strategy.ASTAR)], by_horizons(job, 3) if engine is Engine.AUTO else [])


def for_optima(job: Job, engine: Engine) -> Schedule:
    """First a plan, by the whole schedule for that. Then improving it competes with the proof."""
    first, second = [Slot(Strategy.ASTAR, 10)], []
    if engine is Engine.AUTO:
        first = [Slot(Strategy.ASTAR, 10, pace=while_memory_lasts)]
        second = [
            Slot(Strategy.OPERATOR_COUNTING, 10),
            Slot(Strategy.COST_DEEPENING, 8, 0.5),
            *by_horizons(job, 2, 0.5),
        ]
    first, second = with_first_plan(job, Schedule(first, second), for_any_plan(job, engine))
    if engine is not Engine.AUTO:
        return Schedule([*first, improving(20, 0.3, engine)], second)
    by_solvers = [improving(4, 5, Engine.SAT), improving(2, 20, Engine.CPSAT)]
    return Schedule(
        [*first, improving_if_hopeless(10, 1)],
        [*second, improving(50, 0.2, Engine.ASTAR), *by_solvers],
    )
