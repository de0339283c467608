"""Parts of a task under new numbers for its variables, facts and actions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from satplan.rows import Ints
from satplan.task.numbers import COST, Numbers, NumericEffect
from satplan.task.polynomials import Polynomial


def renamed(literals: Ints, new_fact: Ints) -> Ints:
    return np.asarray(2 * new_fact[literals >> 1] + (literals & 1), np.int32)


def renumbered(
    numbers: Numbers, variables: Sequence[int], new_fact: Ints, actions: Ints
) -> Numbers:
    """With just these variables and actions, in this order. A fact that is dropped has -1.

    What is kept must read nothing that is dropped.
    """
    if not numbers:
        return numbers
    new_variable = {old: new for new, old in enumerate(variables)} | {COST: COST}
    facts = new_fact.tolist()

    @cache
    def substituted(polynomial: Polynomial) -> Polynomial:
        terms = polynomial.terms
        return Polynomial.of((tuple(sorted(new_variable[v] for v in m)), c) for m, c in terms)

    @cache
    def moved(effect: NumericEffect) -> NumericEffect:
        variable, amount, condition, divisor = effect
        literals = tuple(2 * facts[lit >> 1] + (lit & 1) for lit in condition)
        return NumericEffect(
            new_variable[variable], substituted(amount), literals, substituted(divisor)
        )

    conditions = [
        each._replace(fact=facts[each.fact], polynomial=substituted(each.polynomial))
        for each in numbers.conditions
        if facts[each.fact] >= 0
    ]
    effects = [
        tuple(moved(each) for each in numbers.effects_of(action) if each.variable in new_variable)
        for action in actions.tolist()
    ]
    return replace(
        numbers,
        variables=[numbers.variables[variable] for variable in variables],
        conditions=sorted(conditions, key=lambda each: each.fact),
        effects=effects if variables or any(effects) else (),
    )
