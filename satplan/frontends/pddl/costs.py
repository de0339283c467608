"""The exact cost of one action."""

import operator
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, reduce

from satplan.errors import InputError
from satplan.frontends.pddl.model import (
    ALWAYS,
    Amount,
    Arithmetic,
    Call,
    Definition,
    Number,
    Schema,
    terms_in,
)
from satplan.frontends.pddl.world import Binding, World
from satplan.model.calls import join_call

_MAX_DECIMALS = 40
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Prices:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition

    def of(self, schema: Schema, binding: Binding) -> Number:
        if not self._definition.has_metric:
            return 1
        total: Number = 0
        try:
            for variables, condition, _, costs in schema.effects:
                if costs:
                    instances = [binding]
                    if variables or condition != ALWAYS:
                        instances = self._start.instances(variables, condition, binding)
                    total += sum(self._value(cost, each) for cost in costs for each in instances)
        except KeyError as missing:
            call = join_call([missing.args[0].function, *missing.args[0].terms])
            raise self._error(schema, binding, f"needs {call}, which :init leaves out") from None
        except ZeroDivisionError:
            raise self._error(schema, binding, "divides by zero") from None
        if total < 0:
            raise self._error(schema, binding, "is negative")
        if 10**_MAX_DECIMALS % total.denominator or total > 10**_MAX_DECIMALS:
            cause = f"cannot be written with {_MAX_DECIMALS} digits on each side of the point"
            raise self._error(schema, binding, cause)
        return total

    @cached_property
    def _start(self) -> World:
        """The conditions of costs are static, so any state decides them."""
        return World(self._definition)

    def _value(self, amount: Amount, binding: Binding) -> Number:
        if isinstance(amount, Call):
            objects = tuple([binding.get(term, term) for term in amount.terms])
            return self._definition.values[Call(amount.function, objects)]
        if isinstance(amount, Arithmetic):
            values = [Fraction(self._value(part, binding)) for part in amount.operands]
            return reduce(_OPERATORS[amount.operator], values)
        return amount

    def _error(self, schema: Schema, binding: Binding, fault: str) -> InputError:
        action = join_call([schema.name, *binding.values()])
        definition = self._definition
        return InputError(f"the cost of {action} {fault}", definition.path, definition.init_line)


def cost_terms(schema: Schema) -> set[str]:
    """The terms on which the action's cost depends."""
    terms: set[str] = set()
    for effect in schema.effects:
        pending = list(effect.costs)
        if pending:
            terms |= terms_in(effect.condition)
        for amount in pending:
            if isinstance(amount, Call):
                terms.update(amount.terms)
            elif isinstance(amount, Arithmetic):
                pending += amount.operands
    return terms


def decimals_of(cost: Number) -> int:
    return next(d for d in range(_MAX_DECIMALS + 1) if 10**d % cost.denominator == 0)


def as_written(cost: Number) -> int | Decimal:
    decimals = decimals_of(cost)
    return Decimal(f"{int(cost * 10**decimals)}e-{decimals}") if decimals else int(cost)
