"""The schedules of `--engine cpsat`: the strategies of `--engine sat`, on the other solver."""

from satplan import tuning
from satplan.options import Engine, Objective, Strategy
from satplan.portfolio.schedules.improving import improving, with_first_plan
from satplan.portfolio.schedules.sat import by_horizons, goal_by_goal
from satplan.portfolio.schedules.slots import Schedule, Slot, scaled
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job


def for_cpsat(job: Job) -> Schedule:
    first, second = ([s._replace(engine=Engine.CPSAT) for s in slots] for slots in _slots(job))
    return Schedule(first, second)


def _slots(job: Job) -> Schedule:
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        return Schedule(by_horizons(job), [])
    first_plan = [*goal_by_goal(job), Slot(Strategy.GEOMETRIC_HORIZONS, 1, 0.05)]
    pdr = Slot(Strategy.PDR, 0.5, 0.3, pace=_pace_of_pdr)
    if job.question.objective is Objective.NONE:
        return Schedule([*scaled(first_plan, 12), pdr], [])
    first = [Slot(Strategy.HORIZONS, 4), Slot(Strategy.OPERATOR_COUNTING, 8, 0.03), pdr]
    second = [Slot(Strategy.COST_DEEPENING, 18), improving(8, 0.5, Engine.CPSAT)]
    # The finders wait, since counting often has the best plan before they have any.
    return with_first_plan(job, Schedule(first, second), Schedule(scaled(first_plan, 1, 0.5), []))


def _pace_of_pdr(gap: Gap) -> float:
    """Its many small calls are slow here, but a small task with no plan yet may well have none."""
    return 30 if gap.incumbent is None and gap.task.num_actions <= tuning.PDR_ACTIONS else 1
