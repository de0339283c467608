"""The actions that the grounder has dropped, and what they lack: regression in the lifted model."""

from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from satplan import tuning
from satplan.explanation import Cause
from satplan.explanation.abduction import Lack, Way
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import Model
from satplan.model.world import Binding, World


class _Maker(NamedTuple):
    """An effect or a rule."""

    head: ex.Atom
    variables: ex.Variables
    body: ex.Formula
    call: tuple[str, ...] = ()


def atom_named(name: str, is_positive: bool) -> ex.Atom:
    predicate, *objects = split_call(name)
    return ex.Atom(predicate, tuple(objects), is_positive)


def movement(fluent: ex.Fluent, is_up: bool) -> ex.Atom:
    """That a number rises, or falls, as if it were a fact that effects set."""
    return ex.Atom(f"rises;{fluent.function}", fluent.terms, is_up)


def use(call: Sequence[str]) -> ex.Atom:
    """That an action is in the plan, likewise. Its objects may be `*`, or left out."""
    return ex.Atom(f"uses;{call[0]}", tuple(call[1:]), True)


def _movements(expression: ex.Expression, is_up: bool) -> Iterator[tuple[ex.Fluent, bool]]:
    """Those that move the expression, if its factors are positive."""
    if isinstance(expression, ex.Fluent):
        yield expression, is_up
    elif isinstance(expression, ex.Arithmetic):
        for place, operand in enumerate(expression.operands):
            yield from _movements(operand, is_up != (place > 0 and expression.operator in "-/"))


class Regression:
    def __init__(self, model: Model, may_hold: Mapping[tuple[str, bool], bool]) -> None:
        """`may_hold` is by the name and truth value of each of the task's facts."""
        self._model, self._start, self._may_hold, self._tests = model, World(model), may_hold, 0
        self._makers = list(_makers(model))
        changes = (change for effect in model.effects() for change in effect.assignments)
        self._given = {change.fluent.function for change in changes if change.operator == "="}
        self._given.add(ex.DURATION.function)
        compound = (part for part in ex.conjuncts(model.goal) if not isinstance(part, ex.Atom))
        self._goals = {ex.show(part, {}): part for part in compound}

    def ways_to(self, lack: Lack) -> list[Way]:
        """Those that lack the fewest static conditions, and those that lack just one thing."""
        ways = sorted((way for way in self._ways(lack) if way[1]), key=lambda w: _distance(w[1]))
        fewest = _distance(ways[0][1])[0] if ways else 0
        return [way for way in ways if _distance(way[1])[0] == fewest or len(way[1]) == 1]

    def _ways(self, lack: Lack) -> Iterator[Way]:
        """Some of the actions and rules that could make it true, with what each lacks."""
        if lack.text in self._goals and not lack.parts:
            yield None, self._lacking(self._goals[lack.text], {})
        for part in lack.parts:
            for head, variables, body, call in self._makers:
                if (head.predicate, head.positive) == (part.predicate, part.positive):
                    pairs = [p for p in zip(head.terms, part.terms, strict=False) if p[1] != "*"]
                    binding = {t: o for t, o in pairs if o in self._members(variables, t)}
                    if all(binding.get(term, term) == name for term, name in pairs):
                        for full, lacking in self._instances(variables, body, binding):
                            yield join_call(map(full.get, call, call)) if call else None, lacking

    def _lacking(self, formula: ex.Formula, binding: Binding) -> list[Lack]:
        """The ground conditions that never hold, in the formula's most promising case."""
        self._tests += 1
        if self._tests > tuning.HINT_TESTS:
            raise OverflowError
        if isinstance(formula, ex.Atom):
            return self._lacking_literal(formula, binding)
        if isinstance(formula, ex.Relation):
            return self._lacking_number(formula, binding)
        if isinstance(formula, ex.Junction):
            cases = [self._lacking(part, binding) for part in formula.parts]
        elif isinstance(formula, ex.Quantified):
            instances = self._instances(formula.variables, formula.body, binding, formula.needs_all)
            cases = [lacking for _, lacking in instances]
        else:
            return []
        if formula.needs_all:
            return [lack for case in cases for lack in case]
        return min(cases, key=_distance, default=[])

    def _lacking_literal(self, atom: ex.Atom, binding: Binding) -> list[Lack]:
        model, name = self._model, ex.show(atom._replace(positive=True), binding)
        may_hold = self._may_hold.get((name, atom.positive))
        if may_hold is None:  # it never changes
            is_unknown = not atom.positive and atom.predicate in model.strata
            may_hold = is_unknown or self._start.holds(atom, binding)
        if may_hold:
            return []
        cause = Cause.NEVER if atom.predicate == "=" else Cause.MISSING
        parts = [atom_named(name, atom.positive)] if atom.predicate in model.changing else []
        return [Lack(ex.show(atom, binding), cause, parts)]

    def _lacking_number(self, relation: ex.Relation, binding: Binding) -> list[Lack]:
        fluents = [fluent.bound(binding) for fluent in ex.fluents_in(relation)]
        for fluent in fluents:
            if fluent not in self._model.values and fluent.function not in self._given:
                return [Lack(ex.show_expression(fluent, {}), Cause.UNDEFINED)]
        text = ex.show(relation, binding)
        if self._model.is_static(relation):
            return [] if self._start.holds(relation, binding) else [Lack(text, Cause.NEVER)]
        if self._may_hold.get((f"<{text}>", True), True):
            return []
        gap = ex.Arithmetic("-", (relation.left, relation.right))
        sides = {">": [True], "<": [False]}.get(relation.operator[0], [True, False])
        moves = (move for is_up in sides for move in _movements(gap, is_up))
        return [Lack(text, Cause.NEVER, [movement(f.bound(binding), up) for f, up in moves])]

    def _instances(
        self, variables: ex.Variables, body: ex.Formula, binding: Binding, worst: bool = False
    ) -> list[tuple[Binding, list[Lack]]]:
        """What the best instances lack, or the worst: a beam search, a variable at a time."""
        free = [name for name in variables if name not in binding]
        for empty in (name for name in free if not self._members(variables, name)):
            lack = Lack(f"an object of type {ex.show_types(variables[empty])}", Cause.NO_OBJECT)
            return [] if worst else [(binding, [lack])]
        beam: list[tuple[Binding, list[Lack]]] = [(binding, [])]
        waiting = [(part, ex.terms_in(part)) for part in ex.conjuncts(body)]
        for done, name in enumerate([None, *free]):
            ready = ex.junction(True, [p for p, terms in waiting if terms.isdisjoint(free[done:])])
            waiting = [(p, terms) for p, terms in waiting if not terms.isdisjoint(free[done:])]
            if name is not None:
                objects = self._members(variables, name)
                beam = [(b | {name: o}, lacking) for b, lacking in beam for o in objects]
            beam = [(b, lacking + self._lacking(ready, b)) for b, lacking in beam]
            beam.sort(key=lambda entry: _distance(entry[1]), reverse=worst)
            limit = inf if worst else _distance(beam[0][1])[0] + 1
            beam = [each for each in beam[: tuning.HINT_BEAM] if _distance(each[1])[0] <= limit]
        return beam

    def _members(self, variables: ex.Variables, term: str) -> dict[str, None]:
        return self._model.members[variables[term]] if term in variables else {}


def _distance(lacking: list[Lack]) -> tuple[int, int]:
    """A static condition is worse than any that may be set."""
    return sum(not lack.parts for lack in lacking), len(lacking)


def _makers(model: Model) -> Iterator[_Maker]:
    """A number that an action reads must have a value, which `x = x` says."""
    yield from (_Maker(*axiom) for axiom in model.axioms)
    for name, parameters, precondition, effects, _ in model.schemas.values():
        needs = [precondition]
        if (durative := model.durative.get(name)) is not None:
            needs += [*durative.duration, durative.invariant, durative.end.precondition]
            effects = [*effects, *durative.end.effects]
        for effect in (effect for effect in effects if effect[:2] == ({}, ex.TRUE)):
            read = [*effect.costs, *(change.expression for change in effect.assignments)]
            read += [change.fluent for change in effect.assignments if change.operator == "+="]
            needs += [ex.Relation(f, "=", f) for each in read for f in ex.fluents_in(each)]
        call = (name, *parameters)
        yield _Maker(use(call), parameters, ex.junction(True, needs), call)
        for effect in effects:
            body = ex.junction(True, [*needs, effect.condition])
            moves = [
                movement(change.fluent, is_up)
                for change in effect.assignments
                for is_up in (True, False)
                if change.operator == "=" or is_up != change.is_decrease
            ]
            for head in (*effect.literals, *moves):
                yield _Maker(head, parameters | effect.variables, body, call)
