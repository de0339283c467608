"""Small random tasks with the structure that counting exploits: carriers, towers and twins."""

import random
from itertools import count, permutations, product
from math import inf

import numpy as np

from satplan.options import Objective
from satplan.solvers.glop import SCALE, verified_duals
from satplan.task import literal
from tests.support.random_tasks import make_task, random_task


def named_task(initial, goal, actions):
    """Actions are (needs, adds, deletes, cost), over any hashable facts."""
    facts = [*initial, *goal, *(fact for action in actions for part in action[:3] for fact in part)]
    number = {fact: i for i, fact in enumerate(dict.fromkeys(facts))}

    def literals(facts, value=True):
        return [literal(number[fact], value) for fact in dict.fromkeys(facts)]

    return make_task(
        [fact in initial for fact in number],
        literals(goal),
        [
            (
                literals(needs),
                literals(adds) + literals([f for f in deletes if f not in adds], False),
                cost,
            )
            for needs, adds, deletes, cost in actions
        ],
    )


def delivery(parcels, roads, hands=1, drive=lambda: 1, handle=1):
    """A cart starts at place 0 and takes each parcel from its first place to its second."""
    actions = [([("cart", a)], [("cart", b)], [("cart", a)], drive()) for a, b in roads]
    places = sorted({place for road in roads for place in road})
    for parcel, place, hand in product(range(len(parcels)), places, range(hands)):
        outside, inside = [("at", parcel, place), ("free", hand)], [("in", parcel, hand)]
        actions.append(([("cart", place), *outside], inside, outside, handle))
        actions.append(([("cart", place), *inside], outside, inside, handle))
    initial = [("cart", 0), *(("free", hand) for hand in range(hands))]
    initial += [("at", parcel, start) for parcel, (start, _) in enumerate(parcels)]
    return named_task(initial, [("at", i, end) for i, (_, end) in enumerate(parcels)], actions)


def random_delivery(seed):
    rng = random.Random(seed)
    roads = [road for road in permutations(range(3), 2) if rng.random() < 0.75] or [(0, 1)]
    parcels = [rng.sample(range(3), 2) for _ in range(2)]
    parcels += parcels[:1] * rng.randint(0, 1)
    prices = rng.choice([[1], [1], [1, 2, 7], [0, 3], [1000, 1731]])
    return delivery(
        parcels, roads, rng.randint(1, 2), lambda: rng.choice(prices), rng.randint(0, 1)
    )


def random_towers(seed, size=4):
    """Blocks move in one action. Sometimes the goal leaves a block out."""
    rng = random.Random(seed)

    def arrangement():
        order = rng.sample(range(size), size)
        return [
            ("on", block, "table" if i == 0 or rng.random() < 0.3 else order[i - 1])
            for i, block in enumerate(order)
        ]

    def clear(*places):
        return [("clear", place) for place in places if place != "table"]

    actions = []
    for block, source, target in permutations([*range(size), "table"], 3):
        if block != "table":
            lost = [("on", block, source), *clear(target)]
            actions.append((lost + clear(block), [("on", block, target), *clear(source)], lost, 1))
    initial = arrangement()
    initial += clear(*(set(range(size)) - {below for _, _, below in initial}))
    return named_task(initial, rng.sample(arrangement(), size - rng.randint(0, 1)), actions)


def random_puzzle(seed):
    """Three variables and actions that change one or two of them, depending on the others."""
    rng = random.Random(seed)
    prices = rng.choice([[1], [1, 2, 3], [0, 1, 4]])
    actions = []
    for _ in range(rng.randint(14, 22)):
        needs = [(variable, rng.randrange(3)) for variable in rng.sample(range(3), 2)]
        changed = needs[: rng.choice([1, 1, 2])]
        adds = [(variable, (value + rng.randint(1, 2)) % 3) for variable, value in changed]
        actions.append((needs, adds, changed, rng.choice(prices)))
    goal = [(variable, rng.randint(1, 2)) for variable in range(rng.randint(2, 3))]
    return named_task([(variable, 0) for variable in range(3)], goal, actions)


def varied_task(seed):
    kinds = [random_task] * 4 + [random_puzzle] * 3 + [random_delivery, random_towers]
    return kinds[seed % len(kinds)](seed)


def optimum(task, question):
    """Like the brute force's best value, but fast enough for these tasks: it keeps only the
    cheapest way to each state, layer by layer. None if there is no plan within the bounds."""
    layer = {task.initial_state(): 0}
    cheapest = dict(layer)
    values = []
    for length in count():
        for state, cost in layer.items():
            if task.is_goal(state) and question.admits(length, cost):
                values.append(cost if question.objective is Objective.COST else length)
        following = {}
        for (state, cost), action in product(layer.items(), range(task.num_actions)):
            if task.is_applicable(action, state):
                after, paid = task.successor(action, state), cost + int(task.costs[action])
                if paid < cheapest.get(after, inf):
                    following[after] = cheapest[after] = paid
        if not (layer := following):
            return min(values, default=None)


def reachable(task):
    """The states, and each transition's source, action and target as parallel arrays."""
    states, edges = [task.initial_state()], []
    number = {states[0]: 0}
    for state in states:
        for action in range(task.num_actions):
            if task.is_applicable(action, state):
                after = task.successor(action, state)
                if number.setdefault(after, len(states)) == len(states):
                    states.append(after)
                edges.append((number[state], action, number[after]))
    return states, *np.array(edges, int).reshape(-1, 3).T


def scaled_duals(planes, factors):
    """What is left of the best duals when each is multiplied by its factor."""
    rows, by_row = planes.program.relaxation.rows, planes.duals.by_row
    guess = np.zeros(len(rows))
    guess[list(by_row)] = np.array(list(by_row.values())) / SCALE * factors
    return verified_duals(rows, guess, planes.strips.weights)


def finish(generator):
    """What a generator returns."""
    try:
        while True:
            next(generator)
    except StopIteration as end:
        return end.value
