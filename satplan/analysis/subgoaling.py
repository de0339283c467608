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

_MOST_DIGITS = 2**50
"""A sum of products that stays below this has the right sign in floating point."""


class Rates(NamedTuple):
    """By operator: literals of comparisons, and a rate for each."""

    atoms: Rows
    rates: NDArray[np.float64]


class Subgoaling(NamedTuple):
    relaxation: Relaxation
    gains: Rates
    """What one application adds for each unit of its amount; 0 where that cannot be said."""
    losses: Rates
    """What it takes from its own preconditions."""
    amounts: Ints
    """By operator: the atom that says that its amount is at least 1, or -1 if that is always 1."""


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
    return Subgoaling(relaxation, *_rates(task, relaxation, conditions, moves), amounts), conditions


def _factor_and_amount(added: Polynomial) -> tuple[Number, Polynomial]:
    if not added.variables:
        return added.constant, ONE
    factor = gcd(*(int(c) for _, c in added.terms)) * (1 if added.terms[0][1] > 0 else -1)
    return factor, Polynomial(tuple((m, c // factor) for m, c in added.terms))


def _quotient(top: Number, bottom: Number = 1) -> float:
    """0 stands for a number that is not known, as one of very many digits is not."""
    return float(top / bottom) if max(abs(top), abs(bottom)) < _MOST_DIGITS else 0.0


def _rates(
    task: Task,
    relaxation: Relaxation,
    conditions: list[NumericCondition],
    moves: list[tuple[int, int, float]],
) -> tuple[Rates, Rates]:
    """Join what each operator adds to a variable with the comparisons that read the variable."""
    reads = [
        (variable, each.fact, _quotient(coefficient) * (len(monomial) == 1))
        for each in conditions
        for monomial, coefficient in each.polynomial.terms
        for variable in monomial
    ]
    variables, facts, slopes = np.array(reads, np.float64).reshape(-1, 3).T
    operators, changed, steps = np.array(moves, np.float64).reshape(-1, 3).T
    readers = Rows.grouped(
        variables.astype(int), np.arange(len(reads)), len(task.numbers.variables)
    )
    pairs = readers.take(changed.astype(int))
    products = steps[pairs.owners] * slopes[pairs.items]
    keys, pair = np.unique(
        operators.astype(int)[pairs.owners] << 32 | facts.astype(int)[pairs.items],
        return_inverse=True,
    )
    sums, sizes = np.bincount(pair, products), np.bincount(pair, abs(products))
    # Steps that are fractions may seem to cancel, or nearly so, only by their rounding.
    is_rounded = (np.bincount(pair, steps[pairs.owners] % 1) > 0) | (sizes >= _MOST_DIGITS)
    is_unknown = (np.bincount(pair, products == 0) > 0) | is_rounded & (abs(sums) < sizes * 1e-9)
    sums = np.where(is_unknown, 0.0, sums)

    owners = (keys >> 32).repeat(2)
    atoms = (2 * (keys & 0xFFFFFFFF)[:, None] + [0, 1]).ravel()
    rates = (sums[:, None] * [1, -1]).ravel()
    table = Rows.sized(np.bincount(owners, minlength=relaxation.needs.height), atoms)
    is_gain = ((rates > 0) | is_unknown.repeat(2)) & (relaxation.needed_by.sizes[atoms] > 0)
    is_loss = (rates < 0) & table.within(relaxation.needs)
    return Rates(table.where(is_gain), rates[is_gain]), Rates(table.where(is_loss), -rates[is_loss])
