"""States and goals as the bytes that the kernel reads, by one table look-up for each condition."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from decimal import Decimal
from functools import partial
from typing import Any

from satplan import tuning
from satplan.errors import InputError
from satplan.frontends.goap import BOOLEAN, Written, is_number, read_goal, read_state, read_value
from satplan.frontends.goap.vocabulary import Vocabulary
from satplan.goap.search.goals import NEGATED
from satplan.goap.targets import GONE, Roster
from satplan.grounding.bits import IntegerField
from satplan.grounding.integers import BitsAndNumbers
from satplan.model.expressions import Comparison, Value
from satplan.model.schemas import Boolean, Enum, Integer, Kind
from satplan.runtime.bits import words_for
from satplan.task import literal

NEVER = "\0never"
"""A spare fluent that stays false. No game has such a name."""

_WORD = 2**64 - 1
_IGNORED: dict[Any, int] = {False: 0, True: 0}
_ROUNDINGS: dict[str, Callable[[Any], int]] = {"down": math.floor, "up": math.ceil}
_ROUNDINGS["nearest"] = lambda value: (math.floor(2 * value) + 1) // 2


class _Codes(dict[Any, int]):
    """Of one variable's values, each worked out when it first comes."""

    def __init__(self, encode: Callable[[Any], int]) -> None:
        self._encode = encode

    def __missing__(self, value: Any) -> int:
        code = self._encode(value)
        if len(self) < tuning.GOAP_REMEMBERED and not isinstance(value, float | Decimal):
            self[value] = code
        return code


class Codec:
    def __init__(
        self, words: Vocabulary, bits: BitsAndNumbers, num_fluents: int, aims: dict[str, int]
    ) -> None:
        """`aims` has the booleans that stand for expressions, each with the action that sets it."""
        self.words, self.roster = words, Roster()
        self._plain_words, self._fields, self._aims = words, bits.fields, aims
        self._kinds: dict[str, Kind] = words.kinds | dict.fromkeys([*aims, NEVER], BOOLEAN)
        self._bits = 64 * words_for(num_fluents)
        self._shifts = {name: self._bits + 64 * place for name, place in bits.integers.items()}
        self._state_size = self._bits // 8 + 8 * len(bits.integers)
        # A variable that must be given has a bit beyond the state's end, which its value clears.
        needed = [name for name, kind in words.kinds.items() if not isinstance(kind, Boolean)]
        self._presence = {n: 1 << at for at, n in enumerate(needed, 8 * self._state_size)}
        self._missing = self._all_missing = sum(self._presence.values())
        self._plain = {name: _Codes(partial(self._code, name)) for name in words.kinds}
        self._values: dict[str, dict[Any, int]] = dict(self._plain)
        self._tests: dict[str, dict[Any, int]] = {}
        self.vacant: dict[str, Value] = {}
        """The variables of free slots, and those that say which slots are free."""

    def with_roster(self, roster: Roster) -> "Codec":
        codec, absent = copy(self), {slot for slot, name in roster.names.items() if name is None}
        codec.roster, codec._tests, codec._values = roster, {}, dict(self._plain)
        codec.words, spelled = self._plain_words.renamed(roster.names)
        codec.vacant = {name: _lowest(self._kinds[name]) for name in spelled if not spelled[name]}
        codec.vacant |= {n: slot in absent for (slot,), n in self._plain_words.absences.items()}
        codec._missing = self._all_missing
        for name, value in codec.vacant.items():
            codec._missing ^= self._plain[name][value]
        for name in self._plain_words.enums_of_slots:
            codec._values[name] = _Codes(partial(codec._code, name))
        codec._values |= {outer: codec._values[name] for name, outer in spelled.items() if outer}
        return codec

    def state(self, state: Written) -> bytes:
        values, bits = self._values, self._missing
        try:
            for name, value in state.items():
                bits ^= values[name][value]
            return bits.to_bytes(self._state_size, "little")
        except (KeyError, TypeError, OverflowError, AttributeError):
            return self._unusual_state(state)

    def _unusual_state(self, state: Written) -> bytes:
        """It is wrong, or gives several variables together, or names conditions that no action
        mentions, which do not count."""
        values, bits, flat = self._values, self._missing, self.flat("state", state)
        for name, value in flat.items():
            if name in self.words.kinds:
                try:
                    bits ^= values[name][value]
                except TypeError:
                    bits ^= self._code(name, value)
            elif name in state and len(values) < 2 * len(self._kinds) + tuning.GOAP_REMEMBERED:
                values[name] = _IGNORED
        if bits >> 8 * self._state_size:
            given = flat.keys() | self.vacant.keys()
            lacking = [name for name in self._presence if name not in given]
            read_state(
                {self.roster.outward(name): self._kinds[name] for name in lacking}, (), "state"
            )
        return bits.to_bytes(self._state_size, "little")

    def flat(self, what: str, written: Written) -> Written:
        """With an entry for each variable, such as `level[big]`."""
        if not hasattr(written, "items"):
            raise InputError(f"a {what} is a dict such as {{'armed': True}}, not {written!r}")
        if not self.words.families:
            return written
        return {name: value for _, name, value in self.words.entries(what, written)}

    def sensed(self, state: Written) -> dict[str, Value]:
        """Every variable's value as the planner takes it."""
        self.state(state)  # for its errors
        given = {**self.flat("state", state), **self.vacant}
        return {name: self._value(name, given.get(name, False)) for name in self.words.kinds}

    def _value(self, name: str, value: Any) -> Value:
        kind = self._kinds[name]
        if isinstance(kind, Boolean):
            with suppress(TypeError):
                value = {False: False, True: True}.get(value, value)
        elif isinstance(kind, Enum):
            value = self.inward(name, value)
        elif is_number(value := int(value) if isinstance(value, bool) else value):
            clamps, rounding = self.words.sensing.get(name, (False, None))
            value = min(max(value, kind.min), kind.max) if clamps else value
            value = _ROUNDINGS[rounding](value) if rounding and math.isfinite(value) else value
            if type(value) is int and kind.min <= value <= kind.max:
                return value
        try:
            return read_value(kind, value)
        except InputError as error:
            hint = "; see `clamp` and `round`" * (isinstance(kind, Integer) and is_number(value))
            raise InputError(self.roster.outward(f"state.{name}: {error.cause}{hint}")) from None

    def inward(self, name: str, written: Any) -> Any:
        return self.roster.inward(written) if name in self.words.enums_of_slots else written

    def _code(self, name: str, written: Any) -> int:
        value, field = self._value(name, written), self._fields[name]
        if name in self._shifts:
            return (int(value) & _WORD) << self._shifts[name] | self._presence[name]
        return field.encode(value) << field.first | self._presence.get(name, 0)

    def mask(self, name: str) -> int:
        """The bits of a state that belong to a variable."""
        field = self._fields[name]
        return (
            _WORD << self._shifts[name]
            if name in self._shifts
            else (1 << field.size) - 1 << field.first
        )

    def goal(self, goal: Written, state: Written) -> bytes:
        tests, bits = self._tests, 0
        try:
            for name, written in goal.items():
                bits |= tests[name][written]
        except (KeyError, TypeError, AttributeError):
            bits = 0
            for name, written in self.flat("goal", goal).items():
                bits |= self._condition(name, written, state)
        return bits.to_bytes(2 * self._state_size + 8, "little")

    def is_never(self, record: bytes) -> bool:
        return bool(int.from_bytes(record, "little") & self.mask(NEVER))

    def is_fixed(self, goal: Written) -> bool:
        """Whether its record is the same in every state."""
        return all(name in self._kinds for name in self.flat("goal", goal))

    def is_lasting(self, goal: Written) -> bool:
        """Whether it is also the same with any targets."""
        return goal.keys() <= self.words.kinds.keys() and self.words.enums_of_slots.isdisjoint(goal)

    def tested_by(self, record: bytes) -> int:
        """The bits of a state on which it depends whether that goal is met."""
        code = int.from_bytes(record, "little")
        if code >> 16 * self._state_size:
            return -1
        tests = code >> 2 * self._bits
        wide = (
            _WORD << s for s in self._shifts.values() if tests >> 2 * (s - self._bits) & 2**128 - 1
        )
        return code & (1 << self._bits) - 1 | (sum(wide) if tests else 0)

    def _condition(self, name: str, written: object, state: Written) -> int:
        if name not in self._kinds:  # no action can change it, so the state decides
            if self.roster.has_left(str(name)):
                return self._literals(None)
            kinds = dict.fromkeys(state, BOOLEAN) | {
                self.roster.outward(k): BOOLEAN for k in self._kinds
            }
            test = read_goal(kinds, ("goal", name), name, written)
            return 0 if test.admits(bool(state[name])) else self._literals(None)
        known = self._tests.setdefault(name, {})
        with suppress(KeyError, TypeError):
            return known[written]
        keys = "goal", self.roster.outward(name)
        if isinstance(self._kinds[name], Boolean) and written in (False, True):
            written = bool(written)
        code = self._test(read_goal(self._kinds, keys, name, self.inward(name, written)))
        code |= self._aims[name] + 1 << 16 * self._state_size if name in self._aims else 0
        if len(known) < tuning.GOAP_REMEMBERED and not isinstance(written, list):
            known[written] = code
        return code

    def _test(self, test: Comparison) -> int:
        field, is_negated = self._fields[test.left.function], test.operator == "!="
        if field.name in self.words.enums_of_slots and not is_negated:
            # Those that are gone share a value, so being at one would pass for being at another.
            return self._literals(field.condition([test, Comparison(test.left, "!=", GONE)]))
        if not isinstance(field, IntegerField):
            return self._literals(field.condition([test]))
        low, high = field.levels([test._replace(operator="=") if is_negated else test])
        if low > high:
            return self._literals([] if is_negated else None)
        return ((field.span - high) << 64 | low | NEGATED * is_negated) << 2 * self._shifts[
            field.name
        ]

    def _literals(self, literals: list[int] | None) -> int:
        """The mask and the values of a conjunction. None is one that never holds."""
        if literals is None:
            literals = [literal(self._fields[NEVER].first)]
        return sum((1 | (1 - lit % 2) << self._bits) << (lit >> 1) for lit in literals)


def _lowest(kind: Kind) -> Value:
    return (
        kind.min
        if isinstance(kind, Integer)
        else kind.names[0]
        if isinstance(kind, Enum)
        else False
    )
