"""A lower bound from how often actions must repeat before a comparison that is needed can hold.

No action gains more than the highest rate. Actions that raise a rate gain nothing themselves, so
after k of them a gap of d takes at least d / (rate + k * acceleration) others.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import jitable
from satplan.task import Task
from satplan.task.polynomials import ONE, Polynomial
from satplan.verify.checker.numeric.machine import Machine, Numbers, is_set, value_of
from satplan.verify.checker.numeric.regions import effects_on
from satplan.verify.checker.numeric.tables import DEAD_END
from satplan.verify.checker.numeric.views import consequences

_MOST = 2**29
"""Of repeats, a weight and an acceleration. Fewer repeats and a lower weight are always sound."""
_MAX_WAYS, _MAX_RATES, _MAX_RAISES = 32, 64, 256


class Repetitions(NamedTuple):
    goals: Ints
    """A fluent literal that the goal needs, or -1 for its comparisons."""
    ways: Rows
    """By goal: the actions that may set it, in the numbering of `weights` and `needs`."""
    weights: Ints
    needs: Rows
    """By way: the gaps that it needs closed."""
    gaps: Rows
    """Each is the least weight of an action that helps, the acceleration, the polynomial that
    must reach 0, and those of its rates."""


def repetitions_of(task: Task, weights: Ints) -> tuple[Repetitions, list[Polynomial]]:
    """With the polynomials that it refers to."""
    changers = effects_on(task)
    polynomials: list[Polynomial] = []
    gaps: list[list[int]] = []

    @cache
    def gains(polynomial: Polynomial) -> dict[int, Polynomial] | None:
        """The most that each action adds to it, if that may be positive. None if unknown."""
        found = defaultdict[int, Polynomial](Polynomial)
        for variable, factor in polynomial.coefficients.items():
            for action, (_, amount, condition, divisor) in changers[variable]:
                if divisor != ONE or (condition and amount.variables):
                    return None
                if not condition or amount.constant * factor > 0:
                    found[action] += amount * factor
        helpful = {action: g for action, g in found.items() if g.variables or g.constant > 0}
        return helpful if polynomial.degree <= 1 else None

    @cache
    def gap(polynomial: Polynomial) -> list[int]:
        if (helpers := gains(polynomial)) is None or len({*helpers.values()}) > _MAX_RATES:
            return []
        rates = dict.fromkeys(helpers.values())
        known = [each for each in map(gains, rates) if each is not None]
        raises = [pair for each in known for pair in each.items()]
        acceleration = ceil(max((gain.constant for _, gain in raises), default=0))
        is_odd = any(action in helpers or gain.variables for action, gain in raises)
        if len(known) < len(rates) or is_odd or acceleration > _MOST:
            return []
        weight = weights[[*helpers, *(action for action, _ in raises)]].min(initial=_MOST)
        gaps.append(
            [weight, acceleration, *range(len(polynomials), len(polynomials) + 1 + len(rates))]
        )
        polynomials.extend([polynomial, *rates])
        return [len(gaps) - 1]

    def needs(literals: Sequence[int]) -> list[int]:
        return [index for each in consequences(task, literals) for index in gap(each)]

    achievers = task.possible_effects.transposed(2 * task.num_facts)
    goals = task.goal[
        (task.goal < 2 * task.num_fluents) & (achievers.sizes[task.goal] <= _MAX_WAYS)
    ]
    ways = achievers.take(goals)
    rows = Rows.of(map(needs, [*task.preconditions.take(ways.items).lists(), task.goal.tolist()]))
    return Repetitions(
        np.append(goals, -1).astype(np.int64),
        Rows.sized([*ways.sizes, 1], range(rows.height)),
        np.append(weights[ways.items], 0),
        rows,
        Rows.of(gaps),
    ), polynomials


@jitable
def farthest(machine: Machine, data: Repetitions, state: Numbers) -> int:
    """Of the goals that the state, which must fit, lacks: the weight of the lightest way there."""
    most = 0
    for index in range(len(data.goals)):
        goal = data.goals[index]
        if goal < 0 or is_set(state, goal >> 1) == goal & 1:
            least = DEAD_END
            for way in data.ways.row(index):
                weight = 0
                for gap in data.needs.row(way):
                    weight = max(weight, _weight_to_close(machine, data.gaps.row(gap), state))
                least = min(least, weight + data.weights[way])
            most = max(most, least)
    return most


@jitable
def _weight_to_close(machine: Machine, gap: Ints, state: Numbers) -> int:
    value, rate = value_of(machine, gap[2], state), 0
    if value >= 0:
        return 0
    for polynomial in gap[3:]:
        rate = max(rate, value_of(machine, polynomial, state))
    if not gap[1]:
        return int(min(-(value // rate), _MOST) * gap[0]) if rate else DEAD_END
    fewest = _MOST
    for raises in range(_MAX_RAISES):
        if raises >= fewest:
            return int(fewest * gap[0])
        if rate:
            fewest = min(fewest, raises - value // rate)
        rate += gap[1]
    return int(min(fewest, _MAX_RAISES) * gap[0])
