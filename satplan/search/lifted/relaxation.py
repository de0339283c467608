"""The FF heuristic as a weighted Datalog program (Corrêa et al. 2021, 2022).

A predicate with too many possible facts is split into one for each argument (Lauer et al. 2021),
and a join that would be too large is not made. Both only relax the task further.
"""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relations import Domains, flattened, positive_atoms
from satplan.model import expressions as ex
from satplan.rows import Ints
from satplan.runtime.heap import heap_room, pop, push, top_payload
from satplan.runtime.native import jitable, reserve
from satplan.runtime.scheduler import Work
from satplan.search.lifted import machine as op
from satplan.search.lifted.database import COST, PREDICATE, STAMP, SUPPORT, TRUTH, toggle
from satplan.search.lifted.program import JoinProgram

_MOST_WORK = 30_000_000
"""For one relaxed plan, during which the search cannot pause."""


class _Rule(NamedTuple):
    head: ex.Atom
    body: list[ex.Atom]
    domains: Domains
    weight: int


class RelaxedRules:
    """Relaxed facts have predicates of their own, whose names start with `~`."""

    def __init__(self, program: JoinProgram, goals: Sequence[ex.Atom], largest: int) -> None:
        """A predicate may have up to `largest` facts."""
        self._largest_join = tuning.JOIN_FACTOR * largest
        self._program, self._relations, self._goals = program, program.relations, goals
        self._rules: list[_Rule] = []
        self._joins: dict[object, str] = {}
        model, places = program.model, self._relations.places
        self._split = {
            name
            for name in model.changing
            if (arity := model.arities[name]) > 1
            and prod(len(places.get((name, i), model.objects)) for i in range(arity)) > largest
        }

    def pieces(self, atom: ex.Atom) -> list[ex.Atom]:
        """What stands for a positive atom in the relaxation."""
        if self._relations.is_static(atom):
            return [atom]
        if atom.predicate not in self._split:
            return [ex.Atom(f"~{atom.predicate}", atom.terms)]
        return [ex.Atom(f"~{atom.predicate} {i}", (term,)) for i, term in enumerate(atom.terms)]

    def target(self, goal: ex.Atom) -> ex.Atom:
        """Goals are never split. One that the relaxation ignores becomes a fact that is given."""
        if not goal.positive or self._relations.is_static(goal):
            return ex.Atom("~", ())
        return ex.Atom(f"~{goal.predicate}", goal.terms)

    def build(self) -> Iterator[None]:
        model, relations = self._program.model, self._relations
        for predicate, terms, positive in self._goals:
            if positive and predicate in self._split:
                relations.rows.setdefault(f";goal {predicate}", set()).add(terms)
        self._rules.append(_Rule(ex.Atom("~", ()), [], {}, 0))
        for name in sorted(model.changing):
            fact = ex.Atom(name, tuple(f"?{i}" for i in range(model.arities[name])))
            domains = dict.fromkeys(fact.terms, frozenset(model.objects))
            for head, guard in self._heads(fact):
                self._rules.append(_Rule(head, [*guard, fact], domains, 0))
        rules = [(*rule, 1) for rule in relations.rules()]
        for head, parameters, body in model.axioms:
            hidden, parts = flattened(body)
            rules.append((parameters | hidden, parts, [head], 0))
        for variables, parts, adds, weight in rules:
            domains = relations.domains(variables, parts)
            atoms = [piece for atom in positive_atoms(parts) for piece in self.pieces(atom)]
            negated = (part for part in parts if isinstance(part, ex.Atom) and not part.positive)
            tests = list(filter(relations.is_static, negated))
            for atom in adds if all(domains.values()) else ():
                for head, guard in self._heads(atom):
                    rule = _Rule(head, [*guard, *dict.fromkeys(atoms)], domains, weight)
                    self._decompose(rule, tests)
                    yield

    def _heads(self, atom: ex.Atom) -> Iterator[tuple[ex.Atom, list[ex.Atom]]]:
        yield from ((piece, []) for piece in self.pieces(atom))
        if (wanted := f";goal {atom.predicate}") in self._relations.rows:
            yield self.target(atom), [ex.Atom(wanted, atom.terms)]

    def _decompose(self, rule: _Rule, tests: list[ex.Atom]) -> None:
        """Eliminate the variables that the head lacks, the one with the smallest join first.

        The tests, such as inequalities, are kept only if their variables are left.
        """
        head, body, domains, weight = rule

        def bucket(name: str) -> list[ex.Atom]:
            return [atom for atom in body if name in atom.terms]

        def size(name: str) -> float:
            atoms = bucket(name)
            static = list(filter(self._relations.is_static, atoms))
            return self._relations.join_size(static, _among(atoms, domains))

        while local := [name for name in _among(body, domains) if name not in head.terms]:
            name = min(local, key=size)
            if len(atoms := bucket(name)) == len(body) and size(name) <= self._largest_join:
                break
            groups = [atoms] if size(name) <= self._largest_join else [[atom] for atom in atoms]
            body = [atom for atom in body if atom not in atoms]
            body += [self._without(name, group, domains) for group in groups]
        left = _among([head, *body], domains)
        body += [test for test in tests if _among([test], domains).keys() <= left.keys()]
        self._rules.append(_Rule(head, body, left, weight))

    def _without(self, name: str, atoms: list[ex.Atom], domains: Domains) -> ex.Atom:
        """The join of the atoms, projected. Equal ones are shared among all rules."""
        own = _among(atoms, domains)
        numbers = {variable: i for i, variable in enumerate(own)}
        shape = tuple((atom.predicate, *(numbers.get(t, t) for t in atom.terms)) for atom in atoms)
        key = shape, numbers[name], *own.values()
        is_new = key not in self._joins
        predicate = self._joins.setdefault(key, f"~;{len(self._joins)}")
        head = ex.Atom(predicate, tuple(variable for variable in own if variable != name))
        if is_new:
            self._rules.append(_Rule(head, atoms, own, 0))
        return head

    def compile(self) -> Work[dict[int, int]]:
        """Where the code starts that a new fact of each predicate wakes; under -1, the first."""
        program, entries = self._program, {}
        woken: dict[int, list[tuple[_Rule, ex.Atom | None]]] = {}
        for rule in self._rules:
            relaxed = [atom for atom in rule.body if atom.predicate[0] == "~"]
            triggers: Sequence[ex.Atom | None] = relaxed or (None,)
            for trigger in triggers:
                number = program.predicate(trigger) if trigger else -1
                woken.setdefault(number, []).append((rule, trigger))
        for number, rules in woken.items():
            entries[number] = len(program.code)
            for rule, trigger in rules:
                with program.branch():
                    self._compile(rule, trigger)
                yield
            program.add(op.FAIL)
        return entries

    def _compile(self, rule: _Rule, trigger: ex.Atom | None) -> None:
        program, (head, body, domains, weight) = self._program, rule
        bound = []
        if trigger is not None:
            program.add(op.WAKE)
            bound = program.bind(trigger, domains)
        rest = [atom for atom in body if atom is not trigger or len(bound) < len(atom.terms)]
        free = {name: domain for name, domain in domains.items() if name not in bound}
        relaxed = [atom for atom in body if atom.predicate[0] == "~"]
        program.join(rest, free, set(head.terms))
        program.emit(head, op.ADD)
        for atom in relaxed:
            program.emit(atom, op.HINT)
        program.add(op.YIELD, weight)


def _among(atoms: list[ex.Atom], domains: Domains) -> Domains:
    return {term: domains[term] for atom in atoms for term in atom.terms if term in domains}


class RelaxedCode(NamedTuple):
    entries: Ints
    """As `compile` gives them, one place later; empty if there is no heuristic."""
    heap: Ints
    supports: Ints
    """For each fact's best rule: its weight, the number of its conditions, and those."""
    reached: Ints


def new_relaxation(entries: list[int]) -> RelaxedCode:
    buffers = (reserve(op.SCRATCH, dtype) for dtype in (np.int64, np.int32, np.int32))
    return RelaxedCode(np.array(entries, np.int32), *buffers)


@jitable
def relaxed_plan_length(
    machine: op.Machine, relaxation: RelaxedCode, targets: Ints, stamp: int
) -> int:
    """-1 if none is found. What the plan needs and the state lacks gets the stamp's negative."""
    entries, heap, supports, reached = relaxation
    items, effects, counters = machine.database.store.items, machine.effects, machine.counters
    at, fact, used, count, met, heap[0] = entries[0], 0, 0, 0, 0, 0
    limit = counters[op.WORK] + _MOST_WORK
    while met < len(targets) and heap_room(heap) and used + len(machine.code) < len(supports):
        counters[op.EMITTED] = 0
        at = op.run(machine, at, fact, limit)
        if at > 0:
            head, cost, size = effects[0], machine.code[at + op.A], counters[op.EMITTED] // 2
            supports[used], supports[used + 1], at = cost, size - 1, op.RESUME
            for i in range(1, size):
                supports[used + 1 + i] = effects[2 * i]
                cost = min(cost + items[effects[2 * i] + COST], 2**30)
            if abs(items[head + STAMP]) != stamp or cost < items[head + COST]:
                items[head + STAMP], items[head + COST], items[head + SUPPORT] = stamp, cost, used
                push(heap, cost, head)
                used += size + 1
            continue
        while heap[0] and items[top_payload(heap) + TRUTH]:
            pop(heap)
        if at < 0 or not heap[0]:
            break
        reached[count] = fact = top_payload(heap)
        count += 1
        toggle(machine.database, fact)
        at = entries[items[fact + PREDICATE] + 1]
        while met < len(targets) and items[targets[met] + TRUTH]:
            met += 1
    counters[op.CHOICES] = counters[op.EMITTED] = length = 0
    if met == len(targets):
        for fact in targets:
            items[fact + STAMP] = -stamp
    for i in range(count - 1, -1, -1):  # a rule's conditions were reached before its head
        fact = reached[i]
        toggle(machine.database, fact)
        if items[fact + COST] == 0:
            items[fact + STAMP] = stamp
        elif items[fact + STAMP] == -stamp:
            support = supports[items[fact + SUPPORT] :]
            length += support[0]
            for condition in support[2 : 2 + support[1]]:
                items[condition + STAMP] = -stamp
    return int(length) if met == len(targets) else -1
