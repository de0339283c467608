"""The game planner's kernel."""

from satplan.goap import Action, ActionPlanner


def _game() -> None:
    ActionPlanner([Action("wake", {}, {"awake": True})]).plan({}, {"awake": True})


PARTS = [_game]
