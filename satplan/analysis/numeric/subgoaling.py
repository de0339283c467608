"""The subgoaling relaxation (Scala et al. 2020): each comparison is reached by itself, by
repeating an operator that moves it toward being true.

An action's effects are grouped by the amount that they add multiples of. A group whose amount
varies or has a condition gives an operator for each sign of the amount, which needs that sign
(Li et al. 2018). What cannot be reached here cannot be reached in the task.
"""

from dataclasses import replace
from functools import cache
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.analysis.relaxation import Relaxation, relax_comparisons
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST, NumericCondition
from satplan.task.polynomials import ONE, Number, Polynomial

Floats = NDArray[np.float64]

_EXACT = 2**50
"""A sum of products that stays below this has the right sign in floating point."""


class Rates(NamedTuple):
    """By operator: literals of comparisons, and a rate for each."""

    atoms: Rows
    rates: Floats


class Subgoaling(NamedTuple):
    relaxation: Relaxation
    gains: Rates
    """What one application adds for each unit of its amount; 0 where that cannot be said."""
    losses: Rates
    """What it takes from its own preconditions."""
    amounts: Ints
    """By operator: the atom that says that its amount is at least 1, or -1 if that is always 1."""
    stocks: Ints
    """By atom: a number for the sum that it wants to be high enough, or -1."""


@supports(CLASSICAL | NUMERIC)
def relax_by_subgoals(task: Task) -> tuple[Subgoaling, list[NumericCondition]]:
    """With the task's comparisons and those on amounts. Coefficients must be whole."""
    conditions = list(task.numbers.conditions)
    nothing = task.num_facts  # a new fact that nothing needs

    @cache
    def at_least_one(amount: Polynomial, sign: int) -> int:
        fact = nothing + 1 + len(conditions) - len(task.numbers.conditions)
        conditions.append(NumericCondition(fact, amount * sign - ONE))
        return 2 * fact

    first = task.num_actions + len(task.conditional.actions)
    groups: dict[tuple[int, tuple[int, ...], int], int] = {}
    moves: list[tuple[int, int, float]] = []
    split = cache(_factor_and_amount)
    for action, effects in enumerate(task.numbers.effects):
        for variable, added, condition, divisor in effects:
            if variable == COST or not added:
                continue
            factor, amount = split(added)
            step = 0.0 if divisor.variables else _quotient(factor, divisor.constant)
            if amount is ONE or divisor.variables:
                key = (action, condition, -1)
                operator = groups.setdefault(key, first + len(groups)) if condition else action
                moves.append((operator, variable, step))
                continue
            for sign in (1, -1):
                key = (action, condition, at_least_one(amount, sign))
                moves.append((groups.setdefault(key, first + len(groups)), variable, sign * step))

    actions, needs, literals = task.conditional
    extra_needs = Rows.of([*needed, atom] if atom >= 0 else needed for _, needed, atom in groups)
    extended = replace(
        task,
        fact_names=[""] * (nothing + 1 + len(conditions) - len(task.numbers.conditions)),
        conditional=ConditionalEffects(
            np.append(actions, [action for action, _, _ in groups]).astype(np.int32),
            Rows.stacked(needs, extra_needs),
            np.append(literals, np.full(len(groups), 2 * nothing)),
        ),
    )
    relaxation = relax_comparisons(extended, [each.fact for each in conditions])
    amounts = np.full(relaxation.needs.height, -1, np.int32)
    amounts[first : first + len(groups)] = [atom for _, _, atom in groups]
    stocks, sums = _stocks(conditions, relaxation.goal + 1)
    slopes = _slopes(moves, sums, len(task.numbers.variables))
    gains, losses = _gains(relaxation, stocks, *slopes), _losses(relaxation.needs, stocks, *slopes)
    return Subgoaling(relaxation, gains, losses, amounts, stocks), conditions


def _factor_and_amount(added: Polynomial) -> tuple[Number, Polynomial]:
    if not added.variables:
        return added.constant, ONE
    factor = gcd(*(int(c) for _, c in added.terms)) * (1 if added.terms[0][1] > 0 else -1)
    return factor, Polynomial(tuple((m, c // factor) for m, c in added.terms))


def _quotient(top: Number, bottom: Number = 1) -> float:
    """0 stands for a number that is not known, as one of very many digits is not."""
    return float(top / bottom) if all(-_EXACT < n < _EXACT for n in (top, bottom)) else 0.0


def _stocks(conditions: list[NumericCondition], atoms: int) -> tuple[Ints, list[Polynomial]]:
    """Many comparisons differ only in a constant. Stock 2i is sum i, and 2i + 1 its negative."""
    sums: dict[Polynomial, int] = {}
    stocks = np.full(atoms, -1)
    for fact, polynomial, _ in conditions:
        varying = Polynomial(polynomial.terms[bool(polynomial.constant) :])
        stocks[2 * fact] = stock = 2 * sums.setdefault(varying, len(sums))
        stocks[2 * fact + 1] = stock + 1
    return stocks, list(sums)


def _slopes(
    moves: list[tuple[int, int, float]], sums: list[Polynomial], variables: int
) -> tuple[Ints, Floats]:
    """Sorted keys, each an operator above a stock that it changes; and by what, 0 if unknown."""
    reads = [
        (variable, index, _quotient(coefficient) * (len(monomial) == 1))
        for index, polynomial in enumerate(sums)
        for monomial, coefficient in polynomial.terms
        for variable in monomial
    ]
    read, readers, coefficients = np.array(reads, np.float64).reshape(-1, 3).T
    operators, changed, steps = np.array(moves, np.float64).reshape(-1, 3).T
    pairs = Rows.grouped(read.astype(int), np.arange(len(reads)), variables).take(
        changed.astype(int)
    )
    products = steps[pairs.owners] * coefficients[pairs.items]
    keys, pair = np.unique(
        operators.astype(np.int64)[pairs.owners] << 32 | 2 * readers.astype(int)[pairs.items],
        return_inverse=True,
    )
    totals, sizes = np.bincount(pair, products), np.bincount(pair, abs(products))
    # Steps that are fractions may seem to cancel, or nearly so, only by their rounding.
    is_rounded = (np.bincount(pair, steps[pairs.owners] % 1) > 0) | (sizes >= _EXACT)
    is_unknown = (np.bincount(pair, products == 0) > 0) | is_rounded & (abs(totals) < sizes * 1e-9)
    changes = is_unknown | (totals != 0)
    slopes = np.where(is_unknown, 0.0, totals)[changes]
    return np.add.outer(keys[changes], [0, 1]).ravel(), np.outer(slopes, [1, -1]).ravel()


def _gains(relaxation: Relaxation, stocks: Ints, keys: Ints, slopes: Floats) -> Rates:
    wanted = np.flatnonzero((stocks >= 0) & (relaxation.needed_by.sizes > 0))
    keys, slopes = keys[slopes >= 0], slopes[slopes >= 0]
    atoms = Rows.grouped(stocks[wanted], wanted, stocks.max() + 1).take(keys & 0xFFFFFFFF)
    sizes = np.bincount(keys[atoms.owners] >> 32, minlength=relaxation.needs.height)
    return Rates(Rows.sized(sizes, atoms.items), slopes[atoms.owners])


def _losses(needs: Rows, stocks: Ints, keys: Ints, slopes: Floats) -> Rates:
    asked = needs.owners.astype(np.int64) << 32 | stocks[needs.items]
    places = np.searchsorted(keys, asked)
    found = np.append(slopes, 0)[places] * (np.append(keys, 0)[places] == asked)
    return Rates(needs.where(found < 0), -found[found < 0])
