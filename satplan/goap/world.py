"""World states and goals."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from satplan.errors import InputError
from satplan.frontends.goap import Written, kind_of, read_assignment, read_comparison
from satplan.model.schemas import Integer


class WorldState(dict[str, Any]):
    """Conditions by name. One that is left out is "don't care" in a goal, and false in a start.

    It is a `dict`, and a plain one does as well wherever a planner takes a state or a goal.
    """

    def matches(self, goal: Written) -> bool:
        """Whether this state agrees with every condition that `goal` cares about."""
        values = ((self.get(name, False), wanted) for name, wanted in goal.items())
        return all(value == w or _passes(value, w) for value, w in values)

    def apply(self, effects: Written) -> "WorldState":
        """A copy with just the named conditions overwritten, or incremented."""
        after = WorldState(self)
        for name, written in effects.items():
            after[name] = written
            if isinstance(written, str) and isinstance(kind := kind_of(self.get(name)), Integer):
                change = read_assignment(kind, written, name)
                before = int(self[name]) if change.operator == "+=" else 0
                after[name] = before + int(change.constant)
        return after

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
    return sorted(listed, key=lambda goal: -goal.priority)


def _passes(value: Any, written: object) -> bool:
    if isinstance(written, bool) or isinstance(value, bool):
        return False
    return read_comparison(kind_of(value), written, "").admits(value)


def _describe(name: str, value: object) -> str:
    if isinstance(value, bool):
        return name.upper() if value else name.lower()
    if isinstance(value, list | tuple):
        return f"{name} = {' or '.join(value)}"
    has_sign = str(value).startswith(("<", ">", "=", "!=", "+=", "-="))
    return f"{name} {value}" if has_sign else f"{name} = {value}"
