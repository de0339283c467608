"""States and goals as the bytes that the kernel reads, by one table look-up for each condition."""

from contextlib import suppress
from typing import Any

from satplan import tuning
from satplan.errors import InputError
from satplan.frontends.goap.model import Written, read_goal, read_state
from satplan.frontends.goap.values import BOOLEAN
from satplan.goap.search.goals import NEGATED, TESTED
from satplan.grounding.bits import Binary, Field, IntegerField
from satplan.model.expressions import Comparison, Fluent
from satplan.model.schemas import Boolean, Enum, Integer, Kind
from satplan.runtime.bits import words_for
from satplan.task import literal

NEVER, IN_RANGE = "\0never", "\0in range"
"""Spare fluents: one that stays false, and the one that `search.goals` describes. No game
has such names."""

_IGNORED: dict[Any, int] = {False: 0, True: 0}


class Codec:
    def __init__(self, kinds: dict[str, Kind], fields: dict[str, Field], num_fluents: int) -> None:
        self._kinds, self._fields = kinds, fields
        self._bits = 64 * words_for(num_fluents)
        self.numbers = [field for field in fields.values() if isinstance(field, IntegerField)]
        self._state_size = self._bits // 8
        self._goal_size = 2 * self._state_size + 16 * len(self.numbers)
        self._tests: dict[str, dict[Any, int]] = {name: {} for name in kinds}
        self._values: dict[str, dict[Any, int]] = {}
        # A variable that must be given has a bit beyond the state's end, which its value clears.
        self._missing = 0
        for name, kind in kinds.items():
            field, presence = fields[name], 0
            if isinstance(kind, Boolean):
                for value in (False, True):
                    self._tests[name][value] = self._test(Comparison(Fluent(name), "=", value))
            else:
                presence = 1 << max(self._bits, self._missing.bit_length())
                self._missing |= presence
            if isinstance(kind, Integer) and isinstance(field, Binary):
                self._values[name] = _WideValues(kind, field.first, presence)
            else:
                self._values[name] = {
                    v: field.encode(v) << field.first | presence for v in _all_values(kind)
                }

    def state(self, state: Written) -> bytes:
        values, bits = self._values, self._missing
        try:
            for name, value in state.items():
                bits ^= values[name][value]
            return bits.to_bytes(self._state_size, "little")
        except (KeyError, TypeError, OverflowError, AttributeError):
            return self._unusual_state(state)

    def _unusual_state(self, state: Written) -> bytes:
        """It is wrong, or names conditions that no action mentions, which do not count."""
        values, bits = self._values, self._missing
        for name, value in _items(state, "a state"):
            if name in self._kinds:
                try:
                    bits ^= values[name][value]
                except (KeyError, TypeError):
                    bits = -1
                    break
            elif len(values) < len(self._kinds) + tuning.GOAP_REMEMBERED:
                values[name] = _IGNORED
        if bits >> self._bits:
            read_state(self._kinds, {k: v for k, v in state.items() if k in self._kinds}, "state")
        return bits.to_bytes(self._state_size, "little")

    def goal(self, goal: Written, state: Written) -> bytes:
        tests, bits = self._tests, 0
        try:
            for name, written in goal.items():
                bits |= tests[name][written]
        except (KeyError, TypeError, AttributeError):
            bits = 0
            for name, written in _items(goal, "a goal"):
                bits |= self._condition(name, written, state)
        return bits.to_bytes(self._goal_size, "little")

    def _condition(self, name: str, written: object, state: Written) -> int:
        if name not in self._tests:  # no action can change it, so the state decides
            (test,) = read_goal(dict.fromkeys(state, BOOLEAN) | self._kinds, {name: written})
            return 0 if test.admits(bool(state[name])) else self._literals(None)
        known = self._tests[name]
        with suppress(KeyError, TypeError):
            return known[written]
        code = self._test(*read_goal(self._kinds, {name: written}))
        if len(known) < tuning.GOAP_REMEMBERED and not isinstance(written, list):
            known[written] = code
        return code

    def _test(self, test: Comparison) -> int:
        field, is_negated = self._fields[test.left.function], test.operator == "!="
        if not isinstance(field, IntegerField):
            return self._literals(field.condition([test]))
        low, high = field.levels([test._replace(operator="=") if is_negated else test])
        if low > high:
            return self._literals([] if is_negated else None)
        pair = (field.span - high) << 64 | low
        if isinstance(field, Binary) or is_negated:
            pair |= TESTED | NEGATED * is_negated
            mask = self._literals([literal(self._fields[IN_RANGE].first)])
        else:
            mask = self._literals(field.condition([test]))
        return pair << (2 * self._bits + 128 * self.numbers.index(field)) | mask

    def _literals(self, literals: list[int] | None) -> int:
        """The mask and the values of a conjunction. None is one that never holds."""
        if literals is None:
            literals = [literal(self._fields[NEVER].first)]
        return sum((1 | (1 - lit % 2) << self._bits) << (lit >> 1) for lit in literals)


class _WideValues(dict[Any, int]):
    """The table of an integer with too many values to list."""

    def __init__(self, kind: Integer, first: int, presence: int) -> None:
        self._min, self._max, self._first, self._presence = kind.min, kind.max, first, presence

    def __missing__(self, value: Any) -> int:
        if not self._min <= value <= self._max or value % 1:
            raise KeyError(value)
        return (int(value) - self._min) << self._first | self._presence


def _all_values(kind: Kind) -> Any:
    if isinstance(kind, Integer):
        return range(kind.min, kind.max + 1)
    return kind.names if isinstance(kind, Enum) else (False, True)


def _items(written: Any, what: str) -> Any:
    if not hasattr(written, "items"):
        raise InputError(f"{what} is a dict such as {{'armed': True}}, not {written!r}")
    return written.items()
