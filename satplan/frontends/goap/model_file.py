"""Reading and checking a GOAP model file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from satplan.errors import InputError
from satplan.frontends.goap import ModelError, build_model, pose
from satplan.frontends.model_file import convert, error_at
from satplan.problem import Problem

# What a value may be depends on its variable, so the model checks values. These types tell
# editors what to expect.
_NAMES = {"type": "array", "items": {"type": "string"}, "minItems": 1}
_BOUNDS = {
    "type": "object",
    "properties": {"min": {"type": "integer"}, "max": {"type": "integer"}},
    "required": ["min", "max"],
    "additionalProperties": False,
}
_SCALAR = {"type": ["boolean", "integer", "string"]}
_Declaration = Annotated[Any, msgspec.Meta(extra_json_schema={"anyOf": [_BOUNDS, _NAMES]})]
_Value = Annotated[Any, msgspec.Meta(extra_json_schema=_SCALAR)]
_Test = Annotated[Any, msgspec.Meta(extra_json_schema={"anyOf": [_SCALAR, _NAMES]})]
_Cost = Annotated[Any, msgspec.Meta(extra_json_schema={"type": "number", "minimum": 0})]


class ActionEntry(msgspec.Struct, forbid_unknown_fields=True):
    """An action. It applies when all that it requires holds and its effects stay in range."""

    requires: dict[str, _Test] = {}
    effects: dict[str, _Value] = {}
    cost: _Cost = 1


class GoapFile(msgspec.Struct, forbid_unknown_fields=True):
    """A GOAP problem. Booleans need no declaration, and are false unless `initial` says so."""

    kind: Literal["goap"]
    goal: dict[str, _Test]
    actions: dict[str, ActionEntry] = {}
    variables: dict[str, _Declaration] = {}
    initial: dict[str, _Value] = {}
    name: str | None = None
    schema: str | None = msgspec.field(default=None, name="$schema")


def read(data: dict[str, Any], path: str, text: str) -> Problem:
    try:
        _check_actions(data.get("actions"), path)
        file = convert(data, GoapFile, path, text)
        actions = [(name, a.requires, a.effects, a.cost) for name, a in file.actions.items()]
        model = build_model(file.variables, actions)
        model.name, model.path = file.name or Path(path).stem, path
        return pose(model, file.initial, file.goal)
    except ModelError as error:
        raise error_at(error.cause, path, text, error.keys) from None


def _check_actions(actions: object, path: str) -> None:
    """One at a time, because msgspec does not say which entry of a table is at fault."""
    for name, entry in actions.items() if isinstance(actions, Mapping) else ():
        try:
            convert(entry, ActionEntry, path, "")
        except InputError as error:
            fault = ModelError.at(("actions", name), error.cause)
            fault.keys += tuple(re.findall(r"(?<=^unknown key ')[^']*|^\w+(?=:)", error.cause))
            raise fault from None
