"""Giving values to variables so that some literals may hold: relational joins in numpy."""

from collections.abc import Sequence
from math import prod

import numpy as np

from satplan import tuning
from satplan.grounding.facts import NEVER, Facts, Table
from satplan.model.expressions import Atom, Variables
from satplan.model.schemas import Model
from satplan.rows import Bools, Ints


class Joiner:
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
                rows, table = _cross(table, name, domain)
                origins = origins[rows]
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


def _cross(table: Table, variable: str, domain: Ints) -> tuple[Ints, Table]:
    rows, picks = np.divmod(np.arange(len(table.values) * len(domain)), len(domain) or 1)
    values = np.concatenate([table.values[rows], domain[picks, None]], axis=1)
    return rows, Table((*table.variables, variable), values)
