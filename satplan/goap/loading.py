"""A planner from a model file."""

from pathlib import Path
from typing import Any

from satplan.frontends.goap import BOOLEAN
from satplan.frontends.goap.rules import DECLARATIONS
from satplan.goap.action import Action
from satplan.goap.planner import ActionPlanner
from satplan.goap.world import WorldState
from satplan.model.expressions import Comparison, conjuncts
from satplan.runtime.files import read_text


def load(path: str | Path) -> tuple[ActionPlanner, WorldState, WorldState | str]:
    """The planner, the start and the goal of a GOAP model file. The goal is an expression, unless
    it only tests each of its variables against constants."""
    from satplan.frontends.goap.model_file import read_rules
    from satplan.frontends.model_file import decode

    text = read_text(path)
    data = decode(text, str(path))
    data["kind"] = str(data.get("kind")).strip().lower()
    rules, problem = read_rules(data, str(path), text)
    actions = [
        Action(name, parameters=entry.pop("for", None), **entry)
        for name, entry in data.get("actions", {}).items()
    ]
    declared = {key: data.get(key, {}) for key in DECLARATIONS}
    start = rules.board.start() if rules.board else {}
    start |= {name: value for _, name, value in rules.words.entries("", data.get("initial", {}))}
    entries = [*rules.goal_entries(data.get("goal", {}))]
    goal: Any = WorldState({name: test for _, name, test in entries})
    if len(goal) < len(entries) or {*map(type, conjuncts(problem.model.goal))} - {Comparison}:
        goal = " and ".join(f"({rules.spelled(*entry, {})})" for entry in entries)
    flags = [name for name in start if rules.words.kinds[name] is BOOLEAN and name.isidentifier()]
    declared["variables"] = dict.fromkeys(flags, bool) | declared["variables"]  # for expressions
    return ActionPlanner(actions, **declared), WorldState(start), goal
