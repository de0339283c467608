"""The numeric part of a task: variables, the conditions that read them, and effects.

It is in a normal form. A condition is a derived fact that says `polynomial >= 0`, so an equation is
two facts. Every effect adds: `x := e` is `x += e - x`. What would be undefined, divide by zero or
assign twice is ruled out by ordinary preconditions. Each variable is counted in the largest unit
that keeps it whole, so all numbers are ints unless the task has the feature `FRACTIONS`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

from satplan.errors import is_too_large, too_many_digits
from satplan.task.features import Feature
from satplan.task.polynomials import ONE, Number, Polynomial, exact

COST = -1
"""In place of a variable, for an effect that adds to its action's cost."""


class NumericVariable(NamedTuple):
    name: str
    """Such as `(fuel truck)`."""
    initial: Number
    unit: Number = 1
    """Positive. The value as the user writes it is the task's value times this."""
    is_whole: bool = True
    """Whether its value is an int in every state."""


def value_flag(variable_name: str) -> str:
    """The fluent of a variable that starts undefined. While this is false, the value is 0."""
    return f"<{variable_name} has a value>"


class NumericCondition(NamedTuple):
    fact: int
    """It holds just when the polynomial is not negative. It is the head of no rule."""
    polynomial: Polynomial
    is_strict: bool = False
    """Whether 0 is too little. Only for a polynomial whose value need not be whole."""

    def holds(self, values: Sequence[Number]) -> bool:
        value = self.polynomial.value(values)
        return value > 0 if self.is_strict else value >= 0


class NumericEffect(NamedTuple):
    """Adds `amount / divisor` if `condition` held. All three read the state before the action."""

    variable: int
    amount: Polynomial
    condition: tuple[int, ...] = ()
    """Literals."""
    divisor: Polynomial = ONE
    """Equal to `ONE`, or else not constant."""

    @property
    def is_constant(self) -> bool:
        """Whether it adds the same in every state."""
        return not (self.condition or self.amount.variables or self.divisor.variables)

    def change(self, values: Sequence[Number]) -> Number:
        amount = self.amount.value(values)
        return Fraction(amount, self.divisor.value(values)) if self.divisor.variables else amount


@dataclass(frozen=True, eq=False)
class Numbers:
    variables: Sequence[NumericVariable] = ()
    conditions: Sequence[NumericCondition] = ()
    """Sorted by fact. They are settled before any rule runs."""
    effects: Sequence[tuple[NumericEffect, ...]] = ()
    """For each action, or empty if the task has no numbers. Effects on one variable add up, and
    those without a condition or a divisor are merged into one."""
    cost_may_fall: bool = False
    """If not, an action's effects on `COST` add up to 0 or more in every reachable state."""

    def __bool__(self) -> bool:
        return bool(self.variables or self.conditions or self.effects)

    def effects_of(self, action: int) -> tuple[NumericEffect, ...]:
        return self.effects[action] if self.effects else ()

    @cached_property
    def by_fact(self) -> dict[int, NumericCondition]:
        return {condition.fact: condition for condition in self.conditions}

    @cached_property
    def features(self) -> Feature:
        if not self:
            return Feature.NONE
        effects = {effect for each in self.effects for effect in each}
        polynomials = list(self._polynomials(effects))
        divides = any(effect.divisor.variables for effect in effects)
        used = {
            Feature.NUMBERS: True,
            Feature.NONLINEAR: divides or any(p.degree > 1 for p in polynomials),
            Feature.FRACTIONS: divides
            or not all(variable.is_whole for variable in self.variables)
            or any(c.denominator > 1 for p in polynomials for _, c in p.terms),
            Feature.VARIABLE_COSTS: any(effect.variable == COST for effect in effects),
            Feature.FALLING_COSTS: self.cost_may_fall,
        }
        return Feature.union(used)

    def _polynomials(self, effects: set[NumericEffect]) -> Iterator[Polynomial]:
        yield from (condition.polynomial for condition in self.conditions)
        yield from (effect.amount for effect in effects)

    def with_variables(self, kept: Sequence[int]) -> "Numbers":
        """With only these, which ascend. What is kept must read no others."""
        if len(kept) == len(self.variables) > 0:
            return self
        number = {old: new for new, old in enumerate(kept)} | {COST: COST}

        @cache
        def renamed(polynomial: Polynomial) -> Polynomial:
            return Polynomial(tuple((tuple(number[v] for v in m), c) for m, c in polynomial.terms))

        effects = [
            tuple(
                NumericEffect(number[variable], renamed(amount), condition, renamed(divisor))
                for variable, amount, condition, divisor in each
                if variable in number
            )
            for each in self.effects
        ]
        return replace(
            self,
            variables=[self.variables[variable] for variable in kept],
            conditions=[c._replace(polynomial=renamed(c.polynomial)) for c in self.conditions],
            effects=effects if kept or any(effects) else (),
        )

    def checked(self, variable: int, value: Number) -> Number:
        if is_too_large(value):
            raise too_many_digits(self.variables[variable].name)
        return exact(value)


class NumericState(frozenset[int]):
    """The facts that are true, and the value of each variable."""

    values: tuple[Number, ...]

    def __eq__(self, other: object) -> bool:
        return frozenset.__eq__(self, other) is True and self.values == values_in(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return frozenset.__hash__(self) ^ hash(self.values)


def values_in(state: object) -> tuple[Number, ...]:
    return state.values if isinstance(state, NumericState) else ()


class Metric(NamedTuple):
    """How the user's metric follows from a plan's cost, which is a sum from 0 to be minimised."""

    start: Number = 0
    factor: Number = 1
    """Negative under `maximize`, and a fraction where costs are no finite decimals."""

    def __bool__(self) -> bool:
        return self != (0, 1)
