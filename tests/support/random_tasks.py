"""Seeded random tasks and questions, small enough for the brute force."""

import random

import numpy as np

from satplan.options import Objective
from satplan.rows import Rows
from satplan.task import ConditionalEffects, Rules, Task, literal
from satplan.task.question import Question
from tests.support import brute_force


def ints(values):
    return np.array(values, np.int32)


def make_task(initial, goal, actions, conditional=(), rules=(), num_derived=0):
    """Actions are (precondition, effect, cost), conditional effects (action, condition, literal)
    and rules (head, body, stratum)."""
    return Task(
        fact_names=[f"(f{i})" for i in range(len(initial) + num_derived)],
        action_names=[f"(a{i})" for i in range(len(actions))],
        initial=np.array(initial, bool),
        goal=ints(goal),
        preconditions=Rows.of(a[0] for a in actions),
        effects=Rows.of(a[1] for a in actions),
        costs=np.array([a[2] for a in actions], np.int64),
        conditional=ConditionalEffects(*columns(conditional)),
        rules=Rules(*columns(rules)),
    )


def columns(triples):
    return (
        ints([t[0] for t in triples]),
        Rows.of(t[1] for t in triples),
        ints([t[2] for t in triples]),
    )


def random_task(seed, adl=None):
    """Loose switches beside tokens that move (which gives mutexes), idle and free actions; with
    `adl`, which is chosen by the seed if not given, conditional effects and recursive rules."""
    rng = random.Random(seed)
    adl = rng.random() < 0.4 if adl is None else adl
    groups, n = [], 0
    for _ in range(rng.randint(0, 2)):
        size = rng.randint(2, 3)
        groups.append(range(n, n + size))
        n += size
    switches = range(n, n + rng.randint(1, 5 - len(groups)))
    n = switches.stop
    initial = [rng.random() < 0.3 and f in switches for f in range(n)]
    for group in groups:
        initial[rng.choice(group)] = True
    num_derived = rng.randint(0, 3) if adl else 0
    negative = rng.choice([0, 0.3, 0.5])

    def literals(facts, least, most, negative=negative):
        chosen = rng.sample(facts, min(len(facts), rng.randint(least, most)))
        return [literal(f, rng.random() >= negative) for f in chosen]

    strata = sorted(rng.randint(0, 1) for _ in range(num_derived))
    rules = []
    for i, stratum in enumerate(strata):
        same = [n + j for j, s in enumerate(strata) if s == stratum]
        lower = range(n + strata.index(stratum))
        for _ in range(rng.randint(1, 2)):
            rules.append((n + i, literals(lower, 0, 2) + literals(same, 0, 1, 0), stratum))

    facts = range(n + num_derived)
    prices = rng.choice([[1], [1], [0, 1], [1, 2, 5], [0, 1, 3, 7]])
    actions, conditional = [], []
    for action in range(rng.randint(2, 9)):
        precondition, effect = literals(facts, 0, 1), literals(switches, 0, 2, 0.35)
        for group in groups:
            if rng.random() < 0.5:
                source, target = rng.sample(group, 2)
                precondition = [lit for lit in precondition if lit >> 1 != source] + [
                    literal(source)
                ]
                effect += [literal(source, False)] + [literal(target)] * (rng.random() < 0.9)
        actions.append((precondition, effect, rng.choice(prices)))
        for _ in range(rng.choice([0, 0, 1, 2]) if adl else 0):
            conditional.append((action, literals(facts, 1, 2), literals(range(n), 1, 1, 0.5)[0]))

    task = make_task(initial, [], actions, conditional, rules, num_derived)
    goal = literals(facts, 1, 3)
    if rng.random() < 0.75:  # most goals come from the farthest state, so plans are not trivial
        states = brute_force.states(task)
        changed = states[0] ^ states[-1]
        goal = [
            literal(f, f in states[-1])
            for f in facts
            if rng.random() < (0.8 if f in changed else 0.3)
        ]
    return make_task(initial, goal, actions, conditional, rules, num_derived)


def random_question(seed):
    rng = random.Random(f"question {seed}")
    length = rng.randint(0, 5)
    min_length, max_length = rng.choice([(0, None), (0, None), (0, length), (length, length)])
    return Question(
        min_length=min_length,
        max_length=max_length,
        max_cost=rng.choice([None, None, rng.randint(0, 8)]),
        no_revisit=min_length > 0 and rng.random() < 0.4,
        objective=Objective(rng.choice(["cost", "cost", "length", "steps", "none"])),
    )
