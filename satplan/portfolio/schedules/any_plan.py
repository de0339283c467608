"""The schedule for a first plan, where search may run."""

from satplan import tuning
from satplan.options import Engine, Strategy
from satplan.portfolio.schedules.sat import all_goals, goal_by_goal
from satplan.portfolio.schedules.slots import Schedule, Slot, scaled
from satplan.strategies.job import Job


def for_any_plan(job: Job, engine: Engine) -> Schedule:
    by_estimates = [Slot(Strategy.GREEDY), Slot(Strategy.LOOKAHEAD, 1, 0.01)]
    if engine is not Engine.AUTO:
        return Schedule(by_estimates, [Slot(Strategy.WIDTH, 3)])
    # The larger the task, the less SAT can do, and the longer it takes to set up.
    size = job.task.num_actions / tuning.ENCODED_ACTIONS
    by_sat = [*goal_by_goal(job), *scaled(all_goals(), 0.8, 0.05)]
    by_sat = scaled(by_sat, 6 / (1 + size), size if size > 0.5 else 0)
    return Schedule(by_estimates, [Slot(Strategy.WIDTH, 3), *by_sat])
