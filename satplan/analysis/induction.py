"""Proving that a comparison never holds: it does not at the start, and no action changes that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import NumericEffect
from satplan.task.polynomials import ONE, Polynomial, exact
from satplan.task.ranges import End, Interval, range_given, range_of

# Tuned
INDUCTION_CONDITIONS = 4  # Conditional effects of one action. Each doubles the cases.
INDUCTION_DEGREE = 2  # A higher power of a sum may have too many terms.


class _Claim(NamedTuple):
    """That the polynomial is not negative, or if strict, positive."""

    polynomial: Polynomial
    is_strict: bool

    def is_met_by(self, least: End) -> bool:
        return least > 0 if self.is_strict else least >= 0


@supports(CLASSICAL | NUMERIC)
def goal_is_out_of_reach(task: Task, ranges: list[Interval]) -> bool:
    """False proves nothing."""
    start, compared = task.initial_state(), task.numbers.by_fact
    unmet = [lit for lit in task.goal.tolist() if (lit >> 1 in start) == lit & 1]
    writers = defaultdict[int, list[int]](list)
    for action, effects in enumerate(task.numbers.effects):
        for effect in effects:
            writers[effect.variable].append(action)
    claims = (_claim(task, lit ^ 1) for lit in unmet if lit >> 1 in compared)
    return any(_lasts(task, claim, ranges, writers) for claim in claims)


def _claim(task: Task, lit: int) -> _Claim:
    _, polynomial, is_strict = task.numbers.by_fact[lit >> 1]
    if not lit & 1:
        return _Claim(polynomial, is_strict)
    is_whole = all(task.numbers.variables[v].is_whole for v in polynomial.variables)
    if is_whole and not is_strict and all(c.denominator == 1 for _, c in polynomial.terms):
        return _Claim(-polynomial - ONE, False)
    return _Claim(-polynomial, not is_strict)


def _lasts(
    task: Task, claim: _Claim, ranges: list[Interval], writers: dict[int, list[int]]
) -> bool:
    polynomial, compared = claim.polynomial, task.numbers.by_fact
    if claim.is_met_by(range_of(polynomial, ranges).low):
        return True
    if polynomial.degree > INDUCTION_DEGREE:
        return False
    for action in {action for variable in polynomial.variables for action in writers[variable]}:
        effects = [e for e in task.numbers.effects_of(action) if e.variable in polynomial.variables]
        if sum(bool(effect.condition) for effect in effects) > INDUCTION_CONDITIONS:
            return False
        if any(effect.divisor.variables for effect in effects):
            return False
        for fired in _cases(effects):
            true = task.preconditions.row(action).tolist()
            true += [lit for effect in fired for lit in effect.condition]
            given = [_claim(task, lit).polynomial for lit in true if lit >> 1 in compared]
            if not _follows(_after(polynomial, fired), claim, given, ranges):
                return False
    return True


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
