"""Seeded random GOAP models, and a brute force that shares no code with the planner."""

import heapq
import operator
import random
from decimal import Decimal
from itertools import count

from satplan.goap import Action

_SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def holds(value, test):
    if isinstance(test, list | tuple):
        return value in test
    if not isinstance(test, str):
        return value == test
    if ".." in test:
        low, high = map(int, test.split(".."))
        return low <= value <= high
    sign, _, operand = test.rpartition(" ")
    return _SIGNS[sign or "=="](value, type(value)(operand))


def meets(state, tests):
    return all(holds(state[name], test) for name, test in tests.items())


def successor(variables, state, action):
    """None if the action does not apply."""
    if not meets(state, action.requires):
        return None
    after = dict(state)
    for name, effect in action.effects.items():
        is_sum = isinstance(effect, str) and "=" in effect
        after[name] = state[name] + int(effect.replace("= ", "")) if is_sum else effect
        if is_sum and after[name] not in variables[name]:
            return None
    return after


def reachable(variables, actions, start):
    """Each state with the cost of getting there, cheapest first."""
    order, seen = count(), set()
    queue = [(0, next(order), start)]
    while queue:
        cost, _, state = heapq.heappop(queue)
        if (key := tuple(state.values())) not in seen:
            seen.add(key)
            yield state, cost
            for action in actions:
                if (after := successor(variables, state, action)) is not None:
                    heapq.heappush(queue, (cost + action.cost, next(order), after))


def random_model(seed):
    """Variables, actions, a start, and a function that makes goals."""
    rng = random.Random(seed)
    variables = {}
    for name in rng.sample(["x", "y", "z"], rng.randint(0, 2)):
        low = rng.choice([0, 0, -3, 5])
        variables[name] = range(low, low + rng.choice([1, 2, 4, 6, 6, 34 if not variables else 3]))
    if rng.random() < 0.5:
        variables["place"] = ["here", "there", "away"]
    domains = {f"b{i}": [False, True] for i in range(rng.randint(3, 8 - len(variables)))}
    domains |= variables

    def test(name, value=None):
        values = domains[name]
        value = rng.choice(values) if value is None else value
        if isinstance(values, range):
            near = value + rng.choice([0, 0, 0, -1, 1])
            signed = f"{rng.choice([*_SIGNS, '>=', '<='])} {near}"
            return rng.choice([value, signed, signed, signed, f"{near}..{near + 2}"])
        if name == "place":
            return rng.choice([value, value, f"!= {rng.choice(values)}", [value, values[0]]])
        return value

    def effect(name):
        if isinstance(domains[name], range) and rng.random() < 0.85:
            step = rng.choice([0, 1, 1, 1, 2, 3] if len(domains[name]) < 30 else [1, 4, 7, 16])
            return f"{rng.choice('+-')}= {step}"
        return rng.choice(domains[name])

    def names(least, most):
        return dict.fromkeys(rng.choices([*domains, *variables], k=rng.randint(least, most)))

    prices = rng.choice([[1], [0, 1, 2], [1, 2, 5], [Decimal("0.1"), Decimal("0.25"), 1]])
    actions = [
        Action(
            f"a{i}",
            {name: test(name) for name in names(0, 2)},
            {name: effect(name) for name in names(1, 2)},
            rng.choice(prices),
        )
        for i in range(rng.randint(6, 24))
    ]
    start = {name: rng.choice(values) for name, values in domains.items()}

    def goal_near(state):
        return {name: test(name, state[name]) for name in names(2, 9)}

    return variables, actions, start, goal_near


def random_workshop(seed):
    """Like `random_model`, but of stocks that recipes make and use up, where counting matters."""
    rng = random.Random(seed)
    variables = {f"s{i}": range(rng.choice([3, 4, 6] if i else [4, 6, 35])) for i in range(3)}
    stocks, goods = list(variables), ["g0", "g1", "g2"]
    sign = {stock: rng.choice(["+-", "+-", "-+"]) for stock in stocks}

    def change(stock, is_use):
        return f"{sign[stock][is_use]}= {rng.choice([1, 1, 2, 3 if is_use else 1])}"

    actions = []
    for made in [*stocks, *goods, *rng.choices(stocks + goods, k=rng.randint(0, 4))]:
        sources = stocks[: stocks.index(made)] if made in stocks and rng.random() < 0.8 else stocks
        used = rng.sample(sources, rng.randint(0, min(2, len(sources))))
        effects = {stock: change(stock, True) for stock in used}
        effects[made] = True if made in goods else change(made, False)
        if rng.random() < 0.2:
            effects[rng.choice(stocks)] = rng.choice([0, 2, "+= 1"])
        requires = rng.choice([{}, {}, {}, {rng.choice(goods): True}, {rng.choice(stocks): ">= 2"}])
        actions.append(Action(f"a{len(actions)}", requires, effects, rng.choice([1, 1, 2, 3, 5])))
    start = {s: variables[s][0 if sign[s] == "+-" else -1] for s in stocks}

    def goal_near(state):
        tests = {s: f"{rng.choice(['>=', '<=', '==', '!='])} {state[s]}" for s in stocks}
        return dict(rng.sample(sorted((state | tests).items()), rng.randint(1, 4)))

    return variables, actions, start | dict.fromkeys(goods, False), goal_near
