"""What is known of a term's value before any state is: enough to catch mistakes as it is read."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from satplan.model.terms import Lookup

Sort = frozenset[Any]
"""What a term may be: names, lists and tables as they are, and the types of other values."""

TRUTH, WHOLE = frozenset([bool]), frozenset([int])
NUMBERS, LISTS = (int, Fraction, bool), (tuple, Lookup)
NOUNS = {bool: "true or false", int: "a number", Fraction: "a fraction", str: "a name"}
NOUNS |= {tuple: "a list", Lookup: "a table"}


def sort_of(values: Iterable[Any]) -> Sort:
    known = (value for value in values if value is not None)
    return frozenset(v if isinstance(v, str | type | tuple | Lookup) else type(v) for v in known)


def items_of(sort: Sort) -> Sort:
    return sort_of(item for each in sort if isinstance(each, LISTS) for item in each)


def type_of(member: Any) -> type:
    return member if isinstance(member, type) else type(member)


def noun_for(sort: Sort) -> str:
    names = sorted(member for member in sort if isinstance(member, str))
    nouns = sorted({NOUNS[type_of(member)] for member in sort} - {"a name"})
    return " or ".join([f"a name such as '{name}'" for name in names[:1]] + nouns)


def entries_of(sort: Sort) -> list[tuple[Any, Any]]:
    """The keys and values of its tables and lists."""
    return [
        e for each in sort for e in (each.items() if isinstance(each, Lookup) else enumerate(each))
    ]


def may_equal(one: Sort, other: Sort, groups: Iterable[frozenset[str]]) -> bool:
    """Two names can be compared if they are in a group together."""
    types = [{int if t is Fraction else t for t in map(type_of, sort)} for sort in (one, other)]
    if not (one and other) or one & other or (types[0] & types[1]) - {str}:
        return True
    return any(group & one and group & other for group in groups)
