"""Tests of weighted sums of literals, as derived facts.

Each test is an ordered decision diagram with a derived fact for each node (Eén and Sörensson 2006).
A ladder is decided in one node, as in Abío and Stuckey (2014).
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from satplan.grounding.bits import Binary, Bits, Effects, IntegerField
from satplan.task.polynomials import Polynomial

MAX_NODES = 100_000  # They take a second or two to make, and SAT needs a copy for each step.
MAX_SUM_BITS = 300  # Of one sum. Each is a level of recursion.

Digit = tuple[int, ...]
"""Literals, each of which implies the one before. Its value is how many of them hold."""


class TooLarge(Exception):
    pass


class BitSum(NamedTuple):
    least: int
    terms: tuple[tuple[int, Digit], ...]
    """Positive weights, the greatest first, and what they multiply."""

    @staticmethod
    def of(constant: int, terms: Iterable[tuple[int, Digit]]) -> "BitSum":
        weights: dict[Digit, int] = {}
        for weight, digit in terms:
            weights[digit] = weights.get(digit, 0) + weight
        constant += sum(weight * len(digit) for digit, weight in weights.items() if weight < 0)
        positive = [
            (weight, digit) if weight > 0 else (-weight, tuple(lit ^ 1 for lit in digit[::-1]))
            for digit, weight in weights.items()
            if weight and digit
        ]
        return BitSum(constant, tuple(sorted(positive, reverse=True)))

    @property
    def most(self) -> int:
        return self.least + sum(weight * len(digit) for weight, digit in self.terms)


class Circuit:
    """Makes literals among `bits`, and shares those that are alike."""

    def __init__(self, bits: Bits) -> None:
        self.bits = bits
        self.never = bits.any_of([], "false", "true")
        self.always = self.never ^ 1
        self._nodes: dict[BitSum, dict[tuple[int, int], int]] = {}
        self._size = 0

    def charge(self, nodes: int) -> None:
        self._size += nodes
        if self._size > MAX_NODES:
            raise TooLarge

    def any_of(self, cases: Iterable[Iterable[int]]) -> int:
        """Each case is a conjunction."""
        bodies = [sorted(set(case) - {self.always}) for case in cases]
        bodies = [body for body in bodies if self.never not in body]
        self.charge(len(bodies))
        if not bodies or [] in bodies:
            return self.always if bodies else self.never
        if len(bodies) == len(bodies[0]) == 1:
            return bodies[0][0]
        name = f"sum test {len(self.bits.derived)}"
        return self.bits.any_of(bodies, name, f"not {name}")

    def only_if(self, condition: Iterable[int], digit: Digit) -> Digit:
        """The digit where the condition holds, and 0 elsewhere."""
        return tuple(self.any_of([[*condition, lit]]) for lit in digit)

    def total(
        self,
        amounts: Iterable[tuple[Polynomial, list[int]]],
        fields: Sequence[IntegerField] | Mapping[int, IntegerField],
    ) -> BitSum:
        """Of the amounts whose conditions hold. `fields` has their variables."""
        terms, one = list[tuple[int, Digit]](), (self.always,)
        for amount, condition in amounts:
            for monomial, coefficient in amount.terms:
                product = [(int(coefficient), self.only_if(condition, one))]
                for field in map(fields.__getitem__, monomial):
                    product = [
                        (weight * factor, self.only_if([lit], other))
                        for weight, digit in product
                        for lit in digit
                        for factor, other in [(field.min, one), *field.digits()]
                        if factor
                    ]
                terms += product
        constant = sum(weight for weight, digit in terms if digit == one)
        return BitSum.of(constant, (term for term in terms if term[1] != one))

    def assign(self, field: IntegerField, level: BitSum, sticks: bool = False) -> Effects:
        """The level must be within the field's range, unless it `sticks` at the ends."""
        if not isinstance(field, Binary):
            values = [self.at_least(level, rung + 1) for rung in range(field.size)]
        else:
            values = [self.bit(level, place) for place in range(field.size)]
            if sticks:
                inside, over = self.at_least(level, 0), self.at_least(level, field.span + 1)
                values = [
                    self.any_of([[value, inside, over ^ 1], *[[over]] * (field.span >> i & 1)])
                    for i, value in enumerate(values)
                ]
        for fact, value in enumerate(values, field.first):
            for when, lit in ((value, 2 * fact), (value ^ 1, 2 * fact + 1)):
                if when not in (self.never, lit):
                    yield [when] * (when != self.always), lit

    def at_least(self, total: BitSum, threshold: int) -> int:
        terms, nodes = total.terms, self._nodes.setdefault(total, {})
        if len(terms) > MAX_SUM_BITS:
            raise TooLarge
        within_reach = [*accumulate((w * len(digit) for w, digit in terms[::-1]), initial=0)][::-1]

        def reaches(first: int, lack: int) -> int:
            if not 0 < lack <= within_reach[first]:
                return self.always if lack <= 0 else self.never
            if (first, lack) not in nodes:
                (weight, digit), cases = terms[first], dict[int, int]()
                for count, rung in enumerate((self.always, *digit)):
                    cases.setdefault(reaches(first + 1, lack - weight * count), rung)
                nodes[first, lack] = self.any_of(cases.items())
            return nodes[first, lack]

        return reaches(0, threshold - total.least)

    def bit(self, total: BitSum, place: int) -> int:
        """Modulo the next power of two the sum is small, and the bit is set in a few intervals."""
        half, modulus = 1 << place, 2 << place
        low = BitSum.of(total.least % modulus, ((w % modulus, digit) for w, digit in total.terms))
        starts = range(half, low.most + 1, modulus)
        return self.any_of(
            [self.at_least(low, s), self.at_least(low, s + half) ^ 1] for s in starts
        )
