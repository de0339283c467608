"""Exact arithmetic on a solver's integers, with constants folded and equal terms shared.

Coefficients may be fractions: a constraint is scaled to whole numbers when it is stated. The range
of each new variable follows from those of its parts, so none cuts off a solution.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from math import inf

import numpy as np

from satplan import tuning
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.solver import BeyondSolver, IntegerSolver
from satplan.task.numbers import NumericCondition, NumericEffect
from satplan.task.polynomials import Number, Polynomial, common_divisor, exact
from satplan.task.ranges import Interval

Linear = dict[int, Number]
"""A coefficient other than 0 for each variable. That of `TRUE` is the constant. Never changed."""

_Terms = tuple[tuple[int, int], ...]


def constant(value: Number) -> Linear:
    return {TRUE: value} if value else {}


def indicator(literal: int) -> Linear:
    """1 if the literal holds, else 0."""
    return {literal: 1} if literal > 0 else {} if literal == FALSE else {TRUE: 1, -literal: -1}


def weighted_sum(parts: Iterable[tuple[Linear, Number]]) -> Linear:
    total: Linear = {}
    for part, factor in parts:
        for variable, coefficient in part.items():
            total[variable] = total.get(variable, 0) + coefficient * factor
    return {variable: coefficient for variable, coefficient in total.items() if coefficient}


def plus(one: Linear, two: Linear, factor: Number = 1) -> Linear:
    return weighted_sum(((one, 1), (two, factor)))


def is_constant(value: Linear) -> bool:
    return len(value) == (TRUE in value)


def _factored(value: Linear) -> tuple[_Terms, Number, Number]:
    """Whole terms without a common divisor and with a positive first; their factor; the rest."""
    terms = sorted(item for item in value.items() if item[0] != TRUE)
    factor = common_divisor(coefficient for _, coefficient in terms)
    if terms and terms[0][1] < 0:
        factor = -factor
    return tuple((v, c // factor) for v, c in terms), factor, value.get(TRUE, 0)


class Terms:
    def __init__(self, solver: IntegerSolver) -> None:
        self.solver = solver
        self._gates: dict[frozenset[int], int] = {}
        self._comparisons: dict[tuple[_Terms, int], int] = {}
        self._names: dict[_Terms, int] = {}
        self._products: dict[tuple[int, int], int] = {}

    def any_of(self, literals: Iterable[int]) -> int:
        parts = frozenset(literals) - {FALSE}
        if TRUE in parts or any(-lit in parts for lit in parts):
            return TRUE
        if len(parts) < 2:
            return min(parts, default=FALSE)
        if parts not in self._gates:
            gate = self._gates[parts] = self.solver.new_var()
            self.solver.add_clause([-gate, *parts])
            for lit in parts:
                self.solver.add_clause([gate, -lit])
        return self._gates[parts]

    def all_of(self, literals: Iterable[int]) -> int:
        return -self.any_of(-lit for lit in literals)

    def bounds(self, value: Linear) -> tuple[Number, Number]:
        low: Number = 0
        high: Number = 0
        for variable, coefficient in value.items():
            least, most = self.solver.range_of(variable)
            low += coefficient * (least if coefficient > 0 else most)
            high += coefficient * (most if coefficient > 0 else least)
        return low, high

    def value(self, value: Linear) -> Number:
        """In the solver's last model."""
        return exact(sum(c * self.solver.value_of(variable) for variable, c in value.items()))

    def decided(self, value: Linear, is_strict: bool = False) -> int | None:
        """`TRUE` or `FALSE`, if the bounds tell whether it is at least 0, or strictly more."""
        low, high = self.bounds(value)
        if low > 0 or (low == 0 and not is_strict):
            return TRUE
        return FALSE if high < 0 or (high == 0 and is_strict) else None

    def require(self, value: Linear, when: int = TRUE, is_strict: bool = False) -> None:
        """That it is at least 0, or strictly more."""
        if when == FALSE or (known := self.decided(value, is_strict)) == TRUE:
            return
        if known == FALSE:
            self.solver.add_clause([-when])
            return
        terms, least, sign = self._threshold(value, is_strict)
        if sign > 0:
            self._state(terms, least, inf, when)
        else:
            self._state(terms, -inf, least - 1, when)

    def is_not_negative(self, value: Linear, is_strict: bool = False) -> int:
        if (known := self.decided(value, is_strict)) is not None:
            return known
        terms, least, sign = self._threshold(value, is_strict)
        if len(terms) == 1 and self.solver.range_of(terms[0][0]) == (0, 1):
            return sign * terms[0][0]
        if (terms, least) not in self._comparisons:
            holds = self._comparisons[terms, least] = self.solver.new_var()
            self._state(terms, least, inf, holds)
            self._state(terms, -inf, least - 1, -holds)
        return sign * self._comparisons[terms, least]

    def is_zero(self, value: Linear) -> int:
        return self.all_of([self.is_not_negative(value), -self.is_not_negative(value, True)])

    @staticmethod
    def _threshold(value: Linear, is_strict: bool) -> tuple[_Terms, int, int]:
        """The comparison as `terms >= least`, or with the sign -1 as the opposite of that."""
        terms, factor, rest = _factored(value)
        least = -rest // factor + 1 if is_strict == (factor > 0) else -(rest // factor)
        return terms, least, 1 if factor > 0 else -1

    def _state(self, terms: _Terms, least: float, most: float, when: int = TRUE) -> None:
        self.solver.add_sum([v for v, _ in terms], [c for _, c in terms], least, most, when)

    def require_zero(self, value: Linear, when: int = TRUE) -> None:
        terms, factor, rest = _factored(value)
        if terms and not rest % factor:
            self._state(terms, -rest // factor, -rest // factor, when)
        elif value:
            self.solver.add_clause([-when])

    def _new_value(self, unit: Number, offset: Number, within: Interval) -> Linear:
        """Any in the finite interval that is the offset plus a multiple of the positive unit."""
        least, most = int(-((offset - within.low) // unit)), int((within.high - offset) // unit)
        if least > most:
            self.solver.add_clause([FALSE])
        if least >= most:
            return constant(offset + least * unit)
        return {self.solver.new_integer(least, most): unit} | constant(offset)

    def named(self, value: Linear, within: Interval = Interval()) -> Linear:  # noqa: B008
        """The same value with one variable at most. It must stay in the interval."""
        unit = common_divisor(c for variable, c in value.items() if variable != TRUE) or 1
        within = within.meet(Interval(*self.bounds(value)))
        name = self._new_value(unit, value.get(TRUE, 0) % unit, within)
        self.require_zero(plus(value, name, -1))
        return name

    def choice(self, cases: Sequence[tuple[int, Linear]], within: Interval) -> Linear:
        """The value of each case whose literal holds. One must, and it must be in the interval."""
        cases = [case for case in cases if case[0] != FALSE]
        unit = common_divisor(c for _, value in cases for c in value.values()) or 1
        hull = reduce(Interval.hull, (Interval(*self.bounds(value)) for _, value in cases))
        chosen = self._new_value(unit, 0, hull.meet(within))
        for when, value in cases:
            self.require_zero(plus(chosen, value, -1), when)
        return chosen

    def gated(self, when: int, value: Linear) -> Linear:
        """The value if the literal holds, else 0."""
        if abs(when) == TRUE or is_constant(value):
            return self.product(indicator(when), value)
        return self.choice([(when, value), (-when, {})], Interval())

    def product(self, one: Linear, two: Linear) -> Linear:
        if is_constant(two):
            one, two = two, one
        if is_constant(one):
            return plus({}, two, one.get(TRUE, 0))
        (x, a, b), (y, c, d) = self._affine(one), self._affine(two)
        if (key := (min(x, y), max(x, y))) not in self._products:
            self._products[key] = self.solver.new_product(x, y)
        parts = (self._products[key], a * c), (x, a * d), (y, b * c), (TRUE, b * d)
        return weighted_sum(({variable: 1}, factor) for variable, factor in parts)

    def _affine(self, value: Linear) -> tuple[int, Number, Number]:
        """A variable, its factor and a constant."""
        terms, factor, rest = _factored(value)
        if not terms:
            return TRUE, 0, rest
        if len(terms) > 1 and terms not in self._names:
            name = self.solver.new_integer(*map(int, self.bounds(dict(terms))))
            self._state((*terms, (name, -1)), 0, 0)
            self._names[terms] = name
        return self._names.get(terms, terms[0][0]), factor, rest

    def quotient(self, top: Linear, bottom: Linear) -> Linear:
        """0 where the divisor is."""
        variable, factor, rest = self._affine(bottom)
        least, most = self.solver.range_of(variable)
        if most - least >= tuning.DIVISOR_VALUES:
            raise BeyondSolver(
                f"on CP-SAT a divisor may take {tuning.DIVISOR_VALUES} values at most"
            )
        return weighted_sum(
            (self.gated(self.is_zero(plus(bottom, constant(-value))), top), 1 / Fraction(value))
            for value in (factor * each + rest for each in range(least, most + 1))
            if value
        )

    def evaluated(self, polynomial: Polynomial, values: Sequence[Linear]) -> Linear:
        return weighted_sum(
            (reduce(self.product, [values[v] for v in monomial] or [{TRUE: 1}]), coefficient)
            for monomial, coefficient in polynomial.terms
        )

    def holds(self, condition: NumericCondition, values: Sequence[Linear]) -> int:
        value = self.evaluated(condition.polynomial, values)
        return self.is_not_negative(value, condition.is_strict)

    def change(self, effect: NumericEffect, values: Sequence[Linear]) -> Linear:
        """What the effect adds if it fires."""
        amount = self.evaluated(effect.amount, values)
        if effect.divisor.variables:
            return self.quotient(amount, self.evaluated(effect.divisor, values))
        return amount

    def minimise(self, value: Linear) -> None:
        terms, factor, _ = _factored(value)
        variables, weights = [v for v, _ in terms], [c if factor > 0 else -c for _, c in terms]
        if max(map(abs, weights), default=0) >= 2**62:
            raise BeyondSolver("the objective needs more than the 62 bits that CP-SAT has for it")
        self.solver.minimise(np.array(variables, np.int32), np.array(weights, np.int64))
