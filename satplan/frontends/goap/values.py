"""The kinds of variable, and what may be written about one: a value, a test or a change."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import EnumType
from numbers import Real
from typing import NamedTuple, TypeGuard

from satplan.errors import InputError, did_you_mean

Value = bool | int | str

MAX_INTEGER = 10**9
MAX_ENUM_VALUES = 1000

_FAR = 10**19
_NUMBER = r"\s*([-+]?[0-9]{1,18})\s*"
_COMPARISON = re.compile(rf"\s*(==?|!=|<=?|>=?){_NUMBER}")
_INTERVAL = re.compile(rf"{_NUMBER}\.\.{_NUMBER}")
_INCREMENT = re.compile(rf"\s*([-+])={_NUMBER}")
_NAMED = re.compile(r"(==?|!=)?(.*)", re.DOTALL)


class Test(NamedTuple):
    values: range | tuple[Value, ...]
    negated: bool = False

    def holds(self, value: Value) -> bool:
        return (value in self.values) != self.negated

    def describe(self, name: str) -> str:
        values = self.values
        if isinstance(values, range) and values.stop - values.start != 1:
            if values.start == -_FAR:
                return f"{name} <= {values.stop - 1}"
            if values.stop == _FAR:
                return f"{name} >= {values.start}"
            return f"{name} = {values.start}..{values.stop - 1}"
        return f"{name} {'!=' if self.negated else '='} {' or '.join(map(show, values))}"


class Change(NamedTuple):
    value: Value
    is_increment: bool = False

    def applied_to(self, old: Value) -> Value:
        return int(old) + int(self.value) if self.is_increment else self.value

    def describe(self, name: str) -> str:
        if not self.is_increment:
            return f"{name} = {show(self.value)}"
        return f"{name} {'-' if int(self.value) < 0 else '+'}= {abs(int(self.value))}"


@dataclass(frozen=True)
class Boolean:
    def value(self, written: object) -> Value:
        if not isinstance(written, bool):
            raise InputError(
                f"expected true or false, not {_quote(written)}; "
                "integers and enums are declared under 'variables'"
            )
        return written

    def test(self, written: object) -> Test:
        return Test((self.value(written),))

    def change(self, written: object) -> Change:
        return Change(self.value(written))


@dataclass(frozen=True)
class Integer:
    min: int = -MAX_INTEGER
    max: int = MAX_INTEGER

    def value(self, written: object, forms: str = "") -> int:
        """Exporters write 3 as 3.0, which is as good."""
        if _is_number(written) and self.min <= written <= self.max and written == int(written):
            return int(written)
        raise InputError(
            f"expected a whole number from {self.min} to {self.max}{forms}, not {_quote(written)}"
        )

    def test(self, written: object) -> Test:
        if isinstance(written, str) and (match := _INTERVAL.fullmatch(written)):
            return Test(range(int(match[1]), int(match[2]) + 1))
        if isinstance(written, str) and (match := _COMPARISON.fullmatch(written)):
            sign, number = match[1], int(match[2])
        else:
            sign, number = "=", self.value(written, ' or a test such as ">= 1" or "2..5"')
        first = {"<": -_FAR, "<=": -_FAR, ">": number + 1}.get(sign, number)
        stop = {">": _FAR, ">=": _FAR, "<": number}.get(sign, number + 1)
        return Test(range(first, stop), sign == "!=")

    def change(self, written: object) -> Change:
        if isinstance(written, str) and (match := _INCREMENT.fullmatch(written)):
            return Change(int(match[2]) * (-1 if match[1] == "-" else 1), True)
        return Change(self.value(written, ' or a change such as "+= 1"'))


@dataclass(frozen=True)
class Enum:
    names: tuple[str, ...] = ()
    """Empty if any name will do."""

    def value(self, written: object) -> str:
        if isinstance(written, str) and (written in self.names or not self.names):
            return plain(written)
        shown = ", ".join(self.names[:10]) + (", ..." if len(self.names) > 10 else "")
        nearest = did_you_mean(str(written)[:100], self.names)
        raise InputError(f"expected one of {shown or 'the names'}, not {_quote(written)}{nearest}")

    def test(self, written: object) -> Test:
        if isinstance(written, list | tuple) and written:
            return Test(tuple(dict.fromkeys(map(self.value, written))))
        if isinstance(written, str) and (match := _NAMED.fullmatch(written.strip())):
            return Test((self.value(match[2].strip()),), match[1] == "!=")
        return Test((self.value(written),))

    def change(self, written: object) -> Change:
        return Change(self.value(written))


Kind = Boolean | Integer | Enum


def declare(written: object) -> Kind:
    """The kind that an entry of `variables` declares."""
    if isinstance(written, EnumType):
        written = list(written)
    if isinstance(written, range) and written.step == 1:
        written = {"min": written.start, "max": written.stop - 1}
    if isinstance(written, Mapping) and written.keys() == {"min", "max"}:
        low, high = Integer().value(written["min"]), Integer().value(written["max"])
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
        return Enum()
    return Integer() if _is_number(value) else Boolean()


def plain(name: object) -> str:
    """A name without its subclass, such as a game's StrEnum, which a worker could not unpickle."""
    if not isinstance(name, str):
        raise InputError(f"a condition is named by a string, not by {name!r}")
    return str.__str__(name)


def show(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_number(written: object) -> TypeGuard[float]:
    is_number = isinstance(written, Real | Decimal) and not isinstance(written, bool)
    return is_number and written == written  # NaN is not


def _quote(written: object) -> str:
    return (repr(written) if isinstance(written, str) else show(written))[:60]
