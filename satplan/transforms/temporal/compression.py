"""Each durative action as one instantaneous action, in a model without time (Cushing et al. 2007).

Chosen actions may stay split into a start and an end, so that others can happen in between. Timed
literals become actions too. A plan of the result is only a candidate, which must still be
scheduled and replayed; and that the result has no plan proves nothing.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from satplan.analysis.temporal.footprints import Part
from satplan.analysis.temporal.scheduling import Event, reads_duration
from satplan.grounding import ground
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.editing import declare_named, editable
from satplan.model.schemas import Effect, Model, Schema
from satplan.task import Task
from satplan.task.renumbering import restrict
from satplan.transforms.temporal.regression import (
    Regression,
    joined,
    negated,
    quantified,
    same_objects,
)

_DECOY = ";decoy"
_AMPLE = 10**8
"""The time left while nothing runs, so that actions may take from it without a condition."""


class Compression:
    def __init__(
        self,
        source: Model,
        epsilon: ex.Number,
        split: Collection[str] = (),
        counts_time: bool = False,
    ) -> None:
        """If it `counts_time`, all that happens during a split action must fit in it in a row."""
        self._source, self._epsilon, self._split = source, epsilon, sorted(split)
        self.model = replace(
            editable(source),
            schemas={},
            durative={},
            timed=[],
            metric=None,
            has_metric=False,
            maximises=False,
        )
        """Every action costs 1. Its arguments are those of the action that it stands for."""
        self._meanings: dict[str, list[Event]] = {}
        self._left = {
            name: ex.Fluent(f"left;{name}")
            for name in self._split
            if counts_time and _upper_limits(source, name)
        }
        """How much longer the schema's running action can last."""
        self.model.values = source.values | dict.fromkeys(self._left.values(), _AMPLE)
        for name, schema in source.schemas.items():
            if name in source.durative:
                self._add_durative(schema)
            else:
                self._add(self._guarded(schema), Event(name))
        self._add_timed_literals()

    def ground(self) -> Task:
        """A fact that actions only borrow seems constant here, yet it tells when they may start.
        So the grounder is shown actions that delete such facts, and these then go again."""
        schemas = dict(self.model.schemas)
        for name, durative in self._source.durative.items():
            start, returned = self._source.schemas[name], [e.literals for e in durative.end.effects]
            for atom in (a for e in start.effects if not e.variables for a in e.literals):
                if any((fact := negated(atom)) in literals for literals in returned):
                    own = {t: start.parameters[t] for t in atom.terms if t in start.parameters}
                    label = f"{_DECOY}{len(schemas)}"
                    schemas[label] = Schema(label, own, fact, [_setting(atom)])
        task, _ = ground(replace(self.model, schemas=schemas))
        is_real, last = np.ones(task.num_actions, bool), task.num_actions - 1
        while last >= 0 and task.action_names[last].startswith(_DECOY, 1):
            is_real[last], last = False, last - 1
        return restrict(task, is_real, np.ones(task.num_facts, bool))

    def events(self, plan: Iterable[str]) -> list[Event]:
        """What these ground actions of `model` stand for."""
        return [
            each if each.is_timed else each._replace(action=join_call([each.name, *objects]))
            for name, *objects in map(split_call, plan)
            for each in self._meanings[name]
        ]

    def _add(self, schema: Schema, *meaning: Event) -> None:
        name = f"{schema.name};{len(self._meanings)}"
        effects = [effect._replace(costs=[]) for effect in schema.effects]
        effects = [effect for effect in effects if effect.literals or effect.assignments]
        self.model.schemas[name] = schema._replace(name=name, effects=effects)
        self._meanings[name] = list(meaning)

    def _require_at_last(self, condition: ex.Formula) -> None:
        self.model.goal = joined(True, [self.model.goal, condition])

    def _add_durative(self, start: Schema) -> None:
        name, durative = start.name, self._source.durative[start.name]
        needs = [start.precondition, *durative.duration]
        effects = [*start.effects, *durative.memory]
        start = self._guarded(start._replace(precondition=joined(True, needs), effects=effects))
        needs = [durative.invariant, durative.end.precondition]
        end = self._guarded(durative.end._replace(precondition=joined(True, needs)))
        if name in self._left:
            start, end = self._with_time_left(start, end)
        elif name not in self._split:
            for left in self._left.values():
                start = _also(
                    start, *_taking(left, ex.Arithmetic("+", (ex.DURATION, self._epsilon)))
                )
        if name in self._split:
            start = self._split_off(start, end)
        for duration, is_chosen in self._durations(name):
            first = _with_duration(start, duration)
            begin = Event(name, Part.START, duration if is_chosen else None)
            if name in self._split:
                self._add(first, begin)
            else:
                # The duration reads the state before the start, so it must not be regressed.
                whole = Regression(self._source, start).followed_by(end)
                self._add(_with_duration(whole, duration), begin, Event(name, Part.END))

    def _with_time_left(self, start: Schema, end: Schema) -> tuple[Schema, Schema]:
        """One action of the schema runs at a time. Its end takes what it has left from each
        action that started before it; one that started later can start as late as it must."""
        name, own = start.name, self._left[start.name]
        is_open = declare_named(self.model, f"open;{name}")
        is_read = reads_duration(self._source, name)
        most = ex.DURATION if is_read else _upper_limits(self._source, name)[0]
        begin, stop = _setting(is_open), _setting(is_open._replace(positive=False))
        for other, left in self._left.items():
            if other != name:
                is_inner = declare_named(self.model, f"inner;{name};{other}")
                is_outer = declare_named(self.model, f"inner;{other};{name}")
                begin.literals.extend([is_inner, is_outer._replace(positive=False)])
                fits, taking = _taking(left, own)
                needs = joined(False, [negated(is_inner), fits])
                end = _also(end, needs, taking._replace(condition=is_inner))
        begin = begin._replace(assignments=[ex.Assignment(own, "=", most)])
        stop = stop._replace(assignments=[ex.Assignment(own, "=", _AMPLE)])
        return _also(start, negated(is_open), begin), _also(end, ex.TRUE, stop)

    def _split_off(self, start: Schema, end: Schema) -> Schema:
        """Add the end as an action, and return the start. No action overlaps itself."""
        name, parameters = start.name, start.parameters
        running = declare_named(self.model, f"running;{name}", parameters)
        idle, duration = running._replace(positive=False), self._source.fixed_duration(name)
        begin = _setting(running)
        if duration is None and reads_duration(self._source, name):
            duration = ex.Fluent(f"duration;{name}", running.terms)
            begin = begin._replace(assignments=[ex.Assignment(duration, "=", ex.DURATION)])
        self._add(
            _with_duration(_also(end, running, _setting(idle)), duration or 0),
            Event(name, Part.END),
        )
        self._require_at_last(quantified(True, parameters, idle))
        written = self._source.durative[name]
        static = filter(self._source.is_static, ex.conjuncts(written.end.precondition))
        lasting = joined(True, [written.invariant, *static])
        start = Regression(self._source, start).followed_by(Schema(name, parameters, lasting, []))
        return _also(start, idle, begin)

    def _durations(self, name: str) -> Iterator[tuple[ex.Expression, bool]]:
        """The values to try, and whether each is a choice that the scheduler must keep to."""
        limits, matters = self._source.durative[name].duration, reads_duration(self._source, name)
        nudges = {">": self._epsilon, "<": -self._epsilon}
        values = [
            (sign[0], ex.Arithmetic("+", (limit, nudges[sign])) if sign in nudges else limit)
            for _, sign, limit in limits
        ]
        if exactly := [limit for sign, limit in values if sign == "="]:
            yield exactly[0], False
            return
        least = [limit for sign, limit in values if sign == ">"] or [self._epsilon]
        most = [limit for sign, limit in values if sign == "<"] or [1]
        for limit in [*least, *most] if matters else least:
            yield limit, matters

    def _guarded(self, schema: Schema) -> Schema:
        """It must not undo a literal that a split action needs over all, while that is running."""
        needs = [schema.precondition]
        for name in self._split:
            own = self._source.schemas[name].parameters
            for needed in ex.conjuncts(self._source.durative[name].invariant):
                for effect in schema.effects if isinstance(needed, ex.Atom) else ():
                    assert isinstance(needed, ex.Atom)
                    needs += self._guards(schema, effect, name, own, needed)
        return schema._replace(precondition=joined(True, needs))

    def _guards(
        self, schema: Schema, effect: Effect, name: str, own: ex.Variables, needed: ex.Atom
    ) -> Iterator[ex.Formula]:
        fresh = {term: f"{term};running" for term in own}
        scope = schema.parameters | effect.variables | {fresh[t]: own[t] for t in own}
        is_own_end = schema.effects is self._source.durative[name].end.effects
        for atom in effect.literals:
            if (atom.predicate, atom.positive) != (needed.predicate, not needed.positive):
                continue
            if is_own_end and atom.terms == needed.terms:
                continue
            terms = fresh | {
                t: u for t, u in zip(needed.terms, atom.terms, strict=True) if t in own
            }
            instance = needed._replace(terms=tuple(terms.get(t, t) for t in needed.terms))
            running = ex.Atom(f"running;{name}", tuple(terms.values()))
            same = same_objects(self._source, atom, instance, scope)
            free = effect.variables | {t: scope[t] for t in running.terms if t in fresh.values()}
            yield quantified(True, free, negated(joined(True, [running, same, effect.condition])))

    def _add_timed_literals(self) -> None:
        """Only those that set the same thing keep their order. The scheduler puts last the ones
        that a plan leaves out. None may be if the goal could notice, or if everything is split."""
        source, latest = self._source, dict[ex.Fact, ex.Atom]()
        for index, (time, effects) in enumerate(source.timed):
            passed = declare_named(self.model, f"timed;{index}")
            facts = [(a.predicate, a.terms) for effect in effects for a in effect.literals]
            facts += [change.fluent for effect in effects for change in effect.assignments]
            needs = [negated(passed), *(latest[fact] for fact in facts if fact in latest)]
            latest |= dict.fromkeys(facts, passed)
            schema = self._guarded(Schema("timed", {}, ex.TRUE, effects))
            self._add(_also(schema, joined(True, needs), _setting(passed)), Event(index))
            alone = Model("", timed=[(time, effects)], strata=source.strata)
            if len(self._split) == len(source.durative) or not alone.is_static(source.goal):
                self._require_at_last(passed)


def _setting(*literals: ex.Atom) -> Effect:
    return Effect({}, ex.TRUE, list(literals), [])


def _upper_limits(model: Model, name: str) -> list[ex.Expression]:
    return [limit for _, sign, limit in model.durative[name].duration if sign[0] != ">"]


def _taking(left: ex.Fluent, time: ex.Expression) -> tuple[ex.Formula, Effect]:
    change = ex.Assignment(left, "+=", ex.Arithmetic("*", (-1, time)))
    return ex.Relation(left, ">=", time), Effect({}, ex.TRUE, [], [], [change])


def _also(schema: Schema, condition: ex.Formula, effect: Effect) -> Schema:
    needs = joined(True, [schema.precondition, condition])
    return schema._replace(precondition=needs, effects=[*schema.effects, effect])


def _with_duration(schema: Schema, duration: ex.Expression) -> Schema:
    """Limits that the value meets by its form are dropped, which often leaves no number at all."""
    met = [ex.Relation(ex.DURATION, sign, duration) for sign in ("=", "<=", ">=")]
    needs = [part for part in ex.conjuncts(schema.precondition) if part not in met]
    needs += [ex.Relation(duration, ">=", 0)] if isinstance(duration, tuple) or duration < 0 else []
    return schema._replace(precondition=joined(True, needs)).substituted({ex.DURATION: duration})


def envelopes(model: Model) -> set[str]:
    """The schemas that set a literal at the start and undo it at the end, if another needs it."""
    conditions = [(body, "") for _, _, body in model.axioms]
    conditions += [(effect.condition, "") for effect in model.effects()]
    conditions += [(schema.precondition, "") for schema in model.schemas.values()]
    for name, each in model.durative.items():
        conditions += [(each.invariant, name), (each.end.precondition, name)]
    needed = {(a.predicate, a.positive, by) for part, by in conditions for a in ex.atoms_in(part)}

    def signs(schema: Schema, is_same: bool) -> set[tuple[str, bool]]:
        return {(a.predicate, a.positive == is_same) for e in schema.effects for a in e.literals}

    return {
        name
        for name, durative in model.durative.items()
        if signs(model.schemas[name], True)
        & signs(durative.end, False)
        & {(predicate, sign) for predicate, sign, by in needed if by != name}
    }
