"""From conditions to instructions: the order of each join, and the indexes that it needs."""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from satplan.analysis.relations import Domains, Relations, flattened, positive_atoms
from satplan.model import expressions as ex
from satplan.rows import Ints, Rows
from satplan.runtime.native import reserve
from satplan.search.lifted import machine as op
from satplan.search.lifted.database import ALONE, LINK_SIZE, OBJECTS, UNIQUE, Database, insert
from satplan.search.lifted.store import new_store

_FACT_ITEMS = 2**23
"""At least so many are left for the facts that the search meets."""


class _Conjunct(NamedTuple):
    formula: ex.Formula
    terms: set[str]


class _Numbering(dict[Any, int]):
    def __missing__(self, name: object) -> int:
        self[name] = len(self)
        return len(self) - 1


class JoinProgram:
    def __init__(self, relations: Relations) -> None:
        self.relations, self.model = relations, relations.model
        self.code = [op.FAIL, 0, 0, 0]
        self.numbers = _Numbering()
        """Of predicates by name, and of indexes."""
        self.registers = _Numbering((name, i) for i, name in enumerate(self.model.objects))
        self.indexes: dict[str, dict[int, int]] = {}
        """For each predicate in use, the places of each index."""
        self._arities: dict[str, int] = {}
        self._domains = _Numbering()
        self._named: set[str] = set()
        self._last_twin_check = 0

    def add(self, operation: int, a: int = 0, b: int = 0, terms: Iterable[object] = ()) -> int:
        operands = [self.registers[term] for term in terms]
        self.code += (operation, a, b, len(operands), *operands)
        return len(self.code) - op.OPERANDS - len(operands)

    def predicate(self, atom: ex.Atom) -> int:
        self._arities[atom.predicate] = len(atom.terms)
        self.indexes.setdefault(atom.predicate, {})
        return self.numbers[atom.predicate]

    def emit(self, atom: ex.Atom, kind: int) -> None:
        self._named.update(atom.terms)
        self.add(op.EMIT, self.predicate(atom), kind, atom.terms)

    @contextmanager
    def branch(self) -> Iterator[None]:
        """The block's code runs for all its solutions, and then what follows it does."""
        choice = self.add(op.CHOICE)
        yield
        self.add(op.FAIL)
        self.code[choice + op.A] = len(self.code)

    @contextmanager
    def _once(self) -> Iterator[None]:
        mark = self.registers[len(self.code)]
        self.add(op.MARK, mark)
        yield
        self.add(op.CUT, mark)

    def satisfy(
        self,
        variables: ex.Variables,
        formula: ex.Formula,
        needed: Set[str],
        is_action: bool = False,
    ) -> None:
        """Bind the variables, in enough ways to give all values of those that are `needed`.

        Of an action's bindings that differ only by swapping twins, one is enough.
        """
        hidden, parts = flattened(formula)
        self._last_twin_check *= not is_action
        self.join(parts, self.relations.domains(variables | hidden, parts), needed, is_action)

    def join(
        self, parts: Iterable[ex.Formula], free: Domains, needed: Set[str], is_action: bool = False
    ) -> None:
        """Likewise for a conjunction."""
        if not all(free.values()):
            self.add(op.FAIL)
            return
        listed = [_Conjunct(part, ex.terms_in(part)) for part in parts]
        self._named.update(*(part.terms for part in listed))
        self._join(listed, free, needed, is_action)

    def _join(
        self, parts: list[_Conjunct], free: Domains, needed: Set[str], is_action: bool
    ) -> None:
        """Greedily, the part with the fewest matches first. Independent parts do not multiply."""
        tests = [formula for formula, terms in parts if terms.isdisjoint(free)]
        for formula in sorted(tests, key=lambda formula: not isinstance(formula, ex.Atom)):
            self._test(formula)
        groups = _components(parts, free)
        for own, domains in sorted(groups, key=lambda group: not needed.isdisjoint(group[1])):
            is_needed = not needed.isdisjoint(domains)
            with nullcontext() if is_needed else self._once():
                rest, bound = self._generate(own, domains, needed)
                for name in bound if is_action and is_needed else ():
                    check = self.add(op.FIRST_TWIN, self.registers[name], self._last_twin_check)
                    self._last_twin_check = check
                left = {name: domain for name, domain in domains.items() if name not in bound}
                self._join(rest, left, needed, is_action and is_needed)

    def _generate(
        self, parts: list[_Conjunct], free: Domains, needed: Set[str]
    ) -> tuple[list[_Conjunct], list[str]]:
        """Bind some variables. Returns the parts that are left, and those variables."""
        narrowest = min(free, key=lambda name: len(free[name]))
        size, chosen = float(len(free[narrowest])), None
        for part in parts:
            if (matches := self._matches(part, free)) < size + (chosen is None):
                size, chosen = matches, part
        if chosen is None:
            members = ex.Atom(self.relations.listing(free[narrowest]), (narrowest,))
            return parts, self._scan(members, free)
        rest = [part for part in parts if part is not chosen]
        own = {name: domain for name, domain in free.items() if name in chosen.terms}
        if isinstance(chosen.formula, ex.Atom):
            is_repeated = sum(term in own for term in chosen.formula.terms) > len(own)
            return parts if is_repeated else rest, self._scan(chosen.formula, own)
        self._either(chosen.formula, own)
        return rest, list(own)

    def _matches(self, part: _Conjunct, free: Domains) -> float:
        formula = part.formula
        if isinstance(formula, ex.Atom) and formula.positive:
            return self.relations.matches(formula, free)
        if not isinstance(formula, ex.Junction):
            return float("inf")
        own = {name: domain for name, domain in free.items() if name in part.terms}
        cases = (positive_atoms(ex.conjuncts(case)) for case in formula.parts)
        return 1 + sum(self.relations.join_size(atoms, own) for atoms in cases)

    def _scan(self, atom: ex.Atom, free: Domains) -> list[str]:
        known = {place: term for place, term in enumerate(atom.terms) if term not in free}
        places = sum(1 << place for place in known)
        self.predicate(atom)
        index = self.numbers[atom.predicate, places]
        self.indexes[atom.predicate][index] = places
        self.add(op.SCAN, index, 0, known.values())
        return self.bind(atom, free)

    def bind(self, atom: ex.Atom, free: Domains) -> list[str]:
        """Take the atom's free variables from the last fact."""
        places = {term: place for place, term in enumerate(atom.terms) if term in free}
        for name, place in places.items():
            flags = self._domains[free[name]] * len(self.model.objects)
            self.code += (op.BIND, self.registers[name], place, 1, flags)
        return list(places)

    def _test(self, formula: ex.Formula) -> None:
        if isinstance(formula, ex.Atom) and formula.predicate == ex.EQUALS:
            self.add(op.SAME, 0, formula.positive, formula.terms)
        elif isinstance(formula, ex.Atom):
            self.add(op.TEST, self.predicate(formula), formula.positive, formula.terms)
        elif isinstance(formula, ex.Junction):
            with self._once():
                self._either(formula, {})
        else:  # `forall`, by negation as failure
            with self._once():
                choice = self.add(op.CHOICE)
                self.satisfy({}, ex.negated(formula), set())
            self.add(op.FAIL)
            self.code[choice + op.A] = len(self.code)

    def _either(self, formula: ex.Formula, free: Domains) -> None:
        jumps = []
        for case in ex.operands(False, formula):
            with self.branch():
                hidden, parts = flattened(case)
                self.join(parts, free | self.relations.domains(hidden, parts), free.keys())
                jumps.append(self.add(op.JUMP))
        self.add(op.FAIL)
        for jump in jumps:
            self.code[jump + op.A] = len(self.code)

    def load(self, goals: Sequence[ex.Atom]) -> tuple[op.Machine, Ints]:
        """A machine in the initial state, and the facts of these atoms."""
        objects, rows = self.model.objects, self.relations.rows
        marks: dict[str, set[ex.Objects]] = {}  # twins must have the same part in the goal
        for predicate, terms, positive in goals:
            self.predicate(mark := ex.Atom(f";wanted {predicate} {positive}", terms))
            marks.setdefault(mark.predicate, set()).add(terms)
        wanted = Rows.of(
            [0, self.predicate(a), *map(self.registers.__getitem__, a.terms)] for a in goals
        )
        tables = {p: self._table(p, own) for p, own in (rows | marks).items() if p in self.indexes}
        links = max(map(len, self.indexes.values()), default=0)
        most = OBJECTS + 2 * LINK_SIZE * links  # of a fact and its buckets, beside its objects
        database = self._database(
            _FACT_ITEMS + sum(most * t.height + len(t.items) for t in (wanted, *tables.values()))
        )
        identity = np.arange(len(self.registers), dtype=np.int32)

        def insert_all(*tables: Rows) -> Ints:
            atoms = Rows.stacked(Rows.of([]), *tables)
            facts = np.zeros(atoms.height, np.int32)
            insert.bind(database, atoms, identity, facts).sized(20 * len(atoms.items)).run()
            return facts

        changing = [tables.pop(name) for name in sorted(self.model.changing & tables.keys())]
        insert_all(*tables.values())
        _, classes, sizes = np.unique(database.signatures, False, True, True)
        database.twins[sizes[classes] == 1] = UNIQUE
        swappable = np.flatnonzero(database.twins == ALONE).astype(np.int32)
        table = np.zeros(2 << len(swappable).bit_length(), np.int32)
        database = database._replace(swappable=swappable, by_signature=table)
        facts = insert_all(wanted, *changing)[: len(goals)]

        flags = np.zeros((len(self._domains), len(objects)), np.int8)
        for row, domain in zip(flags, self._domains, strict=True):
            row[list(map(self.registers.__getitem__, domain))] = 1
        code, counters = np.array(self.code, np.int32), np.zeros(3, np.int64)
        choices, effects = np.zeros(len(code), np.int32), reserve(op.SCRATCH, np.int32)
        machine = op.Machine(database, code, flags.ravel(), identity, choices, effects, counters)
        return machine, facts

    def _database(self, items: int) -> Database:
        objects = self.model.objects
        kinds = _Numbering()
        columns: list[list[object]]
        columns = [list(map(each.__contains__, objects)) for each in self.model.members.values()]
        columns.append([name if name in self._named else None for name in objects])
        signatures = np.array([kinds[row] for row in zip(*columns, strict=True)], np.int64)
        none = np.zeros(0, np.int32)
        return Database(
            new_store(1 << items.bit_length()),
            np.array([self._arities.get(name, 0) for name in self.numbers], np.int32),
            Rows.of([*chain(*self.indexes.get(name, {}).items())] for name in self.numbers),
            signatures,
            np.full(len(objects), ALONE, np.int32),
            none,
            none,
        )

    def _table(self, predicate: str, rows: set[ex.Objects]) -> Rows:
        """Sorted, so that the search does not depend on the order of a set."""
        arity, known = self._arities[predicate], self.relations.numbered
        if predicate not in known:
            numbers = np.fromiter(
                map(self.registers.__getitem__, chain.from_iterable(rows)), np.int32
            )
            table = np.ones((len(rows), 2 + arity), np.int32)
            table[:, 2:] = numbers.reshape(len(rows), arity)
            known[predicate] = table[np.lexsort(table.T[1:])]
        known[predicate][:, 1] = self.numbers[predicate]
        return Rows.sized(np.full(len(rows), 2 + arity), known[predicate].ravel())


def _components(parts: list[_Conjunct], free: Domains) -> list[tuple[list[_Conjunct], Domains]]:
    """The variables in groups that no part joins, each with its parts."""
    groups, left = [], dict(free)
    while left:
        names, size = {next(iter(left))}, 0
        while size < (size := len(names)):
            for _, terms in parts:
                if not names.isdisjoint(terms):
                    names |= terms & left.keys()
        own = [part for part in parts if not names.isdisjoint(part.terms)]
        groups.append((own, {name: left.pop(name) for name in free if name in names}))
    return groups
