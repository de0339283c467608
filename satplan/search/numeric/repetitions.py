"""How often actions must repeat before the farthest goal can hold.

This is numeric h-max (Scala et al. 2020) cut off after one level. It needs no table, so it serves
where a goal is too far away for any projection to be explored. Where some actions raise the rate at
which others gain, it tries each number of those first (Kuroiwa, Shleyfman and Beck 2022).
"""

from collections import defaultdict
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.numeric.projection import cancellations, comparisons
from satplan.analysis.relaxation import DEAD_END, SATURATED
from satplan.rows import Ints, Rows
from satplan.runtime.native import jitable
from satplan.search.packed_numbers import PackedNumbers, evaluate, tabulated
from satplan.search.space import StateSpace, holds
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import NumericEffect
from satplan.task.polynomials import ZERO, Polynomial

_MOST = 2**30
"""Of repeats and of a weight, so that their product is safe."""


class Repetitions(NamedTuple):
    goals: Ints
    """A fluent literal, or -1 for the goal's comparisons."""
    ways: Rows
    """By goal: the ways to reach it. Each has a weight and comparisons to meet first."""
    weights: Ints
    needs: Rows
    arithmetic: PackedNumbers
    steps: Ints
    """By comparison: the most that an action with a constant gain raises its polynomial."""
    prices: Ints
    """By comparison: the least weight of an action that raises it, or one of its rates."""
    rates: Rows
    """By comparison: where `arithmetic` has the gains that depend on the state."""
    accelerations: Ints
    """By comparison: the most that one action raises one of its rates."""


class _Approach(NamedTuple):
    step: int
    price: int
    rates: list[Polynomial]
    acceleration: int


_Changers = dict[int, list[tuple[int, NumericEffect]]]


def _gains(polynomial: Polynomial, changers: _Changers) -> dict[int, Polynomial] | None:
    """What each action adds to it, if that is linear and unconditional."""
    gains: dict[int, Polynomial] = {}
    for variable, coefficient in polynomial.coefficients.items():
        for action, effect in changers[variable]:
            if effect.condition or effect.divisor.variables or effect.amount.degree > 1:
                return None
            gains[action] = gains.get(action, ZERO) + effect.amount * coefficient
    return gains if polynomial.degree == 1 else None


def _approach(polynomial: Polynomial, changers: _Changers, weights: Ints) -> _Approach | None:
    """None unless rates change by constants, and only by actions that gain nothing themselves."""
    gains = _gains(polynomial, changers) or {}
    helpers = {action for action, gain in gains.items() if gain.variables or gain.constant > 0}
    rates = list(dict.fromkeys(gain for gain in gains.values() if gain.variables))
    if not helpers or len(rates) > tuning.REPETITION_RATES:
        return None
    raises: dict[int, int] = {}
    for rate in rates:
        changes = _gains(rate, changers)
        if changes is None or any(change.variables for change in changes.values()):
            return None
        for action, change in changes.items():
            if change.constant > 0:
                raises[action] = max(raises.get(action, 0), int(change.constant))
    step = max([0, *(int(gain.constant) for gain in gains.values() if not gain.variables)])
    acceleration = max(raises.values(), default=0)
    if step > SATURATED or acceleration > _MOST or not helpers.isdisjoint(raises):
        return None
    return _Approach(step, min(int(weights[[*helpers, *raises]].min()), _MOST), rates, acceleration)


@supports(CLASSICAL | NUMERIC)
def repetitions(task: Task, weights: Ints, space: StateSpace) -> Repetitions:
    changers: _Changers = defaultdict(list)
    for action, effects in enumerate(task.numbers.effects):
        for effect in effects:
            changers[effect.variable].append((action, effect))
    rows: dict[Polynomial, _Approach] = {}

    @cache
    def row_of(polynomial: Polynomial) -> list[int]:
        if (approach := _approach(polynomial, changers, weights)) is None:
            return []
        rows[polynomial] = approach
        return [len(rows) - 1]

    def way(literals: Ints) -> list[int]:
        given = [] if Feature.FRACTIONS in task.features else comparisons(task, literals.tolist())
        return [*chain.from_iterable(map(row_of, given + cancellations(given, frozenset())))]

    achievers = task.possible_effects.transposed(2 * task.num_facts)
    goals = task.goal[task.goal < 2 * task.num_fluents]
    goals = goals[achievers.sizes[goals] <= tuning.REPETITION_ACHIEVERS]
    ways = achievers.take(goals)
    needs = Rows.of([*map(way, map(task.preconditions.row, ways.items.tolist())), way(task.goal)])
    rates = [rate for each in rows.values() for rate in each.rates]
    table = tabulated([*rows, *rates], space.first_value)
    return Repetitions(
        np.append(goals, -1).astype(np.int64),
        Rows.sized(np.append(ways.sizes, 1), np.arange(needs.height)),
        np.append(np.minimum(weights[ways.items], _MOST), 0),
        needs,
        space.numbers.data._replace(polynomials=table, inexact=np.zeros(1, np.int64)),
        np.array([each.step for each in rows.values()], np.int64),
        np.array([each.price for each in rows.values()], np.int64),
        Rows.sized([len(each.rates) for each in rows.values()], len(rows) + np.arange(len(rates))),
        np.array([each.acceleration for each in rows.values()], np.int64),
    )


@jitable
def farthest_goal(data: Repetitions, state: Ints) -> int:
    farthest = 0
    for index in range(len(data.goals)):
        if data.goals[index] < 0 or not holds(state, data.goals[index]):
            nearest = DEAD_END
            for way in data.ways.row(index):
                dearest = 0
                for row in data.needs.row(way):
                    dearest = max(dearest, _repeats(data, row, state) * data.prices[row])
                nearest = min(nearest, dearest + data.weights[way])
            farthest = max(farthest, nearest)
    return farthest


@jitable
def _repeats(data: Repetitions, row: int, state: Ints) -> int:
    value = evaluate(data.arithmetic, row, state)
    if value >= 0:
        return 0
    gain = data.steps[row]
    for rate in data.rates.row(row):
        gain = max(gain, int(evaluate(data.arithmetic, rate, state)))
    if data.arithmetic.inexact[0]:
        return 0
    fewest, raises = _MOST, 0
    while raises < fewest:
        if gain > 0:
            fewest = min(fewest, raises + (int(-value) - 1) // gain + 1)
        if data.accelerations[row] == 0:
            break
        raises += 1
        gain += data.accelerations[row]
        if raises == tuning.REPETITION_RAISES:  # any further plan has at least these
            fewest = min(fewest, raises)
    return int(fewest)
