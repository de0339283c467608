"""The schedules of `--engine sat`, and the parts that others borrow from them."""

from satplan import tuning
from satplan.options import Encoding, Engine, Objective, Strategy
from satplan.portfolio.schedules.improving import improving
from satplan.portfolio.schedules.slots import Schedule, Slot, scaled
from satplan.strategies.job import Job


def for_sat(job: Job) -> Schedule:
    if not job.question.is_monotone or job.question.objective is Objective.STEPS:
        return Schedule(by_horizons(job), [])
    if job.question.objective is Objective.NONE:
        first = [*goal_by_goal(job), *scaled(all_goals(), 0.05, 1)]
        return Schedule(first, scaled(all_goals(), 3) if goal_by_goal(job) else [])
    first_plan = [*goal_by_goal(job), Slot(Strategy.GEOMETRIC_HORIZONS, 1, 0.05)]
    # Horizons bound the cost only where costs are alike, and free actions hold up deepening too.
    weights = job.question.weights(job.task)
    counting = Slot(Strategy.OPERATOR_COUNTING, 6 if weights.all() else 12, 0.03)
    horizons = by_horizons(job, 4 if (weights == weights[:1]).all() else 1.5)
    first = [*horizons, counting, *scaled(first_plan, 1.5, 0.3), improving(1, 0.5, Engine.SAT)]
    return Schedule(first, [Slot(Strategy.COST_DEEPENING, 20)])


def all_goals() -> list[Slot]:
    return [Slot(Strategy.GEOMETRIC_HORIZONS), Slot(Strategy.PDR, 0.1, 0.2)]


def goal_by_goal(job: Job) -> list[Slot]:
    """The goal agenda has an encoding of its own, so it gives way to one that was named."""
    return [Slot(Strategy.GOAL_AGENDA)] if job.encoding is Encoding.AUTO else []


def by_horizons(
    job: Job, share: float = 1, delay: float = 0, engine: Engine = Engine.SAT
) -> list[Slot]:
    """Rising horizons, with the strategies that settle what they would take too long over."""
    pdr = 4 if job.task.num_actions <= tuning.PDR_ACTIONS else 1
    slots = [Slot(Strategy.HORIZONS, 4, 0, engine), Slot(Strategy.PDR, pdr, 0.03, engine)]
    if job.shorter_plan is not None:
        slots.append(Slot(Strategy.DETOURS, 10, 0.03, engine))
    return scaled(slots, share, delay)
