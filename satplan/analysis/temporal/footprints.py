"""What each event of a durative action touches, which decides the events that must be apart.

It goes by the model as written, since facts that the grounder drops still count in PDDL 2.1.
The replay of timed plans has a rule of its own, and so checks this one.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import product
from typing import NamedTuple

from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.schemas import Effect, Model
from satplan.model.world import Binding, World


class Part(IntEnum):
    START = 0
    """Or all of an instantaneous action."""
    END = 1
    INVARIANT = 2
    """It only reads, and needs no separation: what it reads may change as it starts and ends."""


class Use(IntEnum):
    """Two uses of one item interfere if they differ, or if both assign."""

    READ = 0
    ADD = 1
    DELETE = 2
    INCREASE = 3
    ASSIGN = 4


class Footprint(NamedTuple):
    """Pairs of an item and a use. An item is a number for a fact or function that can change."""

    sure: frozenset[tuple[int, Use]]
    maybe: frozenset[tuple[int, Use]]
    """By conditional effects, which count only if they happen."""

    @property
    def possible(self) -> frozenset[tuple[int, Use]]:
        return self.sure | self.maybe if self.maybe else self.sure


def interfere(one: Use, other: Use) -> bool:
    return one != other or one is Use.ASSIGN


class Footprints:
    def __init__(self, model: Model) -> None:
        self._model, self._world = model, World(model)
        self._changing = model.changing | model.assigned
        self.items: dict[ex.Fact, int] = {}
        self.of = cache(self._of)

    def _of(self, action: str, part: Part) -> Footprint:
        name, *objects = split_call(action)
        schema, durative = self._model.schemas[name], self._model.durative.get(name)
        binding = dict(zip(schema.parameters, objects, strict=True))
        if durative is None:
            return self._footprint([schema.precondition], schema.effects, binding)
        if part is Part.START:
            reads = [schema.precondition, *durative.duration]
            memory = [effect._replace(literals=[]) for effect in durative.memory]
            return self._footprint(reads, [*schema.effects, *memory], binding)
        if part is Part.END:
            return self._footprint([durative.end.precondition], durative.end.effects, binding)
        return self._footprint([durative.invariant], [], binding)

    def of_timed(self, index: int) -> Footprint:
        """Of `model.timed[index]`. Timed literals need not be apart from each other."""
        return self._footprint([], self._model.timed[index][1], {})

    def of_goal(self) -> Footprint:
        return self._footprint([self._model.goal], [], {})

    def _footprint(
        self, conditions: Sequence[ex.Formula], effects: Sequence[Effect], binding: Binding
    ) -> Footprint:
        sure = {
            (fact, Use.READ) for part in conditions for fact in self._read(part, binding, set())
        }
        maybe: set[tuple[ex.Fact, Use]] = set()
        for variables, condition, literals, _, assignments in effects:
            parts = ex.conjuncts(condition)
            static = [part for part in parts if self._model.is_static(part)]
            writes = sure if len(static) == len(parts) else maybe
            for instance in self._instances(variables, binding):
                read = [f.bound(instance) for a in assignments for f in ex.fluents_in(a.expression)]
                sure.update((f, Use.READ) for f in (*read, *self._read(condition, instance, set())))
                if all(self._world.holds(part, instance) for part in static):
                    for predicate, terms, positive in literals:
                        fact = ex.Fluent(predicate, terms).bound(instance)
                        if fact not in self._model.timeless:
                            writes.add((fact, Use.ADD if positive else Use.DELETE))
                    for fluent, operator, _ in assignments:
                        use = Use.ASSIGN if operator == "=" else Use.INCREASE
                        writes.add((fluent.bound(instance), use))
        return Footprint(self._numbered(sure), self._numbered(maybe - sure))

    def _numbered(self, uses: set[tuple[ex.Fact, Use]]) -> frozenset[tuple[int, Use]]:
        changing = sorted(pair for pair in uses if pair[0][0] in self._changing)
        return frozenset((self.items.setdefault(f, len(self.items)), use) for f, use in changing)

    def _instances(self, variables: ex.Variables, binding: Binding) -> Iterator[Binding]:
        for objects in product(*(self._model.members[types] for types in variables.values())):
            yield binding | dict(zip(variables, objects, strict=True))

    def _read(self, formula: ex.Formula, binding: Binding, seen: set[ex.Fact]) -> Iterator[ex.Fact]:
        if isinstance(formula, ex.Junction):
            for part in formula.parts:
                yield from self._read(part, binding, seen)
        elif isinstance(formula, ex.Quantified):
            for instance in self._instances(formula.variables, binding):
                yield from self._read(formula.body, instance, seen)
        elif not isinstance(formula, ex.Atom):
            yield from (fluent.bound(binding) for fluent in ex.fluents_in(formula))
        elif (fact := ex.Fluent(formula.predicate, formula.terms).bound(binding)) not in seen:
            seen.add(fact)
            yield fact
            for head, parameters, body in self._model.axioms:
                if head.predicate == formula.predicate:
                    yield from self._read(body, dict(zip(parameters, fact[1], strict=True)), seen)
