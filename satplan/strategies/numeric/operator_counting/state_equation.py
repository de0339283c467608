"""What a condition asks of the counts of the actions that come before it.

This is the state equation (Bonet 2013) with numbers (Piacentini et al. 2018). A sum of variables
ends at most at its start plus, for each action, the count times the most that one use can add.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import starmap
from math import ceil, floor, inf
from typing import NamedTuple

from satplan.analysis.structure import Structure
from satplan.task.numbers import NumericEffect
from satplan.task.polynomials import ZERO, Number, Polynomial, common_divisor
from satplan.task.ranges import End, range_given, updates_of


class Demand(NamedTuple):
    """The counts times the gains add up to `least` or more, unless a `boundless` action is used."""

    gains: dict[int, int]
    least: int
    boundless: tuple[int, ...] = ()


class StateEquation:
    def __init__(self, structure: Structure) -> None:
        self.task = task = structure.task
        self.ranges = structure.ranges
        self.needs = task.preconditions.lists()
        self._needed_by = task.preconditions.transposed(2 * task.num_facts)
        self.start = task.initial_state()
        self._values = [variable.initial for variable in task.numbers.variables]
        self.effects_on = defaultdict[int, list[tuple[int, NumericEffect]]](list)
        self._gains = defaultdict[int, dict[int, int]](dict)
        sure, possible = task.effects.lists(), task.possible_effects.lists()
        for action, needs in enumerate(self.needs):
            for effect in task.numbers.effects_of(action):
                self.effects_on[effect.variable].append((action, effect))
            for lit in possible[action]:
                if lit not in needs:
                    self._gains[lit][action] = 1
                if lit ^ 1 in needs and lit in sure[action] and lit ^ 1 not in possible[action]:
                    self._gains[lit ^ 1][action] = -1

    def comparison(self, lit: int) -> tuple[Polynomial, bool] | None:
        """What the literal keeps from being negative, and whether from 0 too, if it is linear."""
        condition = self.task.numbers.by_fact.get(lit >> 1)
        if condition is None or condition.polynomial.degree > 1:
            return None
        polynomial = -condition.polynomial if lit & 1 else condition.polynomial
        return polynomial, condition.is_strict != lit & 1

    def demand(self, lit: int) -> Demand:
        """Nothing is known of a fact that rules derive, nor of a non-linear comparison."""
        if lit >> 1 < self.task.num_fluents:
            return Demand(self._gains[lit], int((lit >> 1 in self.start) == lit & 1))
        comparison = self.comparison(lit)
        return self.to_keep(*comparison) if comparison else Demand({}, 0)

    def invariants(self) -> Iterator[Demand]:
        """What every state demands."""
        for lit, gains in self._gains.items():
            yield Demand(gains, -int((lit >> 1 in self.start) != lit & 1))
        for variable, (low, high) in enumerate(self.ranges):
            for sign, end in ((1, low), (-1, high)):
                if not isinstance(end, float):
                    distance = Polynomial.variable(variable) - Polynomial.number(end)
                    yield self.to_keep(distance * sign)
        yield from starmap(self.to_keep, self.guarded_sums())

    def guarded_sums(self) -> Iterator[tuple[Polynomial, bool]]:
        """A sum has a floor if each action that lowers it asks for enough of it first.

        Each result is in the form that `comparison` gives.
        """
        varying = {v for v, on in self.effects_on.items() if not all(e.is_constant for _, e in on)}
        guards = defaultdict[Polynomial, dict[int, tuple[Number, bool]]](dict)
        for lit in sorted({lit for needs in self.needs for lit in needs}):
            if (comparison := self.comparison(lit)) and varying.isdisjoint(comparison[0].variables):
                guard, is_strict = comparison
                asked = guards[guard - Polynomial.number(guard.constant)]
                asked |= dict.fromkeys(
                    self._needed_by.row(lit).tolist(), (-guard.constant, is_strict)
                )
        for total, asked in guards.items():
            lows = [(total.value(self._values), False)]
            for action, changes in self.changes_to(total).items():
                if (gain := sum(factor * e.amount.constant for factor, e in changes)) < 0:
                    if action not in asked:
                        break
                    lows.append((asked[action][0] + gain, asked[action][1]))
            else:
                floor_value, is_strict = min(lows)
                yield total - Polynomial.number(floor_value), is_strict

    def changes_to(self, polynomial: Polynomial) -> dict[int, list[tuple[Number, NumericEffect]]]:
        """By action: its effects on a linear sum, each with the factor of its variable."""
        changes = defaultdict[int, list[tuple[Number, NumericEffect]]](list)
        for variable, factor in polynomial.coefficients.items():
            for action, effect in self.effects_on.get(variable, ()):
                changes[action].append((factor, effect))
        return changes

    def to_keep(self, polynomial: Polynomial, is_strict: bool = False) -> Demand:
        most = {a: self.most_added(a, each) for a, each in self.changes_to(polynomial).items()}
        return self.given_gains(most, polynomial, is_strict)

    def given_gains(self, most: dict[int, End], polynomial: Polynomial, is_strict: bool) -> Demand:
        """`most` says what one unit of each count can add to the polynomial."""
        gains = {a: gain for a, gain in most.items() if gain and not isinstance(gain, float)}
        unit = common_divisor(gains.values()) or 1
        lack = Fraction(-polynomial.value(self._values), unit)
        return Demand(
            {action: gain // unit for action, gain in gains.items()},
            floor(lack) + 1 if is_strict else ceil(lack),
            tuple(action for action, gain in most.items() if isinstance(gain, float)),
        )

    def most_added(self, action: int, changes: list[tuple[Number, NumericEffect]]) -> End:
        if all(effect.is_constant for _, effect in changes):
            return sum(factor * effect.amount.constant for factor, effect in changes)
        if any(effect.divisor.variables for _, effect in changes):
            return inf
        given = updates_of(self.task, action)[0].given
        sure = sum((e.amount * factor for factor, e in changes if not e.condition), ZERO)
        parts = [sure, *(e.amount * factor for factor, e in changes if e.condition)]
        highs = [range_given(part, given, self.ranges).high for part in parts]
        if any(isinstance(high, float) for high in highs):
            return inf
        return highs[0] + sum(max(high, 0) for high in highs[1:])
