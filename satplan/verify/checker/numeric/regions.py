"""What a polynomial is at least, over a set of states. This is interval arithmetic, and exact."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from math import ceil, floor, inf

from satplan.task import Task
from satplan.task.numbers import NumericEffect
from satplan.task.polynomials import ONE, Number, Polynomial, exact

End = Number | float
"""A float is infinite."""

Range = tuple[End, End]


def is_whole(task: Task, polynomial: Polynomial) -> bool:
    variables = task.numbers.variables
    return all(c.denominator == 1 for _, c in polynomial.terms) and all(
        0 <= v < len(variables) and variables[v].is_whole for v in polynomial.variables
    )


def comparison(task: Task, lit: int) -> tuple[Polynomial, bool]:
    """A polynomial that is not negative just where the literal holds; or, if true, positive."""
    _, polynomial, is_strict = task.numbers.by_fact[lit >> 1]
    if lit & 1:
        polynomial, is_strict = -polynomial, not is_strict
    if is_strict and is_whole(task, polynomial):
        return polynomial - ONE, False
    return polynomial, is_strict


def effects_on(task: Task) -> dict[int, list[tuple[int, NumericEffect]]]:
    """By variable, with their actions."""
    found = defaultdict(list)
    for action, effects in enumerate(task.numbers.effects):
        for effect in effects:
            found[effect.variable].append((action, effect))
    return found


def ratios(polynomial: Polynomial, other: Polynomial) -> set[Number]:
    """The positive multiples of the other that cancel one of its terms."""
    theirs = dict(other.terms)
    pairs = [(c, theirs[m]) for m, c in polynomial.terms if m and c * theirs.get(m, 0) > 0]
    return {1 if mine == its else exact(Fraction(mine, its)) for mine, its in pairs}


class Region:
    """The states within the ranges in which none of the given polynomials is negative."""

    def __init__(self, task: Task, ranges: Sequence[Range], given: Iterable[Polynomial]) -> None:
        self._task, self.ranges = task, list(ranges)
        self.given, self._mixed, self.is_empty = list(given), [], False
        for known in self.given:
            if known.degree == len(known.variables) == 1:
                self._narrow(*next(iter(known.coefficients.items())), known.constant)
            else:
                self._mixed.append(known)

    def _narrow(self, variable: int, factor: Number, constant: Number) -> None:
        end = Fraction(-constant, factor)
        if self._task.numbers.variables[variable].is_whole:
            end = Fraction(ceil(end) if factor > 0 else floor(end))
        low, high = self.ranges[variable]
        low, high = (max(low, exact(end)), high) if factor > 0 else (low, min(high, exact(end)))
        self.ranges[variable] = low, high
        self.is_empty |= low > high

    def least(self, polynomial: Polynomial) -> End:
        """Taking away a positive multiple of what is given can only lower it."""
        rests = [polynomial - g * ratio for g in self._mixed for ratio in ratios(polynomial, g)]
        least = max(map(self._least_in_ranges, [polynomial, *rests]))
        return ceil(least) if least != -inf and is_whole(self._task, polynomial) else least

    def range_of(self, polynomial: Polynomial) -> Range:
        return self.least(polynomial), -self.least(-polynomial)

    def _least_in_ranges(self, polynomial: Polynomial) -> End:
        total: End = 0
        for monomial, coefficient in polynomial.terms:
            term: Range = coefficient, coefficient
            for variable, repeats in groupby(monomial):
                (low, high), power = self.ranges[variable], len([*repeats])
                term = times(term, [low**power, high**power, *[0] * (low < 0 < high)])
            if term[0] == -inf:
                return -inf
            total += term[0]
        return total


def times(one: Sequence[End], other: Sequence[End]) -> Range:
    """The range of the products of a number between the first ones and one between the others."""
    products = [_product(a, b) for a in one for b in other]
    return min(products), max(products)


def _product(a: End, b: End) -> End:
    if isinstance(a, float) or isinstance(b, float):  # a huge int does not convert to a float
        return 0 if a == 0 or b == 0 else inf if (a > 0) == (b > 0) else -inf
    return a * b
