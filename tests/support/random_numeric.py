"""Seeded random numeric problems in PDDL, each with a brute force of its own over fractions.

The brute force reads the formulas as nested tuples, and uses nothing of satplan.
"""

import operator
import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from satplan.frontends.load import load_problem
from satplan.task.features import Feature

KINDS = ("simple", "linear", "nonlinear")
COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge}
COMPARE[">"] = operator.gt
COMBINE = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SCALES = {"scale-up": "*", "scale-down": "/"}


class Undefined(Exception):
    pass


def text(node):
    if isinstance(node, tuple):
        return f"({' '.join(map(text, node))})"
    return str(float(node)).removesuffix(".0") if isinstance(node, Fraction) else node


def evaluate(node, values):
    if isinstance(node, Fraction):
        return node
    try:
        if len(node) == 1:
            return values[node[0]]
        return COMBINE[node[0]](evaluate(node[1], values), evaluate(node[2], values))
    except (KeyError, ZeroDivisionError):
        raise Undefined from None


def holds(node, facts, values, positive=True):
    if node[0] == "not":
        return holds(node[1], facts, values, not positive)
    if node[0] in ("and", "or"):
        parts = [holds(part, facts, values, positive) for part in node[1:]]
        return all(parts) if (node[0] == "and") == positive else any(parts)
    if node[0] not in COMPARE:
        return (node[0] in facts) == positive
    try:
        return COMPARE[node[0]](evaluate(node[1], values), evaluate(node[2], values)) == positive
    except Undefined:
        return False


@dataclass
class Sample:
    """A state is a set of facts and a set of (function, value) pairs."""

    predicates: list
    functions: list
    start: tuple
    actions: dict
    goal: tuple = ("and",)
    metric: tuple | None = None

    @property
    def pddl(self):
        actions = "\n".join(
            f"(:action {name} :parameters () :precondition {text(pre)} :effect {text(effect)})"
            for name, (pre, effect) in self.actions.items()
        )
        predicates, functions = (
            " ".join(f"({name})" for name in names) for names in (self.predicates, self.functions)
        )
        facts, values = map(sorted, self.start)
        init = [f"({fact})" for fact in facts] + [text(("=", (f,), v)) for f, v in values]
        metric = text((":metric", *self.metric)) if self.metric else ""
        return (
            f"(define (domain d) (:predicates {predicates}) (:functions {functions})\n{actions})",
            f"(define (problem p) (:domain d) (:init {' '.join(init)})\n"
            f"(:goal {text(self.goal)}) {metric})",
        )

    @cached_property
    def problem(self):
        return load_problem(self.pddl)

    def successor(self, name, state):
        """None if the action does not apply."""
        facts, values = state[0], dict(state[1])
        precondition, effect = self.actions[name]
        if not holds(precondition, facts, values):
            return None
        fired = [e for e in effect[1:] if e[0] != "when" or holds(e[1], facts, values)]
        fired = [e[2] if e[0] == "when" else e for e in fired]
        assigned, increased = {}, {}
        try:
            for kind, target, amount in (e for e in fired if len(e) == 3):
                if kind in ("increase", "decrease"):
                    step = evaluate(amount, values) * (1 if kind == "increase" else -1)
                    increased[target[0]] = increased.get(target[0], evaluate(target, values)) + step
                    continue
                new = evaluate(
                    amount if kind == "assign" else (SCALES[kind], target, amount), values
                )
                if assigned.setdefault(target[0], new) != new:
                    return None
        except Undefined:
            return None
        if assigned.keys() & increased.keys():
            return None
        deleted = {e[1][0] for e in fired if e[0] == "not"}
        added = {e[0] for e in fired if len(e) == 1}
        return facts - deleted | added, frozenset((values | assigned | increased).items())

    def is_goal(self, state):
        return holds(self.goal, state[0], dict(state[1]))

    def cost(self, state, length):
        values = dict(state[1]) | {"total-time": length}
        return evaluate(self.metric[1], values) if self.metric else length

    def runs(self, longest):
        """Every legal sequence of at most this many actions, with the state that it ends in."""
        runs = [((), self.start)]
        for plan, state in runs:
            for name in self.actions if len(plan) < longest else ():
                if (after := self.successor(name, state)) is not None:
                    runs.append(((*plan, f"({name})"), after))
        return runs

    def plans(self, longest):
        """The cost of every plan of at most this many actions."""
        runs = self.runs(longest)
        return {plan: self.cost(end, len(plan)) for plan, end in runs if self.is_goal(end)}

    def best(self, costs):
        is_maximised = self.metric and self.metric[0] == "maximize"
        return (max if is_maximised else min)(costs, default=None)


def random_problem(seed, kind=None, bounded=None):
    """`simple` effects add or assign constants. With `bounded`, actions need their variables to be
    within small ranges, so that there are few states unless effects make ever finer fractions."""
    rng = random.Random(f"numeric {seed}")
    kind = kind or rng.choice([*KINDS, "simple", "linear"])
    bounded = rng.random() < 0.6 if bounded is None else bounded
    predicates, variables = (
        ["p", "q", "r"][: rng.randint(1, 3)],
        ["x", "y", "z"][: rng.randint(1, 3)],
    )
    steps = rng.choice([[1], [1, 2, 3], [1, 2, 3], [2, 4, 6], ["0.5", 1, "1.5"], ["0.1", "0.3"]])
    steps, adl = [Fraction(step) for step in steps], rng.random() < 0.5

    def constant():
        return rng.choice(steps) * rng.choice([0, 1, 1, 2, 3, -1])

    def variable():
        return (rng.choice(variables),)

    def expression(kind):
        forms = [constant(), rng.choice(steps), rng.choice(steps)]
        if kind != "simple":
            forms += [variable(), ("-", constant(), variable()), ("+", variable(), variable())]
        if kind == "nonlinear":
            forms += [("*", variable(), variable()), ("/", constant(), variable())]
            forms += [("/", variable(), Fraction(rng.choice([2, 3])))]
        return rng.choice(forms)

    def condition(depth=0):
        if adl and depth < 2 and rng.random() < 0.25:
            return (rng.choice(["or", "or", "and"]), condition(depth + 1), condition(depth + 1))
        if rng.random() < 0.4:
            test = (rng.choice(predicates),)
        else:
            left = rng.choice(
                [variable(), variable(), ("+", variable(), ("*", constant(), variable()))]
            )
            test = (rng.choice([*COMPARE, "<=", ">="]), left, expression(kind))
        return ("not", test) if rng.random() < 0.25 else test

    def change():
        if rng.random() < 0.35:
            fact = (rng.choice(predicates),)
            return fact if rng.random() < 0.6 else ("not", fact)
        if kind != "simple" and rng.random() < 0.08:
            return (
                rng.choice([*SCALES] if kind == "nonlinear" else ["scale-up"]),
                variable(),
                Fraction(2),
            )
        return (
            rng.choice(["increase", "increase", "decrease", "assign"]),
            variable(),
            expression(kind),
        )

    prices = rng.choice([None, None, "fixed", "fixed", "varying"])
    actions = {}
    for number in range(rng.randint(2, 5)):
        effects = [change() for _ in range(rng.randint(1, 3))]
        if prices:
            price = expression("linear") if prices == "varying" else rng.randint(0, 3) * steps[0]
            effects.append(("increase", ("spent",), price))
        needs = [condition() for _ in range(rng.randint(0, 2))]
        for target in sorted({e[1] for e in effects if len(e) == 3} - {("spent",)}) * bounded:
            needs += [("<=", target, 4 * steps[-1]), (">=", target, -steps[-1])]
        effects = [("when", condition(), e) if adl and rng.random() < 0.3 else e for e in effects]
        actions[f"a{number}"] = ("and", *needs), ("and", *effects)

    values = {name: abs(constant()) for name in variables if not adl or rng.random() < 0.9}
    values["spent"] = rng.choice([0, 0, 1]) * steps[0]
    facts = frozenset(name for name in predicates if rng.random() < 0.4)
    sample = Sample(predicates, [*variables, "spent"], (facts, frozenset(values.items())), actions)
    if prices:
        metrics = [
            ("spent",),
            ("+", ("spent",), ("/", ("total-time",), Fraction(rng.choice([1, 3])))),
        ]
        metrics += [("-", ("spent",), (name,)) for name in variables[:1] if name in values]
        sample.metric = (
            rng.choice(["minimize"] * 6 + ["maximize"]),
            rng.choice(metrics + metrics[:1] * 2),
        )

    sample.goal = ("and", condition(), condition())
    if rng.random() < 0.75:  # most goals describe a far state, so that plans are not trivial
        first_seen = {}
        for _, (facts, values) in sample.runs(4):
            first_seen.setdefault((facts, frozenset(p for p in values if p[0] != "spent")))
        facts, values = list(first_seen)[-1]
        parts = [(name,) if name in facts else ("not", (name,)) for name in predicates]
        for name, value in sorted(values):
            exact = ("/", Fraction(value.numerator), Fraction(value.denominator))
            sign = rng.choice(["=", ">=" if value > dict(sample.start[1]).get(name, 0) else "<="])
            parts += [(sign, (name,), exact)] * (max(abs(value), value.denominator) < 10**9)
        sample.goal = ("and", *(part for part in parts if rng.random() < 0.8))
    return sample


def random_numeric_tasks(count, supported, kind=None, bounded=None):
    """The first seeds and tasks that have numbers, and no features but the supported ones."""
    seed = 0
    while count:
        task = random_problem(seed := seed + 1, kind, bounded).problem.task
        if Feature.NUMBERS in task.features and task.features in supported:
            count -= 1
            yield seed, task


def task_of(functions, actions, init, goal):
    """Each function is one letter, and each action a precondition and an effect."""
    schemas = "".join(
        f"(:action a{i} :parameters () :precondition {needs} :effect {effect})"
        for i, (needs, effect) in enumerate(actions)
    )
    values = "".join(f"(= ({f}) {v})" for f, v in zip(functions, init, strict=True))
    declared = "".join(f"({f})" for f in functions)
    return load_problem(
        (
            f"(define (domain d) (:functions {declared}) {schemas})",
            f"(define (problem p) (:domain d) (:init {values}) (:goal {goal}))",
        )
    ).task
