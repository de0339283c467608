"""Goal-oriented action planning: the model of some actions over named booleans, integers and
enums, from what files and games write about them."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from enum import EnumType
from fractions import Fraction
from numbers import Real
from typing import Any, TypeGuard, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.model.calls import Notation, show_value, split_call
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.expressions import TRUE, Assignment, Comparison, Fluent, Junction, Number, Value
from satplan.model.schemas import Boolean, Effect, Enum, Integer, Kind, Model, Schema
from satplan.options import parse_cost
from satplan.problem import Problem

Written = Mapping[str, object]
"""Conditions by name, as in a file: `{"armed": True, "arrows": ">= 1"}`."""

_Parsed = TypeVar("_Parsed")

MAX_INTEGER = 10**9
MAX_ENUM_VALUES = 1000

BOOLEAN, _ANY_INTEGER = Boolean(), Integer(-MAX_INTEGER, MAX_INTEGER)

_NUMBER = r"\s*([-+]?[0-9]{1,18})\s*"
_COMPARISON = re.compile(rf"\s*(==?|!=|<=?|>=?){_NUMBER}")
_RESPELLED = {"<": ("<=", -1), ">": (">=", 1), "==": ("=", 0)}
_INTERVAL = re.compile(rf"{_NUMBER}\.\.{_NUMBER}")
_INCREMENT = re.compile(rf"\s*([-+])={_NUMBER}")
_NAMED = re.compile(r"(==?|!=)?(.*)", re.DOTALL)


class ModelError(InputError):
    """Bad input that knows its keys, by which a file's reader finds the line."""

    keys: tuple[str, ...] = ()

    @staticmethod
    def at(keys: tuple[str, ...], cause: str) -> "ModelError":
        error = ModelError(f"{'.'.join(map(str, keys))}: {cause}")
        error.keys = keys
        return error


class GoapNotation(Notation):
    """An action's name may have several words. Its case is kept, but does not count."""

    kind = "goap"

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name.casefold(): name for name in names}

    def words(self, action: str) -> list[str]:
        name = " ".join(split_call(action))
        return [self._names.get(name.casefold(), name)]


def build_model(
    variables: Written, actions: Iterable[tuple[str, Written, Written, object]]
) -> Model:
    """Without start or goal. Each action is its name, requirements, effects and cost."""
    kinds = {plain(name): _parse(("variables", name), declare, v) for name, v in variables.items()}
    schemas: dict[str, Schema] = {}
    names: dict[str, str] = {}
    costs: dict[str, Number] = {}
    for name, requires, effects, cost in actions:
        keys = "actions", name
        for condition in (*requires, *effects):
            kinds.setdefault(plain(condition), BOOLEAN)
        call = _parse(keys, _action_name, name)
        needs = [
            _parse((*keys, "requires", c), read_comparison, kinds[c], v, c)
            for c, v in requires.items()
        ]
        sets = [
            _parse((*keys, "effects", c), read_assignment, kinds[c], v, c)
            for c, v in effects.items()
        ]
        costs[name] = _parse((*keys, "cost"), _cost, cost)
        if twin := names.get(call.casefold()):
            raise ModelError.at(keys, f"a plan could not tell this action from '{twin}'")
        names[call.casefold()] = name
        effect = Effect({}, TRUE, [], [costs[name]], sets)
        schemas[call] = Schema(call, {}, Junction(True, tuple(needs)), [effect])
    decimals = decimals_of(costs.values())
    for name, amount in costs.items():
        if amount * 10**decimals > MAX_WHOLE_COST or not is_decimal(amount):
            cause = f"to {decimals} decimal places, this has over 12 digits; round the costs"
            raise ModelError.at(("actions", name, "cost"), cause)
    return Model("goap", schemas, kinds=kinds, has_metric=True, is_pruned=False)


def pose(model: Model, initial: Written, goal: Written) -> Problem:
    """`initial` may name further booleans, which no action mentions."""
    values = read_state(model.kinds, initial)
    kinds = {name: model.kinds.get(name, BOOLEAN) for name, _ in values}
    wanted = Junction(True, tuple(read_goal(kinds, goal)))
    posed = replace(model, kinds=kinds, values=values, goal=wanted)
    return Problem(posed, GoapNotation(model.schemas))


def read_state(kinds: dict[str, Kind], state: Written, key: str = "initial") -> dict[Fluent, Value]:
    values: dict[Fluent, Value] = dict.fromkeys(map(Fluent, kinds), False)
    for name, value in state.items():
        kind = kinds.get(name, BOOLEAN)
        values[Fluent(plain(name))] = _parse((key, name), read_value, kind, value)
    for name, kind in kinds.items():
        if name not in state and not isinstance(kind, Boolean):
            raise ModelError.at((key,), f"'{name}' needs a value; only booleans may be left out")
    return values


def read_goal(kinds: Mapping[str, Kind], goal: Written) -> list[Comparison]:
    for name in goal:
        if name not in kinds:
            nearest = did_you_mean(str(name), kinds)
            raise ModelError.at(("goal", name), f"'{name}' appears nowhere else{nearest}")
    return [
        _parse(("goal", name), read_comparison, kinds[name], v, name) for name, v in goal.items()
    ]


def _parse(keys: tuple[str, ...], parse: Callable[..., _Parsed], *arguments: Any) -> _Parsed:
    try:
        return parse(*arguments)
    except InputError as error:
        raise ModelError.at(keys, error.cause) from None


def _action_name(name: object) -> str:
    # A semicolon starts a comment in a plan file.
    if not (isinstance(name, str) and split_call(name) and name.isprintable()) or ";" in name:
        raise InputError("an action's name must be printable text without ';'")
    return " ".join(split_call(name))


def _cost(written: object) -> Number:
    cost = parse_cost(str(written), "a cost")
    return int(cost) if cost == int(cost) else Fraction(cost)


def read_value(kind: Kind, written: object, forms: str = "") -> Value:
    """An enum without names takes any. `forms` tells what else might have been written."""
    if isinstance(kind, Integer):
        return _whole(kind, written, forms)
    if isinstance(kind, Enum):
        if isinstance(written, str) and (written in kind.names or not kind.names):
            return plain(written)
        shown = ", ".join(kind.names[:10]) + (", ..." if len(kind.names) > 10 else "")
        nearest = did_you_mean(str(written)[:100], kind.names)
        raise InputError(f"expected one of {shown or 'the names'}, not {_quote(written)}{nearest}")
    if isinstance(written, bool):
        return written
    hint = "integers and enums are declared under 'variables'"
    raise InputError(f"expected true or false, not {_quote(written)}; {hint}")


def read_comparison(kind: Kind, written: object, name: str) -> Comparison:
    fluent = Fluent(plain(name))
    if isinstance(kind, Integer) and isinstance(written, str):
        if match := _INTERVAL.fullmatch(written):
            low, high = int(match[1]), int(match[2])
            if low == high:
                return Comparison(fluent, "=", low)
            return Comparison(fluent, "in", range(low, high + 1))
        if match := _COMPARISON.fullmatch(written):
            sign, shift = _RESPELLED.get(match[1], (match[1], 0))
            return Comparison(fluent, sign, int(match[2]) + shift)
    elif isinstance(kind, Enum):
        if isinstance(written, list | tuple) and written:
            return Comparison(fluent, "in", [*{str(read_value(kind, v)): None for v in written}])
        if isinstance(written, str) and (match := _NAMED.fullmatch(written.strip())):
            sign = "!=" if match[1] == "!=" else "="
            return Comparison(fluent, sign, read_value(kind, match[2].strip()))
    return Comparison(fluent, "=", read_value(kind, written, ' or a test such as ">= 1" or "2..5"'))


def read_assignment(kind: Kind, written: object, name: str) -> Assignment:
    fluent = Fluent(plain(name))
    match = _INCREMENT.fullmatch(written) if isinstance(written, str) else None
    if match and isinstance(kind, Integer):
        return Assignment(fluent, "+=", int(match[2]) * (-1 if match[1] == "-" else 1))
    return Assignment(fluent, "=", read_value(kind, written, ' or a change such as "+= 1"'))


def declare(written: object) -> Kind:
    """The kind that an entry of `variables` declares."""
    if isinstance(written, EnumType):
        written = list(written)
    if isinstance(written, range) and written.step == 1:
        written = {"min": written.start, "max": written.stop - 1}
    if isinstance(written, Mapping) and written.keys() == {"min", "max"}:
        low, high = _whole(_ANY_INTEGER, written["min"]), _whole(_ANY_INTEGER, written["max"])
        if low > high:
            raise InputError(f"min is {low}, which is above max, {high}")
        return Integer(low, high)
    if not isinstance(written, list | tuple) or not all(isinstance(v, str) for v in written):
        raise InputError('expected { min = 0, max = 3 } or a list of names such as ["a", "b"]')
    if not 0 < len(written) <= MAX_ENUM_VALUES:
        raise InputError(f"an enum has from 1 to {MAX_ENUM_VALUES} values, not {len(written)}")
    for name in written:
        if not name or name != name.strip() or name.startswith(("=", "!=")):
            raise InputError(f"{name!r} cannot name a value")
        if written.count(name) > 1:
            raise InputError(f"the value {name!r} is listed twice")
    return Enum(tuple(map(plain, written)))


def kind_of(value: object) -> Kind:
    """The widest kind that has this value, for when there is no declaration to go by."""
    if isinstance(value, str):
        return Enum(())
    return _ANY_INTEGER if _is_number(value) else BOOLEAN


def plain(name: object) -> str:
    """A name without its subclass, such as a game's StrEnum, which a worker could not unpickle."""
    if not isinstance(name, str):
        raise InputError(f"a condition is named by a string, not by {name!r}")
    return str.__str__(name)


def _whole(kind: Integer, written: object, forms: str = "") -> int:
    """Exporters write 3 as 3.0, which is as good."""
    if _is_number(written) and kind.min <= written <= kind.max and written == int(written):
        return int(written)
    wanted = f"a whole number from {kind.min} to {kind.max}{forms}"
    raise InputError(f"expected {wanted}, not {_quote(written)}")


def _is_number(written: object) -> TypeGuard[float]:
    is_number = isinstance(written, Real | Decimal) and not isinstance(written, bool)
    return is_number and written == written  # NaN is not


def _quote(written: object) -> str:
    return (repr(written) if isinstance(written, str) else show_value(written))[:60]
