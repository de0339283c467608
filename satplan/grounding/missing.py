"""Why the task has no action for a literal: a bounded regression through the lifted model."""

from collections.abc import Iterator
from contextlib import suppress

from satplan import tuning
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.schemas import Model
from satplan.model.world import Binding, World
from satplan.task import Task

_MOST_SHOWN = 8
"""More conditions would not be read."""


def missing_facts(model: Model, task: Task, literal: int) -> list[str]:
    """Follow the actions that come nearest to applying, back to conditions that nothing sets."""
    name = task.fact_names[literal >> 1]
    predicate, *objects = split_call(name)
    wanted = [
        part for part in ex.conjuncts(model.goal) if ex.show(part, {}) == name and not literal & 1
    ]
    if predicate in model.arities or predicate == "=":
        wanted = [ex.Atom(predicate, tuple(objects), not literal & 1)]
    regression = _Regression(model, task)
    roots: list[ex.Atom] = []
    with suppress(OverflowError, RecursionError):
        pending = regression.lacking(ex.junction(True, wanted), {})
        for atom in pending:
            regression.followed.add(atom)
            ways = sorted(regression.ways(atom), key=regression.distance)
            roots += [atom] * (not ways and atom not in wanted)
            nearest = [w for w in ways if regression.distance(w) == regression.distance(ways[0])]
            fresh = {part: None for way in nearest[:_MOST_SHOWN] for part in way}
            pending += [part for part in fresh if part not in pending]
    return [ex.show(atom, {}) for atom in roots[:_MOST_SHOWN]]


class _Regression:
    def __init__(self, model: Model, task: Task) -> None:
        self._model, self._start, self._tests = model, World(model), 0
        settable = {*task.possible_effects.items.tolist(), *(2 * task.rules.heads).tolist()}
        self._settable = {(task.fact_names[lit >> 1], not lit & 1) for lit in settable}
        self.followed: set[ex.Atom] = set()

    def distance(self, lacking: list[ex.Atom]) -> tuple[bool, int, int]:
        """Going in a circle is worst, and a static condition is worse than one that may be set."""
        static = sum(atom.predicate not in self._model.changing for atom in lacking)
        circles = any(a in self.followed and a.predicate in self._model.changing for a in lacking)
        return circles, static, len(lacking)

    def ways(self, atom: ex.Atom) -> Iterator[list[ex.Atom]]:
        """What is lacking for some of the actions and rules that would make the literal true."""
        makers: list[tuple[ex.Atom, ex.Variables, ex.Formula]] = list(self._model.axioms)
        for _, parameters, precondition, effects, _ in self._model.schemas.values():
            for effect in effects:
                body = ex.junction(True, [precondition, effect.condition])
                makers += [(head, parameters | effect.variables, body) for head in effect.literals]
        for head, variables, body in makers:
            if (head.predicate, head.positive) == (atom.predicate, atom.positive):
                pairs = list(zip(head.terms, atom.terms, strict=True))
                binding = {t: o for t, o in pairs if o in self._members(variables, t)}
                if all(binding.get(term, term) == name for term, name in pairs):
                    yield from self._instances(variables, body, binding)

    def lacking(self, formula: ex.Formula, binding: Binding) -> list[ex.Atom]:
        """The ground literals that never hold, in the formula's most promising case."""
        self._tests += 1
        if self._tests > tuning.HINT_TESTS:
            raise OverflowError
        if isinstance(formula, ex.Atom):
            atom = formula._replace(terms=tuple(binding.get(t, t) for t in formula.terms))
            is_set = (ex.show(atom._replace(positive=True), {}), atom.positive) in self._settable
            is_unknown = not atom.positive and atom.predicate in self._model.strata
            return [] if is_set or is_unknown or self._start.holds(atom, {}) else [atom]
        if not isinstance(formula, ex.Junction | ex.Quantified):
            return []
        if isinstance(formula, ex.Junction):
            cases = [self.lacking(part, binding) for part in formula.parts]
        else:
            cases = self._instances(formula.variables, formula.body, binding, formula.needs_all)
        if formula.needs_all:
            return [atom for case in cases for atom in case]
        return min(cases, key=self.distance, default=[])

    def _instances(
        self, variables: ex.Variables, body: ex.Formula, binding: Binding, worst: bool = False
    ) -> list[list[ex.Atom]]:
        """What the best instances lack, or the worst: a beam search, a variable at a time."""
        free = [name for name in variables if name not in binding]
        beam: list[tuple[Binding, list[ex.Atom]]] = [(binding, [])]
        waiting = [(part, ex.terms_in(part)) for part in ex.conjuncts(body)]
        for done, name in enumerate([None, *free]):
            ready = ex.junction(True, [p for p, terms in waiting if terms.isdisjoint(free[done:])])
            waiting = [(p, terms) for p, terms in waiting if not terms.isdisjoint(free[done:])]
            if name is not None:
                objects = self._members(variables, name)
                beam = [(b | {name: o}, lacking) for b, lacking in beam for o in objects]
            beam = [(b, lacking + self.lacking(ready, b)) for b, lacking in beam]
            beam.sort(key=lambda entry: self.distance(entry[1]), reverse=worst)
            del beam[tuning.HINT_BEAM :]
        return [lacking for _, lacking in beam]

    def _members(self, variables: ex.Variables, term: str) -> dict[str, None]:
        return self._model.members[variables[term]] if term in variables else {}
