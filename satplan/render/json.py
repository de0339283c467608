"""Results as JSON, with exact numbers: a cost of 0.3 is `0.3`, and a count keeps every digit."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from json.encoder import encode_basestring_ascii as _quoted
from os import PathLike
from typing import Any

from satplan.results.words import number

_CONSTANTS = {None: "null", True: "true", False: "false"}
_SOLUTION = ("status", "plan", "cost", "length", "lower_bound", "engine", "strategy")
_BESIDE_STATUS = {**dict.fromkeys(_SOLUTION), "cross_check": "skipped", "checked_by": None}


def to_json(result: object, **extra: object) -> str:
    """One line of JSON for a result (a dataclass or a mapping), after the `extra` keys.

    Whatever has a `status` has the other keys of a solution too, so scripts need not test for them.
    """
    members = _members(result)
    if "status" in members:
        members = _BESIDE_STATUS | members
    return _encode({**extra, **members})


def _members(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    return dict(value)


def _encode(value: Any) -> str:
    # The standard encoder would round decimals through float.
    if value is None or isinstance(value, bool):
        return _CONSTANTS[value]
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, float):
        return json.dumps(value)
    if isinstance(value, (int, Decimal)):
        return number(value)
    if isinstance(value, Fraction):  # JSON has no way to write a third
        return number(Decimal(value.numerator) / value.denominator)
    if isinstance(value, PathLike):
        return json.dumps(str(value))
    if is_dataclass(value) or isinstance(value, Mapping):
        pairs = [f"{_quoted(str(key))}: {_encode(v)}" for key, v in _members(value).items()]
        return "{" + ", ".join(pairs) + "}"
    return "[" + ", ".join(map(_encode, value)) + "]"
