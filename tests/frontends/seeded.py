"""Seeded problems in each language, as the name and the text of a file."""

import json
import random

from tests.frontends.random_pddl import RandomProblem
from tests.goap.models import random_model, random_workshop


def blocks(seed):
    """The goal is any set of facts, so it may hold at the start or be hopeless."""
    rng = random.Random(seed)
    names = rng.sample(["a", "b", "c", "b2", "b10", "z", "top", "1"], seed % 7)
    initial = [
        f"on({block}, {rng.choice(['table', below])})"
        for block, below in zip(names, ["table", *names], strict=False)
    ]
    facts = [f"on({a}, {b})" for a in names for b in [*names, "table"] if a != b]
    facts += [f"clear({block})" for block in names]
    goal = rng.sample(facts, rng.randint(0, len(names)))
    return "blocks.json", json.dumps({"kind": "blocks", "initial": initial, "goal": goal})


def goap(seed):
    """With tests that never hold, a constant integer and a boolean that no action mentions."""
    variables, actions, start, goal_near = (random_model if seed % 4 else random_workshop)(seed)
    declared = {
        name: {"min": values[0], "max": values[-1]} if isinstance(values, range) else values
        for name, values in (variables | {"fixed": range(7, 8 + seed % 3 * 30)}).items()
    }
    entries = {
        f"Do {a.name}": {
            "requires": {**a.requires},
            "effects": {**a.effects},
            "cost": float(a.cost),
        }
        for a in actions
    }
    model = {"kind": "goap", "variables": declared, "actions": entries, "goal": goal_near(start)}
    return "goap.json", json.dumps(model | {"initial": start | {"fixed": 7, "idle": seed % 2 > 0}})


def pddl(seed):
    return "both.pddl", RandomProblem(seed).pddl()
