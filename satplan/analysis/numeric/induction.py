"""Proving that the goal never holds, however many states there are.

A comparison never does if it is false at the start and no action changes that. Two never hold
together if each step of their sum misses the gap between them. Nor does a fact that needs these.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.task import Task, holds
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import NumericEffect, values_in
from satplan.task.polynomials import ONE, Number, Polynomial, common_divisor, exact
from satplan.task.ranges import End, Interval, range_given, range_of


class _Claim(NamedTuple):
    """That the polynomial is not negative, or if strict, positive."""

    polynomial: Polynomial
    is_strict: bool

    def is_met_by(self, least: End) -> bool:
        return least > 0 if self.is_strict else least >= 0


@supports(CLASSICAL | NUMERIC)
def goal_is_out_of_reach(task: Task, ranges: list[Interval]) -> bool:
    """False proves nothing."""
    return _Refuter(task, ranges).rules_out(task.goal.tolist())


class _Refuter:
    def __init__(self, task: Task, ranges: list[Interval]) -> None:
        self._task, self._ranges, self._start = task, ranges, task.initial_state()
        self._achievers = task.possible_effects.transposed(2 * task.num_facts)
        self._writers = defaultdict[int, set[int]](set)
        for action, effects in enumerate(task.numbers.effects):
            for effect in effects:
                self._writers[effect.variable].add(action)
        self._is_never: dict[int, bool] = {}
        self._tests_left = tuning.INDUCTION_TESTS

    def rules_out(self, literals: list[int]) -> bool:
        """That they all hold in one reachable state."""
        self._tests_left -= 1
        compared = [lit for lit in literals if lit >> 1 in self._task.numbers.by_fact]
        sides = [_claim(self._task, lit).polynomial for lit in compared]
        opposites = {-side + ONE * side.constant: side for side in sides}
        for side in sides:
            other = opposites.get(side - ONE * side.constant)
            if other is not None and self._skips(side, (side + other).constant):
                return True
        return any(map(self._never_holds, literals))

    def _never_holds(self, lit: int) -> bool:
        if lit not in self._is_never:
            self._is_never[lit] = False  # while it is open, so that no proof is circular
            if self._tests_left > 0 and not holds([lit], self._start):
                self._is_never[lit] = self._stays_false(lit)
        return self._is_never[lit]

    def _stays_false(self, lit: int) -> bool:
        task, fact = self._task, lit >> 1
        if fact in task.numbers.by_fact:
            return self._lasts(_claim(task, lit ^ 1))
        if fact < task.num_fluents:
            ways = task.preconditions.take(self._achievers.row(lit))
        elif lit & 1:
            return False
        else:
            ways = task.rules.bodies.take(np.flatnonzero(task.rules.heads == fact))
        return all(self._tests_left > 0 and self.rules_out(way) for way in ways.lists())

    def _changes_of(self, polynomial: Polynomial) -> Iterator[tuple[int, list[NumericEffect]]]:
        read, effects_of = polynomial.variables, self._task.numbers.effects_of
        for action in {action for variable in read for action in self._writers[variable]}:
            yield action, [effect for effect in effects_of(action) if effect.variable in read]

    def _skips(self, polynomial: Polynomial, width: Number) -> bool:
        """Whether it is never from 0 to `width`, as it moves by multiples of some stride."""
        if width < 0 or polynomial.degree != 1 or Feature.FRACTIONS in self._task.features:
            return width < 0
        stride: Number = 0
        for _, effects in self._changes_of(polynomial):
            for _, group in groupby(effects, lambda effect: effect.condition):
                change = _after(polynomial, list(group)) - polynomial
                stride = common_divisor([stride, *(c for _, c in change.terms)])
            if 0 < stride <= width + 1:
                return False
        return stride > 0 and polynomial.value(values_in(self._start)) % stride > width

    def _lasts(self, claim: _Claim) -> bool:
        """Given that it is true at the start."""
        task, polynomial, compared = self._task, claim.polynomial, self._task.numbers.by_fact
        if claim.is_met_by(range_of(polynomial, self._ranges).low):
            return True
        for action, effects in self._changes_of(polynomial):
            self._tests_left -= 1
            if (
                self._tests_left < 0
                or polynomial.degree > tuning.INDUCTION_DEGREE
                or sum(bool(effect.condition) for effect in effects) > tuning.INDUCTION_CONDITIONS
                or any(effect.divisor.variables for effect in effects)
            ):
                return False
            for fired in _cases(effects):
                true = task.preconditions.row(action).tolist()
                true += [lit for effect in fired for lit in effect.condition]
                given = [_claim(task, lit).polynomial for lit in true if lit >> 1 in compared]
                if not _follows(_after(polynomial, fired), claim, given, self._ranges):
                    return False
        return True


def _claim(task: Task, lit: int) -> _Claim:
    _, polynomial, is_strict = task.numbers.by_fact[lit >> 1]
    if not lit & 1:
        return _Claim(polynomial, is_strict)
    is_whole = all(task.numbers.variables[v].is_whole for v in polynomial.variables)
    if is_whole and not is_strict and all(c.denominator == 1 for _, c in polynomial.terms):
        return _Claim(-polynomial - ONE, False)
    return _Claim(-polynomial, not is_strict)


def _cases(effects: Sequence[NumericEffect]) -> Iterator[list[NumericEffect]]:
    """Each set of them that may fire together, but for the empty one."""
    sure = [effect for effect in effects if not effect.condition]
    others = [effect for effect in effects if effect.condition]
    for size in range(not sure, len(others) + 1):
        yield from ([*sure, *some] for some in combinations(others, size))


def _after(polynomial: Polynomial, effects: list[NumericEffect]) -> Polynomial:
    """Its value after the effects, in terms of the values before."""
    return polynomial.substituted(
        lambda v: sum((e.amount for e in effects if e.variable == v), Polynomial.variable(v))
    )


def _follows(
    after: Polynomial, claim: _Claim, given: list[Polynomial], ranges: list[Interval]
) -> bool:
    """Either outright, or as `after` is at least a positive multiple of what was claimed."""
    if claim.is_met_by(range_given(after, given, ranges).low):
        return True
    before = dict(claim.polynomial.terms)
    ratios = {exact(Fraction(c, before[m])) for m, c in after.terms if m and m in before}
    return any(
        ratio > 0 and range_given(after - claim.polynomial * ratio, given, ranges).low >= 0
        for ratio in ratios
    )
