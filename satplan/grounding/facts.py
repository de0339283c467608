"""Ground atoms as tables of object numbers in numpy: their literals, joins and names."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.errors import InputError, TooLargeToGround
from satplan.model.calls import join_call
from satplan.model.expressions import EQUALS, Atom, Objects, Variables
from satplan.model.schemas import Model
from satplan.rows import Bools, Ints

MAX_GROUND_SIZE = 5_000_000
"""Ground actions and facts together, and the instances of any one quantified formula."""

NEVER, ALWAYS = 0, 1
"""The two literals of fact 0, which is never true."""


class Table(NamedTuple):
    """Bindings: one column for each variable, holding object numbers."""

    variables: tuple[str, ...] = ()
    values: Ints = np.zeros((1, 0), np.int32)

    def take(self, rows: NDArray[Any]) -> "Table":
        return Table(self.variables, self.values.take(np.arange(len(self.values))[rows], axis=0))

    def columns(self, variables: Sequence[str]) -> Ints:
        return self.values[:, [self.variables.index(name) for name in variables]]


def too_large(model: Model, what: str, limit: int = MAX_GROUND_SIZE) -> InputError:
    cause = f"too large to ground: {what} are over the limit of {limit:,}"
    return TooLargeToGround(cause, model.path)


class Facts:
    """An atom's key is its objects read as digits, plus an offset for its predicate.

    Keys are linear in the objects, so one matrix product gives all the atoms of all the instances
    of a schema. Where they would not fit in 64 bits, the arrays hold Python's integers.
    """

    def __init__(self, model: Model, reachable: dict[str, set[Objects]]) -> None:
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
        start = {p: self._numbered(model.init[p], arity) for p, arity in model.arities.items()}
        ever = {p: self._numbered(rows, model.arities[p]) for p, rows in reachable.items()}
        for name, rows in (start | ever | {EQUALS: diagonal}).items():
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
            key = self._keys_of(name, self._numbered({row}, len(row)))
            self._literals[self._keys == key] = ALWAYS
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
        if len(table.values) > tuning.FEW_BINDINGS:  # the matrix is sparse
            keys = matrix[0, :, None].repeat(len(table.values), axis=1)
            values: NDArray[Any] = table.values.T.astype(self._key_type, order="C")
            for variable, column in np.argwhere(matrix[1:]):
                keys[column] += values[variable] * matrix[1 + variable, column]
            found = self._look_up(keys).T
        else:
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
        if keys.size * 32 > self._keys[-1] > 0 and self._key_type is not object:
            return self._literal_by_key.take(keys)
        places = self._keys.searchsorted(keys)
        literals: Ints = self._literals[places] * (self._keys[places] == keys)
        return literals

    @cached_property
    def _literal_by_key(self) -> Ints:
        literals = np.zeros(self._keys[-1] + 1, np.int32)
        literals[self._keys] = self._literals
        return literals

    def _keys_of(self, predicate: str, rows: Ints) -> NDArray[Any]:
        return self.encode(rows).astype(self._key_type) + self._offsets[predicate]

    def _numbered(self, rows: set[Objects], arity: int) -> Ints:
        numbers = map(self.numbers.__getitem__, chain.from_iterable(rows))
        return np.fromiter(numbers, np.int32).reshape(len(rows), arity)


def _key_type(space: int) -> type:
    return np.int64 if space < 2**63 else object


class Joiner:
    """Gives values to variables so that some literals may hold."""

    def __init__(self, model: Model, facts: Facts) -> None:
        self._facts = facts
        self._members = {
            types: np.array([facts.numbers[name] for name in names], np.int32)
            for types, names in model.members.items()
        }

    def extend(
        self, table: Table, variables: Variables, atoms: Sequence[Atom], limit: int
    ) -> tuple[Ints, Table]:
        """Every extension of the bindings under which the atoms may hold, and perhaps some more.

        Also returns the row of `table` that each one extends, in ascending order. Raises
        `OverflowError` rather than build a table of more than `limit` rows.
        """
        origins = np.arange(len(table.values), dtype=np.int32)
        domains = {name: self._members[types] for name, types in variables.items()}
        if len(origins) * prod(map(len, domains.values())) <= tuning.FEW_BINDINGS:
            for name, domain in domains.items():
                rows, picks = np.divmod(np.arange(len(origins) * len(domain)), len(domain) or 1)
                values = np.concatenate([table.values[rows], domain[picks, None]], axis=1)
                origins, table = origins[rows], Table((*table.variables, name), values)
            return origins, table

        wanted = (*table.variables, *variables)
        relations = self._relations(atoms, domains)
        waiting = list(atoms)
        while True:
            bound = set(table.variables)
            ready = [a for a in waiting if all(t in bound or t[0] != "?" for t in a.terms)]
            if ready:
                possible = (self._facts.literals(ready, table) != NEVER).all(axis=1)
                origins, table = origins[possible], table.take(possible)
                waiting = [atom for atom in waiting if atom not in ready]
            relations = [pair for pair in relations if not bound.issuperset(pair[1].variables)]
            if not len(origins):
                return origins, Table(wanted, np.zeros((0, len(wanted)), np.int32))
            if not relations:
                return origins, Table(wanted, table.columns(wanted))
            joined, relation = min(relations, key=lambda pair: self._growth(pair[1], bound))
            waiting = [atom for atom in waiting if atom is not joined]
            rows, table = self._join(table, relation, limit)
            origins = origins[rows]

    def _relations(
        self, atoms: Sequence[Atom], domains: dict[str, Ints]
    ) -> list[tuple[Atom | None, Table]]:
        """What each positive atom and each type allows, narrowed by what the others allow."""
        allowed = {name: self._mask(domain) for name, domain in domains.items()}
        relations: list[tuple[Atom | None, Table]] = [
            (atom, self._matches(atom))
            for atom in atoms
            if atom.positive and not allowed.keys().isdisjoint(atom.terms)
        ]
        for _ in range(2):
            for i, (atom, relation) in enumerate(relations):
                columns = [(n, c) for c, n in enumerate(relation.variables) if n in allowed]
                for name, column in columns:
                    relation = relation.take(allowed[name][relation.values[:, column]])
                for name, column in columns:
                    allowed[name] = self._mask(relation.values[:, column])
                relations[i] = atom, relation
        return relations + [
            (None, Table((name,), np.flatnonzero(mask).astype(np.int32)[:, None]))
            for name, mask in allowed.items()
        ]

    def _mask(self, objects: Ints) -> Bools:
        mask = np.zeros(len(self._facts.numbers), bool)
        mask[objects] = True
        return mask

    def _matches(self, atom: Atom) -> Table:
        rows = self._facts.rows[atom.predicate]
        columns: dict[str, int] = {}
        for column, term in enumerate(atom.terms):
            if term[0] != "?":
                rows = rows[rows[:, column] == self._facts.numbers[term]]
            elif columns.setdefault(term, column) != column:
                rows = rows[rows[:, column] == rows[:, columns[term]]]
        return Table(tuple(columns), rows[:, list(columns.values())])

    def _growth(self, relation: Table, bound: set[str]) -> tuple[bool, float]:
        """Whether joining is a cross product, and the rows that it gives for each present row."""
        shared = [name for name in relation.variables if name in bound]
        size = len(relation.values)
        if not shared or size < 2:
            return size > 1, size
        keys = np.sort(self._facts.encode(relation.columns(shared)))
        return False, size / (1 + int(np.count_nonzero(keys[1:] != keys[:-1])))

    def _join(self, table: Table, relation: Table, limit: int) -> tuple[Ints, Table]:
        shared = [name for name in relation.variables if name in table.variables]
        fresh = [name for name in relation.variables if name not in shared]
        keys = self._facts.encode(relation.columns(shared))
        order = keys.argsort(kind="stable")
        keys, sought = keys[order], self._facts.encode(table.columns(shared))
        firsts = keys.searchsorted(sought)
        sizes = keys.searchsorted(sought, side="right") - firsts
        if sizes.sum() > limit:
            raise OverflowError
        rows = np.repeat(np.arange(len(sizes)), sizes)
        partners = np.arange(len(rows)) + (firsts - (sizes.cumsum() - sizes))[rows]
        added = relation.columns(fresh)[order].take(partners, axis=0)
        values = np.concatenate([table.values.take(rows, axis=0), added], axis=1)
        return rows, Table((*table.variables, *fresh), values)


class Names(Sequence[str]):
    """Facts or actions, spelled on demand. A group is a head and a row of objects for each name.

    A head that starts with `<` is the name of an auxiliary fact, and gets no round brackets.
    """

    def __init__(self, objects: Sequence[str], groups: Sequence[tuple[str, Ints]]) -> None:
        narrow = np.int16 if len(objects) < 2**15 else np.int32
        self._objects = objects
        self._groups = [(head, table.astype(narrow)) for head, table in groups if len(table)]
        self._starts = [0, *accumulate(len(table) for _, table in self._groups)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[index]
        group = bisect_right(self._starts, index) - 1
        head, table = self._groups[group]
        return self._spell(head, table[index - self._starts[group]].tolist())

    def __iter__(self) -> Iterator[str]:
        for head, table in self._groups:
            for row in table.tolist():
                yield self._spell(head, row)

    def _spell(self, head: str, row: list[int]) -> str:
        words = [head, *map(self._objects.__getitem__, row)]
        is_auxiliary = head[0] == "<" and head not in ("<", "<=")  # those are goals that never hold
        return f"{' '.join(words)}>" if is_auxiliary else join_call(words)
