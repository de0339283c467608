"""Why the task has no action for a condition: a bounded regression through the lifted model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from satplan import tuning
from satplan.explanation import MAX_ROOTS, Cause, Link, Root
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import Model
from satplan.model.world import Binding, World


class Lack(NamedTuple):
    """A condition that never holds."""

    text: str
    cause: Cause
    """If nothing lies behind it."""
    parts: Sequence[ex.Atom | ex.Fluent] = ()
    """What an action would have to change."""


class _Maker(NamedTuple):
    """An effect or a rule."""

    head: ex.Atom | ex.Fluent
    variables: ex.Variables
    body: ex.Formula
    call: tuple[str, ...] = ()


def literal_lack(name: str, is_positive: bool) -> Lack:
    predicate, *objects = split_call(name)
    atom = ex.Atom(predicate, tuple(objects), is_positive)
    return Lack(ex.show(atom, {}), Cause.MISSING, (atom,))


def circle(top: str, above: Sequence[Link], best: Mapping[str, tuple[str | None, str]]) -> Root:
    """Follow each condition's best action to its first need, until a condition comes again."""
    chain = {link.condition: link for link in above}
    while top not in chain:
        action, need = best[top]
        chain[top], top = Link(top, action), need
    return Root(top, Cause.CIRCLE, [*chain.values()])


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
        self._followed: set[str] = set()

    def roots(self, top: Lack, above: Sequence[Link]) -> list[Root]:
        """Follow the actions that come nearest to applying, back to conditions that nothing sets.

        The list may be incomplete, and `top` is in it only as part of a circle.
        """
        self._followed = {link.condition for link in above}
        roots, pending, chains, best = [], [top], {top.text: list(above)}, {}
        with suppress(OverflowError, RecursionError):
            for lack in pending:
                self._followed.add(lack.text)
                ways = sorted(self._ways(lack), key=lambda way: self._distance(way[1]))
                if ways and ways[0][1]:
                    best[lack.text] = ways[0][0], ways[0][1][0].text
                elif lack is not top:
                    roots.append(
                        Root(lack.text, Cause.NEVER if ways else lack.cause, chains[lack.text])
                    )
                for action, lacking in ways[:MAX_ROOTS]:
                    is_nearest = self._distance(lacking) == self._distance(ways[0][1])
                    for part in lacking if is_nearest else ():
                        if part.text not in chains:
                            chains[part.text] = [*chains[lack.text], Link(lack.text, action)]
                            pending.append(part)
            if best and not roots:
                return [circle(top.text, above, best)]
        return roots

    def _distance(self, lacking: list[Lack]) -> tuple[bool, int, int]:
        """Going in a circle is worst, and a static condition is worse than one that may be set."""
        circles = any(lack.text in self._followed and lack.parts for lack in lacking)
        return circles, sum(not lack.parts for lack in lacking), len(lacking)

    def _ways(self, lack: Lack) -> Iterator[tuple[str | None, list[Lack]]]:
        """Some of the actions and rules that could make it true, with what each lacks."""
        if lack.text in self._goals and not lack.parts:
            yield None, self._lacking(self._goals[lack.text], {})
        for part in lack.parts:
            for head, variables, body, call in self._makers:
                if (head[0], head[2:]) == (part[0], part[2:]):
                    pairs = list(zip(head.terms, part.terms, strict=True))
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
        return min(cases, key=self._distance, default=[])

    def _lacking_literal(self, atom: ex.Atom, binding: Binding) -> list[Lack]:
        model, name = self._model, ex.show(atom._replace(positive=True), binding)
        may_hold = self._may_hold.get((name, atom.positive))
        if may_hold is None:  # it never changes
            is_unknown = not atom.positive and atom.predicate in model.strata
            may_hold = is_unknown or self._start.holds(atom, binding)
        if may_hold:
            return []
        lack = literal_lack(name, atom.positive)
        if atom.predicate == "=":
            return [Lack(lack.text, Cause.NEVER)]
        return [lack if atom.predicate in model.changing else lack._replace(parts=())]

    def _lacking_number(self, relation: ex.Relation, binding: Binding) -> list[Lack]:
        fluents = [fluent.bound(binding) for fluent in ex.fluents_in(relation)]
        for fluent in fluents:
            if fluent not in self._model.values and fluent.function not in self._given:
                return [Lack(ex.show_expression(fluent, {}), Cause.UNDEFINED)]
        text = ex.show(relation, binding)
        if self._model.is_static(relation):
            return [] if self._start.holds(relation, binding) else [Lack(text, Cause.NEVER)]
        is_open = self._may_hold.get((f"<{text}>", True), True)
        return [] if is_open else [Lack(text, Cause.NEVER, fluents)]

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
            beam.sort(key=lambda entry: self._distance(entry[1]), reverse=worst)
            del beam[tuning.HINT_BEAM :]
        return beam

    def _members(self, variables: ex.Variables, term: str) -> dict[str, None]:
        return self._model.members[variables[term]] if term in variables else {}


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
        for effect in effects:
            body = ex.junction(True, [*needs, effect.condition])
            changed = [c.fluent for c in effect.assignments if not c.is_decrease]
            heads: list[ex.Atom | ex.Fluent] = [*effect.literals, *changed]
            for head in heads:
                yield _Maker(head, parameters | effect.variables, body, (name, *parameters))
