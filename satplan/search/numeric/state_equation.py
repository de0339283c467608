"""The numeric state equation (Bonet 2013): what a plan produces covers what it uses and must leave.

Each variable is two resources: 2v is its value, and 2v + 1 the negative of that. The equation's
duals are prices, which lead from a product back through its whole recipe. With any prices, a plan
costs its reduced costs plus at least the worth of what is missing. So they may be found in
floating point, as long as no reduced cost, in whole numbers, is negative.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.numeric.projection import comparisons
from satplan.rows import Ints, Rows
from satplan.runtime.native import copy, fill, jitable
from satplan.search.packed_numbers import Floats
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import Polynomial
from satplan.task.ranges import End, Interval, Update, range_after, range_given

ACTION, GAIN, USE, NEED, FLOW_SIZE = range(5)
"""What an action does to a resource: the most it gains, and the least it uses up and needs."""

UNBOUNDED = 2**60
_MOST_USED, _MOST_WORTH, _TINY = 2**30, 2.0**44, 1e-9


class StateEquation(NamedTuple):
    first_value: int
    starts: Ints
    flows: Ints
    """Those of a resource are from its start up to the next."""
    floors: Ints
    """By resource: the least that it ever is, or `-UNBOUNDED`."""
    wanted: Ints
    """Likewise, in a goal state."""
    columns: Ints
    """By action: its column in the tableau, or -1."""
    tableau: Floats
    """Empty if it would be too large."""
    labels: Ints
    """By column and then by row of the tableau: the resource whose surplus it is, or -1."""


@supports((CLASSICAL | NUMERIC) & ~Feature.FRACTIONS)
def state_equation(task: Task, ranges: Sequence[Interval], first_value: int) -> StateEquation:
    """No state may leave the `ranges`."""

    @cache
    def least(variable: int, given: tuple[Polynomial, ...]) -> list[int]:
        low, high = range_given(Polynomial.variable(variable), given, ranges).whole()
        return [_bounded(low), _bounded(-high)]

    @cache
    def moves(effects: tuple[NumericEffect, ...], given: tuple[Polynomial, ...]) -> list[int]:
        low, high = range_after(task, Update(COST, effects, given), ranges).whole()
        return [_bounded(high), _bounded(-low)]

    variables = range(len(task.numbers.variables))
    flows: list[list[int]] = [[] for _ in range(2 * len(variables))]
    for action, literals in enumerate(task.preconditions.lists()):
        tests, effects = comparisons(task, literals), task.numbers.effects_of(action)
        read = {variable for test in tests for variable in test.variables}
        for variable in read.union(effect.variable for effect in effects) - {COST}:
            given = tuple(test for test in tests if variable in test.variables)
            gains = moves(tuple(e for e in effects if e.variable == variable), given)
            for side, (gain, need) in enumerate(zip(gains, least(variable, given), strict=True)):
                use = min(max(-gain, 0), _MOST_USED)
                flows[2 * variable + side] += action, max(gain, 0), use, need
    goal = tuple(comparisons(task, task.goal.tolist()))
    items = np.array([item for row in flows for item in row], np.int64)
    columns = len(np.unique(items[ACTION::FLOW_SIZE])) + 1
    rows = len(flows) + 64
    return StateEquation(
        first_value,
        np.cumsum([0, *map(len, flows)], dtype=np.int64),
        items,
        np.array([least(v, ()) for v in variables], np.int64).ravel(),
        np.array([least(v, goal) for v in variables], np.int64).ravel(),
        np.zeros(task.num_actions, np.int64),
        np.zeros(rows * columns * (rows * columns <= tuning.PRICING_CELLS)),
        np.zeros(rows + columns, np.int64),
    )


def _bounded(end: End) -> int:
    return int(max(-UNBOUNDED, min(end, UNBOUNDED)))


def products_first(equation: StateEquation, levels: int) -> Ints:
    """The resources, each before those that all its recipes use, to that many levels."""
    actions, gains, uses, _ = equation.flows.reshape(-1, FLOW_SIZE).T
    by_resource = Rows.sized(np.diff(equation.starts) // FLOW_SIZE, actions)
    used = by_resource.where(uses > 0).transposed(len(equation.columns)).lists()
    recipes = [
        [set(used[action]) for action in row] for row in by_resource.where(gains > 0).lists()
    ]
    feeds = [(r, i) for r, each in enumerate(recipes) if each for i in set.intersection(*each)]
    depth = [0] * len(recipes)
    for resource, ingredient in feeds * levels:
        if ingredient != resource ^ 1:
            depth[ingredient] = max(depth[ingredient], depth[resource] + 1)
    return np.argsort(depth, kind="stable").astype(np.int64)


@jitable
def held(equation: StateEquation, resource: int, state: Ints) -> int:
    value = int(state[equation.first_value + (resource >> 1)])
    return -value if resource & 1 else value


@jitable
def worth_of_missing(equation: StateEquation, prices: Ints, state: Ints) -> int:
    """A surplus counts against it. `-UNBOUNDED` if it is too large to count."""
    total = 0
    for resource in range(len(equation.wanted)):
        if prices[resource]:
            missing = equation.wanted[resource] - held(equation, resource, state)
            if float(abs(missing)) * prices[resource] > _MOST_WORTH:
                return -UNBOUNDED
            total += missing * prices[resource]
    return total


@jitable
def reduce_costs(equation: StateEquation, prices: Ints, weights: Ints) -> bool:
    """Charge each action for what it uses and credit its gains. False if one may then pay."""
    flows, columns = equation.flows, equation.columns
    copy(weights, columns)
    for resource in range(len(equation.wanted)):
        for at in range(equation.starts[resource], equation.starts[resource + 1], FLOW_SIZE):
            change = flows[at + GAIN] - flows[at + USE]
            if weights[flows[at + ACTION]] >= 0:
                if float(abs(change)) * prices[resource] > _MOST_WORTH:
                    return False
                columns[flows[at + ACTION]] -= change * prices[resource]
    for action in range(len(weights)):
        if columns[action] < 0 <= weights[action]:
            return False
    copy(columns, weights)
    return True


@jitable
def find_prices(
    equation: StateEquation, weights: Ints, landmarks: Ints, times: Ints, state: Ints, prices: Ints
) -> bool:
    """Whether any resource has a price. Landmark i must be used `times[i]` times, and `landmarks`
    has each action's as bits. Those without a flow are free to take any landmark's turn."""
    flows, columns, labels = equation.flows, equation.columns, equation.labels
    tableau = equation.tableau
    fill(columns, -1)
    fill(labels, -1)
    fill(prices, 0)
    width = 1
    for at in range(0, len(flows) if len(tableau) else 0, FLOW_SIZE):
        action = flows[at + ACTION]
        if weights[action] >= 0 > columns[action]:
            columns[action], tableau[width] = width, weights[action]
            width += 1
    if width == 1:
        return False
    height = 1
    for resource in range(len(equation.wanted)):
        row = tableau[height * width :][:width]
        fill(row, 0)
        row[0] = held(equation, resource, state) - equation.wanted[resource]
        may_bind, is_bounded = row[0] < 0, equation.wanted[resource] > -UNBOUNDED
        for at in range(equation.starts[resource], equation.starts[resource + 1], FLOW_SIZE):
            if columns[flows[at + ACTION]] > 0:
                row[columns[flows[at + ACTION]]] = flows[at + GAIN] - flows[at + USE]
                may_bind |= flows[at + USE] > 0
                is_bounded &= flows[at + GAIN] < UNBOUNDED
        labels[width + height] = resource
        height += may_bind and is_bounded
    avoidable = 0
    for action in range(len(columns)):
        avoidable |= landmarks[action] if columns[action] < 0 else 0
    for landmark in range(len(times)):
        if times[landmark] and not avoidable >> landmark & 1:
            tableau[height * width], labels[width + height] = -times[landmark], -1
            for action in range(len(columns)):
                if columns[action] > 0:
                    tableau[height * width + columns[action]] = landmarks[action] >> landmark & 1
            height += 1
    _dual_simplex(tableau[: height * width], width, labels)
    is_priced = False
    for column in range(1, width):
        if labels[column] >= 0 and 1 <= tableau[column] < _MOST_WORTH:
            prices[labels[column]], is_priced = int(tableau[column] + 0.5), True
    return is_priced


@jitable
def _dual_simplex(tableau: Floats, width: int, labels: Ints) -> None:
    """Row 0 is to be minimised, and the others must not be negative. Column 0 has constants."""
    height = len(tableau) // width
    for _ in range(2 * height):
        leaving, lowest = 0, -_TINY
        for i in range(1, height):
            if tableau[i * width] < lowest:
                leaving, lowest = i, tableau[i * width]
        row, entering, ratio = tableau[leaving * width :][:width], 0, 1e300
        for column in range(1, width if leaving else 0):
            if row[column] > _TINY and tableau[column] < ratio * row[column]:
                entering, ratio = column, tableau[column] / row[column]
        if not entering:
            return
        factor, row[entering] = -1 / row[entering], -1
        for column in range(width):
            row[column] *= factor
        for i in range(height):
            other = tableau[i * width :][:width]
            if i != leaving and other[entering] != 0:
                factor, other[entering] = other[entering], 0
                for column in range(width):
                    other[column] += factor * row[column]
        labels[entering], labels[width + leaving] = labels[width + leaving], labels[entering]
