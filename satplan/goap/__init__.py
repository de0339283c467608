"""Goal-oriented action planning for games: plans of a proved quality, within a frame."""

from satplan.goap.action import Action, BoundAction, Progress
from satplan.goap.agent import Agent
from satplan.goap.answers import PlanResult, PlanSearch
from satplan.goap.crowd import Crowd
from satplan.goap.loading import load
from satplan.goap.planner import ActionPlanner, warm_up
from satplan.goap.targets import Targets
from satplan.goap.views import Step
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
