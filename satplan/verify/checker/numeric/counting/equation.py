"""The state equation: what a condition asks of the counts of the actions that came before it.

A polynomial is at most its start plus, for each action, the count times the most that one use adds.
"""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from satplan.rows import Rows
from satplan.task.polynomials import Number, Polynomial, common_divisor
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.branching import Inequality
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.counting.constraints import Constraints
from satplan.verify.checker.denial import Denial
from satplan.verify.checker.numeric.induction import Reachable
from satplan.verify.checker.numeric.regions import End, Region, comparison

Values = Mapping[int, Number]
"""Of some numeric variables."""


class Demand(NamedTuple):
    """The row holds, unless one of the `boundless` counts is positive."""

    row: Inequality
    boundless: list[int]

    @staticmethod
    def of(gains: Mapping[int, End], lack: Number, is_strict: bool = False) -> "Demand":
        """The counts times the gains make up for the lack, or strictly more."""
        finite = {count: g for count, g in gains.items() if g and not isinstance(g, float)}
        unit = common_divisor(finite.values()) or 1
        least = floor(Fraction(lack, unit)) + 1 if is_strict else ceil(Fraction(lack, unit))
        boundless = [count for count, gain in gains.items() if isinstance(gain, float)]
        return Demand(Inequality({c: gain // unit for c, gain in finite.items()}, least), boundless)


class StateEquation:
    """Count i is that of action i, along any first part of a plan."""

    def __init__(self, denial: Denial, reachable: Reachable) -> None:
        self.task, self.reachable = denial.task, reachable
        self.cases = Cases(self.task, denial.known, np.zeros(0, np.int64))
        self.start = self.task.initial_state()
        self.values = [variable.initial for variable in self.task.numbers.variables]
        self.effects_on = reachable.effects_on
        literals = Rows.of([lit] for lit in range(2 * self.task.num_fluents))
        self._balances = Constraints(literals).rows(self.cases, Audit())
        self.demand = cache(self._demand)
        self.varying = cache(self._varying)

    def _demand(self, lit: int) -> Demand:
        """That the literal holds. Nothing is known of one that rules derive."""
        if lit >> 1 in self.task.numbers.by_fact:
            return self.to_keep(*comparison(self.task, lit))
        if lit >> 1 >= self.task.num_fluents:
            return Demand(Inequality({}, 0), [])
        return Demand(Inequality(self._balances[lit].weights, self._is_false_at_start(lit)), [])

    def _is_false_at_start(self, lit: int) -> int:
        return int((lit >> 1 in self.start) == lit & 1)

    def truth_values(self) -> list[Inequality]:
        """No literal is lost more often than it was had."""
        rows = enumerate(self._balances)
        return [Inequality(row.weights, self._is_false_at_start(lit) - 1) for lit, row in rows]

    def to_keep(self, polynomial: Polynomial, is_strict: bool = False) -> Demand:
        """That the polynomial is not negative or, if strict, positive."""
        return Demand.of(self.gains(polynomial), self.lack(polynomial), is_strict)

    def lack(self, polynomial: Polynomial) -> Number:
        return -polynomial.value([*self.values, 0])  # the cost is variable -1, and starts at 0

    def gains(self, polynomial: Polynomial) -> dict[int, End]:
        """By action. The polynomial may have a term in `COST`, the cost so far."""
        gains = defaultdict[int, End](int)
        for variable, factor in polynomial.coefficients.items():
            for action, effect in self.effects_on[variable]:
                gains[action] += factor * effect.amount.constant
        for action in self.varying(polynomial):
            gains[action] = self.most_added(polynomial, action, {})
        return gains

    def _varying(self, polynomial: Polynomial) -> list[int]:
        """The actions that may not always add the same."""
        effects = (each for variable in polynomial.variables for each in self.effects_on[variable])
        return sorted(
            {a for a, effect in effects if polynomial.degree > 1 or not effect.is_constant}
        )

    def most_added(self, polynomial: Polynomial, action: int, values: Values) -> End:
        """By one use in a state that has these values."""

        def most(after: Polynomial, region: Region) -> End:
            for variable, value in values.items():
                region.ranges[variable] = value, value
            return -region.least(polynomial - after)

        effects = self.task.numbers.effects_of(action)
        may_idle = all(e.condition for e in effects if e.variable in polynomial.variables)
        outcomes = self.reachable.outcomes(polynomial, action)
        return max([*(most(*each) for each in outcomes), *[0] * may_idle], default=0)
