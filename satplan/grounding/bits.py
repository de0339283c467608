"""State variables as facts: each kind of variable is laid out as a run of fluents.

A boolean is one fluent, and an enum has one for each value. A narrow integer is a ladder, with a
fluent "at least k" for each k: tests are plain literals, and the delete relaxation can count the
rungs. A wide integer is binary, so that its size grows with the logarithm of its range; its tests
and carries are derived facts.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, cast

from satplan.model.expressions import Comparison, Value
from satplan.model.schemas import Enum, Integer, Kind
from satplan.rows import Rows
from satplan.task import State, literal

MAX_RUNGS = 32

DERIVED = 2**29
"""Derived facts are numbered from here until the number of fluents is known."""

Effects = Iterator[tuple[list[int], int]]
"""Each is a condition, perhaps empty, and the literal that it sets."""


class Derived(NamedTuple):
    """A test of one of the conditions in `Bits.defined`. Any other number never holds."""

    number: int
    holds: bool
    words: str = "a comparison"

    def __str__(self) -> str:
        return self.words


Test = Comparison | Derived


class Change(NamedTuple):
    """Of the changes that an action makes to a variable, no two with `=` or `+=` happen at once."""

    when: list[Test]
    name: str
    operator: str
    """`=`, `+=`, or `clear`, which must happen whenever an `=` with a condition does."""
    value: Any


class Bits:
    """The fields, and the facts made so far, each in words: its being true, and being false."""

    def __init__(self) -> None:
        self.fields: dict[str, Field] = {}
        self.fluents: list[tuple[str, str]] = []
        self.derived: list[tuple[str, str]] = []
        self.rules: list[tuple[int, list[int]]] = []
        self.defined: dict[int, int] = {}
        """The literals of `Derived` conditions."""
        self.counts_in_binary = False
        self._known: dict[tuple[tuple[int, ...], ...], int] = {}

    def declare(self, name: str, kind: Kind) -> None:
        if isinstance(kind, Integer):
            layout = Ladder if kind.max - kind.min <= MAX_RUNGS else Binary
            self.fields[name] = layout(name, self, kind)
        elif isinstance(kind, Enum):
            self.fields[name] = OneHot(name, self, kind)
        else:
            self.fields[name] = Switch(name, self)

    def condition(self, parts: Sequence[Test]) -> list[int] | None:
        """Literals that hold just when all the tests do; None if they never do."""
        tests: dict[str, list[Comparison]] = {}
        found: list[list[int] | None] = []
        for test in parts:
            if isinstance(test, Comparison):
                tests.setdefault(test.left.function, []).append(test)
            else:
                lit = self.defined.get(test.number)
                found.append(None if lit is None else [lit ^ (not test.holds)])
        found += [self.fields[name].condition(group) for name, group in tests.items()]
        return None if None in found else [*{lit: None for row in found for lit in row or ()}]

    def compile(
        self, parts: Sequence[Test], changes: Sequence[Change] = ()
    ) -> tuple[list[int], list[tuple[list[int], int]]]:
        """The literals of some tests, and the effects of the changes that they guard.

        Tests that can never hold get a fluent that stays false, so that they keep a name.
        """
        if (literals := self.condition(parts)) is None:
            wanted = " and ".join(map(str, parts))
            self.fluents.append((wanted, f"not ({wanted})"))
            return [literal(len(self.fluents) - 1)], []
        effects: list[tuple[list[int], int]] = []
        for change in changes:
            if (guard := self.condition(change.when)) is not None:
                known = (test for test in (*parts, *change.when) if isinstance(test, Comparison))
                tests = [test for test in known if test.left.function == change.name]
                for own, lit in self.effects(change, tests):
                    effects.append(([*dict.fromkeys(guard + own)], lit))
        return literals, effects

    def effects(self, change: Change, tests: Sequence[Comparison]) -> Effects:
        field = self.fields[change.name]
        self.counts_in_binary |= isinstance(field, Binary) and change.operator == "+="
        return field.effects(change, tests)

    def names(self) -> list[str]:
        names = [f"({true})" for true, _ in self.fluents]
        for name, field in self.fields.items():
            if isinstance(field, Switch):
                names[field.first] = f"({name})"
        return names + [f"<{true}>" for true, _ in self.derived]

    def rows(self, listed: Iterable[list[int]], between: int = 0) -> Rows:
        """With the derived facts in their places, after the fluents and this many other facts."""
        table, gap = Rows.of(listed), DERIVED - len(self.fluents) - between
        return table.with_items(table.items - 2 * gap * (table.items >= 2 * DERIVED))

    def meaning(self, lit: int) -> str:
        fact, count = lit >> 1, len(self.fluents)
        fact -= DERIVED - count if fact >= DERIVED else 0
        return (self.fluents[fact] if fact < count else self.derived[fact - count])[lit & 1]

    def decode(self, state: State) -> dict[str, Value]:
        return {
            name: field.decode(sum(1 << i for i in range(field.size) if field.first + i in state))
            for name, field in self.fields.items()
        }

    def any_of(self, bodies: list[list[int]], true: str, false: str) -> int:
        key = tuple(map(tuple, bodies))
        if key not in self._known:
            self._known[key] = literal(DERIVED + len(self.derived))
            self.derived.append((true, false))
            self.rules += [(self._known[key] >> 1, body) for body in bodies]
        return self._known[key]


class Field(ABC):
    def __init__(self, name: str, facts: Bits, meanings: Sequence[tuple[str, str]]) -> None:
        self.name = name
        self.facts = facts
        self.first = len(facts.fluents)
        self.size = len(meanings)
        facts.fluents += meanings

    @abstractmethod
    def encode(self, value: Value) -> int:
        """The field's fluents as bits, the first one lowest."""

    @abstractmethod
    def decode(self, bits: int) -> Value: ...

    @abstractmethod
    def condition(self, tests: Sequence[Comparison]) -> list[int] | None:
        """Literals that hold just when all the tests do; None if they never do."""

    def effects(self, change: Change, tests: Sequence[Comparison]) -> Effects:
        """`tests` hold before the change, and keep it within range."""
        return (
            (([], lit) for lit in self.exactly(change.value))
            if change.operator == "="
            else iter(())
        )

    def exactly(self, value: Value) -> list[int]:
        bits = self.encode(value)
        return [literal(self.first + i, bool(bits >> i & 1)) for i in range(self.size)]


class Switch(Field):
    def __init__(self, name: str, facts: Bits) -> None:
        super().__init__(name, facts, [(f"{name} = true", f"{name} = false")])

    def encode(self, value: Value) -> int:
        return int(value)

    def decode(self, bits: int) -> Value:
        return bool(bits)

    def condition(self, tests: Sequence[Comparison]) -> list[int] | None:
        return [literal(self.first, test.admits(True)) for test in tests]


class OneHot(Field):
    def __init__(self, name: str, facts: Bits, kind: Enum) -> None:
        super().__init__(name, facts, [(f"{name} = {v}", f"{name} != {v}") for v in kind.names])
        self.names = kind.names
        self._facts: dict[Any, int] = {v: fact for fact, v in enumerate(kind.names, self.first)}

    def encode(self, value: Value) -> int:
        return 1 << self._facts[value] - self.first

    def decode(self, bits: int) -> Value:
        return self.names[bits.bit_length() - 1]

    def condition(self, tests: Sequence[Comparison]) -> list[int] | None:
        allowed = self._allowed(tests)
        if len(allowed) == 1:
            return [literal(fact) for fact in allowed]
        facts = range(self.first, self.first + self.size)
        return [literal(fact, False) for fact in facts if fact not in allowed] if allowed else None

    def effects(self, change: Change, tests: Sequence[Comparison]) -> Effects:
        """`clear` deletes whichever value holds, and an add wins over that."""
        if change.operator == "clear":
            return (([literal(f)], literal(f, False)) for f in sorted(self._allowed(tests)))
        target = self._facts[change.value]
        facts = {target} if change.when else self._allowed(tests) | {target}
        return (([], literal(fact, fact == target)) for fact in sorted(facts))

    def _allowed(self, tests: Sequence[Comparison]) -> set[int]:
        named: list[Any] = [[test.right] for test in tests if test.operator == "="]
        barred = {test.right for test in tests if test.operator == "!="}
        others = [test for test in tests if test.operator != "!="]
        names = (name for name in (named[0] if named else self.names) if name not in barred)
        passing = (name for name in names if all(test.admits(name) for test in others))
        return {self._facts[name] for name in passing if name in self._facts}


class IntegerField(Field):
    """Levels count from the minimum. A higher level has a higher code."""

    min: int
    span: int

    @abstractmethod
    def at_least(self, level: int) -> int:
        """The literal, for a level from 1 to `span`."""

    @abstractmethod
    def increment(self, step: int, low: int, high: int) -> Effects:
        """From a level between `low` and `high`, which must keep the result within range."""

    def digits(self) -> list[tuple[int, tuple[int, ...]]]:
        """The level is the sum of these weights, each times how many of its literals hold."""
        return [(1, tuple(self.at_least(level + 1) for level in range(self.span)))]

    def only_at(self, level: int) -> list[int]:
        """Literals that all hold at just this level, which lies strictly inside the range."""
        return self.exactly(self.min + level)

    def levels(self, tests: Sequence[Comparison]) -> tuple[int, int]:
        """The lowest and the highest level that the tests other than `!=` allow."""
        low, high = self.min, self.min + self.span
        for _, operator, right in tests:
            if isinstance(right, range):
                low, high = max(low, right.start), min(high, right.stop - 1)
            elif isinstance(right, int) and operator != "!=":
                low = low if operator == "<=" else max(low, right)
                high = high if operator == ">=" else min(high, right)
        return low - self.min, high - self.min

    def condition(self, tests: Sequence[Comparison]) -> list[int] | None:
        low, high = self.levels(tests)
        literals = []
        for value in (cast("int", test.right) for test in tests if test.operator == "!="):
            level = value - self.min
            if low < level < high:
                bodies = [[lit ^ 1] for lit in self.only_at(level)]
                meaning = f"{self.name} != {value}", f"{self.name} = {value}"
                literals.append(self.facts.any_of(bodies, *meaning))
            low, high = low + (level == low), high - (level == high)
        if low > high:
            return None
        literals += [self.at_least(low)] if low > 0 else []
        return literals + ([self.at_least(high + 1) ^ 1] if high < self.span else [])

    def effects(self, change: Change, tests: Sequence[Comparison]) -> Effects:
        if change.operator != "+=":
            return super().effects(change, tests)
        step, (low, high) = int(change.value), self.levels(tests)
        low, high = max(low, -step), min(high, self.span - step)
        return self.increment(step, low, high) if step and low <= high else iter(())


class Ladder(IntegerField):
    def __init__(self, name: str, facts: Bits, kind: Integer) -> None:
        rungs = range(kind.min + 1, kind.max + 1)
        super().__init__(name, facts, [(f"{name} >= {k}", f"{name} <= {k - 1}") for k in rungs])
        self.min, self.span = kind.min, kind.max - kind.min

    def encode(self, value: Value) -> int:
        return (1 << (int(value) - self.min)) - 1

    def decode(self, bits: int) -> Value:
        return self.min + bits.bit_length()

    def at_least(self, level: int) -> int:
        return literal(self.first + level - 1)

    def increment(self, step: int, low: int, high: int) -> Effects:
        """A rung takes the value that the rung `step` below it had."""
        falls = step < 0
        for level in range(low + min(step, 0) + 1, high + max(step, 0) + 1):
            source = level - step
            condition = [self.at_least(source) ^ falls] if low < source <= high else []
            yield condition, self.at_least(level) ^ falls


class Binary(IntegerField):
    def __init__(self, name: str, facts: Bits, kind: Integer) -> None:
        self.min, self.span = kind.min, kind.max - kind.min
        bits = [f"bit {i} of {name}" for i in range(self.span.bit_length())]
        super().__init__(name, facts, [(f"{bit} is set", f"{bit} is clear") for bit in bits])

    def encode(self, value: Value) -> int:
        return int(value) - self.min

    def decode(self, bits: int) -> Value:
        return self.min + bits

    def at_least(self, level: int) -> int:
        return self._reaches(self.size, level)

    def digits(self) -> list[tuple[int, tuple[int, ...]]]:
        return [(1 << i, (literal(self.first + i),)) for i in range(self.size)]

    def _reaches(self, bits: int, level: int) -> int:
        """The literal "the lowest `bits` bits are at least `level`", which is not 0."""
        top, half = literal(self.first + bits - 1), 1 << (bits - 1)
        if level == half and bits < self.size:
            return top
        rest = [self._reaches(bits - 1, level % half)] if level % half else []
        bodies = [[top, *rest]] if level >= half else [[top], rest]
        name, value = self.name, level + self.min
        if bits < self.size:
            name, value = f"the low {bits} bits of {name}", level
        return self.facts.any_of(bodies, f"{name} >= {value}", f"{name} <= {value - 1}")

    def increment(self, step: int, low: int, high: int) -> Effects:
        """Add in two's complement: a bit flips if the step's bit or the carry is set, not both."""
        for i in range(self.size):
            bit, is_set = literal(self.first + i), step >> i & 1
            overflow = -step % (1 << i)
            if overflow or is_set:
                flips = [self._reaches(i, overflow) ^ is_set] if overflow else []
                yield [bit ^ 1, *flips], bit
                yield [bit, *flips], bit ^ 1
