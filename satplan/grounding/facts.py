"""The atoms that may be true, and the literal that each ground atom stands for."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.errors import InputError
from satplan.model.expressions import EQUALS, Atom, Objects
from satplan.model.schemas import Model
from satplan.rows import Ints

MAX_GROUND_SIZE = 5_000_000
"""Ground actions and facts together, and the instances of any one quantified formula."""
MAX_GROUND_LITERALS = 50_000_000
"""In all ground conditions and effects together."""

NEVER, ALWAYS = 0, 1
"""The two literals of fact 0, which is never true."""


class Table(NamedTuple):
    """Bindings: one column for each variable, holding object numbers."""

    variables: tuple[str, ...] = ()
    values: Ints = np.zeros((1, 0), np.int32)

    def take(self, rows: NDArray[Any]) -> "Table":
        return Table(self.variables, self.values[rows])

    def columns(self, variables: Sequence[str]) -> Ints:
        return self.values[:, [self.variables.index(name) for name in variables]]


def too_large(model: Model, what: str, limit: int = MAX_GROUND_SIZE) -> InputError:
    cause = f"too large to ground: {what} are over the limit of {limit:,}"
    return InputError(cause, model.path)


class Facts:
    """An atom's key is its objects read as digits, plus an offset for its predicate.

    Keys are linear in the objects, so one matrix product gives all the atoms of all the instances
    of a schema. Where they would not fit in 64 bits, the arrays hold Python's integers.
    """

    def __init__(self, model: Model, reachable: dict[str, Ints]) -> None:
        self.numbers = {name: i for i, name in enumerate(model.objects)}
        self._radix = max(2, len(self.numbers))
        self._offsets: dict[str, int] = {}
        space = 0
        for name, arity in {**model.arities, EQUALS: 2}.items():
            self._offsets[name] = space
            space += self._radix**arity
        self._key_type = _key_type(space)
        self.rows: dict[str, Ints] = {}
        """For each predicate, the objects of the atoms that may be true."""
        self.groups: list[tuple[str, Ints]] = [("<never", Table().values)]
        """The numbered facts, in order, as `Names` takes them."""
        self.count = 1

        keys, literals = [], []
        diagonal = np.arange(len(self.numbers), dtype=np.int32)[:, None].repeat(2, axis=1)
        start = {
            name: self._numbered(model.init[name], arity) for name, arity in model.arities.items()
        }
        for name, rows in (start | reachable | {EQUALS: diagonal}).items():
            own = self._keys_of(name, rows)
            order = own.argsort()
            self.rows[name] = rows[order]
            keys.append(own[order])
            if name in reachable:
                literals.append(2 * self.add_group(name, self.rows[name]))
            else:
                literals.append(np.full(len(rows), ALWAYS, np.int32))
        self._keys = np.concatenate([*keys, np.array([space], self._key_type)])
        self._literals = np.concatenate([*literals, np.array([NEVER], np.int32)])
        for name, row in model.timeless:
            self._literals[self._keys == self._keys_of(name, self._numbered({row}, len(row)))] = (
                ALWAYS
            )
        true = [self._keys[:0], *(self._keys_of(name, start[name]) for name in reachable)]
        self.initially_true = self._look_up(np.concatenate(true)) >> 1

    def add_group(self, head: str, rows: Ints) -> Ints:
        """Number some new facts."""
        self.groups.append((head, rows))
        self.count += len(rows)
        return np.arange(self.count - len(rows), self.count, dtype=np.int32)

    def literals(self, atoms: Sequence[Atom], table: Table) -> Ints:
        """One row for each binding and one column for each atom."""
        weights = {name: [0] * len(atoms) for name in table.variables}
        offsets = []
        for column, (predicate, terms, _) in enumerate(atoms):
            offset, weight = self._offsets[predicate], 1
            for term in reversed(terms):
                if term in weights:
                    weights[term][column] += weight
                else:
                    offset += weight * self.numbers[term]
                weight *= self._radix
            offsets.append(offset)
        matrix: NDArray[Any] = np.array([offsets, *weights.values()], self._key_type)
        found = self._look_up(table.values.astype(self._key_type) @ matrix[1:] + matrix[0])
        found ^= np.array([not atom.positive for atom in atoms], np.int32)
        return found

    def encode(self, rows: Ints) -> NDArray[Any]:
        """A key for each row, in the rows' lexicographic order."""
        width = rows.shape[1]
        key_type = _key_type(self._radix**width)
        weights = [self._radix**power for power in reversed(range(width))]
        keys: NDArray[Any] = rows.astype(key_type) @ np.array(weights, key_type)
        return keys

    def distinct(self, rows: Ints) -> tuple[Ints, Ints]:
        """Where each distinct row first occurs, and which of those each row is."""
        _, firsts, positions = np.unique(self.encode(rows), return_index=True, return_inverse=True)
        return firsts, positions

    def _look_up(self, keys: NDArray[Any]) -> Ints:
        places = self._keys.searchsorted(keys)
        literals: Ints = self._literals[places] * (self._keys[places] == keys)
        return literals

    def _keys_of(self, predicate: str, rows: Ints) -> NDArray[Any]:
        return self.encode(rows).astype(self._key_type) + self._offsets[predicate]

    def _numbered(self, rows: set[Objects], arity: int) -> Ints:
        numbers = map(self.numbers.__getitem__, chain.from_iterable(rows))
        return np.fromiter(numbers, np.int32).reshape(len(rows), arity)


def _key_type(space: int) -> type:
    return np.int64 if space < 2**63 else object
