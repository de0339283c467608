"""Plans of k actions as clauses, without ground actions or states (Höller and Behnke 2022).

A step picks a schema, and an object for each slot; the schemas' parameters share the slots. What
a step reads is traced back through every earlier step to the start: it holds if that step wrote
it, or if it held before and that step did not undo it. So the formula grows with the square of k.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import inf, prod

import numpy as np

from satplan.analysis.relations import Domain, Domains, Relations, flattened
from satplan.model import expressions as ex
from satplan.model.calls import join_call
from satplan.model.schemas import Schema
from satplan.rows import Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE, Template
from satplan.solvers.solver import BeyondSolver, Solver

MAX_CLAUSES = 20_000_000
MAX_STEP_CLAUSES = 2_000_000

_Binding = dict[str, str]
"""From variables to terms. Here a term is an object, or a slot, which is named like a variable."""


class _Clauses(Template):
    """A template that is written clause by clause."""

    def __init__(self) -> None:
        super().__init__()
        self._listed: list[tuple[int, ...]] = []
        self.size = 0

    def add(self, *literals: int) -> None:
        if TRUE not in literals:
            self._listed.append(literals)
            self.reserve(1)

    def reserve(self, size: int) -> None:
        self.size += size
        if self.size > MAX_STEP_CLAUSES:
            raise BeyondSolver(f"a lifted step is over the limit of {MAX_STEP_CLAUSES:,} clauses")

    def close(self) -> None:
        self.add_clauses(Rows.of(self._listed))
        self._listed.clear()


class _Step(_Clauses):
    """An action, or the goal as the precondition of one."""

    def __init__(self, relations: Relations, spare: Domain) -> None:
        super().__init__()
        self._spare = spare
        self._relations = relations
        self.slots: dict[str, dict[str, int]] = {}
        """For each, the variable of each object."""
        self.actions: dict[int, list[str]] = {}
        """By its variable: a schema's name and the slots of its parameters."""
        self.reads: dict[ex.Atom, int] = {}
        """By a literal that may change: a variable that says that it must hold before the step."""
        self.at_start: list[int] = []
        """For each of those, a variable that says that it must hold at the start."""
        self.writes: dict[ex.Atom, int] = {}
        """By a literal: whether it is an effect of the step."""
        self._static: dict[ex.Atom, int] = {}
        self._slot_names: dict[tuple[Domain, int], str] = {}
        self._causes: dict[ex.Atom, list[int]] = {}
        self._rows_by = cache(self._index)

    def build(self, schemas: list[Schema]) -> Iterator[None]:
        for schema in schemas:
            hidden, parts = flattened(schema.precondition)
            domains = self._relations.domains(schema.parameters | hidden, parts)
            domains = {name: domain - self._spare for name, domain in domains.items()}
            if all(domains.values()):
                binding, action = self._assign_slots(domains), self.new_var()
                self.actions[action] = [schema.name, *map(binding.__getitem__, schema.parameters)]
                for part in parts:
                    self.add(-action, self._sufficient(part, binding))
                yield from self._add_effects(schema, action, binding)
        for atom, causes in self._causes.items():
            self.writes[atom] = written = self.new_var()
            self.add(-written, *causes)
            for cause in causes:
                self.add(-cause, written)
        self.at_start = [self.new_var() for _ in self.reads]
        for atom, needed in [*self._static.items(), *zip(self.reads, self.at_start, strict=True)]:
            self._require_at_start(atom, needed)
            yield
        groups = [[*self.actions], *([*slot.values()] for slot in self.slots.values())]
        self.close()
        self.add_at_most_one(Rows.of(groups))

    def _assign_slots(self, domains: Domains) -> _Binding:
        binding, taken = {}, Counter[Domain]()
        for variable, domain in domains.items():
            taken[domain] += 1
            slot = self._slot_names.setdefault((domain, taken[domain]), f"?{len(self.slots)}")
            if slot not in self.slots:
                self.slots[slot] = {name: self.new_var() for name in sorted(domain)}
                self.add(*self.slots[slot].values())
            binding[variable] = slot
        return binding

    def _instances(self, domains: Domains, binding: _Binding) -> Iterator[_Binding]:
        self.reserve(prod(map(len, domains.values())))
        for objects in product(*map(sorted, domains.values())):
            yield binding | dict(zip(domains, objects, strict=True))

    def _add_effects(self, schema: Schema, action: int, binding: _Binding) -> Iterator[None]:
        for effect in (effect for effect in schema.effects if effect.literals):
            domains = self._relations.domains(effect.variables, ex.conjuncts(effect.condition))
            for instance in self._instances(domains, binding):
                if (holds := self._sufficient(effect.condition, instance)) == FALSE:
                    continue
                fires = action if holds == TRUE else self.new_var()
                if holds != TRUE:
                    self.add(-fires, action)
                    self.add(-fires, holds)
                    fails = self._sufficient(ex.negated(effect.condition), instance)
                    self.add(fires, -action, fails)
                for atom in effect.literals:
                    self._causes.setdefault(_bound(atom, instance), []).append(fires)
                yield

    def _sufficient(self, formula: ex.Formula, binding: _Binding) -> int:
        """A literal that can be true just when the formula holds before the step."""
        if isinstance(formula, ex.Atom):
            atom = _bound(formula, binding)
            is_static = self._relations.is_static(atom)
            if is_static and self.slots.keys().isdisjoint(atom.terms):
                holds = (atom.terms in self._relations.rows[atom.predicate]) == atom.positive
                return TRUE if holds else FALSE
            known = self._static if is_static else self.reads
            return known.get(atom) or known.setdefault(atom, self.new_var())
        if isinstance(formula, ex.Quantified):
            domains = self._relations.domains(formula.variables, formula.deciding_atoms())
            parts = [self._sufficient(formula.body, b) for b in self._instances(domains, binding)]
        else:
            assert isinstance(formula, ex.Junction)
            parts = [self._sufficient(part, binding) for part in formula.parts]
        neutral = TRUE if formula.needs_all else FALSE
        if -neutral in parts:
            return -neutral
        if len(parts := [part for part in parts if part != neutral]) < 2:
            return parts[0] if parts else neutral
        gate = self.new_var()
        for clause in zip(parts) if formula.needs_all else [parts]:
            self.add(-gate, *clause)
        return gate

    def _index(self, predicate: str, places: tuple[int, ...]) -> dict[ex.Objects, list[ex.Objects]]:
        index: dict[ex.Objects, list[ex.Objects]] = {}
        for row in sorted(self._relations.rows[predicate]):
            index.setdefault(tuple(row[i] for i in places), []).append(row)
        return index

    def _require_at_start(self, atom: ex.Atom, needed: int) -> None:
        """A negative literal excludes each row. A positive one lists what may follow a prefix."""
        fixed = {i: term for i, term in enumerate(atom.terms) if term not in self.slots}
        slots = [(i, self.slots[term]) for i, term in enumerate(atom.terms) if i not in fixed]
        rows = self._rows_by(atom.predicate, tuple(fixed)).get(tuple(fixed.values()), [])
        choices = ([slot.get(row[i], FALSE) for i, slot in slots] for row in rows)
        fitting = [choice for choice in choices if FALSE not in choice]
        if not atom.positive:
            for choice in fitting:
                self.add(-needed, *(-literal for literal in choice))
        elif not fitting:
            self.add(-needed)
        else:
            following: dict[tuple[int, ...], dict[int, None]] = {}
            for direction in (1, -1)[: 1 + (len(slots) > 1)]:
                for choice in fitting:
                    prefix: tuple[int, ...] = ()
                    for literal in choice[::direction]:
                        following.setdefault(prefix, {})[literal] = None
                        prefix += (-literal,)
                for prefix, options in following.items():
                    self.add(-needed, *prefix, *options)
                following.clear()


def _bound(atom: ex.Atom, binding: _Binding) -> ex.Atom:
    return atom._replace(terms=tuple(map(binding.get, atom.terms, atom.terms)))


class _StepPair(_Clauses):
    """Carries what a later step reads back across an earlier one.

    Its parameters are the variables of those two, and what must hold before and after the earlier.
    """

    def __init__(self, earlier: _Step, later: _Step) -> None:
        super().__init__()
        self._earlier, self._later, self._shift = earlier, later, earlier.num_vars - TRUE
        self.new_vars(self._shift + later.num_vars - TRUE)
        self._before, self._after = self.new_vars(2, len(later.reads)).tolist()
        self._same = cache(self._equality)

    def build(self) -> Iterator[None]:
        writes: dict[str, list[tuple[ex.Atom, int]]] = {}
        for atom, written in self._earlier.writes.items():
            writes.setdefault(atom.predicate, []).append((atom, written))
        for read, before, after in zip(self._later.reads, self._before, self._after, strict=True):
            supports: list[list[int]] = []
            threats: list[list[int]] = []
            for atom, written in writes.get(read.predicate, ()):
                if FALSE not in (match := [written, *map(self._same, atom.terms, read.terms)]):
                    (supports if atom.positive == read.positive else threats).append(match)
            supported, *causes = self.new_vars(1 + len(supports)).tolist()
            self.add(-after, before, supported)
            self.add(-supported, *causes)
            for cause, match in zip(causes, supports, strict=True):
                for literal in match:
                    self.add(-cause, literal)
            escape = supported if read.positive else FALSE  # an add wins over a delete
            for match in threats:
                self.add(-after, escape, *(-literal for literal in match))
            yield
        self.close()

    def _equality(self, written: str, read: str) -> int:
        one = self._earlier.slots.get(written, {written: TRUE})
        other = {name: v + self._shift for name, v in self._later.slots.get(read, {}).items()}
        if not other:
            return one.get(read, FALSE)
        if written not in self._earlier.slots or one.keys().isdisjoint(other):
            return other.get(written, FALSE)
        same = self.new_var()
        for name in one | other:
            mine, theirs = one.get(name, FALSE), other.get(name, FALSE)
            self.add(-same, -mine, theirs)
            self.add(-same, mine, -theirs)
            self.add(same, -mine, -theirs)
        return same


class LiftedUnrolling:
    """With `may_idle`, a plan may end before the last step. A model with axioms is not taken.

    Plans of up to `reach` steps can name only so many objects, so of a class of interchangeable
    ones the slots need only the first.
    """

    def __init__(self, relations: Relations, solver: Solver, may_idle: bool, reach: int) -> None:
        self._solver, self._may_idle, model = solver, may_idle, relations.model
        self._schemas = schemas = [*model.schemas.values(), Schema("", {}, model.goal, [])]
        width = max(len(each.parameters | flattened(each.precondition)[0]) for each in schemas)
        classes = relations.interchangeable
        spare = frozenset(name for names in classes for name in names[(reach + 1) * width :])
        self.reach = reach if spare else inf
        self._step, self._goal = _Step(relations, spare), _Step(relations, spare)
        self._links: dict[_Step, _StepPair] = {}
        self._steps: list[Ints] = []
        """For each, the solver's variable for each of the template's, from 2 on."""

    def build(self) -> Iterator[None]:
        yield from self._step.build(self._schemas[:-1])
        yield from self._goal.build(self._schemas[-1:])
        for later in (self._step, self._goal):
            self._links[later] = _StepPair(self._step, later)
            yield from self._links[later].build()

    def goal_after(self, horizon: int) -> Work[int]:
        """A literal to assume. Horizons must not fall or pass `reach`. Raises `BeyondSolver`."""
        step, solver = self._step, self._solver
        if horizon * (step.size + horizon * (1 + self._links[step].size) // 2) > MAX_CLAUSES:
            raise BeyondSolver(f"the lifted formula is over the limit of {MAX_CLAUSES:,} clauses")
        while len(self._steps) < horizon:
            variables = yield from self._append(step)
            actions = _pick(variables, [*step.actions])
            if not self._may_idle:
                solver.add_clause(actions)
            elif self._steps:
                busy = solver.new_var()
                solver.add_columns(-actions, busy)
                solver.add_clause([-busy, *_pick(self._steps[-1], [*step.actions])])
            self._steps.append(variables)
        variables = yield from self._append(self._goal)
        return next(iter(_pick(variables, [*self._goal.actions]).tolist()), FALSE)

    def _append(self, step: _Step) -> Work[Ints]:
        solver = self._solver
        variables = solver.new_vars(step.num_vars - TRUE)
        step.copy_into(solver, variables)
        after = _pick(variables, [*step.reads.values()])
        for earlier in reversed(self._steps):
            before = solver.new_vars(len(after))
            self._links[step].copy_into(solver, earlier, variables, before, after)
            after = before
            yield
        solver.add_columns(-after, _pick(variables, step.at_start))
        return variables

    def plan(self) -> list[str]:
        """That of the solver's last model."""
        plan = []
        for variables in self._steps:
            true = set((np.flatnonzero(self._solver.values(variables)) + TRUE + 1).tolist())
            for name, *slots in map(
                self._step.actions.__getitem__, true & self._step.actions.keys()
            ):
                objects = (o for s in slots for o, v in self._step.slots[s].items() if v in true)
                plan.append(join_call([name, *objects]))
        return plan


def _pick(variables: Ints, numbers: list[int]) -> Ints:
    """A copy's variables for these of its template."""
    return variables[np.array(numbers, np.int32) - TRUE - 1]
