"""How often actions must repeat before the farthest goal can hold.

This is numeric h-max (Scala et al. 2020) cut off after one level. It needs no table, so it serves
where a goal is too far away for any projection to be explored.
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
from satplan.task.polynomials import Polynomial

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
    """By comparison: the most that one action raises its polynomial."""
    prices: Ints
    """By comparison: the least weight of an action that raises it."""


@supports(CLASSICAL | NUMERIC)
def repetitions(task: Task, weights: Ints, space: StateSpace) -> Repetitions:
    changers: dict[int, list[tuple[int, NumericEffect]]] = defaultdict(list)
    for action, effects in enumerate(task.numbers.effects):
        for effect in effects:
            changers[effect.variable].append((action, effect))
    rows: list[tuple[Polynomial, int, int]] = []

    @cache
    def row_of(polynomial: Polynomial) -> list[int]:
        """Empty unless every action changes it by a constant."""
        gains: dict[int, int] = defaultdict(int)
        for variable, coefficient in polynomial.coefficients.items():
            for action, effect in changers[variable]:
                if not effect.is_constant:
                    return []
                gains[action] += int(coefficient * effect.amount.constant)
        helpers = [action for action, gain in gains.items() if gain > 0]
        if polynomial.degree != 1 or not helpers or max(gains.values()) > SATURATED:
            return []
        rows.append((polynomial, max(gains.values()), min(int(weights[helpers].min()), _MOST)))
        return [len(rows) - 1]

    def way(literals: Ints) -> list[int]:
        given = [] if Feature.FRACTIONS in task.features else comparisons(task, literals.tolist())
        return [*chain.from_iterable(map(row_of, given + cancellations(given, frozenset())))]

    achievers = task.possible_effects.transposed(2 * task.num_facts)
    goals = task.goal[task.goal < 2 * task.num_fluents]
    goals = goals[achievers.sizes[goals] <= tuning.REPETITION_ACHIEVERS]
    ways = achievers.take(goals)
    needs = Rows.of([*map(way, map(task.preconditions.row, ways.items.tolist())), way(task.goal)])
    table = tabulated([polynomial for polynomial, _, _ in rows], space.first_value)
    return Repetitions(
        np.append(goals, -1).astype(np.int64),
        Rows.sized(np.append(ways.sizes, 1), np.arange(needs.height)),
        np.append(np.minimum(weights[ways.items], _MOST), 0),
        needs,
        space.numbers.data._replace(polynomials=table, inexact=np.zeros(1, np.int64)),
        np.array([step for _, step, _ in rows], np.int64),
        np.array([price for _, _, price in rows], np.int64),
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
    if value >= 0 or data.arithmetic.inexact[0]:
        return 0
    return int(min((int(-value) - 1) // data.steps[row] + 1, _MOST))
