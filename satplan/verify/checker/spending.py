"""An exact cost as a binary counter, or as a numeric variable, derived here anew.

The counter wraps round. A plan that costs at most the total, and as much as the total modulo a
higher power of two, costs just that.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import gcd

import numpy as np

from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.numbers import COST, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import Number, Polynomial


class CostCounter:
    """Its bits are monitors, the lowest first."""

    def __init__(self, costs: Sequence[int], total: Number) -> None:
        unit = gcd(*costs) or 1
        self._steps = [cost // unit for cost in costs]
        self._target, rest = divmod(total, unit)
        self.is_reachable = total >= 0 and not rest
        self.width = self._target.bit_length() if self.is_reachable else 0

    def goal(self, first_bit: int) -> list[int]:
        return [2 * (first_bit + i) + 1 - (self._target >> i & 1) for i in range(self.width)]

    def adders(
        self, first_bit: int, first_carry: int
    ) -> tuple[int, list[tuple[int, list[int]]], list[tuple[int, int, list[int]]]]:
        """The number of derived carries, their rules, and each action's conditional effects."""
        steps = sorted({step for step in self._steps if step})
        rules: list[tuple[int, list[int]]] = []
        flips: dict[int, list[tuple[int, list[int]]]] = {0: []}
        for index, step in enumerate(steps):
            flips[step] = []
            for place in range(self.width):  # nothing derives the carry into the lowest
                bit, carry = 2 * (first_bit + place), 2 * (first_carry + index * self.width + place)
                adds = step >> place & 1
                flips[step] += [(old ^ 1, [old, carry ^ adds]) for old in (bit, bit ^ 1)]
                bodies = [[bit], [carry]] if adds else [[bit, carry]]
                rules += [(carry + 2, body) for body in bodies if place + 1 < self.width]
        effects = [(a, *flip) for a, step in enumerate(self._steps) for flip in flips[step]]
        return len(steps) * self.width, rules, effects


def with_cost_variable(task: Task, total: Number) -> Task:
    """For a task with numbers: the goal needs a new variable to equal the total."""
    numbers, spent = task.numbers, len(task.numbers.variables)
    effects = [
        (
            *own,
            NumericEffect(spent, Polynomial.number(cost)),
            *(each._replace(variable=spent) for each in own if each.variable == COST),
        )
        for action, cost in enumerate(task.costs.tolist())
        for own in [numbers.effects_of(action)]
    ]
    excess, fact = Polynomial.variable(spent) - Polynomial.number(total), task.num_facts
    equation = NumericCondition(fact, excess), NumericCondition(fact + 1, -excess)
    variable = NumericVariable("<spent>", 0, is_whole=Feature.FRACTIONS not in task.features)
    return replace(
        task,
        fact_names=[*task.fact_names, "<spent enough>", "<spent no more>"],
        goal=np.array([*task.goal, 2 * fact, 2 * fact + 2], np.int32),
        numbers=replace(
            numbers,
            variables=[*numbers.variables, variable],
            conditions=[*numbers.conditions, *equation],
            effects=effects,
        ),
    )
