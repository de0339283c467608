"""World states and goals."""

from collections.abc import Iterable
from functools import lru_cache
from math import ceil, floor
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.frontends.goap import Written, is_number, kind_of, read_assignment, read_comparison


class WorldState(dict[str, Any]):
    """Conditions by name. One that is left out is "don't care" in a goal, and false in a start.

    It is a `dict`, and a plain one does as well wherever a planner takes a state or a goal.
    """

    def matches(self, goal: Written) -> bool:
        """Whether this state agrees with every condition that `goal` cares about."""
        values = ((self.get(name, False), wanted) for name, wanted in goal.items())
        return all(value == w or _passes(value, w) for value, w in values)

    def apply(self, effects: Written) -> "WorldState":
        """A copy with just the named conditions overwritten, or incremented from 0 if left out."""
        after = WorldState(self)
        for name, written in effects.items():
            step = _step(written) if isinstance(written, str) else None
            if step is not None and not is_number(after.setdefault(name, 0)):
                raise InputError(f"'{name}' is {after[name]!r}, so {written!r} cannot change it")
            after[name] = written if step is None else after[name] + step
        return after

    def copy(self) -> "WorldState":
        return WorldState(self)

    def __or__(self, other: Any) -> "WorldState":  # type: ignore[override]
        return WorldState({**self, **other})

    def __ror__(self, other: Any) -> "WorldState":  # type: ignore[override]
        return WorldState({**other, **self})

    def masks(self, names: Iterable[str]) -> tuple[int, int]:
        """The value mask and the don't-care mask of these booleans; the first name is bit 0."""
        values = dont_care = 0
        for index, name in enumerate(names):
            values |= (self.get(name) is True) << index
            dont_care |= (name not in self) << index
        return values, dont_care

    def describe(self) -> str:
        """True conditions in capitals, false ones in lower case, and other values as they are."""
        return ", ".join(_describe(name, value) for name, value in self.items())


class Goal(NamedTuple):
    """One of several things that an agent may want."""

    name: str
    conditions: Written | str
    priority: float = 0


def by_urgency(goals: Iterable[Goal]) -> list[Goal]:
    listed = list(goals)
    for goal in listed:
        if not isinstance(goal, Goal):
            raise InputError(f"expected a Goal(name, conditions, priority), not {goal!r}")
        if not is_number(goal.priority):
            raise InputError(
                f"the priority of '{goal.name}' must be a number, not {goal.priority!r}"
            )
    return sorted(listed, key=lambda goal: -goal.priority)


def _passes(value: Any, written: object) -> bool:
    if isinstance(written, bool) or isinstance(value, bool):
        return False
    test = read_comparison(kind_of(value), written, "")
    if not is_number(value) or value % 1 == 0:
        return test.admits(value)
    # A fraction passes where the whole numbers on both sides of it do, or a strict test lets it.
    below, above = test.admits(floor(value)), test.admits(ceil(value))
    is_strict = isinstance(written, str) and "=" not in written and ".." not in written
    return test.operator == "!=" or (below or above if is_strict else below and above)


@lru_cache(maxsize=4096)
def _step(written: str) -> int | None:
    is_change = written.lstrip().startswith(("+=", "-="))
    return int(read_assignment(kind_of(0), written, "").constant) if is_change else None


def _describe(name: str, value: object) -> str:
    if isinstance(value, bool):
        return name.upper() if value else name.lower()
    if isinstance(value, list | tuple):
        return f"{name} = {' or '.join(value)}"
    has_sign = str(value).startswith(("<", ">", "=", "!=", "+=", "-="))
    return f"{name} {value}" if has_sign else f"{name} = {value}"
