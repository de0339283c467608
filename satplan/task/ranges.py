"""Bounds that hold for the numeric variables in every reachable state.

This is interval analysis with widening (Cousot and Cousot 1977). A precondition also bounds a sum
of variables, as in Kuroiwa, Shleyfman and Beck (2023): `x += y` under `x + y <= 9` leaves x <= 9.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, floor, inf
from typing import NamedTuple

from satplan import tuning
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST, NumericEffect
from satplan.task.polynomials import ZERO, Number, Polynomial, exact

End = Number | float
"""Exact, or infinite."""


class Interval(NamedTuple):
    low: End = -inf
    high: End = inf

    def plus(self, other: "Interval") -> "Interval":
        return Interval(_sum(self.low, other.low), _sum(self.high, other.high))

    def times(self, other: "Interval") -> "Interval":
        products = [_product(one, two) for one in self for two in other]
        return Interval(min(products), max(products))

    def hull(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def meet(self, other: "Interval") -> "Interval":
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def inverse(self) -> "Interval":
        """Of 1 / x, for the x in it other than 0."""
        if self.low < 0 < self.high or self.low == self.high == 0 or self.low > self.high:
            return Interval()
        near, far = self if self.low >= 0 else (-self.high, -self.low)
        low = 0 if isinstance(far, float) else 1 / Fraction(far)
        high = 1 / Fraction(near) if near else inf
        return Interval(low, high) if self.low >= 0 else Interval(-high, -low)

    def whole(self) -> "Interval":
        low, high = self
        return Interval(low if low == -inf else ceil(low), high if high == inf else floor(high))


def _sum(one: End, two: End) -> End:
    """A huge int would not convert to a float."""
    return one if isinstance(one, float) else two if isinstance(two, float) else one + two


def _product(one: End, two: End) -> End:
    if isinstance(one, float) or isinstance(two, float):
        return 0 if one == 0 or two == 0 else inf if (one > 0) == (two > 0) else -inf
    return one * two


def range_of(polynomial: Polynomial, box: Sequence[Interval]) -> Interval:
    """Of its values, where each variable is within its interval."""
    total = Interval(0, 0)
    for monomial, coefficient in polynomial.terms:
        term = Interval(coefficient, coefficient)
        if len(monomial) == 1:  # the common case
            ends = [_product(coefficient, end) for end in box[monomial[0]]]
            total = total.plus(Interval(*(ends if coefficient > 0 else reversed(ends))))
            continue
        for variable in set(monomial):
            power, count = box[variable], monomial.count(variable)
            for _ in range(count - 1):
                power = power.times(box[variable])
            term = term.times(power if count % 2 else power.meet(Interval(0)))
        total = total.plus(term)
    return total


def range_given(
    polynomial: Polynomial, given: Iterable[Polynomial], box: Sequence[Interval]
) -> Interval:
    """Likewise, where none of the `given` polynomials is negative either."""
    found = range_of(polynomial, box)
    for known in given:
        shared = polynomial.coefficients.keys() & known.coefficients.keys()
        for ratio in {Fraction(polynomial.coefficients[v], known.coefficients[v]) for v in shared}:
            rest = range_of(polynomial - known * exact(ratio), box)
            found = found.meet(Interval(low=rest.low) if ratio > 0 else Interval(high=rest.high))
    return found


class Update(NamedTuple):
    """All that one action does to one variable, or to `COST`."""

    variable: int
    effects: tuple[NumericEffect, ...]
    given: tuple[Polynomial, ...]
    """By the action's precondition, none of these is negative."""


def updates_of(task: Task, action: int) -> list[Update]:
    effects = task.numbers.effects_of(action)
    given = _given(task, task.preconditions.row(action).tolist()) if effects else ()
    return [
        Update(variable, tuple(e for e in effects if e.variable == variable), given)
        for variable in dict.fromkeys(effect.variable for effect in effects)
    ]


def _given(task: Task, literals: Iterable[int]) -> tuple[Polynomial, ...]:
    known = task.numbers.by_fact
    return tuple(
        -known[lit >> 1].polynomial if lit & 1 else known[lit >> 1].polynomial
        for lit in literals
        if lit >> 1 in known
    )


def range_after(task: Task, update: Update, box: Sequence[Interval]) -> Interval:
    """Of the variable once the action has run from a state in the box; for `COST`, of the sum."""
    variable, effects, given = update
    sure = ZERO if variable == COST else Polynomial.variable(variable)
    others = [effect for effect in effects if effect.condition or effect.divisor.variables]
    sure = sum((effect.amount for effect in effects if effect not in others), sure)
    found = range_given(sure, given, box)
    for effect in others:
        known = given + _given(task, effect.condition)
        if len(others) == 1 and not effect.divisor.variables:
            return found.hull(range_given(sure + effect.amount, known, box))
        change = range_given(effect.amount, known, box)
        change = change.times(range_given(effect.divisor, known, box).inverse())
        found = found.plus(change.hull(Interval(0, 0)) if effect.condition else change)
    return found


@supports(CLASSICAL | NUMERIC)
def ranges_of(task: Task) -> list[Interval]:
    """For each variable. An end that cannot be proved is infinite."""
    variables = task.numbers.variables
    updates: list[dict[Update, None]] = [{} for _ in variables]
    for action in range(task.num_actions if variables else 0):
        for update in updates_of(task, action):
            if update.variable != COST:
                updates[update.variable][_relevant_part(update)] = None
    readers: list[set[int]] = [{variable} for variable in range(len(variables))]
    for variable, each in enumerate(updates):
        for update in each:
            tests = _given(task, (lit for effect in update.effects for lit in effect.condition))
            for read in _variables_read(update._replace(given=update.given + tests)):
                readers[read].add(variable)
    box = [Interval(variable.initial, variable.initial) for variable in variables]

    def reached(variable: int) -> Interval:
        found = Interval(variables[variable].initial, variables[variable].initial)
        for update in updates[variable]:
            after = range_after(task, update, box)
            if after.low <= after.high and found.hull(after) != found:  # it applies in the box
                # What never adds cannot set a new high, and what never takes no new low.
                change = range_after(task, update._replace(variable=COST), box)
                low = after.low if change.low < 0 else found.low
                found = found.hull(Interval(low, after.high if change.high > 0 else found.high))
        low, high = (
            end if _is_modest(end) else far for end, far in zip(found, Interval(), strict=True)
        )
        return Interval(low, high).whole() if variables[variable].is_whole else Interval(low, high)

    pending, times_grown = set(range(len(variables))), [0] * len(variables)
    while pending:
        variable = pending.pop()
        old = box[variable]
        if (new := old.hull(reached(variable))) != old:
            times_grown[variable] += 1
            box[variable] = new if times_grown[variable] < tuning.WIDENING else _widened(old, new)
            pending |= readers[variable]
    # The box is now closed under every action, and it stays so while it shrinks.
    for _ in range(tuning.NARROWINGS):
        before = list(box)
        for variable in range(len(variables)):
            box[variable] = box[variable].meet(reached(variable))
        if box == before:
            break
    return box


def _is_modest(end: End) -> bool:
    return isinstance(end, float) or max(abs(end.numerator), end.denominator) < 2**256


def _widened(old: Interval, new: Interval) -> Interval:
    """An end that moves goes to 0, or if it is past 0, to infinity."""
    return Interval(
        old.low if new.low == old.low else 0 if new.low >= 0 else -inf,
        old.high if new.high == old.high else 0 if new.high <= 0 else inf,
    )


def _variables_read(update: Update) -> set[int]:
    parts = [p for effect in update.effects for p in (effect.amount, effect.divisor)]
    return {variable for part in (*parts, *update.given) for variable in part.variables}


def _relevant_part(update: Update) -> Update:
    """Without the preconditions on other variables, so that more updates are the same."""
    read = _variables_read(update._replace(given=())) | {update.variable}
    return update._replace(given=tuple(p for p in update.given if not read.isdisjoint(p.variables)))
