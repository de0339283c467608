"""Seeded random ADL problems as nested tuples, and their meaning in its most obvious form."""

import random
from itertools import product

MEMBERS = {
    "big": ["a", "b"],
    "small": ["c"],
    "rare": [],
    "object": ["a", "b", "c"],
    ("either", "small", "rare"): ["c"],
}
FLUENTS = {"p": 0, "q": 1, "r": 2, "u": 1}
STATICS = {"s": 1, "t": 2, "=": 2}
LOW, HIGH = {"d": 1, "e": 2}, {"f": 1}
"""Derived. Those of one level may use each other positively, and `HIGH` may negate `LOW`."""


def text(tree):
    if isinstance(tree, dict):
        return f"({' '.join(f'{name} - {text(kind)}' for name, kind in tree.items())})"
    return tree if isinstance(tree, str) else f"({' '.join(map(text, tree))})"


def bindings(variables, outer):
    for values in product(*(MEMBERS[kind] for kind in variables.values())):
        yield outer | dict(zip(variables, values, strict=True))


def holds(formula, state, binding):
    match formula:
        case ("and" | "or", *parts):
            return (all if formula[0] == "and" else any)(holds(p, state, binding) for p in parts)
        case ("not", part):
            return not holds(part, state, binding)
        case ("imply", premise, part):
            return not holds(premise, state, binding) or holds(part, state, binding)
        case ("forall" | "exists", variables, part):
            results = (holds(part, state, each) for each in bindings(variables, binding))
            return (all if formula[0] == "forall" else any)(results)
    atom = tuple(binding.get(word, word) for word in formula)
    return atom[1] == atom[2] if atom[0] == "=" else atom in state


def fired(effect, state, binding):
    match effect:
        case ("and", *parts):
            return [change for part in parts for change in fired(part, state, binding)]
        case ("when", condition, part):
            return fired(part, state, binding) if holds(condition, state, binding) else []
        case ("forall", variables, part):
            return [c for each in bindings(variables, binding) for c in fired(part, state, each)]
    atom = effect[1] if effect[0] == "not" else effect
    return [(tuple(binding.get(word, word) for word in atom), atom is effect)]


class RandomProblem:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.readable = FLUENTS | STATICS
        self.rules = []
        for level in (LOW, HIGH) if rng.random() < 0.5 else ():
            heads = [*level, rng.choice(list(level))]
            self.rules.append([self.rule(name, level) for name in heads])
            self.readable |= level
        self.actions = {}
        for name in ("go", "do", "try"):
            scope = self.variables(rng.randint(0, 3))
            effects = [self.effect([*scope], 2) for _ in range(3)]
            self.actions[name] = scope, self.condition([*scope], 3), ("and", *effects)
        self.goal = self.condition([], 3)
        self.init = {
            (name, *row)
            for name, arity in (FLUENTS | STATICS).items()
            for row in product("abc", repeat=arity)
            if name != "=" and rng.random() < 0.35
        }

    def variables(self, count):
        names = self.rng.sample(["?x", "?y", "?z", "?w"], count)
        return {name: self.rng.choices(list(MEMBERS), [8, 2, 1, 8, 1])[0] for name in names}

    def rule(self, name, level):
        scope = self.variables(level[name])
        return name, scope, self.condition([*scope], 3, level)

    def atom(self, scope, predicates):
        name = self.rng.choice(list(predicates))
        return (name, *self.rng.choices([*scope * 4, *"abc"], k=predicates[name]))

    def condition(self, scope, depth, recursive=None):
        kinds = ["and", "and", "or", "not", "imply", "forall", "exists", "exists", "atom"]
        kind = self.rng.choice(kinds) if depth else "atom"
        if kind == "atom":
            return self.atom(scope, self.readable | (recursive or {}))
        if kind == "not":
            return (kind, self.condition(scope, depth - 1))
        if kind == "imply":
            return (kind, self.condition(scope, 0), self.condition(scope, depth - 1, recursive))
        if kind in ("and", "or"):
            count = self.rng.choice([0, 1, 2, 2, 2, 3])
            return (kind, *(self.condition(scope, depth - 1, recursive) for _ in range(count)))
        bound = self.variables(self.rng.choice([1, 1, 2, 3]))
        return (kind, bound, self.condition([*scope, *bound], depth - 1, recursive))

    def effect(self, scope, depth):
        kind = self.rng.choice(["add", "not", "when", "forall"][: 4 if depth else 2])
        if kind == "when":
            effects = [self.effect(scope, depth - 1) for _ in range(self.rng.randint(1, 2))]
            return (kind, self.condition(scope, self.rng.randint(0, 2)), ("and", *effects))
        if kind == "forall":
            bound = self.variables(1)
            return (kind, bound, self.effect([*scope, *bound], depth - 1))
        atom = self.atom(scope, FLUENTS)
        return atom if kind == "add" else (kind, atom)

    def pddl(self):
        arities = FLUENTS | STATICS | LOW | HIGH
        predicates = [(name, *["?x", "?y"][:n]) for name, n in arities.items() if name != "="]
        rules = [
            f"(:derived ({name} {text(scope)[1:]} {text(body)})"
            for level in self.rules
            for name, scope, body in level
        ]
        actions = [
            text((":action", name, ":parameters", scope, ":precondition", pre, ":effect", effect))
            for name, (scope, pre, effect) in self.actions.items()
        ]
        return "\n".join(
            [
                "(define (domain random) (:types big small rare) (:constants a b - big c - small)",
                text((":predicates", *predicates)),
                *rules,
                *actions,
                ") (define (problem random) (:domain random)",
                text((":init", *sorted(self.init))),
                text((":goal", self.goal)) + ")",
            ]
        )

    def derive(self, atoms):
        state = set(atoms)
        for level in self.rules:
            size = -1
            while size < len(state):
                size = len(state)
                for name, scope, body in level:
                    state |= {
                        (name, *each.values())
                        for each in bindings(scope, {})
                        if holds(body, state, each)
                    }
        return state

    def successors(self, atoms):
        """For each applicable action, the atoms that are true after it, derived ones aside."""
        state, found = self.derive(atoms), {}
        for name, (scope, precondition, effect) in self.actions.items():
            for binding in bindings(scope, {}):
                if holds(precondition, state, binding):
                    changes = fired(effect, state, binding)
                    kept = atoms - {atom for atom, _ in changes}
                    found[text((name, *binding.values()))] = kept | {a for a, on in changes if on}
        return found
