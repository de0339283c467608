"""Polynomials over a task's numeric variables, with exact coefficients."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm

Number = int | Fraction
Monomial = tuple[int, ...]
"""The variables that are multiplied, in ascending order. The constant term has none."""


def exact(number: Number) -> Number:
    """An int if it is whole, since ints are many times faster."""
    return number.numerator if number.denominator == 1 else number


def common_divisor(numbers: Iterable[Number]) -> Number:
    """The largest number of which all are whole multiples; 0 if they are all 0."""
    listed = list(numbers)
    top, bottom = gcd(*(n.numerator for n in listed)), lcm(*(n.denominator for n in listed))
    return top if bottom == 1 else Fraction(top, bottom)


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Monomial, Number], ...] = ()
    """Sorted, and without zeros, so that equal polynomials compare equal."""

    @staticmethod
    def of(terms: Iterable[tuple[Monomial, Number]]) -> "Polynomial":
        sums: dict[Monomial, Number] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        return Polynomial(tuple(sorted((m, exact(c)) for m, c in sums.items() if c)))

    @staticmethod
    def number(value: Number) -> "Polynomial":
        return Polynomial((((), exact(value)),) if value else ())

    @staticmethod
    def variable(variable: int) -> "Polynomial":
        return Polynomial((((variable,), 1),))

    @property
    def constant(self) -> Number:
        return self.terms[0][1] if self.terms and not self.terms[0][0] else 0

    @cached_property
    def coefficients(self) -> dict[int, Number]:
        """Of the terms of degree 1, by variable."""
        return {monomial[0]: c for monomial, c in self.terms if len(monomial) == 1}

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset(variable for monomial, _ in self.terms for variable in monomial)

    @cached_property
    def degree(self) -> int:
        return max((len(monomial) for monomial, _ in self.terms), default=0)

    def value(self, values: Sequence[Number]) -> Number:
        total: Number = 0
        for monomial, product in self.terms:
            for variable in monomial:
                product *= values[variable]
            total += product
        return total

    def substituted(self, meaning: Callable[[int], "Polynomial"]) -> "Polynomial":
        terms: list[tuple[Monomial, Number]] = []
        for monomial, coefficient in self.terms:
            product = Polynomial.number(coefficient)
            for variable in monomial:
                product *= meaning(variable)
            terms += product.terms
        return Polynomial.of(terms)

    @cached_property
    def _hash(self) -> int:
        return hash(self.terms)

    def __hash__(self) -> int:
        return self._hash

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of(self.terms + other.terms) if self and other else self or other

    def __neg__(self) -> "Polynomial":
        return Polynomial(tuple((monomial, -c) for monomial, c in self.terms))

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial | Number") -> "Polynomial":
        if isinstance(other, Polynomial) and not (self.degree and other.degree):
            return self * other.constant if self.degree else other * self.constant
        if other == 1:
            return self
        if not isinstance(other, Polynomial):
            return Polynomial(tuple((m, exact(c * other)) for m, c in self.terms if other))
        pairs = ((one, two) for one in self.terms for two in other.terms)
        return Polynomial.of((tuple(sorted(m + n)), c * d) for (m, c), (n, d) in pairs)


ZERO, ONE = Polynomial(), Polynomial.number(1)
