"""Required and forbidden actions, and constraints, as hidden facts of a model with time.

A constraint that one event makes or breaks by itself compiles exactly. Any other is read by each
event that may change it. Those events then interfere, and that loses the plans in which they are
less than epsilon apart, so such a model gives plans but no proofs.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from satplan.model import expressions as ex
from satplan.model.editing import change_events, declare, editable, extended, setting, written
from satplan.model.patterns import ActionPattern, Case
from satplan.model.schemas import Constraint, Effect, Model, Schema
from satplan.model.world import World
from satplan.transforms.temporal.regression import FALSE, Regression, joined, negated, quantified

_Test = Callable[[Schema], tuple[ex.Formula, list[Effect]]]
"""For an event, what it must also need, and what it must also do."""


def with_named_actions(
    source: Model, required: Sequence[ActionPattern], forbidden: Sequence[ActionPattern]
) -> Model:
    """A required action adds a fact that the goal needs. A forbidden one loses its precondition."""

    def fitting(schema: Schema, case: Case) -> ex.Formula:
        places = [pair for pair in zip(schema.parameters, case, strict=True) if pair[1]]
        choices = ([ex.Atom(ex.EQUALS, (name, o)) for o in fit or ()] for name, fit in places)
        return joined(True, [joined(False, atoms) for atoms in choices])

    model = replace(editable(source), schemas=dict(source.schemas))
    for pattern in (*required, *forbidden):
        used = declare(model, "used") if pattern in required else None
        for name, cases in pattern.cases.items():
            schema = model.schemas[name]
            match = joined(False, [fitting(schema, case) for case in cases])
            more = ([], [setting(used, match)]) if used else ([negated(match)], [])
            model.schemas[name] = extended(schema, *more)
        model.goal = joined(True, [model.goal, used or ex.TRUE])
    return model


def without_constraints(source: Model) -> tuple[Model, Model | None]:
    """A model whose plans all keep to the constraints; and unless it has every such plan, a
    relaxed one that does."""
    model, start, late = replace(editable(source), constraints=[]), World(source), []
    for constraint in source.constraints:
        kind, condition, *_ = constraint
        is_met = start.holds(condition, {})
        if kind in ("always", "never"):
            kept = condition if kind == "always" else negated(condition)
            model.goal = model.goal if is_met == (kind == "always") else FALSE
            parts = ex.conjuncts(kept)
            if kind == "always" or _is_defined(model, kept):  # or else `kept` says too much
                parts = tuple(part for part in parts if not _ban(model, negated(part)))
                model.goal = joined(True, [model.goal, *parts])
            late += [Constraint("always", part) for part in parts]
        elif kind != "sometime" or not (is_met or _await(model, condition)):
            late.append(constraint)
    relaxed = editable(model) if late else None
    for constraint in late:
        _watch_late(model, constraint)
    return editable(model), relaxed  # a copy forgets which facts were static


def _is_defined(model: Model, formula: ex.Formula) -> bool:
    """Whether each comparison in it surely holds wherever its opposite fails."""
    has_values = all(fluent in model.values for fluent in ex.fluents_in(formula))
    return has_values and "(/ " not in ex.show(formula, {})


def _ban(model: Model, formula: ex.Formula) -> bool:
    """This and the next return whether they could do it exactly."""
    if rising := _rising(model, formula):
        _test_events(model, lambda event: (negated(rising(event)), []))
    return bool(rising)


def _await(model: Model, formula: ex.Formula) -> bool:
    if rising := _rising(model, formula):
        seen = declare(model, "seen")
        _test_events(model, lambda event: (ex.TRUE, [setting(seen, rising(event))]))
        model.goal = joined(True, [model.goal, seen])
    return bool(rising)


def _rising(model: Model, formula: ex.Formula) -> Callable[[Schema], ex.Formula] | None:
    """When an event makes the false formula true, if its arguments alone decide that."""

    def made(part: ex.Formula, event: Schema, scope: ex.Variables) -> ex.Formula | None:
        if model.is_static(part):
            return FALSE if not ex.fluents_in(part) else None
        if isinstance(part, ex.Atom) and part.predicate not in model.strata:
            when = Regression(model, event).making(part, scope)
            return when if model.is_static(when) and not ex.fluents_in(when) else None
        if isinstance(part, ex.Quantified) and not part.needs_all:
            body = made(part.body, event, scope | part.variables)
            return body and quantified(False, part.variables, body)
        if not isinstance(part, ex.Junction):
            return None
        fixed = [p for p in part.parts if model.is_static(p) and not ex.fluents_in(p)]
        ways = [made(p, event, scope) for p in part.parts if p not in fixed]
        if None in ways or (part.needs_all and len(ways) > 1):
            return None
        return joined(part.needs_all, [*filter(None, ways), *fixed * part.needs_all])

    events = [*model.schemas.values(), *(each.end for each in model.durative.values())]
    events += [_timed_event(effects) for _, effects in model.timed]
    if not model.timeless and all(made(formula, event, event.parameters) for event in events):
        return lambda event: made(formula, event, event.parameters) or FALSE
    return None


def _watch_late(model: Model, constraint: Constraint) -> None:
    """Each state is tested by the event that ends it, or by the goal. An add wins over a delete."""
    kind, now, other, _ = constraint
    at_last: ex.Formula = ex.TRUE
    test, notes = now, list[Effect]()
    if kind != "always":
        seen, unseen = (mark := declare(model, "seen")), mark._replace(positive=False)
    if kind == "sometime":
        test, notes, at_last = ex.TRUE, [setting(seen, now)], joined(False, [seen, now])
    elif kind == "sometime-before":
        test, notes = joined(False, [negated(now), seen]), [setting(seen, other)]
    elif kind == "sometime-after":
        model.init[seen.predicate] = {()}  # here: nothing is due
        test, notes = ex.TRUE, [setting(unseen, now), setting(seen, other)]
        at_last = joined(False, [other, joined(True, [seen, negated(now)])])
    elif kind == "at-most-once":
        lasts = declare(model, "lasts")
        test = joined(False, [negated(now), unseen, lasts])
        notes = [setting(seen, now), setting(lasts, now), setting(lasts._replace(positive=False))]
    read = [now, other]
    if any(atom.predicate in model.strata for part in read for atom in ex.atoms_in(part)):
        read += [axiom.body for axiom in model.axioms]
    names = {leaf[0] for part in read for leaf in (*ex.atoms_in(part), *ex.fluents_in(part))}

    def tested(event: Schema) -> tuple[ex.Formula, list[Effect]]:
        matters = any(name in names for name, _ in written(event.effects))
        return (test, notes) if matters else (ex.TRUE, [])

    _test_events(model, tested)
    model.goal = joined(True, [model.goal, test, at_last])


def _test_events(model: Model, test: _Test) -> None:
    """A timed literal happens whatever it needs, so the goal asks whether it passed."""

    def tested(event: Schema) -> Schema:
        needs, effects = test(event)
        return extended(event, [needs], [each for each in effects if each.condition != FALSE])

    change_events(model, tested)
    timed = []
    for time, effects in model.timed:
        event = tested(_timed_event(effects))
        if event.precondition != ex.TRUE:
            passed = declare(model, "passed")
            event.effects.append(setting(passed, event.precondition))
            model.goal = joined(True, [model.goal, passed])
        timed.append((time, event.effects))
    model.timed = timed


def _timed_event(effects: list[Effect]) -> Schema:
    return Schema("", {}, ex.TRUE, effects)
