"""Which events may not happen together: the mutex rule of PDDL 2.1 (Fox and Long 2003).

None writes what another reads, and no two write one thing differently.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satplan.model import expressions as ex
from satplan.model.schemas import Effect, Model, Schema
from satplan.model.world import Binding, World

_Scope = dict[str, str | ex.Types]
_Pattern = tuple[str, tuple[str | ex.Types, ...]]
"""Facts that a condition reads. A type stands for each of its objects."""


class Access(NamedTuple):
    reads: list[_Pattern]
    writes: list[tuple[ex.Fact, object]]
    """Each with its way. Increments agree with each other, and so do equal truth values."""


def access_of(
    world: World,
    schema: Schema,
    binding: Binding,
    conditions: Sequence[ex.Formula] = (),
    looked_at: Sequence[Effect] = (),
) -> Access:
    """Of an event in this state. It also reads the `conditions`, and those of `looked_at`."""
    parts: list[tuple[ex.Formula, _Scope]] = [
        (c, {**binding}) for c in (schema.precondition, *conditions)
    ]
    for effect in (*schema.effects, *looked_at):
        amounts = [ex.Relation(change.expression, "=", 0) for change in effect.assignments]
        parts += [(part, binding | effect.variables) for part in (effect.condition, *amounts)]
    own = object()
    writes = [
        (fact, operator if operator == "+=" else (value,) if isinstance(value, bool | str) else own)
        for fact, operator, value in world.writes(schema, binding)
    ]
    reads = dict.fromkeys(_reads(world.model, parts))
    if schema.outcome:
        evaluation = world.evaluation()
        for term in world.model.needs[schema.name]:
            if isinstance(term, ex.Term):
                evaluation.of(term, binding)
        reads |= {(name, ()): None for name in evaluation.read}
    return Access(list(reads), writes)


def _reads(model: Model, pending: list[tuple[ex.Formula, _Scope]]) -> Iterator[_Pattern]:
    """A derived predicate reads whatever its rules read."""
    seen: set[_Pattern] = set()
    for formula, scope in pending:
        if isinstance(formula, ex.Comparison):
            yield formula.left
        elif isinstance(formula, ex.Relation):
            for function, terms in ex.fluents_in(formula):
                yield function, tuple(scope.get(term, term) for term in terms)
        elif isinstance(formula, ex.Junction):
            pending += [(part, scope) for part in formula.parts]
        elif isinstance(formula, ex.Quantified):
            pending.append((formula.body, {**scope, **formula.variables}))
        elif isinstance(formula, ex.Term):
            continue  # what it reads depends on the state
        elif (read := (formula[0], tuple(scope.get(t, t) for t in formula.terms))) not in seen:
            seen.add(read)
            yield read
            for head, parameters, body in model.axioms:
                if head.predicate == formula.predicate:
                    pending.append((body, dict(zip(parameters, read[1], strict=True))))


class Happening:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._readers: dict[_Pattern, int] = {}
        self._open: list[_Pattern] = []
        """The patterns read that hold a type, and so cannot be looked up."""
        self._writers: defaultdict[ex.Fact, dict[object, int]] = defaultdict(dict)

    def clash(self, access: Access, is_timed_literal: bool = False) -> tuple[int, str] | None:
        """A step with which this event interferes, and how. Timed literals count as negative
        steps, and never clash with each other."""
        for pattern in access.reads:
            for fact in self._writers if _is_open(pattern) else self._writers.keys() & {pattern}:
                if self._matches(pattern, fact):
                    return min(self._writers[fact].values()), f"reads {self._which(fact)} sets"
        for fact, way in access.writes:
            for pattern in (fact, *self._open):
                if pattern in self._readers and self._matches(pattern, fact):
                    return self._readers[pattern], f"sets {self._which(fact)} reads"
            for other_way, other in self._writers.get(fact, {}).items():
                if other_way != way and not (is_timed_literal and other < 0):
                    return other, f"sets {self._which(fact)} also sets"
        return None

    def add(self, step: int, access: Access) -> None:
        for fact, way in access.writes:
            if self._writers[fact].get(way, -1) < 0:
                self._writers[fact][way] = step
        self._open += [p for p in access.reads if _is_open(p) and p not in self._readers]
        self._readers.update(dict.fromkeys(access.reads, step))

    def _matches(self, pattern: _Pattern, fact: ex.Fact) -> bool:
        return pattern[0] == fact[0] and all(
            term == name if isinstance(term, str) else name in self._model.members[term]
            for term, name in zip(pattern[1], fact[1], strict=True)
        )

    def _which(self, fact: ex.Fact) -> str:
        name = fact[0] if fact[0] in self._model.kinds else ex.show_expression(ex.Fluent(*fact), {})
        return f"{name}, which that step"


def _is_open(pattern: _Pattern) -> bool:
    return not all(isinstance(term, str) for term in pattern[1])
