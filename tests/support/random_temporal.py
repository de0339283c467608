"""Seeded random temporal problems in PDDL, each with a brute force of its own.

The brute force tries the schedules on whole times, with an epsilon of 1 and a few actions at once.
It uses nothing of satplan. What it finds is a plan, so no bound may exceed it.
"""

import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import combinations, combinations_with_replacement, count

from satplan.frontends.load import SourceText, load_problem
from tests.support.random_numeric import COMPARE, text

FACTS = ("p", "q", "r", "s")
RULES = "(:derived (d) (or (p) (and (q) (e)))) (:derived (e) (or (r) (d)))"
LAST_TIME, MOST_RUNNING, MOST_STATES = 11, 3, 250


def number(node, state, duration):
    if isinstance(node, Fraction):
        return node
    if node == "?duration":
        return duration
    if len(node) == 1:
        return state[node[0]]
    one, two = (number(part, state, duration) for part in node[1:])
    return {"+": one + two, "-": one - two, "*": one * two}[node[0]]


def holds(node, state, duration=0):
    if node[0] in ("and", "or"):
        return (all if node[0] == "and" else any)(holds(n, state, duration) for n in node[1:])
    if node[0] == "not":
        return not holds(node[1], state, duration)
    if node[0] in COMPARE:
        return COMPARE[node[0]](*(number(part, state, duration) for part in node[1:]))
    if node[0] == "d":
        return state["p"] or (state["q"] and state["r"])
    return state[node[0]]


def names(node):
    if not isinstance(node, tuple):
        return set()
    if node == ("d",):
        return {"p", "q", "r"}
    return {node[0]} if len(node) == 1 else set().union(*map(names, node[1:]))


def run(needs, effects, state, duration):
    """What an event reads and writes, or None if it cannot happen."""
    if not all(holds(need, state, duration) for need in needs):
        return None
    reads, writes = names(("", *needs)), {}
    for effect in effects:
        if effect[0] == "when":
            reads |= names(effect[1]) | names(effect[2][2] if len(effect[2]) == 3 else None)
            if not holds(effect[1], state, duration):
                continue
            effect = effect[2]
        if len(effect) == 3:
            reads |= names(effect[2])
            amount = number(effect[2], state, duration)
            way = "=" if effect[0] in ("assign", "=") else "+"
            writes[effect[1][0]] = way, -amount if effect[0] == "decrease" else amount
        else:
            writes[effect[-1][0] if effect[0] == "not" else effect[0]] = effect[0] != "not", None
    return reads, writes


def clash(one, two):
    shared = one[1].keys() & two[1].keys()
    differ = any(one[1][n][0] != two[1][n][0] or one[1][n][0] == "=" for n in shared)
    return differ or one[0] & two[1].keys() or two[0] & one[1].keys()


@dataclass
class Action:
    name: str
    limits: list
    """Empty if it is instantaneous."""
    needs: dict
    effects: dict
    price: int
    recalled: list
    """Pairs of a condition at the start and an effect at the end."""

    def pddl(self, has_prices):
        paid = [("increase", ("paid",), Fraction(self.price))] * has_prices
        if not self.limits:
            needs, does = ("and", *self.needs["start"]), ("and", *self.effects["start"], *paid)
            return f"(:action {self.name} :precondition {text(needs)} :effect {text(does)})"
        at = {"start": "at start", "end": "at end", "all": "over all"}
        needs = [(at[when], need) for when, each in self.needs.items() for need in each]
        does = [
            ("when", (at[when], e[1]), (at[when], e[2])) if e[0] == "when" else (at[when], e)
            for when, each in self.effects.items()
            for e in (*each, *(paid if when == "end" else ()))
        ]
        does += [("when", ("at start", test), ("at end", effect)) for test, effect in self.recalled]
        return (
            f"(:durative-action {self.name} :parameters () :duration {text(('and', *self.limits))}"
            f" :condition {text(('and', *needs))} :effect {text(('and', *does))})"
        )


class RandomTemporal:
    """By the seed, it has numbers or not, and durations that vary or not."""

    def __init__(self, seed):
        self._rng = rng = random.Random(seed)
        self._is_numeric, self._varies = seed % 2 == 1, seed % 4 == 3
        self._has_rules, self.has_prices = seed % 7 == 0, seed % 5 == 0
        self._metric = "minimize (total-time)"
        if self.has_prices:
            gain = "maximize (- (x) (+ (total-time) (paid)))"
            self._metric = gain if seed % 20 == 5 else "minimize (+ (* 2 (total-time)) (paid))"
        self.initial = {fact: rng.random() < 0.4 for fact in FACTS}
        self.initial |= dict.fromkeys("ghuv", False) | {
            "x": rng.randint(0, 3),
            "y": rng.randint(0, 2),
        }
        self.actions = [self._action(f"a{index}") for index in range(rng.randint(3, 4))]
        if seed % 3 == 1:
            self._add_robot()
        for goal in "gh":
            action = rng.choice(self.actions[-3:])
            action.effects[
                rng.choice(["start", "end", "end"] if action.limits else ["start"])
            ].append((goal,))
        self.timed = {rng.randint(1, 6): self._literal() for _ in range(rng.choice([0, 0, 1, 2]))}
        if self._is_numeric and self.timed and rng.random() < 0.5:
            self.timed |= {rng.randint(1, 6): ("=", ("x",), self._whole(0, 4)) for _ in "12"}
        self._supply_needs()
        self.goal = ("and", ("g",), ("h",), *(self._condition() for _ in range(rng.randint(0, 1))))

    def _add_robot(self):
        """It moves between u and v, uses up r or x on the way, and works and refills in place."""
        rng = self._rng
        self.initial["u"] = True
        need, use, refill = ("r",), ("not", ("r",)), ("r",)
        if self._is_numeric:
            need, use = (">=", ("x",), Fraction(1)), ("decrease", ("x",), Fraction(1))
            refill = "assign", ("x",), self._whole(1, 2)

        def add(name, start, held, first, last):
            limits = [("=", "?duration", self._whole(1, 2))]
            needs, effects = {"start": start, "all": held, "end": []}, {"start": first, "end": last}
            self.actions.insert(0, Action(name, limits, needs, effects, rng.randint(0, 2), []))

        del self.actions[2:]
        for action, place in zip(self.actions, "uv", strict=True):
            action.needs["all" if action.limits else "start"].append((place,))
        add("refill", [], [(rng.choice("uv"),)], [], [refill])
        add("go", [("u",), need], [], [("not", ("u",)), use], [("v",)])
        add("back", [("v",)], [], [("not", ("v",))], [("u",)])

    def _supply_needs(self):
        """Most facts that are needed can be had, or few problems would have a plan."""
        for action in self.actions:
            for need in (need for each in action.needs.values() for need in each if len(need) == 1):
                other = self._rng.choice(self.actions)
                changed = names(("", *other.effects["start"], *other.effects["end"]))
                changed |= {
                    *"duv",
                    *(name for _, effect in other.recalled for name in names(effect)),
                }
                if other is action or need[0] in changed:
                    self.initial |= {need[0]: True} if need[0] in FACTS else {}
                elif not self.initial[need[0]]:
                    other.effects["end" if other.limits else "start"].append(need)

    def _whole(self, low, high):
        return Fraction(self._rng.randint(low, high))

    def _literal(self, fact=None):
        atom = (fact or self._rng.choice(FACTS),)
        return atom if self._rng.random() < 0.7 else ("not", atom)

    def _condition(self):
        rng = self._rng
        if self._is_numeric and rng.random() < 0.4:
            left = rng.choice([("x",), ("x",), ("y",), ("-", ("x",), ("y",))])
            return rng.choice([">=", ">=", ">", "<=", "="]), left, self._whole(0, 5)
        if self._has_rules and rng.random() < 0.3:
            return self._literal("d")
        return ("or", self._literal(), self._condition()) if rng.random() < 0.1 else self._literal()

    def _effect(self, name, is_durative):
        rng = self._rng
        effect = self._literal(name)
        if name in "xy":
            amounts = [self._whole(1, 3), self._whole(1, 2), ("y" if name == "x" else "x",)]
            amounts += ["?duration", ("*", Fraction(2), "?duration")] * is_durative * self._varies
            way = rng.choice(["increase", "increase", "decrease", "assign"])
            effect = way, (name,), rng.choice(amounts)
        return ("when", self._condition(), effect) if rng.random() < 0.1 else effect

    def _action(self, name):
        rng = self._rng
        limits = [("=", "?duration", Fraction(rng.choice([0, 1, 1, 2, 2, 3, 3, 4])))]
        if self._varies and rng.random() < 0.5:
            chosen = [
                (">=", "?duration", self._whole(0, 2)),
                ("<=", "?duration", self._whole(2, 3)),
            ]
            limits = rng.choice([chosen, chosen, chosen[:1], [("=", "?duration", ("y",))]])
        if rng.random() < 0.1:
            limits = []
        needs, effects = {"start": [], "all": [], "end": []}, {"start": [], "end": []}
        free = [*FACTS, *"xy" * self._is_numeric]
        rng.shuffle(free)
        one, two = rng.sample(FACTS[:3], 2)
        pattern = rng.choice(["lock", "move", "window", "loan", "", ""]) if limits else ""
        if pattern in ("lock", "move"):
            needs["start"].append((one,))
            effects["start"].append(("not", (one,)))
            effects["end"].append((one if pattern == "lock" else two,))
        elif pattern == "window":
            effects["start"].append((one,))
            effects["end"].append(("not", (one,)))
        elif pattern == "loan" and self._is_numeric:
            amount = self._whole(1, 2)
            needs["start"].append((">=", ("x",), amount))
            effects["start"].append(("decrease", ("x",), amount))
            effects["end"].append(("increase", ("x",), amount))
        free = [n for n in free if n not in names(("", *effects["start"], *effects["end"]))]
        for _ in range(rng.randint(0, 2)):
            when = rng.choice(["start", "start", "all", "all", "end"]) if limits else "start"
            needs[when].append(self._condition())
        for changed in free[: rng.randint(0 if pattern else 1, 2)]:
            when = rng.choice(["start", "end", "end"]) if limits else "start"
            effects[when].append(self._effect(changed, bool(limits)))
        spare = [fact for fact in free[2:] if fact in FACTS][: bool(limits) and rng.random() < 0.15]
        recalled = [(self._condition(), self._literal(fact)) for fact in spare]
        return Action(name, limits, needs, effects, rng.randint(0, 3), recalled)

    @cached_property
    def texts(self):
        actions = "\n".join(action.pddl(self.has_prices) for action in self.actions)
        domain = f"""(define (domain d)
            (:requirements :adl :fluents :durative-actions :timed-initial-literals)
            (:predicates (p) (q) (r) (s) (g) (h) (u) (v) (d) (e)) (:functions (x) (y) (paid))
            {RULES * self._has_rules}\n{actions})"""
        init = [f"({fact})" for fact in (*FACTS, "u") if self.initial[fact]]
        init += [f"(= ({name}) {self.initial.get(name, 0)})" for name in ("x", "y", "paid")]
        init += [f"(at {time} {text(literal)})" for time, literal in self.timed.items()]
        return domain, (
            f"(define (problem one) (:domain d) (:init {' '.join(init)})"
            f" (:goal {text(self.goal)}) (:metric {self._metric}))"
        )

    @cached_property
    def problem(self):
        return load_problem([SourceText(f"{i}.pddl", each) for i, each in enumerate(self.texts)])

    def best_plan(self, by_length=False):
        """The best that a short search finds, as triples of start, name and duration, or None."""
        queue, seen, order = [(0, 0, 0, 0, 0, self.initial, (), ())], set(), count(1)
        while queue and len(seen) < MOST_STATES:
            _, _, now, makespan, paid, state, running, plan = heappop(queue)
            if not running and now > max(self.timed, default=-1) and holds(self.goal, state):
                return plan
            key = min(now, max(self.timed, default=0) + 1), tuple(state.values()), running
            if key in seen or now > LAST_TIME:
                continue
            seen.add(key)
            for started, after, going in self._happenings(now, state, running):
                ended = max([makespan, *(now + duration for _, duration in started)])
                total = paid + sum(self.actions[a].price for a, _ in started)
                longer = (
                    *plan,
                    *((now, f"({self.actions[a].name})", duration) for a, duration in started),
                )
                value = len(longer) if by_length else 2 * ended + total * self.has_prices
                heappush(queue, (value, next(order), now + 1, ended, total, after, going, longer))
        return None

    def _happenings(self, now, state, running):
        """`running` holds an action's number, its duration, its time left and what it recalls."""
        if not all(
            holds(n, state, d) for a, d, *_ in running for n in self.actions[a].needs["all"]
        ):
            return
        due = [self._event(a, "end", d, state, memo) for a, d, left, memo in running if left == 1]
        due += [run([], [self.timed[now]], state, 0)] if now in self.timed else []
        options = {}
        for a, action in enumerate(self.actions):
            for d in range(5 if action.limits else 1):
                events = [self._event(a, "start", d, state)]
                if action.limits and not d:
                    is_kept = all(holds(need, state) for need in action.needs["all"])
                    memo = self._memo(a, state)
                    events.append(self._event(a, "end", d, state, memo) if is_kept else None)
                if None not in events:
                    options[a, d] = events
        for size in range(min(2, MOST_RUNNING - len(running)) + 1 if None not in due else 0):
            for started in combinations_with_replacement(options, size):
                events = [*due, *(event for each in started for event in options[each])]
                if not any(clash(*pair) for pair in combinations(events, 2)):
                    after = dict(state)
                    for name, (way, amount) in (w for e in events for w in e[1].items()):
                        after[name] = way if amount is None else amount + after[name] * (way == "+")
                    going = [(a, d, left - 1, memo) for a, d, left, memo in running if left > 1]
                    going += [(a, d, d, self._memo(a, state)) for a, d in started if d]
                    yield started, after, tuple(sorted(going))

    def _memo(self, number, state):
        return any(holds(test, state) for test, _ in self.actions[number].recalled)

    def _event(self, number, when, duration, state, memo=False):
        action = self.actions[number]
        needs, effects = action.needs[when], action.effects[when]
        if when == "start":
            read = [("or", test, ("not", test)) for test, _ in action.recalled]
            return run([*needs, *action.limits, *read], effects, state, duration)
        return run(
            needs, effects + [effect for _, effect in action.recalled if memo], state, duration
        )
