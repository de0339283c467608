"""Goal-oriented action planning for games: the cheapest plan, quickly enough for a game loop."""

from satplan.goap.action import Action, BoundAction
from satplan.goap.agent import Agent
from satplan.goap.catalog import PlanResult
from satplan.goap.planner import ActionPlanner, Step, load, warm_up
from satplan.goap.world import Goal, WorldState

__all__ = [
    "Action",
    "ActionPlanner",
    "Agent",
    "BoundAction",
    "Goal",
    "PlanResult",
    "Step",
    "WorldState",
    "load",
    "warm_up",
]
