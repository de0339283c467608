"""The schedules of `--engine cpsat`."""

from satplan.options import Engine, Objective, Strategy
from satplan.portfolio.schedules.sat import by_horizons, goal_by_goal
from satplan.portfolio.schedules.slots import Schedule, Slot, scaled
from satplan.strategies.job import Job


def for_cpsat(job: Job) -> Schedule:
    first, second = ([s._replace(engine=Engine.CPSAT) for s in slots] for slots in _slots(job))
    return Schedule(first, second)


def _slots(job: Job) -> Schedule:
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        return Schedule(by_horizons(job), [])
    first_plan = [*goal_by_goal(job), Slot(Strategy.GEOMETRIC_HORIZONS, 1, 0.05)]
    if job.question.objective is Objective.NONE:
        return Schedule([*first_plan, Slot(Strategy.PDR, 0.1, 0.2)], [])
    counting = Slot(Strategy.OPERATOR_COUNTING, 8, 0.03)
    first = [*by_horizons(job, 3), counting, *scaled(first_plan, 1, 0.3)]
    return Schedule(first, [Slot(Strategy.COST_DEEPENING, 24)])
