"""Ground conditions, effects and rules, for all the bindings of a formula at once."""

from collections.abc import Iterable
from contextlib import suppress
from math import prod
from typing import NamedTuple, TypeVar

import numpy as np

from satplan import tuning
from satplan.grounding.facts import ALWAYS, MAX_GROUND_SIZE, NEVER, Facts, Joiner, Table, too_large
from satplan.grounding.numbers import NumberFacts
from satplan.model import expressions as ex
from satplan.model.schemas import Effect, Model, Schema
from satplan.rows import Ints, Rows
from satplan.task import ConditionalEffects, Rules

MAX_GROUND_LITERALS = 50_000_000
"""In all ground conditions and effects together."""

_Batch = TypeVar("_Batch", ConditionalEffects, Rules)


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


class Instantiator:
    def __init__(self, model: Model, facts: Facts) -> None:
        self._model, self._facts = model, facts
        self._joiner = Joiner(model, facts)
        self.numbers = NumberFacts(model, facts)
        self.instances: list[tuple[str, Ints]] = []
        """The name of each schema, with the arguments of its actions."""
        self._num_actions = 0
        self._preconditions, self._effects = [Rows.of([])], [Rows.of([])]
        self._conditional, self._rules = [ConditionalEffects()], [Rules()]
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
        atoms, others = _split(model.goal)
        goal = [_rows(self._literals(atoms, Table()).T)]
        goal += [self._condition(part, Table()) for part in others]
        preconditions, conditional = Rows.stacked(*self._preconditions), _joined(self._conditional)
        if self.numbers.changes:
            preconditions, conditional = self._guarded(preconditions, conditional)
        return RawTask(
            np.arange(self._num_actions),
            preconditions,
            Rows.stacked(*self._effects),
            take(conditional, conditional.actions.argsort(kind="stable")),
            _joined(self._rules),
            Rows.stacked(*goal),
        )

    def _guarded(
        self, preconditions: Rows, effects: ConditionalEffects
    ) -> tuple[Rows, ConditionalEffects]:
        by_action, by_effect, rules = self.numbers.guards(*effects)
        heads = np.array([head for head, _ in rules], np.int32)
        strata = np.full(len(rules), self._stratum + 1, np.int32)
        self._rules.append(Rules(heads, Rows.of(body for _, body in rules), strata))

        def extended(rows: Rows, pairs: list[tuple[int, int]]) -> Rows:
            owners, literals = np.array(pairs, np.int32).reshape(-1, 2).T
            return rows.beside(Rows.grouped(owners, literals, rows.height))

        conditions = extended(effects.conditions, by_effect)
        return extended(preconditions, by_action), effects._replace(conditions=conditions)

    def _add_schema(self, schema: Schema) -> None:
        atoms, others = _split(schema.precondition)
        table = self._bindings(schema)
        plain = [e for e in schema.effects if not e.variables and e.condition == ex.TRUE]
        literals = self._literals(atoms + [a for e in plain for a in e.literals], table)
        if not (needed := literals[:, : len(atoms)]).all():
            possible = (needed != NEVER).all(axis=1)
            table, literals = table.take(possible), literals[possible]
        if not len(literals):
            return
        if others:
            self._preconditions.append(self._condition(schema.precondition, table))
        else:
            self._preconditions.append(_rows(np.sort(literals[:, : len(atoms)])))
        self._effects.append(_rows(np.sort(literals[:, len(atoms) :])))
        for effect in schema.effects:
            if effect.literals and (effect.variables or effect.condition != ex.TRUE):
                self._add_conditional(effect, table)
            if self._model.is_numeric and (effect.assignments or effect.costs):
                self._add_markers(effect, table)
        self.instances.append((schema.name, table.values))
        self._num_actions += len(table.values)
        if self._num_actions + self._facts.count > MAX_GROUND_SIZE:
            raise too_large(self._model, "the actions and facts")

    def _bindings(self, schema: Schema) -> Table:
        """Of the parameters, in order. If they are many, a disjunction's cases guide the join."""
        atoms, others = _split(schema.precondition)
        for part in others if self._are_many(schema) else ():
            if isinstance(part, ex.Junction):
                with suppress(OverflowError):
                    tables = [self._joined(schema, atoms + _split(case)[0]) for case in part.parts]
                    if any(len(table.values) for table in tables):
                        values = np.concatenate([table.values for table in tables])
                        return Table(tables[0].variables, values[self._facts.distinct(values)[0]])
        _, table = self._extend(Table(), schema.parameters, atoms)
        if len(table.values) > 1:
            table = table.take(self._facts.encode(table.values).argsort())
        return table

    def _are_many(self, schema: Schema) -> bool:
        """Other auxiliary facts may be named after an instance that the cases would leave out.
        Certificates hold those names, so such a schema waits until there is no other way."""
        atoms, others = _split(schema.precondition)
        more = others[1:] or any(_split(effect.condition)[1] for effect in schema.effects)
        limit = MAX_GROUND_SIZE if more or self._model.is_numeric else tuning.WORTH_NARROWING
        try:
            if any(isinstance(part, ex.Junction) for part in others):
                self._joined(schema, atoms, limit)
        except OverflowError:
            return True
        return False

    def _joined(self, schema: Schema, atoms: list[ex.Atom], limit: int = MAX_GROUND_SIZE) -> Table:
        return self._joiner.extend(Table(), schema.parameters, atoms, limit)[1]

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
        owners, written = actions[rows] + self._num_actions, literals[rows, columns]
        self._conditional.append(ConditionalEffects(owners, conditions.take(rows), written))

    def _add_markers(self, effect: Effect, table: Table) -> None:
        actions, table = self._extend(table, effect.variables, _split(effect.condition)[0])
        conditions = self._condition(effect.condition, table)
        possible = np.flatnonzero(conditions.count_where(conditions.items == NEVER) == 0)
        owners, table = actions[possible] + self._num_actions, table.take(possible)
        conditions = conditions.take(possible)
        costs = effect.costs if self._model.has_metric else []
        changes: list[ex.Assignment | ex.Expression] = [*effect.assignments, *costs]
        for change in changes:
            parts: list[ex.Expression] = (
                [change.fluent, change.expression]
                if isinstance(change, ex.Assignment)
                else [change]
            )
            # Each instance of a `forall` has a marker of its own, since equal increases add up.
            distinct, positions = self._projected(table, *map(ex.terms_in, parts), effect.variables)
            self._count_literals(2 * (len(positions) + len(conditions.items)))
            for literals in self.numbers.markers(change, distinct):
                self._conditional.append(
                    ConditionalEffects(owners, conditions, literals[positions])
                )

    def _projected(self, table: Table, *terms: Iterable[str]) -> tuple[Table, Ints]:
        """The distinct bindings of the variables among the terms, and which one each row has."""
        wanted = set[str]().union(*terms)
        variables = tuple(name for name in table.variables if name in wanted)
        values = table.columns(variables)
        firsts, positions = self._facts.distinct(values)
        return Table(variables, values[firsts]), positions

    def _condition(self, formula: ex.Formula, table: Table) -> Rows:
        """For each binding, the literals whose conjunction is the formula."""
        atoms, others = _split(formula)
        parts = [_rows(self._literals(atoms, table))]
        for part in others:
            bindings, positions = self._projected(table, ex.terms_in(part))
            distinct = self._compound(part, bindings)
            self._count_literals(int(distinct.sizes[positions].sum()))
            parts.append(distinct.take(positions))
        rows = parts[0]
        if others:
            owners = np.concatenate([part.owners for part in parts])
            rows = Rows.grouped(owners, np.concatenate([part.items for part in parts]), rows.height)
        return rows.where(rows.items != ALWAYS)

    def _compound(self, formula: ex.Formula, table: Table) -> Rows:
        if isinstance(formula, ex.Relation):
            if formula.operator != "!=":
                return self.numbers.comparisons(formula, table)
            formula = ex.Junction(False, tuple(formula._replace(operator=sign) for sign in "<>"))
        if isinstance(formula, ex.Quantified) and formula.needs_all:
            origins, wider, body = self._open(formula, table)
            each = self._condition(body, wider)
            return Rows.grouped(origins[each.owners], each.items, len(table.values)).distinct()
        heads = self._facts.add_group(f"<or-{len(self._facts.groups)}", table.values)
        self._add_rules(heads, formula, table)
        return _rows(2 * heads[:, None])

    def _add_rules(self, heads: Ints, formula: ex.Formula, table: Table) -> None:
        """One rule for each way in which the formula can hold."""
        for case in ex.operands(False, formula):
            if isinstance(case, ex.Quantified) and not case.needs_all:
                for alternative in _by_cases(case):
                    origins, wider, body = self._open(alternative, table)
                    self._add_rules(heads[origins], body, wider)
                continue
            bodies = self._condition(case, table)
            possible = np.flatnonzero(bodies.count_where(bodies.items == NEVER) == 0)
            strata = np.full(len(possible), self._stratum, np.int32)
            self._rules.append(Rules(heads[possible], bodies.take(possible), strata))

    def _open(self, formula: ex.Quantified, table: Table) -> tuple[Ints, Table, ex.Formula]:
        """The quantifier's instances, the row that each comes from, and what each must satisfy."""
        atoms = formula.deciding_atoms()
        if len(formula.variables) == 1:
            return *self._extend(table, formula.variables, atoms), formula.body
        narrow, most = _narrowed(formula, self._model)
        limit = min(MAX_GROUND_SIZE, max(tuning.WORTH_NARROWING, most * len(table.values)))
        try:
            return *self._joiner.extend(table, formula.variables, atoms, limit), formula.body
        except OverflowError:
            return np.arange(len(table.values)), table, narrow

    def _literals(self, atoms: list[ex.Atom], table: Table) -> Ints:
        self._count_literals(len(atoms) * len(table.values))
        return self._facts.literals(atoms, table)

    def _count_literals(self, more: int) -> None:
        self._num_literals += more
        if self._num_literals > MAX_GROUND_LITERALS:
            raise too_large(self._model, "the conditions and effects", MAX_GROUND_LITERALS)

    def _extend(
        self, table: Table, variables: ex.Variables, atoms: list[ex.Atom]
    ) -> tuple[Ints, Table]:
        try:
            return self._joiner.extend(table, variables, atoms, MAX_GROUND_SIZE)
        except OverflowError:
            raise too_large(self._model, f"the instances of {self._place}") from None


def _split(formula: ex.Formula) -> tuple[list[ex.Atom], list[ex.Formula]]:
    parts = ex.conjuncts(formula)
    others: list[ex.Formula] = [part for part in parts if not isinstance(part, ex.Atom)]
    return [part for part in parts if isinstance(part, ex.Atom)], others


def _rows(matrix: Ints) -> Rows:
    return Rows(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())


def _joined(batches: list[_Batch]) -> _Batch:
    firsts, rows, lasts = zip(*batches, strict=True)
    return type(batches[0])(np.concatenate(firsts), Rows.stacked(*rows), np.concatenate(lasts))


def take(batch: _Batch, indices: Ints) -> _Batch:
    firsts, rows, lasts = batch
    return type(batch)(firsts[indices], rows.take(indices), lasts[indices])


def _by_cases(formula: ex.Quantified) -> list[ex.Quantified]:
    """An `exists` over atoms and one disjunction, as one `exists` for each of its cases.

    The atoms of a case can then guide the join, and the disjunction needs no fact of its own.
    """
    parts = ex.conjuncts(formula.body)
    atoms: list[ex.Formula] = [part for part in parts if isinstance(part, ex.Atom)]
    match [part for part in parts if not isinstance(part, ex.Atom)]:
        case [ex.Junction(_, cases)] if len(atoms) * len(cases) <= tuning.ATOMS_COPIED:
            bodies = (ex.junction(True, [*atoms, case]) for case in cases)
            return [part for body in bodies for part in _by_cases(formula._replace(body=body))]
    return [formula]


def _narrowed(formula: ex.Quantified, model: Model) -> tuple[ex.Formula, int]:
    """Bucket elimination (Dechter 1999). Also gives the most instances that any part has.

    `(exists (?a ?b ?c) (and (p ?a ?b) (q ?b ?c)))` has n^3 instances. With each quantifier around
    only the parts that mention its variable, it has about n^2.
    """
    needs_all, variables, body = formula
    sizes = {name: len(model.members[types]) for name, types in variables.items()}
    parts = [(part, ex.terms_in(part) & sizes.keys()) for part in ex.operands(not needs_all, body)]

    def neighbours(name: str) -> set[str]:
        return {name}.union(*(names for _, names in parts if name in names))

    def instances(name: str) -> int:
        return prod(sizes[other] for other in neighbours(name))

    most = 0
    for _ in variables:
        name = min(sizes, key=instances)
        most = max(most, instances(name))
        inside = ex.junction(not needs_all, [part for part, names in parts if name in names])
        bucket = (
            ex.Quantified(needs_all, {name: variables[name]}, inside),
            neighbours(name) - {name},
        )
        parts = [*(pair for pair in parts if name not in pair[1]), bucket]
        del sizes[name]
    return ex.junction(not needs_all, [part for part, _ in parts]), most
