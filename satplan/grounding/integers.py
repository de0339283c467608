"""The task of a model with state variables, in which its integers stay numbers."""

from collections.abc import Sequence
from dataclasses import replace

from satplan.errors import InternalError
from satplan.grounding.bits import DERIVED, Bits, Effects, IntegerField
from satplan.grounding.exhaustive import as_bits
from satplan.model.expressions import Assignment, Fluent, Value
from satplan.model.schemas import Integer, Kind, Model
from satplan.task import Task, literal
from satplan.task.numbers import Numbers, NumericCondition, NumericEffect, NumericVariable
from satplan.task.polynomials import Polynomial


def with_numeric_integers(model: Model) -> Task:
    """It has the actions of `as_bits`, in the same order."""
    task = as_bits(model, bits := _BitsAndNumbers())
    values = {name: Polynomial.variable(index) for index, name in enumerate(bits.integers)}
    index_of = {name: index for index, name in enumerate(values)}

    def effects(assignments: Sequence[Assignment]) -> tuple[NumericEffect, ...]:
        found = []
        for change in assignments:
            if (name := change.fluent.function) in values:
                amount = Polynomial.number(int(change.constant))
                amount = amount - values[name] if change.operator == "=" else amount
                found += [NumericEffect(index_of[name], amount)] if amount else []
        return tuple(found)

    numbers = Numbers(
        [NumericVariable(f"({name})", model.number(Fluent(name))) for name in values],
        [
            NumericCondition(task.num_fluents + derived, values[name] - Polynomial.number(least))
            for (name, least), derived in bits.comparisons.items()
        ],
        [effects(schema.assignments) for schema in model.schemas.values()],
    )
    return replace(task, numbers=numbers)


class _BitsAndNumbers(Bits):
    def __init__(self) -> None:
        super().__init__()
        self.integers: list[str] = []
        self.comparisons: dict[tuple[str, int], int] = {}
        """For a name and a value, the place among the derived facts of its being at least that."""

    def declare(self, name: str, kind: Kind) -> None:
        if isinstance(kind, Integer):
            self.integers.append(name)
            self.fields[name] = _ComparedInteger(name, self, kind)
        else:
            super().declare(name, kind)


class _ComparedInteger(IntegerField):
    """It has no fluents, and only gives its tests their literals."""

    def __init__(self, name: str, facts: _BitsAndNumbers, kind: Integer) -> None:
        super().__init__(name, facts, [])
        self.min, self.span, self._known = kind.min, kind.max - kind.min, facts.comparisons

    def at_least(self, level: int) -> int:
        name, value, derived = self.name, self.min + level, self.facts.derived
        if self._known.setdefault((name, value), len(derived)) == len(derived):
            derived.append((f"{name} >= {value}", f"{name} <= {value - 1}"))
        return literal(DERIVED + self._known[name, value])

    def only_at(self, level: int) -> list[int]:
        return [self.at_least(level), self.at_least(level + 1) ^ 1]

    def increment(self, step: int, low: int, high: int) -> Effects:
        return iter(())

    def encode(self, value: Value) -> int:
        return 0

    def decode(self, bits: int) -> Value:
        raise InternalError(f"the value of {self.name} is not among the fluents")
