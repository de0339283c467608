"""Goal-oriented action planning: the model of some actions over named booleans, integers and
enums, from what files and games write about them.

Here are the constants, and the tests and changes that need no expression. `vocabulary` and `board`
read declarations, `parser` reads expressions, and `rules` puts them together.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from enum import EnumType
from fractions import Fraction
from numbers import Real
from typing import Any, TypeGuard, TypeVar

from satplan.errors import InputError, did_you_mean
from satplan.model.calls import show_value, split_call
from satplan.model.expressions import Assignment, Comparison, Fluent, Number, Value
from satplan.model.schemas import Boolean, Enum, Integer, Kind
from satplan.options import parse_cost

Keys = tuple[str, ...]
"""The way to an entry of a file, outermost first."""

Written = Mapping[str, object]
"""Conditions by name, as in a file: `{"armed": True, "arrows": ">= 1"}`."""

_Parsed = TypeVar("_Parsed")

MAX_INTEGER = 10**9
MAX_ENUM_VALUES = 1000

SENSING: dict[str, tuple[object, ...]] = {
    "clamp": (False, True, "sensed"),
    "round": (False, "down", "up", "nearest"),
}
"""What an integer may say of the values that a game senses. `clamp = true` is also for effects."""

BOOLEAN, _ANY_INTEGER = Boolean(), Integer(-MAX_INTEGER, MAX_INTEGER)

_NUMBER = r"\s*([-+]?[0-9]{1,18})\s*"
_COMPARISON = re.compile(rf"\s*(==?|!=|<=?|>=?){_NUMBER}")
_RESPELLED = {"<": ("<=", -1), ">": (">=", 1), "==": ("=", 0)}
INTERVAL = re.compile(rf"{_NUMBER}\.\.{_NUMBER}")
_INCREMENT = re.compile(rf"\s*([-+])={_NUMBER}")
_NAMED = re.compile(r"(==?|!=)?(.*)", re.DOTALL)


class ModelError(InputError):
    """Bad input that knows its keys, by which a file's reader finds the line."""

    keys: Keys = ()

    @staticmethod
    def at(keys: Keys, cause: str, *words: str) -> "ModelError":
        """The `words` are where in that entry the fault lies."""
        error = ModelError(f"{'.'.join(map(str, keys))}: {cause}" if keys else cause)
        error.keys = (*map(str, keys), *words)
        return error


def read_state(
    kinds: Mapping[str, Kind], entries: Iterable[tuple[Keys, str, object]], key: str = "initial"
) -> dict[Fluent, Value]:
    values: dict[str, Value] = {name: False for name in kinds if isinstance(kinds[name], Boolean)}
    for keys, name, value in entries:
        values[name] = at_key(keys, read_value, _kind(kinds, keys, name), value)
    for name in kinds:
        if name not in values:
            error = ModelError.at((key,), f"'{name}' needs a value; only booleans may be left out")
            error.keys = "variables", name.partition("[")[0], key  # a board may be all the start
            raise error
    return {Fluent(name): values[name] for name in kinds}


def read_goal(kinds: Mapping[str, Kind], keys: Keys, name: str, test: object) -> Comparison:
    return at_key(keys, read_comparison, _kind(kinds, keys, name), test, name)


def _kind(kinds: Mapping[str, Kind], keys: Keys, name: str) -> Kind:
    if name not in kinds:
        raise ModelError.at(keys, f"'{name}' appears nowhere else{did_you_mean(str(name), kinds)}")
    return kinds[name]


def at_key(keys: Keys, parse: Callable[..., _Parsed], *arguments: Any) -> _Parsed:
    try:
        return parse(*arguments)
    except ModelError:
        raise
    except InputError as error:
        raise ModelError.at(keys, error.cause) from None


def action_name(name: object) -> str:
    # A semicolon starts a comment in a plan file.
    if not (isinstance(name, str) and split_call(name) and name.isprintable()) or ";" in name:
        raise InputError("an action's name must be printable text without ';'")
    return " ".join(split_call(name))


def read_cost(written: object) -> Number:
    cost = parse_cost(str(written), "a cost")
    return int(cost) if cost == int(cost) else Fraction(cost)


def read_value(kind: Kind, written: object, forms: str = "") -> Value:
    """An enum without names takes any. `forms` tells what else might have been written."""
    if isinstance(kind, Integer):
        return _whole(kind, written, forms)
    if isinstance(kind, Enum):
        if isinstance(written, str) and (written in kind.names or not kind.names):
            return plain(written)
        if is_number(written) and written in kind.names:
            return int(written)
        names = [*map(str, kind.names)]
        shown = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
        nearest = did_you_mean(str(written)[:100], names)
        raise InputError(f"expected one of {shown or 'the names'}, not {_quote(written)}{nearest}")
    if isinstance(written, bool):
        return written
    hint = "integers and enums are declared under 'variables'"
    raise InputError(f"expected true or false, not {_quote(written)}; {hint}")


def read_comparison(kind: Kind, written: object, name: str) -> Comparison:
    fluent = Fluent(plain(name))
    if isinstance(kind, Integer) and isinstance(written, str):
        if match := INTERVAL.fullmatch(written):
            low, high = int(match[1]), int(match[2])
            if low == high:
                return Comparison(fluent, "=", low)
            return Comparison(fluent, "in", range(low, high + 1))
        if match := _COMPARISON.fullmatch(written):
            sign, shift = _RESPELLED.get(match[1], (match[1], 0))
            return Comparison(fluent, sign, int(match[2]) + shift)
    elif isinstance(kind, Enum):
        if isinstance(written, list | tuple) and written:
            return Comparison(fluent, "in", [*{read_value(kind, v): None for v in written}])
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
    if isinstance(written, Mapping) and written.keys() - {*SENSING} == {"min", "max"}:
        low, high = _whole(_ANY_INTEGER, written["min"]), _whole(_ANY_INTEGER, written["max"])
        if low > high:
            raise InputError(f"min is {low}, which is above max, {high}")
        for key, choices in SENSING.items():
            if (value := written.get(key, choices[0])) not in choices or type(value) not in (
                bool,
                str,
            ):
                forms = " or ".join(map(_quote, choices))
                raise InputError(f"{key} is {forms}, not {_quote(value)}")
        return Integer(low, high, written.get("clamp") is True)
    if not isinstance(written, list | tuple) or not all(isinstance(v, str) for v in written):
        raise InputError('expected { min = 0, max = 3 }, "bool", or names such as ["a", "b"]')
    if not 0 < len(written) <= MAX_ENUM_VALUES:
        raise InputError(f"an enum has from 1 to {MAX_ENUM_VALUES} values, not {len(written)}")
    for name in written:
        if not name or name != name.strip() or name.startswith(("=", "!=")):
            raise InputError(f"{name!r} cannot name a value")
        if written.count(name) > 1:
            raise InputError(f"the value {name!r} is listed twice")
    return Enum(tuple(map(plain, written)))


def kind_of_objects(objects: Sequence[str | int]) -> Kind:
    """Whole numbers in a row make an integer."""
    if isinstance(first := objects[0], int) and [*objects] == [*range(first, first + len(objects))]:
        return declare(range(first, first + len(objects)))
    if len(objects) > MAX_ENUM_VALUES:
        raise InputError(f"an enum has from 1 to {MAX_ENUM_VALUES} values, not {len(objects)}")
    return Enum(tuple(objects))


def kind_of(value: object) -> Kind:
    """The widest kind that has this value, for when there is no declaration to go by."""
    if isinstance(value, str):
        return Enum(())
    return _ANY_INTEGER if is_number(value) else BOOLEAN


def plain(name: object) -> str:
    """A name without its subclass, such as a game's StrEnum, which a worker could not unpickle."""
    if not isinstance(name, str):
        raise InputError(f"a condition is named by a string, not by {name!r}")
    return str.__str__(name)


def _whole(kind: Integer, written: object, forms: str = "") -> int:
    """Exporters write 3 as 3.0, which is as good."""
    if is_number(written) and kind.min <= written <= kind.max and written == int(written):
        return int(written)
    wanted = f"a whole number from {kind.min} to {kind.max}{forms}"
    raise InputError(f"expected {wanted}, not {_quote(written)}")


def is_number(written: object) -> TypeGuard[float]:
    if type(written) in (int, float):  # far quicker than asking the abstract class
        return written == written
    is_real = isinstance(written, Real | Decimal) and not isinstance(written, bool)
    return is_real and written == written  # NaN is not


def _quote(written: object) -> str:
    return (repr(written) if isinstance(written, str) else show_value(written))[:60]
