"""Small random PDDL problems with parameters, and their states by brute force."""

from itertools import product
from random import Random

from satplan.frontends.load import load_problem

_OBJECTS = {"near": ["k", "a1", "a2"], "far": ["b1", "b2"]}
_OBJECTS["object"] = _OBJECTS["near"] + _OBJECTS["far"]
_FLUENTS = {"flag": 0, "lit": 1, "hot": 1, "on": 2, "among": 3}
_STATICS = {"big": 1, "link": 2}


class _Writer:
    def __init__(self, seed, axioms):
        self.random = Random(seed)
        self.is_adl = seed % 3 > 0
        self.readable = _FLUENTS | _STATICS | {"=": 2}
        self.derived = {"joined": 2, "lonely": 1} if axioms else {}

    def variables(self, scope, most):
        names = [f"?v{len(scope) + i}" for i in range(self.random.randint(1, most))]
        kinds = self.random.choices(list(_OBJECTS), k=len(names))
        return names, " ".join(map("{} - {}".format, names, kinds))

    def literal(self, predicates, scope, negated):
        name = self.random.choice(list(predicates))
        terms = self.random.choices([*scope * 4, "k"], k=predicates[name])
        atom = f"({' '.join([name, *terms])})"
        return f"(not {atom})" if self.random.random() < negated else atom

    def condition(self, scope, depth=2):
        kind = self.random.choice(["and", "or", "or", "exists", "forall", *[""] * 6])
        if not (kind and depth and self.is_adl):
            return self.literal(self.readable | self.derived, scope, 0.35)
        if kind in ("and", "or"):
            return f"({kind} {self.condition(scope, depth - 1)} {self.condition(scope, depth - 1)})"
        names, typed = self.variables(scope, 2)
        return f"({kind} ({typed}) {self.condition(scope + names, depth - 1)})"

    def effect(self, scope):
        if not self.is_adl or self.random.random() < 0.7:
            return self.literal(_FLUENTS, scope, 0.4)
        names, typed = self.variables(scope, 1)
        inner = scope + names * self.random.randint(0, 2)
        when = f"(when {self.condition(inner, 1)} {self.literal(_FLUENTS, inner, 0.4)})"
        return f"(forall ({typed}) {when})"

    def action(self, number, cost):
        scope, typed = self.variables([], 3)
        needs = " ".join(self.condition(scope) for _ in range(self.random.randint(1, 3)))
        effects = " ".join(self.effect(scope) for _ in range(self.random.randint(1, 4)))
        return f"""(:action act{number} :parameters ({typed}) :precondition (and {needs})
            :effect (and {effects} (increase (total-cost) {cost})))"""

    def start(self):
        """Often the same for a1 and a2, and for b1 and b2, which makes them twins."""
        alike = {"a2": "a1", "b2": "b1"} if self.random.random() < 0.6 else {}
        truth, facts = {}, []
        for name, arity in (_FLUENTS | _STATICS).items():
            for row in product(_OBJECTS["object"], repeat=arity):
                key = name, *(alike.get(item, item) for item in row)
                if truth.setdefault(key, self.random.random() < 0.6 / max(1, arity)):
                    facts.append(f"({' '.join([name, *row])})")
        return " ".join(facts)


_AXIOMS = """
(:derived (joined ?x ?y) (or (on ?x ?y) (exists (?z) (and (link ?x ?z) (joined ?z ?y)))))
(:derived (lonely ?x) (not (exists (?y) (joined ?x ?y))))
"""


def random_problem(seed, axioms=False, costs=(1,)):
    """Most goals are what a random walk has changed, so that they have a plan of a few actions."""
    writer = _Writer(seed, axioms)
    random, start = writer.random, writer.start()
    declared = " ".join(
        f"({name} {' '.join(f'?x{i}' for i in range(arity))})"
        for name, arity in (_FLUENTS | _STATICS | writer.derived).items()
    )
    actions = "\n".join(writer.action(i, random.choice(costs)) for i in range(3))
    text = f"""(define (domain random) (:types near far) (:constants k - near)
        (:predicates {declared}) (:functions (total-cost)) {_AXIOMS * axioms} {actions})
        (define (problem p{seed}) (:domain random) (:objects a1 a2 - near b1 b2 - far)
        (:init {start}) (:goal (and GOAL)) (:metric minimize (total-cost)))"""
    task = load_problem(text.replace("GOAL", "")).task
    first = state = task.initial_state()
    for _ in range(5):
        options = [after for after in successors(task, state) if after != state]
        state = random.choice(options or [state])
    changed = sorted(fact for fact in first ^ state if fact < task.num_fluents)
    goals = [
        task.fact_names[fact] if fact in state else f"(not {task.fact_names[fact]})"
        for fact in random.sample(changed, min(3, len(changed)))
    ]
    if random.random() < 0.4:
        goals.append(writer.condition([]))
    return load_problem(text.replace("GOAL", " ".join(goals)))


def successors(task, state):
    return [
        task.successor(a, state) for a in range(task.num_actions) if task.is_applicable(a, state)
    ]


def layers(task, depth, most=300):
    """The states after 0, 1, ... actions, for as long as there are at most so many."""
    layer = {task.initial_state()}
    for _ in range(depth):
        yield layer
        if len(layer) > most:
            return
        layer = {after for state in layer for after in successors(task, state)}
    yield layer
