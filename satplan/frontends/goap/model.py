"""The model of some variables and actions, as files and games write them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap.values import (
    BOOLEAN,
    declare,
    plain,
    read_assignment,
    read_comparison,
    read_value,
)
from satplan.model.calls import Notation, split_call
from satplan.model.costs import MAX_WHOLE_COST, decimals_of, is_decimal
from satplan.model.expressions import TRUE, Comparison, Fluent, Junction, Number, Value
from satplan.model.schemas import Boolean, Effect, Kind, Model, Schema
from satplan.options import parse_cost
from satplan.problem import Problem

Written = Mapping[str, object]
"""Conditions by name, as in a file: `{"armed": True, "arrows": ">= 1"}`."""

_Parsed = TypeVar("_Parsed")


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
