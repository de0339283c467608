"""A task's numbers in packed states: one word for each variable, and tables of polynomials.

Polynomials have whole coefficients and are summed in floating point, which cannot wrap and is
exact below 2^53. A variable that need not be whole is kept in fixed point. Whatever is too large
or has to be rounded sets the flag `inexact`. While that is clear, all is as the task defines it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import gcd, lcm, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import bit, jitable
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import COST, Numbers, NumericCondition, NumericEffect
from satplan.task.polynomials import ONE, Polynomial

Floats = NDArray[np.float64]


_EXACT = 2.0**53
_LARGEST = 2**61
"""Values and changes stop here, so that the sum of two cannot wrap."""


class Polynomials(NamedTuple):
    constants: Floats
    factors: Rows
    """The words of a state to multiply."""
    coefficients: Floats
    """By factor: that of its term if it is the term's last, else 0."""


class Changes(NamedTuple):
    """Numeric effects. Those of action i are from `starts[i]` up to `starts[i + 1]`."""

    starts: Ints
    words: Ints
    amounts: Ints
    """Rows of the polynomials."""
    divisors: Ints
    """Likewise, or -1."""
    conditions: Rows
    """Literals over the bits of a working state."""


class PackedNumbers(NamedTuple):
    inexact: Ints
    """One item, which kernels set and never clear."""
    scales: Floats
    """By variable: its word holds its value times this. Always 1 without `FRACTIONS`."""
    polynomials: Polynomials
    """Row i is at least 0 just where condition i of the task holds. Without `FRACTIONS` it is the
    condition's own polynomial. Amounts and divisors follow."""
    bits: Ints
    """By condition: its place in a working state."""
    eager: Ints
    """The conditions that the goal, a rule or an effect reads. The others' bits are never set."""
    tests: Rows
    """By action: twice the number of each condition that it needs, plus 1 if that is negated."""
    changes: Changes
    prices: Changes
    """The effects on the cost."""


class NumericPart(NamedTuple):
    """What a state space leaves to its numbers. Kernels are compiled for the functions given."""

    compare: Callable[[Any, Ints], None]
    admits: Callable[[Any, int, Ints], bool]
    change: Callable[[Any, int, Ints, Ints], None]
    price: Callable[[Any, int, Ints], int]
    data: Any
    """`PackedNumbers`, unless the task has no numbers."""


@supports(CLASSICAL | NUMERIC)
def numeric_part(task: Task, first_value: int, place: Ints) -> tuple[NumericPart, Ints]:
    """With the words of the initial values. `place` has each fact's bit in a working state."""
    if not task.numbers:
        return _NO_NUMBERS, np.zeros(0, np.int64)
    numbers, scales = in_words(task), scales_of(task)
    values = [int(v.initial * scale) for v, scale in zip(numbers.variables, scales, strict=True)]
    rows = [each.polynomial for each in numbers.conditions]
    known: dict[NumericEffect, tuple[int, int, int]] = {}

    def entry(effect: NumericEffect) -> tuple[int, int, int]:
        if (found := known.get(effect)) is None:
            amount, divisor = effect.amount, effect.divisor
            divides = divisor != ONE
            found = first_value + effect.variable, len(rows), len(rows) + 1 if divides else -1
            known[effect] = found
            rows.extend([amount, divisor][: 1 + divides])
        return found

    def table(is_cost: bool) -> Changes:
        by_action = [
            [e for e in numbers.effects_of(action) if (e.variable == COST) == is_cost]
            for action in range(task.num_actions)
        ]
        effects = [effect for each in by_action for effect in each]
        words, amounts, divisors = (
            np.array([*map(entry, effects)], np.int32).reshape(-1, 3).T.copy()
        )
        conditions = Rows.of(effect.condition for effect in effects)
        read[conditions.items >> 1] = True
        placed = conditions.with_items(2 * place[conditions.items >> 1] + (conditions.items & 1))
        return Changes(
            Rows.sized([*map(len, by_action)], ()).starts, words, amounts, divisors, placed
        )

    read: Bools = np.zeros(task.num_facts, bool)
    for literals in (task.goal, task.rules.bodies.items, task.conditional.conditions.items):
        read[literals >> 1] = True
    changes, prices = table(is_cost=False), table(is_cost=True)
    number = condition_numbers(task)
    facts, needs = np.flatnonzero(number >= 0), task.preconditions
    tests = needs.with_items(2 * number[needs.items >> 1] + (needs.items & 1))
    arithmetic = PackedNumbers(
        np.array([any(abs(value) >= _LARGEST for value in values)], np.int64),
        np.array([*map(as_float, scales)], np.float64),
        tabulated(rows, first_value),
        place[facts],
        np.flatnonzero(read[facts]),
        tests.where(tests.items >= 0),
        changes,
        prices,
    )
    start = np.array([max(-_LARGEST, min(value, _LARGEST)) for value in values], np.int64)
    return NumericPart(_compare, _admits, _change, _price, arithmetic), start


def in_words(task: Task) -> Numbers:
    """Conditions and effects over the words of a state. Coefficients are whole, no condition is
    strict, and a divisor may be constant."""
    numbers, scales = task.numbers, scales_of(task)
    if Feature.FRACTIONS not in task.features and not any(c.is_strict for c in numbers.conditions):
        return numbers

    @cache
    def scaled(effect: NumericEffect) -> NumericEffect:
        scale = 1 if effect.variable == COST else scales[effect.variable]
        amount, up = _whole(effect.amount * scale, scales)
        divisor, down = _whole(effect.divisor, scales)
        common = gcd(up, down)
        return effect._replace(amount=amount * (down // common), divisor=divisor * (up // common))

    return replace(
        numbers,
        conditions=[
            NumericCondition(fact, _whole(polynomial, scales)[0] - ONE * int(is_strict))
            for fact, polynomial, is_strict in numbers.conditions
        ],
        effects=[tuple(map(scaled, each)) for each in numbers.effects],
    )


def scales_of(task: Task) -> list[int]:
    variables = task.numbers.variables
    return [1 if v.is_whole else lcm(tuning.RESOLUTION, v.initial.denominator) for v in variables]


def condition_numbers(task: Task) -> Ints:
    """By fact: its place among the numeric conditions, or -1."""
    number = np.full(task.num_facts, -1)
    number[[each.fact for each in task.numbers.conditions]] = range(len(task.numbers.conditions))
    return number


def as_float(number: int | Fraction) -> float:
    return float(max(-(2**300), min(number, 2**300)))


def _whole(polynomial: Polynomial, scales: Sequence[int]) -> tuple[Polynomial, int]:
    """A positive multiple of it in terms of words, with whole coefficients; and the multiplier."""
    terms = [(m, Fraction(c, prod(scales[v] for v in m))) for m, c in polynomial.terms]
    multiplier = lcm(*(c.denominator for _, c in terms))
    return Polynomial(tuple((m, int(c * multiplier)) for m, c in terms)), multiplier


def tabulated(rows: Sequence[Polynomial], first_value: int) -> Polynomials:
    factors = Rows.of([v for monomial, _ in row.terms for v in monomial] for row in rows)
    coefficients: list[float] = []
    for row in rows:
        for monomial, coefficient in row.terms:
            if monomial:
                coefficients += [0.0] * (len(monomial) - 1) + [as_float(coefficient)]
    return Polynomials(
        np.array([as_float(row.constant) for row in rows], np.float64),
        factors.with_items(factors.items + first_value),
        np.array(coefficients, np.float64),
    )


@jitable
def evaluate(arithmetic: PackedNumbers, row: int, state: Ints) -> float:
    """One of the polynomials, in a stored or a working state."""
    constants, factors, coefficients = arithmetic.polynomials
    total: float = constants[row]
    size, product = abs(total), 1.0
    for at in range(factors.starts[row], factors.starts[row + 1]):
        product *= state[factors.items[at]]
        if coefficients[at] != 0:
            product *= coefficients[at]
            total += product
            size += abs(product)
            product = 1.0
    if not size < _EXACT:
        arithmetic.inexact[0] = 1
    return total


@jitable
def _compare(arithmetic: PackedNumbers, state: Ints) -> None:
    for condition in arithmetic.eager:
        if evaluate(arithmetic, condition, state) >= 0:
            state[arithmetic.bits[condition] >> 6] |= bit(arithmetic.bits[condition])


@jitable
def _admits(arithmetic: PackedNumbers, action: int, state: Ints) -> bool:
    tests = arithmetic.tests.items
    at, end = arithmetic.tests.starts[action], arithmetic.tests.starts[action + 1]
    while at < end and (evaluate(arithmetic, tests[at] >> 1, state) >= 0) != tests[at] & 1:
        at += 1
    return bool(at == end)


@jitable
def _change(arithmetic: PackedNumbers, action: int, state: Ints, successor: Ints) -> None:
    changes = arithmetic.changes
    for effect in range(changes.starts[action], changes.starts[action + 1]):
        word = changes.words[effect]
        successor[word] = _plus(arithmetic, changes, effect, state, successor[word])


@jitable
def _price(arithmetic: PackedNumbers, action: int, state: Ints) -> int:
    total, prices = 0, arithmetic.prices
    for effect in range(prices.starts[action], prices.starts[action + 1]):
        total = _plus(arithmetic, prices, effect, state, total)
    return total


@jitable
def _plus(arithmetic: PackedNumbers, changes: Changes, effect: int, state: Ints, value: int) -> int:
    """The value, plus what the effect adds in a working state."""
    for lit in changes.conditions.row(effect):
        if has_bit(state, lit >> 1) == lit & 1:
            return value
    amount = evaluate(arithmetic, changes.amounts[effect], state)
    if changes.divisors[effect] >= 0:
        divisor = evaluate(arithmetic, changes.divisors[effect], state)
        quotient = amount / divisor if divisor != 0 else 0.0
        if abs(quotient) < _EXACT:
            quotient = float(int(quotient + (0.5 if quotient > 0 else -0.5)))
        if quotient * divisor != amount:
            arithmetic.inexact[0] = 1
        amount = quotient
    if abs(amount) < _LARGEST and abs(value + int(amount)) < _LARGEST:
        return value + int(amount)
    arithmetic.inexact[0] = 1
    return _LARGEST if amount > 0 else -_LARGEST


@jitable
def _compare_nothing(data: int, state: Ints) -> None:
    pass


@jitable
def _admit_all(data: int, action: int, state: Ints) -> bool:
    return True


@jitable
def _change_nothing(data: int, action: int, state: Ints, successor: Ints) -> None:
    pass


@jitable
def _no_price(data: int, action: int, state: Ints) -> int:
    return 0


_NO_NUMBERS = NumericPart(_compare_nothing, _admit_all, _change_nothing, _no_price, 0)
