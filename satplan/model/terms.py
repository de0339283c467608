"""What the terms of a model file mean: their values in one state, worked out as they are written.

A value is a truth value, a number, an object's name, a tuple, a `Lookup`, or None, which is what a
missing entry or a step off the board gives. None makes most results None, and counts as false.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from satplan.errors import InputError, is_too_large, too_many_digits
from satplan.model.expressions import Term
from satplan.model.schemas import Enum, Integer, Kind

MAX_ITEMS = 10_000
"""Of a set of objects, or a range."""
MAX_WORK = 2_000_000
"""Steps to ground all the rules of a model, or to evaluate one of them."""

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Lookup(dict[Any, Any]):
    """A table. It can be a key, since it is never changed once it has been read."""

    missing: bool | None = None
    """The value of any other key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return len(self)


def object_named(word: str) -> str | int:
    return int(word) if WHOLE_NUMBER.fullmatch(word) else word


def too_much_work() -> InputError:
    return InputError(f"too large: the rules take over {MAX_WORK:,} steps to work out")


def _item(items: Any, key: Any) -> Any:
    if isinstance(items, Lookup):
        return items.get(key, items.missing)
    return items[key] if isinstance(key, int) and 0 <= key < len(items) else None


def _product(one: Any, other: Any) -> Any:
    if is_too_large(product := one * other):
        raise too_many_digits("a product")
    return product


def _range(start: int, stop: int) -> tuple[int, ...]:
    if stop - start > MAX_ITEMS:
        raise InputError(f"a range has at most {MAX_ITEMS:,} numbers, not {stop - start:,}")
    return tuple(range(start, stop))


STRICT: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": _product,
    "//": lambda one, other: one // other if other else None,
    "%": lambda one, other: one % other if other else None,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, items: item in items,
    "item": _item,
    "len": len,
    "range": _range,
}
"""The functions whose result is None if an argument is."""

LENIENT: dict[str, Callable[..., Any]] = {
    "==": operator.eq,
    "min": lambda *both: min((each for each in both if each is not None), default=None),
    "max": lambda *both: max((each for each in both if each is not None), default=None),
    "append": lambda items, item: (*items, item),
}


class Evaluation:
    """Of terms in one state. A scope gives the values of the local names."""

    def __init__(self, kinds: Mapping[str, Kind], values: Mapping[Any, Any]) -> None:
        self._kinds, self._values = kinds, values
        self._calls: dict[tuple[Any, ...], Any] = {}
        self._work = 0
        self.read: dict[str, Any] = {}
        """The state variables that have been read."""

    def of(self, term: Term, binding: Mapping[str, str]) -> Any:
        """With an action's arguments, as a plan spells them."""
        return self.value(term, {name: object_named(word) for name, word in binding.items()})

    def value(self, term: Term, scope: Mapping[str, Any]) -> Any:
        if (work := self._work + 1) > MAX_WORK:
            raise too_much_work()
        self._work, operands = work, term.operands
        values = (self.value(operand, scope) for operand in operands)
        match term.operator:
            case "constant":
                return term.value
            case "local":
                return scope[term.value]
            case "name":  # of a state variable, by its indices
                return term.value.get(tuple(values))
            case "read":
                name = next(values)
                return None if name is None else self.read.setdefault(name, self._values[name, ()])
            case "not":
                return not next(values)
            case "and":
                return all(values)
            case "or":
                return any(values)
            case "choose":
                return self.value(operands[1 if next(values) else 2], scope)
            case "call":
                (parameters, body), arguments = term.value, tuple(values)
                if (key := (body, *arguments)) not in self._calls:
                    inner = dict(zip(parameters, arguments, strict=True))
                    self._calls[key] = self.value(body, inner)
                return self._calls[key]
            case "fold":
                return self._fold(term, scope)
            case "outcome":
                cost = next(values)
                return None if cost is None or cost < 0 else self._outcome(term, scope)
        return _apply(term.operator, *values)

    def _fold(self, term: Term, scope: Mapping[str, Any]) -> Any:
        (function, total), (item, *clauses) = term.value, term.operands
        items = (self.value(item, inner) for inner in self._scopes(clauses, scope))
        if function in ("and", "or"):
            return all(items) if function == "and" else any(items)
        for each in items:
            total = _apply(function, total, each)
        return total

    def _scopes(self, clauses: Sequence[Term], scope: Mapping[str, Any]) -> Iterator[Any]:
        """A clause names the items of a list in turn or, without a name, is a filter."""
        if not clauses:
            yield scope
            return
        name, found = clauses[0].value, self.value(clauses[0].operands[0], scope)
        if found:
            for inner in [scope] if name is None else ({**scope, name: each} for each in found):
                yield from self._scopes(clauses[1:], inner)

    def _outcome(self, term: Term, scope: Mapping[str, Any]) -> list[dict[str, Any]] | None:
        """The new values, in a list so that having none is true; None if one is out of range."""
        after: dict[str, Any] = {}
        for clauses, target, adds, amount in term.value:
            for inner in self._scopes(clauses, scope):
                name, value = self.value(target, inner), self.value(amount, inner)
                if name is None:
                    return None
                if adds:
                    value = _apply("+", after.get(name, self._values[name, ()]), value)
                after[name] = value
        for name, value in after.items():
            kind = self._kinds[name]
            if value is None or (isinstance(kind, Enum) and value not in kind.names):
                return None
            if isinstance(kind, Integer):
                after[name] = min(max(int(value), kind.min), kind.max)
                if after[name] != value and not kind.clamps:
                    return None
        return [after]


def _apply(function: str, *arguments: Any) -> Any:
    if function in LENIENT:
        return LENIENT[function](*arguments)
    return None if None in arguments else STRICT[function](*arguments)
