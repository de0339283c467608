"""Reading and checking a GOAP model file."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from satplan.errors import InputError
from satplan.frontends.goap import SENSING, ModelError
from satplan.frontends.goap.rules import DECLARATIONS, Rules
from satplan.frontends.model_file import convert, error_at
from satplan.problem import Problem

# What a value may be depends on its variable, so the model checks values. These types tell
# editors what to expect.
_NAMES = {"type": "array", "items": {"type": ["string", "integer"]}, "minItems": 1}
_TEXT, _END = {"type": "string"}, {"type": ["integer", "string"]}
_BOUNDS = {
    "type": "object",
    "properties": {"min": _END, "max": _END}
    | {key: {"enum": list(choices)} for key, choices in SENSING.items()},
    "required": ["min", "max"],
    "additionalProperties": False,
}
_ROWS = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
_PIECES = {"anyOf": [{"type": "boolean"}, _NAMES]}
_BOARD = {
    "properties": {"rows": _ROWS, "goal": _ROWS, "walls": _TEXT, "pieces": _PIECES}
    | {"legend": {"type": "object"}, "directions": {"type": "object"}},
    "additionalProperties": False,
}
_Declaration = Annotated[Any, msgspec.Meta(extra_json_schema={"anyOf": [_BOUNDS, _NAMES, _TEXT]})]
_Objects = Annotated[Any, msgspec.Meta(extra_json_schema={"anyOf": [_NAMES, _TEXT]})]
_Cost = Annotated[Any, msgspec.Meta(extra_json_schema={"type": ["number", "string"], "minimum": 0})]
_Conditions = str | dict[str, Any] | list[str | dict[str, Any]]


class ActionEntry(msgspec.Struct, forbid_unknown_fields=True):
    """An action. It applies when all that it requires holds and its effects stay in range."""

    parameters: dict[str, _Objects] = msgspec.field(default={}, name="for")
    let: dict[str, Any] = {}
    requires: _Conditions = {}
    effects: dict[str, Any] | list[dict[str, Any]] = {}
    cost: _Cost = 1


class GoapFile(msgspec.Struct, forbid_unknown_fields=True):
    """A GOAP problem. Booleans need no declaration, and are false unless `initial` says so."""

    kind: Literal["goap"]
    goal: _Conditions = {}
    actions: dict[str, ActionEntry] = {}
    objects: dict[str, _Objects] = {}
    tables: dict[str, Any] = {}
    variables: dict[str, _Declaration] = {}
    let: dict[str, Any] = {}
    board: Annotated[dict[str, Any], msgspec.Meta(extra_json_schema=_BOARD)] = {}
    initial: dict[str, Any] = {}
    name: str | None = None
    schema: str | None = msgspec.field(default=None, name="$schema")


def read(data: dict[str, Any], path: str, text: str) -> Problem:
    return read_rules(data, path, text)[1]


def read_rules(data: dict[str, Any], path: str, text: str) -> tuple[Rules, Problem]:
    try:
        _check_actions(data.get("actions"), path)
        file = convert(data, GoapFile, path, text)
        if "goal" not in data and "goal" not in file.board:
            raise ModelError.at(
                (), "missing key 'goal'; in TOML it must come before any [table]", "goal"
            )
        declared = {key: getattr(file, key) for key in DECLARATIONS}
        rules = Rules(declared, [*data.get("actions", {}).items()], file.initial)
        rules.model.name, rules.model.path = file.name or Path(path).stem, path
        rules.model.locate = partial(_locate, path, text)
        return rules, rules.pose(file.initial, file.goal)
    except ModelError as error:
        raise error_at(error.cause, path, text, error.keys) from None
    except InputError as error:
        error.file = path
        raise


def _locate(path: str, text: str, cause: str, keys: Sequence[str]) -> InputError:
    return error_at(cause, path, text, keys)


def _check_actions(actions: object, path: str) -> None:
    """One at a time, because msgspec does not say which entry of a table is at fault."""
    for name, entry in actions.items() if isinstance(actions, Mapping) else ():
        try:
            convert(entry, ActionEntry, path, "")
        except InputError as error:
            fault = ModelError.at(("actions", name), error.cause)
            fault.keys += tuple(re.findall(r"(?<=^unknown key ')[^']*|^\w+(?=:)", error.cause))
            raise fault from None
