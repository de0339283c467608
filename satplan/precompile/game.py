"""The game planner's kernel, and its landmarks as numeric A* uses them."""

from satplan.goap import Action, ActionPlanner
from satplan.precompile.samples import TANKS
from satplan.search.numeric.landmark_pool import pool_for, refined_estimate
from satplan.search.space import state_space
from satplan.task.ranges import ranges_of


def _game() -> None:
    planner = ActionPlanner([Action("wake", {"rested": True}, {"awake": True})])
    planner.why_not({}, {"awake": True})


def _landmark_pool() -> None:
    task = TANKS.task
    refined_estimate(pool_for(task, ranges_of(task), task.costs), state_space(task).start)


PARTS = [_game, _landmark_pool]
