"""Goal-oriented action planning for games: plans of a proved quality, quickly enough for a game loop."""

from satplan.goap.action import Action, BoundAction, Progress
from satplan.goap.agent import Agent
from satplan.goap.answers import PlanResult, PlanSearch
from satplan.goap.crowd import Crowd
from satplan.goap.planner import ActionPlanner, Step, load, warm_up
from satplan.goap.targets import Targets
from satplan.goap.world import Goal, WorldState

__all__ = [
    "Action",
    "ActionPlanner",
    "Agent",
    "BoundAction",
    "Crowd",
    "Goal",
    "PlanResult",
    "PlanSearch",
    "Progress",
    "Step",
    "Targets",
    "WorldState",
    "load",
    "warm_up",
]
