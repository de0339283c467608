"""The task of a model with state variables, in which its integers stay numbers."""

from collections.abc import Sequence
from dataclasses import replace

from satplan.errors import InternalError
from satplan.grounding.bits import DERIVED, Change, Effects, IntegerField, Test
from satplan.grounding.instances import Instances, instances_of
from satplan.grounding.variables import ArithmeticBits, as_bits
from satplan.model.expressions import Fluent, Value
from satplan.model.schemas import Integer, Kind, Model
from satplan.task import Task, literal
from satplan.task.numbers import Numbers, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import Polynomial


def with_numeric_integers(model: Model) -> Task:
    """It has the actions of `as_bits`, in the same order."""
    return as_bits_and_numbers(instances_of(model), BitsAndNumbers())


def as_bits_and_numbers(instances: Instances, bits: "BitsAndNumbers") -> Task:
    task, model = as_bits(instances, bits), instances.model

    def effects(action: int) -> tuple[NumericEffect, ...]:
        found = [*task.numbers.effects_of(action)]
        for name, amount, when in bits.increments[action]:
            condition = tuple(bits.rows([when]).items.tolist()) if when else ()
            found += [NumericEffect(bits.integers[name], amount, condition)] if amount else []
        return tuple(found)

    numbers = Numbers(
        [NumericVariable(f"({name})", model.number(Fluent(name))) for name in bits.integers],
        [NumericCondition(task.num_fluents + at, p) for p, at in bits.comparisons.items()],
        list(map(effects, range(task.num_actions))),
    )
    return replace(task, numbers=numbers)


class BitsAndNumbers(ArithmeticBits):
    def __init__(self) -> None:
        super().__init__()
        self.integers: dict[str, int] = {}
        self.comparisons: dict[Polynomial, int] = {}
        """The place among the derived facts of each polynomial's not being negative."""
        self.increments: list[list[tuple[str, Polynomial, list[int]]]] = []
        """By action: what it adds to which integer, under which literals."""

    def declare(self, name: str, kind: Kind) -> None:
        if isinstance(kind, Integer):
            self.integers[name] = len(self.integers)
            self.fields[name] = _ComparedInteger(name, self, kind)
        else:
            super().declare(name, kind)

    def renumbered(self, value: Polynomial | int) -> Polynomial:
        if not isinstance(value, Polynomial):
            return Polynomial.number(value)
        names = list(self.fields)
        return value.substituted(lambda place: Polynomial.variable(self.integers[names[place]]))

    def compare(self, polynomial: Polynomial, true: str, false: str) -> int:
        if self.comparisons.setdefault(polynomial, len(self.derived)) == len(self.derived):
            self.derived.append((true, false))
        return literal(DERIVED + self.comparisons[polynomial])

    def not_negative(self, polynomial: Polynomial, words: str) -> int:
        return self.compare(self.renumbered(polynomial), f"{words} >= 0", f"{words} < 0")

    def compile(
        self, parts: Sequence[Test], changes: Sequence[Change] = ()
    ) -> tuple[list[int], list[tuple[list[int], int]]]:
        self.increments.append(own := [])
        for when, name, operator, value in changes:
            is_numeric = name in self.integers and operator != "clear"
            if is_numeric and (condition := self.condition(when)) is not None:
                old = Polynomial.variable(self.integers[name]) * int(operator == "=")
                own.append((name, self.renumbered(value) - old, condition))
        return super().compile(parts, [each for each in changes if each.name not in self.integers])


class _ComparedInteger(IntegerField):
    """It has no fluents, and only gives its tests their literals."""

    def __init__(self, name: str, facts: BitsAndNumbers, kind: Integer) -> None:
        super().__init__(name, facts, [])
        self.min, self.span, self._compare = kind.min, kind.max - kind.min, facts.compare
        self._value = Polynomial.variable(facts.integers[name])

    def at_least(self, level: int) -> int:
        name, least = self.name, self.min + level
        excess = self._value - Polynomial.number(least)
        return self._compare(excess, f"{name} >= {least}", f"{name} <= {least - 1}")

    def only_at(self, level: int) -> list[int]:
        return [self.at_least(level), self.at_least(level + 1) ^ 1]

    def increment(self, step: int, low: int, high: int) -> Effects:
        return iter(())

    def encode(self, value: Value) -> int:
        return 0

    def decode(self, bits: int) -> Value:
        raise InternalError(f"the value of {self.name} is not among the fluents")
