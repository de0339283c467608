"""Ground conditions, effects and rules, for all the bindings of a formula at once."""

from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.grounding.facts import (
    ALWAYS,
    MAX_GROUND_LITERALS,
    MAX_GROUND_SIZE,
    NEVER,
    Facts,
    Table,
    too_large,
)
from satplan.grounding.joins import Joiner
from satplan.model.expressions import (
    TRUE,
    Atom,
    Formula,
    Junction,
    Quantified,
    Variables,
    conjuncts,
    deciding_atoms,
    junction,
    operands,
    terms_in,
)
from satplan.model.schemas import Effect, Model, Schema
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules


class RawTask(NamedTuple):
    """A task in which `NEVER`, `ALWAYS` and facts that cannot change may still occur."""

    actions: Ints
    """For each action, its number when it was instantiated."""
    preconditions: Rows
    effects: Rows
    conditional: ConditionalEffects
    rules: Rules
    goal: Rows
    """One row for each conjunct as written."""


@dataclass
class _Pile:
    """Rows that arrive in batches."""

    sizes: list[Ints] = field(default_factory=list)
    items: list[Ints] = field(default_factory=list)

    def add_rows(self, rows: Rows) -> None:
        self.sizes.append(rows.sizes)
        self.items.append(rows.items)

    def add_matrix(self, matrix: Ints) -> None:
        self.sizes.append(np.full(len(matrix), matrix.shape[1], np.int32))
        self.items.append(matrix.ravel())

    def rows(self) -> Rows:
        return Rows.sized(_joined(self.sizes), _joined(self.items))


class Instantiator:
    def __init__(self, model: Model, facts: Facts) -> None:
        self._model, self._facts = model, facts
        self._joiner = Joiner(model, facts)
        self.instances: list[tuple[Schema, Ints]] = []
        """Each schema with the arguments of its actions."""
        self._num_actions = 0
        self._preconditions, self._effects = _Pile(), _Pile()
        self._conditions, self._bodies = _Pile(), _Pile()
        self._effect_actions: list[Ints] = []
        self._effect_literals: list[Ints] = []
        self._heads: list[Ints] = []
        self._strata: list[Ints] = []
        self._stratum = 0
        self._place = ""
        self._num_literals = 0

    def run(self) -> RawTask:
        model = self._model
        for head, parameters, body in model.axioms:
            self._stratum = model.strata[head.predicate]
            self._place = f"the derived predicate '{head.predicate}'"
            _, table = self._extend(Table(), parameters, [head])
            heads = self._literals([head], table)[:, 0]
            self._add_rules(heads[heads != NEVER] >> 1, body, table.take(heads != NEVER))
        self._stratum = max(model.strata.values(), default=-1) + 1
        for schema in model.schemas.values():
            self._place = f"the action '{schema.name}'"
            self._add_schema(schema)
        self._place = "the goal"
        goal = self._goal()
        actions = _joined(self._effect_actions)
        order = np.argsort(actions, kind="stable")
        conditions, literals = self._conditions.rows(), _joined(self._effect_literals)
        return RawTask(
            np.arange(self._num_actions),
            self._preconditions.rows(),
            self._effects.rows(),
            ConditionalEffects(actions[order], conditions.take(order), literals[order]),
            Rules(_joined(self._heads), self._bodies.rows(), _joined(self._strata)),
            goal,
        )

    def _add_schema(self, schema: Schema) -> None:
        atoms, others = _split(schema.precondition)
        _, table = self._extend(Table(), schema.parameters, atoms)
        if len(table.values) > 1:
            table = table.take(self._facts.encode(table.values).argsort())
        plain = [e for e in schema.effects if not e.variables and e.condition == TRUE]
        literals = self._literals(atoms + [a for e in plain for a in e.literals], table)
        possible = (literals[:, : len(atoms)] != NEVER).all(axis=1)
        if not possible.all():
            table, literals = table.take(possible), literals[possible]
        if not len(literals):
            return
        if others:
            self._preconditions.add_rows(self._condition(schema.precondition, table))
        else:
            self._preconditions.add_matrix(literals[:, : len(atoms)])
        self._effects.add_matrix(literals[:, len(atoms) :])
        for effect in schema.effects:
            if effect.literals and (effect.variables or effect.condition != TRUE):
                self._add_conditional(effect, table)
        self.instances.append((schema, table.values))
        self._num_actions += len(table.values)
        if self._num_actions + self._facts.count > MAX_GROUND_SIZE:
            raise too_large(self._model, "the actions and facts")

    def _add_conditional(self, effect: Effect, table: Table) -> None:
        guides, _ = _split(effect.condition)
        if len(effect.literals) == 1:  # setting a fact that is never true does nothing
            guides.append(effect.literals[0]._replace(positive=True))
        actions, table = self._extend(table, effect.variables, guides)
        conditions = self._condition(effect.condition, table)
        literals = self._literals(effect.literals, table)
        possible = conditions.count_where(conditions.items == NEVER) == 0
        rows, columns = np.nonzero(possible[:, None] & (literals > ALWAYS))
        self._count_literals(int(conditions.sizes[rows].sum()))
        self._effect_actions.append(actions[rows] + self._num_actions)
        self._conditions.add_rows(conditions.take(rows))
        self._effect_literals.append(literals[rows, columns])

    def _goal(self) -> Rows:
        atoms, others = _split(self._model.goal)
        literals = self._literals(atoms, Table())[0]
        rows = (self._condition(part, Table()) for part in others)
        return Rows.stacked(Rows.sized(np.ones(len(atoms)), literals), *rows)

    def _condition(self, formula: Formula, table: Table) -> Rows:
        """For each binding, the literals whose conjunction is the formula."""
        atoms, others = _split(formula)
        height = len(table.values)
        literals = self._literals(atoms, table)
        parts = [Rows.sized(np.full(height, len(atoms)), literals.ravel())]
        for part in others:
            terms = terms_in(part)
            variables = tuple(name for name in table.variables if name in terms)
            values = table.columns(variables)
            firsts, positions = self._facts.distinct(values)
            distinct = self._compound(part, Table(variables, values[firsts]))
            self._count_literals(int(distinct.sizes[positions].sum()))
            parts.append(distinct.take(positions))
        rows = parts[0]
        if others:
            owners = np.concatenate([part.owners for part in parts])
            rows = Rows.grouped(owners, np.concatenate([part.items for part in parts]), height)
        return rows.where(rows.items != ALWAYS)

    def _compound(self, formula: Junction | Quantified, table: Table) -> Rows:
        if isinstance(formula, Quantified) and formula.needs_all:
            origins, wider, body = self._open(formula, table)
            each = self._condition(body, wider)
            return Rows.grouped(origins[each.owners], each.items, len(table.values)).distinct()
        heads = self._facts.add_group(f"<or-{len(self._facts.groups)}", table.values)
        self._add_rules(heads, formula, table)
        return Rows.sized(np.ones(len(heads)), 2 * heads)

    def _add_rules(self, heads: Ints, formula: Formula, table: Table) -> None:
        """One rule for each way in which the formula can hold."""
        for case in operands(False, formula):
            if isinstance(case, Quantified) and not case.needs_all:
                for alternative in _by_cases(case):
                    origins, wider, body = self._open(alternative, table)
                    self._add_rules(heads[origins], body, wider)
                continue
            bodies = self._condition(case, table)
            possible = np.flatnonzero(bodies.count_where(bodies.items == NEVER) == 0)
            self._heads.append(heads[possible])
            self._bodies.add_rows(bodies.take(possible))
            self._strata.append(np.full(len(possible), self._stratum, np.int32))

    def _open(self, formula: Quantified, table: Table) -> tuple[Ints, Table, Formula]:
        """The quantifier's instances, the row that each comes from, and what each must satisfy."""
        atoms = deciding_atoms(formula)
        if len(formula.variables) == 1:
            return *self._extend(table, formula.variables, atoms), formula.body
        narrow, most = _narrowed(formula, self._model)
        limit = min(MAX_GROUND_SIZE, max(tuning.WORTH_NARROWING, most * len(table.values)))
        try:
            return *self._joiner.extend(table, formula.variables, atoms, limit), formula.body
        except OverflowError:
            return np.arange(len(table.values)), table, narrow

    def _literals(self, atoms: list[Atom], table: Table) -> Ints:
        self._count_literals(len(atoms) * len(table.values))
        return self._facts.literals(atoms, table)

    def _count_literals(self, more: int) -> None:
        self._num_literals += more
        if self._num_literals > MAX_GROUND_LITERALS:
            raise too_large(self._model, "the conditions and effects", MAX_GROUND_LITERALS)

    def _extend(self, table: Table, variables: Variables, atoms: list[Atom]) -> tuple[Ints, Table]:
        try:
            return self._joiner.extend(table, variables, atoms, MAX_GROUND_SIZE)
        except OverflowError:
            raise too_large(self._model, f"the instances of {self._place}") from None


def _split(formula: Formula) -> tuple[list[Atom], list[Junction | Quantified]]:
    parts = conjuncts(formula)
    others = [part for part in parts if isinstance(part, (Junction, Quantified))]
    return [part for part in parts if isinstance(part, Atom)], others


def _joined(arrays: list[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.int32), *arrays], dtype=np.int32)


def _by_cases(formula: Quantified) -> list[Quantified]:
    """An `exists` over atoms and one disjunction, as one `exists` for each of its cases.

    The atoms of a case can then guide the join, and the disjunction needs no fact of its own.
    """
    parts = conjuncts(formula.body)
    atoms: list[Formula] = [part for part in parts if isinstance(part, Atom)]
    match [part for part in parts if not isinstance(part, Atom)]:
        case [Junction(_, cases)] if len(atoms) * len(cases) <= tuning.ATOMS_COPIED:
            bodies = (junction(True, [*atoms, case]) for case in cases)
            return [part for body in bodies for part in _by_cases(formula._replace(body=body))]
    return [formula]


def _narrowed(formula: Quantified, model: Model) -> tuple[Formula, int]:
    """Bucket elimination (Dechter 1999). Also gives the most instances that any part has.

    `(exists (?a ?b ?c) (and (p ?a ?b) (q ?b ?c)))` has n^3 instances. With each quantifier around
    only the parts that mention its variable, it has about n^2.
    """
    needs_all, variables, body = formula
    sizes = {name: len(model.members[types]) for name, types in variables.items()}
    parts = [(part, terms_in(part) & sizes.keys()) for part in operands(not needs_all, body)]

    def neighbours(name: str) -> set[str]:
        return {name}.union(*(names for _, names in parts if name in names))

    def instances(name: str) -> int:
        return prod(sizes[other] for other in neighbours(name))

    most = 0
    for _ in variables:
        name = min(sizes, key=instances)
        most = max(most, instances(name))
        inside = junction(not needs_all, [part for part, names in parts if name in names])
        bucket = Quantified(needs_all, {name: variables[name]}, inside), neighbours(name) - {name}
        parts = [*(pair for pair in parts if name not in pair[1]), bucket]
        del sizes[name]
    return junction(not needs_all, [part for part, _ in parts]), most
