"""A checked set of variables and actions, and what an action means in those terms."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap.values import (
    Boolean,
    Change,
    Integer,
    Kind,
    Test,
    Value,
    declare,
    plain,
)
from satplan.model.calls import join_call, split_call
from satplan.options import parse_cost

Written = Mapping[str, object]
"""Conditions by name, as in a file: `{"armed": True, "arrows": ">= 1"}`."""

_MAX_WHOLE_COST = 10**12
"""`task.MAX_ACTION_COST`, which cannot be imported without numpy."""

_Parsed = TypeVar("_Parsed")


class ModelError(InputError):
    """Bad input that knows its keys, by which a file's reader finds the line."""

    keys: tuple[str, ...] = ()

    @staticmethod
    def at(keys: tuple[str, ...], cause: str) -> "ModelError":
        error = ModelError(f"{'.'.join(map(str, keys))}: {cause}")
        error.keys = keys
        return error


class Operator(NamedTuple):
    """An action, parsed."""

    name: str
    requires: dict[str, Test]
    effects: dict[str, Change]
    cost: Decimal

    @property
    def call(self) -> str:
        """Its name in plans."""
        return join_call(split_call(self.name))


@dataclass(frozen=True)
class Model:
    kinds: dict[str, Kind]
    operators: list[Operator]

    @staticmethod
    def of(variables: Written, actions: Iterable[tuple[str, Written, Written, object]]) -> "Model":
        """Each action is its name, requirements, effects and cost."""
        kinds = {
            plain(name): _parse(declare, v, "variables", name) for name, v in variables.items()
        }
        operators: dict[str, Operator] = {}
        for name, requires, effects, cost in actions:
            keys = "actions", name
            for condition in (*requires, *effects):
                kinds.setdefault(plain(condition), Boolean())
            operator = Operator(
                _parse(_action_name, name, *keys),
                {
                    plain(c): _parse(kinds[c].test, v, *keys, "requires", c)
                    for c, v in requires.items()
                },
                {
                    plain(c): _parse(kinds[c].change, v, *keys, "effects", c)
                    for c, v in effects.items()
                },
                _parse(_cost, cost, *keys, "cost"),
            )
            twin = operators.setdefault(operator.call.casefold(), operator)
            if twin is not operator:
                raise ModelError.at(keys, f"a plan could not tell this action from '{twin.name}'")
        return Model(kinds, list(operators.values()))

    def state(self, written: Written, key: str = "initial") -> dict[str, Value]:
        """A value for every variable, and for the further booleans that `written` names."""
        state: dict[str, Value] = dict.fromkeys(self.kinds, False)
        for name, value in written.items():
            state[plain(name)] = _parse(self.kinds.get(name, Boolean()).value, value, key, name)
        for name, kind in self.kinds.items():
            if name not in written and not isinstance(kind, Boolean):
                raise ModelError.at(
                    (key,), f"'{name}' needs a value; only booleans may be left out"
                )
        return state

    def goal(self, written: Written, known: Iterable[str] = ()) -> dict[str, Test]:
        """`known` are further booleans, which no action mentions."""
        kinds = dict.fromkeys(known, Boolean()) | self.kinds
        for name in written:
            if name not in kinds:
                nearest = did_you_mean(str(name), kinds)
                raise ModelError.at(("goal", name), f"'{name}' appears nowhere else{nearest}")
        return {
            plain(name): _parse(kinds[name].test, v, "goal", name) for name, v in written.items()
        }

    def whole_costs(self) -> tuple[list[int], int]:
        """The costs as whole numbers, and by how many decimal places they were shifted."""
        ratios = [operator.cost.as_integer_ratio() for operator in self.operators]
        decimals = 0
        for _, denominator in ratios:
            while 10**decimals % denominator and decimals < 100:
                decimals += 1
        costs = [numerator * 10**decimals // denominator for numerator, denominator in ratios]
        for operator, cost in zip(self.operators, costs, strict=True):
            if cost > _MAX_WHOLE_COST or decimals == 100:
                cause = f"to {decimals} decimal places, this has over 12 digits; round the costs"
                raise ModelError.at(("actions", operator.name, "cost"), cause)
        return costs, decimals

    def needs(self, operator: Operator) -> list[tuple[str, Test]]:
        """Its requirements, and the tests that keep its increments within range."""
        needs = list(operator.requires.items())
        for name, change in operator.effects.items():
            kind, step = self.kinds[name], change.value
            if change.is_increment and isinstance(kind, Integer) and isinstance(step, int):
                limit = f"<= {kind.max - step}" if step > 0 else f">= {kind.min - step}"
                needs.append((name, kind.test(limit)))
        return needs


def unmet(tests: Iterable[tuple[str, Test]], state: Mapping[str, Value]) -> list[tuple[str, Test]]:
    return [(name, test) for name, test in tests if not test.holds(state[name])]


def changed_by(operator: Operator, state: Mapping[str, Value]) -> dict[str, Value]:
    """The new values of the variables that it names."""
    return {name: change.applied_to(state[name]) for name, change in operator.effects.items()}


def _parse(parse: Callable[[object], _Parsed], written: object, *keys: str) -> _Parsed:
    try:
        return parse(written)
    except InputError as error:
        raise ModelError.at(keys, error.cause) from None


def _action_name(name: object) -> str:
    # A semicolon starts a comment in a plan file.
    if not (isinstance(name, str) and split_call(name) and name.isprintable()) or ";" in name:
        raise InputError("an action's name must be printable text without ';'")
    return plain(name)


def _cost(written: object) -> Decimal:
    return parse_cost(str(written), "a cost")
