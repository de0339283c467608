"""Seeded random models with expressions, and their state spaces by the replay's semantics."""

import random

from satplan.model.costs import cost_of
from satplan.model.world import World

THINGS = ["a", "b", "c"]


def random_rules(seed, state_costs=True):
    rng = random.Random(seed)
    wide = rng.random() < 0.4

    def pick(depth, leaves, *others):
        return rng.choice(others)() if depth and rng.random() < 0.75 else rng.choice(leaves)

    def thing(names, depth):
        return pick(
            depth - bool(depth) * rng.randint(0, 1),
            [*THINGS, "held", "held", *(n for n in names if n != "k")],
            lambda: f"after[{thing(names, depth - 1)}]",
            lambda: f"order[{number(names, depth - 1)}]",
            lambda: f"({thing(names, 0)} if {truth(names, depth - 1)} else {thing(names, 0)})",
        )

    def loop(names, depth, item):
        inner = [*names, name := f"v{len(names)}"]
        items = rng.choice(["thing", f"near[{thing(names, 0)}]", f"[held, {thing(names, 0)}]"])
        test = rng.choice(["", f" if {truth(inner, depth - 1)}"])
        return f"{item(inner, depth - 1)} for {name} in {items}{test}"

    def number(names, depth):
        def part():
            return number(names, depth - 1)

        return pick(
            depth,
            ["0", "1", "2", "x", "y", "z", *["k"] * ("k" in names), f"n[{thing(names, 0)}]"],
            lambda: f"({part()} {rng.choice(['+', '-', '-', '//', '%'])} {part()})",
            lambda: f"({part()} * {number(names, 0)})" if depth == 1 else f"abs({part()})",
            lambda: f"{rng.choice(['min', 'max'])}({part()}, {part()})",
            lambda: f"{rng.choice(['min', 'max', 'sum'])}({loop(names, depth, number)})",
            lambda: f"sum({loop(names, depth, truth)})",
            lambda: f"size[{thing(names, depth - 1)}]",
            lambda: f"({part()} if {truth(names, depth - 1)} else twice({part()}))",
        )

    def truth(names, depth):
        def part():
            return truth(names, depth - 1)

        sign = rng.choice(["<", "<=", "==", "!=", ">=", ">"])
        return pick(
            depth,
            ["flag", f"on[{thing(names, 0)}]", f"{rng.choice('xyz')} {sign} {rng.randint(0, 3)}"],
            lambda: f"({part()} {rng.choice(['and', 'or', 'or'])} {part()})",
            lambda: f"(not {part()})",
            lambda: f"({number(names, depth - 1)} {sign} {number(names, depth - 1)})",
            lambda: f"(sum({loop(names, depth, truth)}) {sign} {rng.randint(0, 2)})",
            lambda: f"({thing(names, depth - 1)} {rng.choice(['==', '!='])} {thing(names, 0)})",
            lambda: f"{rng.choice(['any', 'all'])}({loop(names, depth, truth)})",
            lambda: f"on[{thing(names, depth - 1)}]",
        )

    def changes(names):
        table = {}
        for _ in range(rng.randint(1, 2)):
            sign, amount = rng.choice(["", "+= ", "-= "]), number(names, rng.randint(0, 2))
            table |= rng.choice(
                [
                    {rng.choice(["x", "y", "z", f"n[{thing(names, 1)}]"]): sign + amount},
                    {rng.choice("xyz"): rng.choice(["+= 1", "-= 1", "+= 2", 1])},
                    {"held": thing(names, 1)},
                    {f"on[{thing(names, 1)}]": rng.choice(["toggle", True, truth(names, 1)])},
                    {"flag": rng.choice(["toggle", True, False])},
                ]
            )
        return table

    def action():
        lists = {"p": rng.choice(["thing", "held", "near[held]"]), "k": rng.choice(["1..2", "x"])}
        names = rng.sample(["p", "k"], rng.randint(0, 2))
        effects = [changes(names)]
        if rng.random() < 0.4:
            effects.append({"when": truth(names, 1), **changes(names)})
        if rng.random() < 0.3:
            effects.append({"for": {"e": "near[held]"}, **changes([*names, "e"])})
        costs = [1, 1, 0, "0.5", *["size[p]"] * ("p" in names)]
        return {
            "for": {name: lists[name] for name in names},
            "requires": rng.choice([{}, {"flag": False}, truth(names, 1), truth(names, 2)]),
            "effects": effects if len(effects) > 1 else effects[0],
            "cost": rng.choice(
                costs + ["1 + x", "2 if flag else 1"] * (state_costs and seed % 3 < 1)
            ),
        }

    def integer(low, high):
        return {"min": low, "max": high, "clamp": rng.random() < 0.5}

    return {
        "kind": "goap",
        "objects": {"thing": THINGS},
        "tables": {
            "size": {"a": 1, "b": 3},
            "after": {"a": "b", "b": "c"},
            "order": ["c", "a", "b"],
            "near": {"a": ["b", "c"], "b": ["a"], "c": []},
        },
        "let": {"twice(m)": "m + m"},
        "variables": {
            "x": integer(0, 3),
            "y": integer(-2, 35 if wide else 2),
            "z": integer(0, 40 if wide else 1),
            "n[thing]": integer(0, 2),
            "held": "thing",
            "on[thing]": "bool",
            "flag": "bool",
        },
        "initial": {
            "x": rng.randint(0, 3),
            "y": rng.choice([0, 2, 33 if wide else -1]),
            "z": rng.choice([0, 1, 39 if wide else 0]),
            "n": [rng.randint(0, 2) for _ in THINGS],
            "held": rng.choice(THINGS),
            "on": rng.sample(THINGS, rng.randint(0, 2)),
        },
        "actions": {f"act{i}": action() for i in range(rng.randint(3, 5))},
        "goal": truth([], 2),
    }


def moves(model, values):
    """By the name of each action that applies: the values after it, and its cost."""
    world, found = World(model, {(name, ()): value for name, value in values.items()}), {}
    for name, schema in model.schemas.items():
        bindings = [{}]
        for parameter in schema.parameters:
            words = THINGS if parameter == "p" else "0123"
            bindings = [binding | {parameter: word} for binding in bindings for word in words]
        for binding in (binding for binding in bindings if world.allows(schema, binding)):
            after = values | {name: v for (name, _), v in world.changes(schema, binding).items()}
            found[f"({' '.join([name, *binding.values()])})"] = (
                after,
                cost_of(world, schema, binding),
            )
    return found, world.holds(model.goal, {})
