"""Random tasks on which tables, symmetries and stubborn sets all have something to do."""

import random
from functools import cache
from itertools import combinations

import numpy as np

from satplan.analysis.structure import Structure
from satplan.rows import Rows
from satplan.runtime.bits import pack
from satplan.runtime.scheduler import finish
from satplan.search.heuristics.pattern_databases import Collection
from satplan.strategies.evidence import Evidence
from satplan.strategies.search import Guidance
from satplan.task.question import Question
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.invariants import Invariants
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set import close_set
from tests.support.brute_force import states
from tests.support.random_tasks import make_task, random_task


def tokens(seed):
    """Two tokens that may not share a place, so variables overlap. Some moves are conditional."""
    rng, places = random.Random(seed), range(3)
    at, free, switches, derived = [[0, 2, 4], [6, 8, 10]], [12, 14, 16], [18, 20], 22
    blocks = rng.random() < 0.5

    def some(least, most):
        facts = rng.sample(
            [*switches, *switches, derived, *at[0], *at[1]], rng.randint(least, most)
        )
        return [fact + (rng.random() < 0.3) for fact in dict.fromkeys(facts)]

    def move(token, source, target):
        needs, sets = [at[token][source]], [at[token][source] + 1]
        sets += [at[token][target]] * (rng.random() < 0.93)
        if blocks:
            needs, sets = [*needs, free[target]], [*sets, free[source], free[target] + 1]
        return needs, sets

    actions, conditional = [], []
    for action in range(rng.randint(8, 12)):
        needs, sets = move(rng.randrange(2), *rng.sample(places, 2))
        precondition, effects = some(0, 1), [rng.choice(switches) + rng.randrange(2)]
        if rng.random() < 0.4:
            condition = list({*needs, *some(0, 1)})
            conditional += [(action, condition, lit) for lit in sets]
        elif rng.random() < 0.7:
            precondition, effects = list({*needs, *precondition}), sets + effects[: action % 2]
        if rng.random() < 0.2:
            conditional.append((action, some(1, 2), rng.choice(switches) + rng.randrange(2)))
        actions.append((precondition, effects, rng.choice([0, 2, 2, 4, 6])))
    initial = np.isin(np.arange(11), [0, 4, 8])
    rules = [(11, [lit for lit in some(1, 2) if lit < derived], 0) for _ in range(2)]
    task = make_task(initial, [], actions, conditional, rules, 1)
    last = list(states(task))[-1]
    goal = [2 * fact + (fact not in last) for fact in rng.sample(range(12), 5)]
    return make_task(initial, goal, actions, conditional, rules, 1)


def mirrored(seed):
    """A random task beside its mirror image. The two may share a fluent."""
    half = next(t for t in map(random_task, range(9 * seed, 10**9)) if t.num_fluents <= 4)
    fluents, derived = half.num_fluents, half.num_facts - half.num_fluents
    left = np.append(np.arange(fluents), 2 * fluents + np.arange(derived))
    right = left + np.repeat([fluents, derived], [fluents, derived])
    right[: seed % 2] = 0
    goal, actions, conditional, rules = set(), [], [], []
    for facts in left, right:

        def of(literals, facts=facts):
            return [2 * facts[lit >> 1] + lit % 2 for lit in literals]

        goal.update(of(half.goal))
        owners, conditions, literals = half.conditional
        conditional += zip(
            owners + len(actions), map(of, conditions.lists()), of(literals), strict=True
        )
        tables = half.preconditions.lists(), half.effects.lists()
        actions += zip(*(map(of, table) for table in tables), half.costs, strict=True)
        heads, bodies, strata = half.rules
        rules += zip(facts[heads], map(of, bodies.lists()), strata, strict=True)
    rules.sort(key=lambda rule: rule[2])
    return make_task(
        np.tile(half.initial, 2), sorted(goal), actions, conditional, rules, 2 * derived
    )


def loosely_coupled(seed):
    """Actions that touch little, so that a single dependency often decides their order."""
    rng = random.Random(seed)

    def some(facts, least, most):
        return [
            2 * f + rng.randrange(2) for f in rng.sample(range(facts), rng.randint(least, most))
        ]

    actions = [(some(6, 0, 1), some(4, 1, 2), 1) for _ in range(6)]
    conditional = [(action, some(6, 1, 1), *some(4, 1, 1)) for action in range(seed % 3)]
    rules = [(4, some(4, 1, 2), 0), (5, some(5, 1, 1), 1), (5, some(5, 1, 2), 1)]
    return make_task([False] * 4, some(6, 2, 3), actions, conditional, rules, 2)


def moves_of(task):
    """By reachable state: each action that applies, with its successor."""
    actions = range(task.num_actions)
    return {
        state: {a: task.successor(a, state) for a in actions if task.is_applicable(a, state)}
        for state in states(task)
    }


def distances(task, moves, weights):
    """To the goal, for the states that have a way there."""
    left = {state: 0 for state in moves if task.is_goal(state)}
    while better := {
        state: weights[action] + left[after]
        for state in moves
        for action, after in moves[state].items()
        if after in left and weights[action] + left[after] < left.get(state, np.inf)
    }:
        left.update(better)
    return left


def packed(task, state):
    return pack(np.isin(np.arange(task.num_fluents), list(state)))


@cache
def guided_claim(make, seed):
    """A true denial, a false one if the task has a plan, and a proof of the first.

    The tables are fixed by the seed, as a search would have left them.
    """
    task, rng = make(seed), random.Random(seed)
    structure, moves = Structure(task), moves_of(task)
    best = distances(task, moves, task.costs.tolist()).get(task.initial_state())
    if best == 0:
        return None
    bounds = Bounds(max_cost=best and best - 1)
    backward = Rows.grouped(*structure.dead_end_pairs.T, 2 * task.num_fluents)
    true = Denial(task, bounds, Obligation(task, bounds).invariants | Invariants(task, backward))
    collection = Collection(task, structure, task.costs)
    variables = range(len(collection.domain_sizes))
    patterns = [each for size in (1, 2, 3) for each in combinations(variables, size)]
    for _ in range(2):
        for pattern in rng.sample(patterns, min(len(patterns), seed % 4)):
            if pattern not in collection.patterns and collection.try_pattern(pattern):
                collection.keep_candidate()
        collection.partition_for(packed(task, rng.choice(list(moves))))
    evidence = Evidence(structure, Question())
    evidence.keep(Guidance(collection, np.full(2, 10**9)))
    proof = finish(close_set(Obligation(task, true.bounds, true.known, evidence)))
    return true, best and Denial(task, Bounds(max_cost=best), true.known), proof
