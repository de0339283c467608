"""Objects that come and go. The tables are made for slots, which targets take and give back."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from satplan import tuning
from satplan.errors import InputError, did_you_mean
from satplan.frontends.goap import MAX_ENUM_VALUES, Written
from satplan.frontends.goap.vocabulary import is_word

Name = str | int

GONE = "target__0"
"""The value of an enum that still names a target that has left, of whatever kind."""

_NAME, _VALUE = re.compile(r"\b[^\W\d]\w*"), re.compile(r"[^\s=!,\[\]]+")


class Targets(NamedTuple):
    """A set in `objects` whose members may change. Up to `room` of them need no new tables."""

    names: Iterable[Name] = ()
    room: int = 16


@dataclass(frozen=True)
class Roster:
    """Slot `tree__1` is the first of the set `tree`."""

    slots: dict[str, list[str]] = field(default_factory=dict)
    names: dict[str, Name | None] = field(default_factory=dict)
    """By slot. None if it is free."""
    taken: dict[str, str] = field(default_factory=dict)
    """The slot of each target."""
    gone: dict[str, str] = field(default_factory=dict)
    """`GONE` for those that left last."""

    @staticmethod
    def of(objects: Written) -> "Roster":
        roster = Roster()
        for kind, targets in objects.items():
            if isinstance(targets, Targets):
                if type(targets.room) is not int or not 0 < targets.room < MAX_ENUM_VALUES:
                    cause = f"a whole number from 1 to {MAX_ENUM_VALUES - 1}, not {targets.room!r}"
                    raise InputError(f"the room for '{kind}' must be {cause}")
                roster = roster._with_room(kind, targets.room)
                for name in targets.names:
                    roster = roster.with_target(kind, name)
        return roster

    def members(self, kind: str) -> list[Name]:
        if kind not in self.slots:
            hint = did_you_mean(str(kind), self.slots)
            raise InputError(f"{kind!r} is not declared in `objects` as Targets{hint}")
        return [name for slot in self.slots[kind] if (name := self.names[slot]) is not None]

    def with_target(self, kind: str, name: Name) -> "Roster":
        members = self.members(kind)
        if not (isinstance(name, str) or type(name) is int) or not is_word(str(name)):
            raise InputError(f"{name!r} cannot name a target; use one word or a whole number")
        if str(name) in self.taken:
            if self.taken[str(name)] in self.slots[kind]:
                return self
            raise InputError(f"{name!r} is a target of another kind already")
        if len(members) == MAX_ENUM_VALUES - 1:
            raise InputError(f"there can be at most {len(members)} targets of a kind")
        if len(members) == len(self.slots[kind]):
            room = min(2 * len(members), MAX_ENUM_VALUES - 1)
            return self._with_room(kind, room).with_target(kind, name)
        slot = next(slot for slot in self.slots[kind] if self.names[slot] is None)
        return replace(self, names=self.names | {slot: name}, taken=self.taken | {str(name): slot})

    def without(self, name: Name) -> "Roster":
        taken, gone = dict(self.taken), dict(self.gone)
        if (slot := taken.pop(str(name), None)) is None:
            return self
        gone.pop(str(name), None)
        gone[str(name)] = GONE
        if len(gone) > 2 * tuning.GOAP_REMEMBERED:
            gone = dict(islice(gone.items(), tuning.GOAP_REMEMBERED, None))
        return replace(self, names=self.names | {slot: None}, taken=taken, gone=gone)

    def _with_room(self, kind: str, room: int) -> "Roster":
        slots = [f"{kind}__{number}" for number in range(1, room + 1)]
        return replace(
            self, slots=self.slots | {kind: slots}, names=dict.fromkeys(slots) | self.names
        )

    def declare(self, declared: dict[str, Any], by_name: bool = False) -> dict[str, Any]:
        """With slots, or the targets' names, wherever a list has the name of their kind."""

        def listed(written: Any, is_enum: bool) -> Any:
            if not isinstance(written, list | tuple):
                return written
            lists: Mapping[Any, list[Any]] = {
                kind: self.members(kind) if by_name else slots for kind, slots in self.slots.items()
            }
            may_leave = is_enum and not by_name and not lists.keys().isdisjoint(written)
            return [each for name in written for each in lists.get(name, [name])] + [
                GONE
            ] * may_leave

        if not self.slots:
            return declared
        sets = {k: [k] if k in self.slots else v for k, v in declared["objects"].items()}
        variables = {}
        for name, kind in declared["variables"].items():
            members = sets.get(kind) if isinstance(kind, str) else None
            is_open = isinstance(members, list | tuple) and not self.slots.keys().isdisjoint(
                members
            )
            variables[name] = listed(members if is_open else kind, True)
        objects = {kind: listed(members, False) for kind, members in sets.items()}
        return declared | {"objects": objects, "variables": variables}

    def inward(self, written: Any, is_expression: bool = False) -> Any:
        """A value or a test of an enum, or an expression, with slots in place of targets."""
        if isinstance(written, list | tuple):
            return [*map(self.inward, written)]
        if slot := self.taken.get(str(written)) or self.gone.get(str(written)):
            return slot
        if not (self.slots and isinstance(written, str)):
            return written
        words = _NAME if is_expression else _VALUE
        return words.sub(lambda m: self.taken.get(m[0]) or self.gone.get(m[0], m[0]), written)

    def outward(self, text: Any) -> Any:
        """A value or a text, with targets in place of slots."""
        if not (self.slots and isinstance(text, str)):
            return text
        if (name := self.names.get(text)) is not None:
            return name
        return _NAME.sub(lambda m: m[0] if (n := self.names.get(m[0])) is None else str(n), text)

    def has_left(self, text: str) -> bool:
        """Whether a variable's name, or an expression, has a target that is gone."""
        words = (*_VALUE.findall(text), *_NAME.findall(text)) if self.gone else ()
        return any(
            word in self.gone
            and word not in self.taken
            and (not word.isdigit() or f"[{word}]" in text)
            for word in words
        )
