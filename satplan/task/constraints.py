"""Constraints on the states of a plan, over a task's literals. `model.constraints` defines them."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple


class Gate(NamedTuple):
    """`and` if `needs_all`, else `or`."""

    needs_all: bool
    parts: tuple["GroundFormula", ...]


GroundFormula = int | Gate
"""An int is a literal."""
HOLDS, FAILS = Gate(True, ()), Gate(False, ())


class GroundConstraint(NamedTuple):
    kind: str
    condition: GroundFormula
    other: GroundFormula
    written: object
    """Its `str` names it to the user."""

    @property
    def literals(self) -> set[int]:
        return {*literals_in(self.condition), *literals_in(self.other)}

    def renamed(self, new_literal: Callable[[int], int]) -> "GroundConstraint":
        condition, other = (rewritten(part, new_literal) for part in (self.condition, self.other))
        return self._replace(condition=condition, other=other)


def gate(needs_all: bool, parts: Iterable[GroundFormula]) -> GroundFormula:
    """Flat, and without parts that are repeated, constant or each other's opposite."""
    flat: dict[GroundFormula, None] = {}
    for whole in parts:
        for part in inputs(needs_all, whole):
            if part ^ 1 in flat if isinstance(part, int) else not part.parts:
                return FAILS if needs_all else HOLDS
            flat[part] = None
    return next(iter(flat)) if len(flat) == 1 else Gate(needs_all, tuple(flat))


def inputs(needs_all: bool, formula: GroundFormula) -> tuple[GroundFormula, ...]:
    """The formula's conjuncts if `needs_all`, else its disjuncts."""
    is_same = isinstance(formula, Gate) and formula.needs_all == needs_all
    return formula.parts if isinstance(formula, Gate) and is_same else (formula,)


def rewritten(formula: GroundFormula, meaning: Callable[[int], GroundFormula]) -> GroundFormula:
    if isinstance(formula, int):
        return meaning(formula)
    return gate(formula.needs_all, (rewritten(part, meaning) for part in formula.parts))


def literals_in(formula: GroundFormula) -> Iterator[int]:
    if isinstance(formula, int):
        yield formula
    else:
        for part in formula.parts:
            yield from literals_in(part)


def is_met(formula: GroundFormula, state: Container[int]) -> bool:
    if isinstance(formula, int):
        return (formula >> 1 in state) != formula & 1
    return (all if formula.needs_all else any)(is_met(part, state) for part in formula.parts)
