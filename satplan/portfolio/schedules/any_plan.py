"""The schedule for a first plan, where search may run."""

from satplan.options import Engine, Strategy
from satplan.portfolio.schedules.sat import all_goals, goal_by_goal
from satplan.portfolio.schedules.slots import Schedule, Slot, scaled
from satplan.strategies.job import Job


def for_any_plan(job: Job, engine: Engine) -> Schedule:
    greedy = [Slot(Strategy.GREEDY), Slot(Strategy.LOOKAHEAD, 1, 0.02)]
    by_sat = scaled([*goal_by_goal(job), *scaled(all_goals(), 1.1, 0.05)], 6)
    return Schedule(greedy, by_sat if engine is Engine.AUTO else [])
