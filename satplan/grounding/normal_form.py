"""From the markers and comparisons that survive pruning to the normal form of `task.numbers`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import ceil, floor, prod

import numpy as np

from satplan.grounding.instantiate import RawTask
from satplan.grounding.numbers import NumberFacts, lowest_terms
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.schemas import Model
from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.numbers import (
    COST,
    Metric,
    Numbers,
    NumericCondition,
    NumericEffect,
    NumericVariable,
)
from satplan.task.polynomials import ONE, ZERO, Number, Polynomial, common_divisor, exact
from satplan.task.ranges import range_after, ranges_of, updates_of

_MOST_REFINEMENTS = 64
"""Each at least halves a unit. One that needs more is probably halved for ever."""


def with_numbers(
    task: Task, model: Model, found: NumberFacts, marked: RawTask, renamed: Ints, used: Bools
) -> Task:
    """`marked` is the task with its markers. `renamed` takes its `used` literals to the task's."""
    changes = {
        2 * marker: NumericEffect(change.variable, change.amount, (), change.divisor)
        for marker, change in found.changes.items()
    }
    effects = [[changes[lit] for lit in row if lit in changes] for row in marked.effects.lists()]
    owners, conditions, literals = marked.conditional
    conditions = conditions.with_items(renamed[conditions.items])
    for owner, condition, lit in zip(owners, conditions.lists(), literals.tolist(), strict=True):
        if lit in changes:
            effects[owner].append(changes[lit]._replace(condition=tuple(condition)))
    metric = _add_costs(model, found, effects)
    compared = [condition for condition in found.conditions.values() if used[condition.fact]]
    numbers = Numbers(
        found.variables,
        [each._replace(fact=int(renamed[2 * each.fact]) >> 1) for each in compared],
        list(map(cache(_merged), map(tuple, effects))),
    )
    numbers = _in_units(_relevant_part(_without_constants(numbers)))
    return _with_whole_costs(replace(task, numbers=numbers, metric=metric))


def _add_costs(model: Model, found: NumberFacts, effects: list[list[NumericEffect]]) -> Metric:
    """An action costs what it adds to the metric, or takes from one that is maximised."""
    metric, each = (ZERO, int(not model.has_metric)) if model.metric is None else found.metric()
    sign = -1 if model.maximises else 1
    flat, weights = NumericEffect(COST, Polynomial.number(sign * each)), metric.coefficients

    @cache
    def priced(effect: NumericEffect) -> NumericEffect:
        weight = sign * weights[effect.variable]
        return effect._replace(variable=COST, amount=effect.amount * weight)

    for own in effects:
        own += [flat, *(priced(effect) for effect in own if effect.variable in weights)]
    return Metric(exact(metric.value([variable.initial for variable in found.variables])), sign)


def _merged(effects: Iterable[NumericEffect]) -> tuple[NumericEffect, ...]:
    sums: dict[tuple[int, tuple[int, ...], Polynomial], NumericEffect] = {}
    for effect in effects:
        if (key := (effect.variable, effect.condition, effect.divisor)) in sums:
            effect = effect._replace(amount=sums[key].amount + effect.amount)
        sums[key] = effect
    return tuple(effect for effect in sums.values() if effect.amount)


def _mapped(numbers: Numbers, rewrite: Callable[[NumericEffect], NumericEffect]) -> Numbers:
    rewrite = cache(rewrite)
    rewrite_all = cache(lambda own: _merged(map(rewrite, own)))
    return replace(numbers, effects=list(map(rewrite_all, numbers.effects)))


def _without_constants(numbers: Numbers) -> Numbers:
    """A variable that nothing changes is replaced by its value."""
    changed = {effect.variable for own in numbers.effects for effect in own}
    if changed.issuperset(range(len(numbers.variables))):
        return numbers

    def meaning(variable: int) -> Polynomial:
        value = numbers.variables[variable].initial
        return Polynomial.variable(variable) if variable in changed else Polynomial.number(value)

    def rewrite(effect: NumericEffect) -> NumericEffect:
        parts = effect.amount.substituted(meaning), effect.divisor.substituted(meaning)
        amount, divisor = lowest_terms(*parts)
        return effect._replace(amount=amount, divisor=divisor)

    conditions = [
        c._replace(polynomial=c.polynomial.substituted(meaning)) for c in numbers.conditions
    ]
    return replace(_mapped(numbers, rewrite), conditions=conditions)


def _relevant_part(numbers: Numbers) -> Numbers:
    """A variable on which no condition or cost depends is not part of the state."""
    sources: dict[int, set[int]] = defaultdict(set)
    for own in numbers.effects:
        for effect in own:
            sources[effect.variable] |= effect.amount.variables | effect.divisor.variables
    needed = sources[COST].union(*(each.polynomial.variables for each in numbers.conditions))
    pending = list(needed)
    while pending:
        fresh = sources[pending.pop()] - needed
        needed |= fresh
        pending += fresh
    return numbers.with_variables(sorted(needed))


def _units(numbers: Numbers) -> list[Number | None]:
    """For each variable, the largest number of which all its values are multiples, if one is."""
    units: list[Number | None] = [common_divisor([v.initial]) for v in numbers.variables]
    effects = {
        e._replace(condition=()) for own in numbers.effects for e in own if e.variable != COST
    }
    readers = defaultdict(list)
    for effect in effects:
        for variable in effect.amount.variables:
            readers[variable].append(effect)
    refinements = [0] * len(units)
    while effects:
        variable, amount, _, divisor = effects.pop()
        if (old := units[variable]) is None:
            continue
        new = None
        if divisor == ONE and all(units[v] is not None for v in amount.variables):
            steps = [c * prod(units[v] or 0 for v in monomial) for monomial, c in amount.terms]
            new = common_divisor([old, *steps])
        if new != old:
            refinements[variable] += 1
            is_endless = (
                refinements[variable] > _MOST_REFINEMENTS or (new or 1).denominator > 2**200
            )
            units[variable] = None if is_endless else new
            effects.update(readers[variable])
    return [1 if unit == 0 else unit for unit in units]


def _in_units(numbers: Numbers) -> Numbers:
    variables = [
        NumericVariable(name, exact(Fraction(initial) / (unit or 1)), unit or 1, unit is not None)
        for (name, initial, *_), unit in zip(numbers.variables, _units(numbers), strict=True)
    ]

    def scaled(polynomial: Polynomial) -> Polynomial:
        terms = polynomial.terms
        if all(variables[variable].unit == 1 for variable in polynomial.variables):
            return polynomial
        return Polynomial.of((m, c * prod(variables[v].unit for v in m)) for m, c in terms)

    def rewrite(effect: NumericEffect) -> NumericEffect:
        unit = 1 if effect.variable == COST else variables[effect.variable].unit
        amount = scaled(effect.amount) * (1 if unit == 1 else exact(1 / Fraction(unit)))
        return effect._replace(amount=amount, divisor=scaled(effect.divisor))

    conditions = [c._replace(polynomial=scaled(c.polynomial)) for c in numbers.conditions]
    tightened = sorted(_tightened(condition, variables) for condition in conditions)
    return replace(_mapped(numbers, rewrite), variables=variables, conditions=tightened)


def _tightened(
    condition: NumericCondition, variables: Sequence[NumericVariable]
) -> NumericCondition:
    """Over whole numbers, `2x - 7 > 0` is `x - 4 >= 0`."""
    fact, polynomial, is_strict = condition
    if not all(variables[variable].is_whole for variable in polynomial.variables):
        return condition
    if (divisor := common_divisor(c for monomial, c in polynomial.terms if monomial)) not in (0, 1):
        polynomial *= 1 / Fraction(divisor)
    constant = polynomial.constant
    whole = ceil(constant) - 1 if is_strict else floor(constant)
    return NumericCondition(fact, polynomial + Polynomial.number(whole - constant))


def _with_whole_costs(task: Task) -> Task:
    """Scale the costs to whole numbers, and move the least that each action costs to `costs`."""
    prices = {e.amount for own in task.numbers.effects for e in own if e.variable == COST}
    coefficients = [c for price in prices for _, c in price.terms]
    unit = Fraction(1, common_divisor(coefficients).denominator)
    decimals = decimals_of([unit]) if is_decimal(unit) else 0
    scale = 10**decimals if is_decimal(unit) else unit.denominator
    if not all(-MAX_WHOLE_COST <= scale * c <= MAX_WHOLE_COST for c in coefficients):
        scale, decimals = 1, 0

    def rewrite(effect: NumericEffect) -> NumericEffect:
        return effect._replace(amount=effect.amount * scale) if effect.variable == COST else effect

    task = replace(task, numbers=_mapped(task.numbers, rewrite) if scale > 1 else task.numbers)
    numbers, box = task.numbers, cache(lambda: ranges_of(task))
    costs, effects, may_fall = [], [], False
    for action in range(task.num_actions):
        own = numbers.effects_of(action)
        priced = [effect for effect in own if effect.variable == COST]
        least: Number | float = sum(effect.amount.constant for effect in priced)
        is_constant = all(effect.is_constant for effect in priced)
        if not is_constant:
            update = next(each for each in updates_of(task, action) if each.variable == COST)
            least = range_after(task, update, box()).low
        may_fall |= least < 0
        costs.append(floor(max(0, min(least, MAX_WHOLE_COST))))
        if is_constant and least == costs[-1]:
            effects.append(tuple(effect for effect in own if effect.variable != COST))
        else:
            effects.append(_merged([*own, NumericEffect(COST, Polynomial.number(-costs[-1]))]))
    has_numbers = numbers.variables or any(effects)
    return replace(
        task,
        costs=np.array(costs, np.int64),
        cost_decimals=decimals,
        numbers=replace(numbers, effects=effects if has_numbers else (), cost_may_fall=may_fall),
        metric=task.metric._replace(
            factor=exact(Fraction(task.metric.factor * 10**decimals, scale))
        ),
    )
