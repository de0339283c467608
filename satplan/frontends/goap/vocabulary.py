"""What a model declares, and so what its expressions can name."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from decimal import Decimal
from enum import EnumType
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple

from satplan.errors import did_you_mean
from satplan.frontends import goap
from satplan.frontends.goap import (
    BOOLEAN,
    INTERVAL,
    SENSING,
    Keys,
    ModelError,
    Written,
    at_key,
    plain,
)
from satplan.model.schemas import Boolean, Kind
from satplan.model.terms import MAX_ITEMS, Lookup, object_named

MAX_VARIABLES = 100_000
MAX_TABLE_DEPTH = 8

WORD = re.compile(r"""[^\s(),;*'"\[\]]+""")
"""What a plan can have as an argument."""
_INDEXED = re.compile(r"\s*(\w+)\s*\[(.*)\]\s*", re.DOTALL)
_SIGNATURE = re.compile(r"\s*(\w+)\s*(?:\(([\w\s,]*)\))?\s*")


class Definition(NamedTuple):
    """An entry of `let`."""

    keys: Keys
    parameters: list[str]
    text: str
    scope: dict[str, Any]


class Family(NamedTuple):
    """A variable for each combination of objects."""

    key: str
    sets: list[dict[Any, None]]
    names: Lookup
    is_open: bool = False
    """Whether it has targets. Then a state may also speak of objects that are none."""


class Vocabulary:
    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        """Each variable on its own, such as `level[big]`."""
        self.families: dict[str, Family] = {}
        self.constants: dict[str, Any] = {}
        """The sets of objects, which are tuples, and the tables."""
        self.definitions: dict[tuple[str, int], Definition] = {}
        """By name and number of parameters."""
        self.names: set[str] = set()
        """The objects, the values of enums, and the words in tables."""
        self.undeclared: dict[str, Keys] = {}
        """The names that only the list of a `for` brings in, each with that list's keys."""
        self.groups: set[frozenset[str]] = set()
        """Names that are listed together somewhere."""
        self.sensing: dict[str, tuple[Any, Any]] = {}
        """By integer: its `clamp` and its `round`."""
        self.absences = Lookup()
        """For each object that is a slot for a game's targets: a boolean, true while it is free."""
        self.enums_of_slots: set[str] = set()
        self.read: set[str] = set()
        """The constants that some expression has named."""

    def declared(self) -> list[str]:
        return [*self.families, *self.constants, *(n for n, _ in self.definitions), *self.kinds]

    def add_set(self, keys: Keys, written: object) -> None:
        self.constants[self._new(keys)] = self.objects(keys, written)

    def objects(self, keys: Keys, written: object) -> tuple[Any, ...]:
        """An object that is spelled as a whole number is that number."""
        if isinstance(written, str) and (ends := INTERVAL.fullmatch(written)):
            written = range(int(ends[1]), int(ends[2]) + 1)
        if not isinstance(written, list | tuple | range | EnumType):
            raise ModelError.at(keys, 'expected a list such as ["a", "b"], or "1..5"')
        listed: Any = written
        if not 0 < len(listed) <= MAX_ITEMS:
            raise ModelError.at(keys, f"expected 1 to {MAX_ITEMS:,} objects, not {len(listed):,}")
        found: dict[Any, None] = {}
        for each in listed:
            word = plain(each) if isinstance(each, str) else str(each)
            if not (isinstance(each, str) or type(each) is int) or not is_word(word):
                cause = f"{word[:60]!r} cannot name an object; use one word or a whole number"
                raise ModelError.at(keys, cause, word)
            if object_named(word) in found:
                raise ModelError.at(keys, f"'{word}' is listed twice")
            found[object_named(word)] = None
        self.add_names(found)
        return tuple(found)

    def loop_objects(self, keys: Keys, written: object) -> tuple[Any, ...]:
        """The list of a `for`, which may bring in names."""
        listed = written if isinstance(written, list | tuple) else ()
        words = {plain(each) for each in listed if isinstance(each, str)}
        self.undeclared |= dict.fromkeys(words - self.names, keys)
        return self.objects(keys, written)

    def refuse_misspelt(self, given: frozenset[Any], wanted: frozenset[Any]) -> None:
        """An undeclared name that resembles a wanted one would silently lose its moves."""
        if not (strays := self.undeclared.keys() & (given - wanted)):
            return
        missing = sorted(each for each in wanted - given if isinstance(each, str))
        for word in sorted(strays):
            if nearest := did_you_mean(word, missing):
                cause = f"unknown object '{word}'{nearest} If not, declare it under 'objects'"
                raise ModelError.at(self.undeclared[word], cause, word)

    def add_names(self, values: Iterable[Any]) -> None:
        group = frozenset(plain(value) for value in values if isinstance(value, str))
        self.names |= group
        self.groups.add(group)

    def add_table(self, keys: Keys, written: object) -> None:
        """Words that are no objects are taken as new names, unless they stand among objects."""
        words: dict[tuple[int, bool], dict[str, Keys]] = {}

        def read(value: object, at: Keys, depth: int, is_key: bool = False) -> Any:
            if depth > MAX_TABLE_DEPTH:
                raise ModelError.at(keys, f"a table is nested at most {MAX_TABLE_DEPTH} deep")
            if isinstance(value, Mapping):
                return Lookup(
                    (read(key, at, depth, True), read(item, (*at, str(key)), depth + 1))
                    for key, item in value.items()
                )
            if isinstance(value, list | tuple):
                return tuple(read(item, at, depth + 1) for item in value)
            if isinstance(value, str) and isinstance(value := object_named(plain(value)), str):
                words.setdefault((depth, is_key), {})[value] = at
                return value
            if (type(value) is int and abs(value) < 10**18) or (type(value) is bool and not is_key):
                return value
            if isinstance(value, float | Decimal) and not is_key:
                digits = f"{value:.6f}" if isinstance(value, float) else str(value)
                if re.fullmatch(r"-?\d{1,18}(\.\d{1,18})?", digits):
                    return Fraction(digits) if value % 1 else int(value)
            raise ModelError.at(at, "expected a name, true, false, or a number of up to 18 digits")

        self.constants[self._new(keys)] = read(written, keys, 0)
        for level in words.values():
            strange = [word for word in level if word not in self.names]
            if 0 < len(strange) < len(level):
                nearest = did_you_mean(word := strange[0], sorted(self.names.difference(level)))
                if nearest or 2 * len(strange) < len(level):
                    raise ModelError.at(level[word], f"unknown object '{word}'{nearest}", word)
        for level in words.values():
            self.add_names(level)

    def add_variable(self, keys: Keys, written: object, bound: Callable[..., object]) -> None:
        """`bound` gives the value of an expression, for objects that are named by their sets."""
        key = plain(keys[-1])
        indexed = _INDEXED.fullmatch(key) if self.constants else None
        sets = [name.strip() for name in indexed[2].split(",")] if indexed else []
        rows = [self._set(keys, name) for name in sets]
        if len(self.kinds) + prod(map(len, rows)) > MAX_VARIABLES and rows:
            raise ModelError.at(keys, f"too large: there are over {MAX_VARIABLES:,} variables")
        name = self._new((*keys[:-1], indexed[1])) if indexed else key
        if not indexed and (key in self.constants or key in self.families):
            self._new(keys)
        names = Lookup((row, _spelled(name, row)) for row in product(*rows))
        if indexed:
            self.families[name] = Family(key, [*map(dict.fromkeys, rows)], names)
        kind = None
        for row, variable in names.items():
            if isinstance(written, Mapping):
                objects = dict(zip(sets, row, strict=True))
                ends = {
                    k: bound((*keys, k), v, objects)
                    if isinstance(v, str) and k not in SENSING
                    else v
                    for k, v in written.items()
                }
                kind = at_key(keys, goap.declare, ends)
                self.sensing[variable] = written.get("clamp"), written.get("round")
            self.kinds[variable] = kind = kind or self._kind(keys, written)
            if any((value,) in self.absences for value in getattr(kind, "names", ())):
                self.enums_of_slots.add(variable)

    def add_slots(self, slots: Iterable[str]) -> None:
        self.absences = Lookup(((slot,), f"{slot} is no target") for slot in slots)
        self.kinds |= dict.fromkeys(self.absences.values(), BOOLEAN)

    def renamed(self, targets: Mapping[str, Any]) -> tuple["Vocabulary", dict[str, str | None]]:
        """One whose `entries` know these slots by their targets, where None is a free slot. With
        it, how each variable of a slot is now spelled."""
        words, spelled = copy(self), dict[str, str | None]()
        words.families = dict(self.families)
        known = {
            slot: name if name is None else object_named(str(name))
            for slot, name in targets.items()
        }
        for key, family in self.families.items():
            if any(not known.keys().isdisjoint(objects) for objects in family.sets):
                rows = {(*map(known.get, row, row),): name for row, name in family.names.items()}
                spelled |= dict.fromkeys(family.names.values())
                names = Lookup((row, name) for row, name in rows.items() if None not in row)
                spelled |= {name: _spelled(key, row) for row, name in names.items()}
                sets = [
                    {n: None for n in map(known.get, s, s) if n is not None} for s in family.sets
                ]
                words.families[key] = Family(family.key, sets, names, is_open=True)
        return words, spelled

    def add_definition(self, keys: Keys, written: object) -> None:
        if not (signature := _SIGNATURE.fullmatch(keys[-1])):
            raise ModelError.at(keys, "expected a name, perhaps with parameters: free(c)")
        name, parameters = signature[1], re.findall(r"\w+", signature[2] or "")
        if not parameters or (name, len(parameters)) in self.definitions:
            self._new((*keys[:-1], name))
        text = text_of(keys, written)
        self.definitions[name, len(parameters)] = Definition(keys, parameters, text, {})

    def entries(self, key: str, written: Written) -> Iterator[tuple[Keys, str, object]]:
        """Each variable's own value, where several may be given together.

        A family takes a table, a list in the order of its objects, or one value for all; true
        and false may also be a list of the objects for which it is true.
        """
        for name, value in written.items():
            indexed = _INDEXED.fullmatch(name) if isinstance(name, str) else None
            family = self.families.get(indexed[1] if indexed else name)
            if family is None or name in self.kinds:
                yield (key, name), name, value
                continue
            words = [word.strip() for word in indexed[2].split(",")] if indexed else []
            for word in reversed(words):
                value = {word: value}
            yield from self._spread((key, name), family, (), value)

    def _spread(
        self, keys: Keys, family: Family, row: tuple[Any, ...], value: Any
    ) -> Iterator[tuple[Keys, str, object]]:
        if len(row) == len(family.sets):
            yield keys, family.names[row], value
            return
        objects, is_list = family.sets[len(row)], isinstance(value, list | tuple)
        is_truth = isinstance(
            self.kinds.get(next(iter(family.names.values()), ""), BOOLEAN), Boolean
        )
        if is_list and is_truth and all(type(each) in (str, int) for each in value):
            value = dict.fromkeys(objects, False) | dict.fromkeys(value, True)
        elif is_list and len(value) == len(objects):
            value = dict(zip(objects, value, strict=True))
        elif is_list:
            raise ModelError.at(keys, f"expected {len(objects)} values, not {len(value)}")
        elif not isinstance(value, Mapping):
            value = dict.fromkeys(objects, value)
        for word, item in value.items():
            chosen = [object_named(str(word))]
            if chosen[0] not in objects and isinstance(self.constants.get(word), tuple):
                chosen = self.constants[word]
            for each in chosen:
                if each not in objects and family.is_open:
                    yield keys, _spelled(family.key.partition("[")[0], (*row, each)), item
                    continue
                if each not in objects:
                    nearest = did_you_mean(str(each), map(str, objects))
                    raise ModelError.at(keys, f"{family.key} has no '{each}'{nearest}", str(each))
                yield from self._spread(keys, family, (*row, each), item)

    def _kind(self, keys: Keys, written: object) -> Kind:
        if written == "bool" or written is bool:
            return BOOLEAN
        if isinstance(written, str) and (ends := INTERVAL.fullmatch(written)):
            written = {"min": int(ends[1]), "max": int(ends[2])}
        elif isinstance(written, str):
            return at_key(keys, goap.kind_of_objects, self._set(keys, written, "bool"))
        kind = at_key(keys, goap.declare, written)
        self.add_names(getattr(kind, "names", ()))
        return kind

    def _set(self, keys: Keys, name: str, *others: str) -> tuple[Any, ...]:
        sets = {n: v for n, v in self.constants.items() if isinstance(v, tuple) and v}
        if name not in sets or not all(type(each) in (str, int) for each in sets[name]):
            nearest = did_you_mean(name, [*sets, *others])
            raise ModelError.at(keys, f"there is no set of objects '{name}'{nearest}")
        return sets[name]

    def _new(self, keys: Keys) -> str:
        if not plain(name := keys[-1]).isidentifier():
            raise ModelError.at(keys, "a name is made of letters, digits and '_'")
        is_taken = name in self.kinds or name in self.constants or name in self.families
        if is_taken or (name, 0) in self.definitions:
            raise ModelError.at(keys, f"the name '{name}' is already in use")
        return plain(name)


def is_word(text: str) -> bool:
    return bool(WORD.fullmatch(text)) and text.isprintable()


def text_of(keys: Keys, written: object) -> str:
    """Of an expression, which may also be a bare number or truth value."""
    if not isinstance(written, str | int | float | Decimal):
        raise ModelError.at(keys, 'expected an expression in quotes, such as "x + 1"')
    return plain(written) if isinstance(written, str) else str(written)


def _spelled(name: str, row: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, row))}]" if row else name
