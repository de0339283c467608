"""A tree of cases which shows that linear constraints have no solution in counts.

A count is a whole number that is not negative. The rules are those of VIPR (Cheung, Gleixner and
Steffy 2017), with disjunctions. All arithmetic is in Python's integers, which do not overflow.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.verify.checker.audit import Audit, require

MAX_BITS = 2**14
"""Of a derived number. Without a limit, each step could add to the length of all that follow."""
MAX_BYTES = 2**31
"""Of the derived rows that are known at once. A step of a few bytes can copy the longest row."""


class Inequality(NamedTuple):
    """The counts times their weights add up to `least` or more. Counts are numbered from 0."""

    weights: Mapping[int, int]
    least: int

    @property
    def negation(self) -> "Inequality":
        return Inequality({count: -w for count, w in self.weights.items()}, 1 - self.least)

    @property
    def is_absurd(self) -> bool:
        return self.least > 0 >= max(self.weights.values(), default=0)


Disjunction = Sequence[Sequence[Inequality]]
"""All the rows of at least one alternative hold."""


class System(NamedTuple):
    rows: Sequence[Inequality]
    disjunctions: Sequence[Disjunction] = ()


def combine(multiples: Iterable[tuple[Inequality, int]], divisor: int = 1) -> Inequality:
    """A sum of rows, divided and rounded up: a Chvátal-Gomory cut. No factor may be negative."""
    weights, least = defaultdict[int, int](int), 0
    for row, factor in multiples:
        least += factor * row.least
        for count, weight in row.weights.items():
            weights[count] += factor * weight
    rounded = {count: up for count, w in weights.items() if (up := -(-w // divisor))}
    return Inequality(rounded, -(-least // divisor))


def cases(disjunction: Disjunction) -> Iterator[list[Inequality]]:
    """What is known if an alternative is the first that holds."""
    failed: list[Inequality] = []
    for rows in disjunction:
        yield [*rows, *failed]
        if len(rows) == 1:
            failed.append(rows[0].negation)


class Rule(IntEnum):
    COMBINE = 0
    """The terms are known rows with their factors, and the constant is the divisor."""
    SPLIT = 1
    """The terms and the constant are an inequality. First it holds, then it does not."""
    CHOOSE = 2
    """The constant names a disjunction of the system, whose cases follow."""


class Tree(NamedTuple):
    """Steps in depth-first order. A case ends as soon as a step derives an absurd row.

    The known rows are those of the system, then those assumed or derived on the way from the root.
    """

    rules: Ints
    terms: Rows
    factors: list[int]
    """One for each item of `terms`."""
    constants: list[int]

    def refute(self, system: System, audit: Audit) -> None:
        """Raise `Rejected` unless the system has no solution."""
        is_paired = len(self.rules) == self.terms.height == len(self.constants)
        is_paired &= len(self.terms.items) == len(self.factors)
        require(is_paired, "the parts of the tree's steps do not pair up")
        known, factors, closed = list(system.rows), iter(self.factors), 0
        waiting: list[tuple[int, Iterator[list[Inequality]]]] = []
        """For each branching above: how many rows were known there, and its cases to come."""
        is_open, sizes, held = True, defaultdict[int, int](int), 0
        for rule, terms, constant in zip(
            self.rules.tolist(), self.terms.lists(), self.constants, strict=True
        ):
            require(is_open, "the tree goes on after its last case")
            weights = dict(zip(terms, islice(factors, len(terms)), strict=True))
            if rule == Rule.COMBINE:
                known.append(row := _derived(known, weights, constant))
                held += (size := _bytes_of(row)) - sizes[len(known)]
                sizes[len(known)] = size  # of the latest row in that place
                require(held <= MAX_BYTES, "the derived rows are over the limit of 2 GB")
                if not row.is_absurd:
                    continue
                closed += 1
            elif rule == Rule.SPLIT:
                waiting.append((len(known), cases([[Inequality(weights, constant)], []])))
            else:
                require(0 <= constant < len(system.disjunctions), "a disjunction is out of range")
                waiting.append((len(known), cases(system.disjunctions[constant])))
            is_open = _enter_next_case(known, waiting)
        require(not is_open, "the tree leaves a case open")
        audit.passed("cases in which exact multiples of the constraints contradict", closed)


def _derived(known: list[Inequality], factors: dict[int, int], divisor: int) -> Inequality:
    require(all(0 <= row < len(known) for row in factors), "a row of the tree is out of range")
    require(min(factors.values(), default=0) >= 0, "a row is taken a negative number of times")
    require(divisor > 0, "a divisor is not positive")
    return combine(((known[row], factor) for row, factor in factors.items()), divisor)


def _bytes_of(row: Inequality) -> int:
    bits = [number.bit_length() for number in (row.least, *row.weights.values())]
    require(max(bits) <= MAX_BITS, "a derived number is over the limit of size")
    return 64 * len(bits) + sum(bits) // 8


def _enter_next_case(
    known: list[Inequality], waiting: list[tuple[int, Iterator[list[Inequality]]]]
) -> bool:
    while waiting:
        height, rest = waiting[-1]
        if (assumed := next(rest, None)) is not None:
            known[height:] = assumed
            return True
        waiting.pop()
    return False
