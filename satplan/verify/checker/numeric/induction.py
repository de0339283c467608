"""Statements about every reachable state, which hold at the start and which no action breaks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations, islice
from math import inf
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.task import Task, holds
from satplan.task.features import Feature
from satplan.task.numbers import NumericEffect, values_in
from satplan.task.polynomials import ONE, Polynomial
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial
from satplan.verify.checker.numeric.regions import (
    Range,
    Region,
    comparison,
    effects_on,
    is_whole,
    ratios,
    times,
)

MAX_DEGREE = 4
MAX_CASES = 6
"""Of an action's conditional effects, up to this many are tried in every combination."""

_NONE = np.zeros(0, np.int64)


class Polynomials(NamedTuple):
    """With whole coefficients."""

    sizes: Ints = _NONE
    """How many consecutive terms each has."""
    monomials: Rows = Rows.of([])
    coefficients: list[int] = []  # noqa: RUF012

    def read(self, task: Task) -> list[Polynomial]:
        count = len(self.coefficients)
        require_within(self.sizes, 0, count + 1, "the number of terms")
        require(self.sizes.sum() == self.monomials.height == count, "the terms do not pair up")
        require_within(self.monomials.items, 0, len(task.numbers.variables), "a variable")
        require_within(self.monomials.sizes, 0, MAX_DEGREE + 1, "the degree of a term")
        monomials = (tuple(sorted(row)) for row in self.monomials.lists())
        terms = zip(monomials, self.coefficients, strict=True)
        return [Polynomial.of(islice(terms, size)) for size in self.sizes.tolist()]


class NumericInvariants(NamedTuple):
    polynomials: Polynomials = Polynomials()
    moduli: list[int] = []  # noqa: RUF012
    """A polynomial is always a multiple of its modulus or, if that is 0, never negative."""
    never: Ints = _NONE
    """Literals."""

    def proved(self, task: Task, audit: Audit) -> "Reachable":
        """Raises `Rejected` unless they all hold in every reachable state."""
        polynomials = self.polynomials.read(task)
        require(len(polynomials) == len(self.moduli), "polynomials and moduli do not pair up")
        require(min(self.moduli, default=0) >= 0, "a modulus is negative")
        require_within(self.never, 0, 2 * task.num_facts, "a literal of an invariant")
        claims = [*map(Claim, polynomials, self.moduli)]
        reachable = Reachable(task, claims, self.never.tolist())
        is_inductive = next(reachable.unproved(), None) is None
        require(is_inductive, "an invariant of the numbers cannot be proved by induction")
        audit.passed("invariants of the numbers proved by induction", len(claims) + len(self.never))
        return reachable


class Induction(NamedTuple):
    """Invariants that no goal state can keep to."""

    invariants: NumericInvariants

    @property
    def supports(self) -> Feature:
        return NUMERIC_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        reachable = self.invariants.proved(without_hopeless_moves(denial.task), audit)
        require(reachable.rules_out(denial.task.goal.tolist()), "the invariants allow the goal")
        audit.passed("goals that contradict the invariants", 1)


def without_hopeless_moves(task: Task) -> Task:
    """With the same plans. Each action needs the goal's comparisons that cannot be regained."""
    compared = [lit for lit in task.goal.tolist() if lit >> 1 in task.numbers.by_fact]
    kept = Rows.of([[*filter(Reachable(task, (), ()).stays_false, compared)]] * task.num_actions)
    return replace(task, preconditions=task.preconditions.beside(kept).distinct())


class Claim(NamedTuple):
    polynomial: Polynomial
    modulus: int = 0
    is_strict: bool = False

    def allows(self, values: Range) -> bool:
        """Whether it holds for some value of the polynomial in that range."""
        low, high = values
        if self.modulus:
            return low == -inf or high == inf or high - high % self.modulus >= low
        return high > 0 if self.is_strict else high >= 0


class Reachable:
    """What is said of every reachable state. It is true if `unproved` yields nothing."""

    def __init__(self, task: Task, claims: Iterable[Claim], never: Iterable[int]) -> None:
        self.task, self.claims, self.never = task, list(claims), set(never)
        self._needs = task.preconditions.lists()
        self._achievers = task.possible_effects.transposed(2 * task.num_facts)
        self._comparison = cache(lambda lit: comparison(task, lit))
        self.effects_on = effects_on(task)
        signed = [claim.polynomial for claim in self.claims if not claim.modulus]
        compared = [lit for lit in self.never if lit >> 1 in task.numbers.by_fact]
        signed += [self._comparison(lit ^ 1)[0] for lit in compared]
        self.ranges = Region(task, [(-inf, inf)] * len(task.numbers.variables), signed).ranges
        """The least and the most of each variable, which may be infinite."""

    def where(self, literals: Iterable[int]) -> Region:
        """It has every reachable state in which the literals hold."""
        compared = [lit for lit in literals if lit >> 1 in self.task.numbers.by_fact]
        return Region(self.task, self.ranges, [self._comparison(lit)[0] for lit in compared])

    def rules_out(self, literals: Sequence[int]) -> bool:
        """Whether they hold together in no reachable state."""
        if not self.never.isdisjoint(literals) or (region := self.where(literals)).is_empty:
            return True
        return any(region.least(-given) > 0 for given in region.given) or not all(
            claim.allows(region.range_of(claim.polynomial))
            for claim in self.claims
            if any(claim.polynomial.variables & given.variables for given in region.given)
        )

    def unproved(self) -> Iterator[Claim | int]:
        """The claims and the literals that may be the first to fail."""
        start = self.task.initial_state()
        for claim in self.claims:
            first = claim.polynomial.value(values_in(start))
            if not (claim.allows((first, first)) and self._lasts(claim)):
                yield claim
        yield from (lit for lit in self.never if holds([lit], start) or not self.stays_false(lit))

    def is_trap(self, literals: Sequence[int]) -> bool:
        """Whether no plan goes on from a reachable state in which they are all false."""
        inside = Reachable(self.task, self.claims, [*self.never, *literals])
        return inside.rules_out(self.task.goal.tolist()) and all(map(inside.stays_false, literals))

    def stays_false(self, lit: int) -> bool:
        """After any action, from a state of which all this is true and in which it is false."""
        task = self.task
        if lit >> 1 in task.numbers.by_fact:
            opposite, is_strict = self._comparison(lit ^ 1)
            return self._lasts(Claim(opposite, 0, is_strict))
        if lit >> 1 < task.num_fluents:
            return all(self.rules_out(self._needs[a]) for a in self._achievers.row(lit))
        bodies = task.rules.bodies.take(np.flatnonzero(task.rules.heads == lit >> 1))
        return not lit & 1 and all(map(self.rules_out, bodies.lists()))

    def _lasts(self, claim: Claim) -> bool:
        return all(
            self._follows(claim, after, region) or self.rules_out(self._needs[action])
            for action in self.writers_of(claim.polynomial)
            for after, region in self.outcomes(claim.polynomial, action)
        )

    def _follows(self, claim: Claim, after: Polynomial, region: Region) -> bool:
        """By itself, or as it differs harmlessly from a positive multiple of what was claimed."""
        before, modulus, _ = claim
        factors = {1, *ratios(after, before)}
        if modulus:
            rests = [after - before * factor for factor in (0, *factors) if factor.denominator == 1]
            return any(is_whole(self.task, rest * Fraction(1, modulus)) for rest in rests)
        if any(region.least(after - before * factor) >= 0 for factor in factors):
            return True
        return claim.allows((least := region.least(after), least))

    def writers_of(self, polynomial: Polynomial) -> set[int]:
        return {a for variable in polynomial.variables for a, _ in self.effects_on[variable]}

    def outcomes(self, polynomial: Polynomial, action: int) -> Iterator[tuple[Polynomial, Region]]:
        """Its value after the action in terms of the state before, for each way that can go.

        An amount that is too hard to follow becomes a new variable, with just a range.
        """
        read = polynomial.variables
        effects = [e for e in self.task.numbers.effects_of(action) if e.variable in read]
        optional = [e for e in effects if e.condition]
        optional = optional if len(optional) <= MAX_CASES else []
        sure = [e for e in effects if e not in optional]
        for size in range(not sure, len(optional) + 1):
            for some in combinations(optional, size):
                true = [*self._needs[action], *(lit for e in some for lit in e.condition)]
                region, values = self.where(true), {v: Polynomial.variable(v) for v in read}
                for effect in (*sure, *some):
                    amount = effect.amount
                    if effect.divisor != ONE or (effect.condition and not optional):
                        amount = Polynomial.variable(len(region.ranges))
                        region.ranges.append(self._range_of_change(effect, true))
                    values[effect.variable] += amount
                if not region.is_empty:
                    yield polynomial.substituted(values.__getitem__), region

    def _range_of_change(self, effect: NumericEffect, true: list[int]) -> Range:
        region = self.where([*true, *effect.condition])
        low, high = region.range_of(effect.divisor)
        if (low < 0) == (high > 0):
            return -inf, inf
        near_zero = inf if high > 0 else -inf
        inverses = [
            0 if isinstance(end, float) else 1 / Fraction(end) if end else near_zero
            for end in (low, high)
        ]
        low, high = times(region.range_of(effect.amount), inverses)
        return (min(low, 0), max(high, 0)) if effect.condition else (low, high)
