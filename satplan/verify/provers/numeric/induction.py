"""Finds invariants of the numbers: it guesses many, and drops those that fail until none does.

That is Houdini (Flanagan and Leino 2001), with the checker's own test.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import gcd, lcm
from operator import mul

import numpy as np

from satplan.rows import Rows
from satplan.runtime.scheduler import Work
from satplan.task import State, Task, holds
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.polynomials import ONE, ZERO, Polynomial
from satplan.task.ranges import Interval, ranges_of
from satplan.verify.checker.numeric.induction import (
    Claim,
    Induction,
    NumericInvariants,
    Polynomials,
    Reachable,
    without_hopeless_moves,
)
from satplan.verify.checker.numeric.regions import comparison
from satplan.verify.provers import Obligation, Prover


def proved_ranges(task: Task, ranges: Sequence[Interval], more: Iterable[Claim] = ()) -> Reachable:
    """As many of the planner's ranges, and of further claims, as the checker can verify."""
    *_, reachable = _ever_fewer(task, [*bounds_of(ranges), *more], ())
    return reachable


@supports(CLASSICAL | NUMERIC)
def prove_by_induction(obligation: Obligation) -> Prover:
    task, goal = without_hopeless_moves(obligation.task), obligation.task.goal.tolist()
    claims = [*bounds_of(obligation.structure.ranges), *_conserved(task, goal)]
    claims += bounds_of([Interval(v.initial, v.initial) for v in task.numbers.variables])
    if len(task.preconditions.items) > len(obligation.task.preconditions.items):
        yield
        claims += bounds_of(ranges_of(task))
    rows = task.preconditions.lists() + task.rules.bodies.lists()
    for pinned in {side for row in rows for side in _pinned(task, row)}:
        claims += _congruences(task, [pinned])
        yield
    for reachable in _ever_fewer(task, claims, _lacking(task, task.initial_state())):
        if not reachable.rules_out(goal):
            return None
        yield
    return Induction(for_file(reachable))


def trap_around(reachable: Reachable, state: State) -> Work[list[int] | None]:
    """Literals that are false in the state, stay so, and rule out the goal."""
    task, literals = reachable.task, _lacking(reachable.task, state)
    while (inside := Reachable(task, reachable.claims, literals)).rules_out(task.goal.tolist()):
        if literals == (literals := [lit for lit in literals if inside.stays_false(lit)]):
            return literals
        yield
    return None


def _lacking(task: Task, state: State) -> list[int]:
    """The literals that something needs, and that are false in the state."""
    needed = np.concatenate([task.goal, task.preconditions.items, task.rules.bodies.items])
    return [lit for lit in np.unique(needed).tolist() if not holds([lit], state)]


def bounds_of(ranges: Sequence[Interval]) -> Iterator[Claim]:
    for variable, (low, high) in enumerate(ranges):
        for sign, end in ((1, low), (-1, high)):
            if not isinstance(end, float):
                excess = Polynomial.variable(variable) - Polynomial.number(end)
                yield Claim(excess * (sign * Fraction(end).denominator))


def _conserved(task: Task, goal: list[int]) -> Iterator[Claim]:
    """Guesses that the goal's comparisons cannot be met in sum."""
    pinned = _pinned(task, goal)
    for sides in (pinned, *([side] for side in pinned)):
        yield from _congruences(task, sides)
    total = sum(_sides(task, goal), ZERO)
    if total.degree == 1:
        yield Claim(-total - ONE)


def _sides(task: Task, literals: list[int]) -> list[Polynomial]:
    sides = [comparison(task, lit)[0] for lit in literals if lit >> 1 in task.numbers.by_fact]
    return [side * lcm(*(c.denominator for _, c in side.terms)) for side in sides]


def _pinned(task: Task, literals: list[int]) -> list[Polynomial]:
    """The sums of variables that the literals bound from both sides."""
    sums = [side - ONE * side.constant for side in _sides(task, literals) if side.degree == 1]
    return [each for each in sums if each.terms[0][1] > 0 and -each in sums]


def _congruences(task: Task, sums: list[Polynomial]) -> Iterator[Claim]:
    """Combinations of the sums that each effect changes by a multiple of one large modulus.

    Euclid's algorithm leaves one combination that a step moves, which is then scaled up.
    """
    steps = defaultdict[Hashable, Counter[int]](Counter)
    for action, effects in enumerate(task.numbers.effects):
        for (variable, amount, condition, _), (index, each) in product(effects, enumerate(sums)):
            for monomial, c in amount.terms if variable in each.variables else ():
                steps[action, condition, monomial][index] += int(c * each.coefficients[variable])
    sizes = {size for step in steps.values() for size in step.values() if size}
    modulus = lcm(*range(1, 33)) * lcm(*sorted(sizes)[:8]) ** 2
    combinations = list(np.identity(len(sums), object))
    for step in steps.values():
        moved = [sum(row[index] * size for index, size in step.items()) for row in combinations]
        for i in range(1, len(sums)):
            while moved[i] % modulus:
                times, rest = divmod(moved[0] % modulus, moved[i] % modulus)
                reduced = (combinations[0] - times * combinations[i]) % modulus
                combinations[0], combinations[i] = combinations[i], reduced
                moved[0], moved[i] = moved[i], rest
        combinations[0] = combinations[0] * (modulus // gcd(modulus, moved[0])) % modulus
    start = [variable.initial for variable in task.numbers.variables]
    for row in combinations:
        common = gcd(modulus, *row)
        total = sum(map(mul, sums, row // common), ZERO)
        if total and (first := total.value(start)).denominator == 1:
            yield Claim(total - ONE * first, modulus // common)


def _ever_fewer(task: Task, claims: Iterable[Claim], never: Iterable[int]) -> Iterator[Reachable]:
    """The last is proved."""
    yield (reachable := Reachable(task, dict.fromkeys(claims), never))
    while failed := set(reachable.unproved()):
        claims = [claim for claim in reachable.claims if claim not in failed]
        yield (reachable := Reachable(task, claims, reachable.never - failed))


def for_file(reachable: Reachable) -> NumericInvariants:
    """Its `proved` gives the same again."""
    polynomials = [claim.polynomial.terms for claim in reachable.claims]
    terms = [term for each in polynomials for term in each]
    sizes = np.array([*map(len, polynomials)], np.int64)
    return NumericInvariants(
        Polynomials(sizes, Rows.of(m for m, _ in terms), [int(c) for _, c in terms]),
        [claim.modulus for claim in reachable.claims],
        np.array(sorted(reachable.never), np.int64),
    )
