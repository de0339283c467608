"""A model without time that has a plan of the same cost for each plan the library accepts.

There, events at one time may change what the others read, so a proof by PDDL 2.1 is not enough.
Here they come in a fixed order, and lose each condition that an earlier one might have falsified.
"""

from dataclasses import replace

from satplan.model import expressions as ex
from satplan.model.editing import declare, editable, extended, setting, written
from satplan.model.schemas import Model, Schema
from satplan.up.translation import Translation


def without_time(translation: Translation, source: Model) -> Model | None:
    """None if an effect might depend on that order."""
    events = dict(source.schemas)
    for name, durative in source.durative.items():
        # The state before the end is one of `over all`, unless the action takes no time.
        least = durative.duration[0].right
        is_instant = ex.Relation(least, "<=", 0) if source.is_static(least) else ex.TRUE
        needs = [ex.junction(False, [is_instant, p]) for p in ex.conjuncts(durative.invariant)]
        events[f"{name};end"] = extended(durative.end, needs, [])
    events |= {f"timed;{i}": Schema("", {}, ex.TRUE, e) for i, (_, e) in enumerate(source.timed)}
    model = replace(editable(source), schemas={}, durative={}, timed=[], constraints=[])
    arities = {name: fluent.arity for fluent, name in translation.formulas.fluents.items()}
    earlier: set[tuple[str, bool | None]] = set()
    for name, event in events.items():
        earlier |= written(event.effects)
        if (relaxed := _after(earlier, event, arities)) is None:
            return None
        model.schemas[name] = relaxed._replace(name=name)

    goals, schemas = [model.goal], model.schemas
    for name in source.durative:
        start, end = schemas[name], schemas[f"{name};end"]
        once, twice = (declare(model, "running", start.parameters) for _ in range(2))
        never, not_twice = once._replace(positive=False), twice._replace(positive=False)
        if translation.source.self_overlapping:
            start, end = extended(start, [], [setting(once)]), extended(end, [once], [])
        else:  # it may start again at the time that it ends, and starts come first
            start = extended(start, [not_twice], [setting(once), setting(twice, once)])
            end = extended(end, [once], [setting(not_twice), setting(never, not_twice)])
            goals.append(ex.Quantified(True, start.parameters, never) if once.terms else never)
        schemas[name], schemas[f"{name};end"] = start, end
    passed: list[ex.Formula] = []
    for name in (f"timed;{index}" for index in range(len(source.timed))):
        done = declare(model, "passed")
        needs = [*passed, done._replace(positive=False)]
        schemas[name], passed = extended(schemas[name], needs, [setting(done)]), [done]
    return replace(model, goal=ex.junction(True, goals + passed))


def _after(
    earlier: set[tuple[str, bool | None]], event: Schema, arities: dict[str, int]
) -> Schema | None:
    """What an event surely assigns, no other changes at the same time."""
    sure = [effect for effect in event.effects if effect.condition == ex.TRUE]
    own = {(p, terms[: arities[p]]) for effect in sure for p, terms, _ in effect.literals}
    own |= {a.fluent for effect in sure for a in effect.assignments if a.operator == "="}

    def is_kept(part: ex.Formula | ex.Expression, either_way: bool = False) -> bool:
        harms = {(f.function, None) for f in ex.fluents_in(part) if f not in own}
        signs = {
            (predicate, harmful)
            for predicate, terms, sign in ex.atoms_in(part)
            if (predicate, terms[: arities.get(predicate)]) not in own
            for harmful in ((True, False) if either_way else (not sign,))
        }
        return earlier.isdisjoint(harms | signs)

    for effect in event.effects:
        inputs = [effect.condition, *(change.expression for change in effect.assignments)]
        if not all(is_kept(part, either_way=True) for part in inputs):
            return None
    needs = [part for part in ex.conjuncts(event.precondition) if is_kept(part)]
    return event._replace(precondition=ex.junction(True, needs))
