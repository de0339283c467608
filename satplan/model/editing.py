"""Adding hidden facts, conditions and effects to a copy of a model."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from satplan.model import expressions as ex
from satplan.model.schemas import Effect, Model, Schema


def editable(model: Model) -> Model:
    return replace(model, arities=dict(model.arities), init=dict(model.init))


def declare(model: Model, purpose: str, terms: Iterable[str] = ()) -> ex.Atom:
    """A new hidden predicate, which is false at first."""
    return declare_named(model, f"{purpose};{len(model.arities)}", terms)


def declare_named(model: Model, predicate: str, terms: Iterable[str] = ()) -> ex.Atom:
    """Likewise, under a name that the caller keeps unique."""
    atom = ex.Atom(predicate, tuple(terms))
    model.arities[atom.predicate], model.init[atom.predicate] = len(atom.terms), set()
    return atom


def setting(atom: ex.Atom, condition: ex.Formula = ex.TRUE) -> Effect:
    return Effect({}, condition, [atom], [])


def extended(event: Schema, needs: list[ex.Formula], effects: list[Effect]) -> Schema:
    precondition = ex.junction(True, [event.precondition, *needs])
    return event._replace(precondition=precondition, effects=[*event.effects, *effects])


def written(effects: Iterable[Effect]) -> set[tuple[str, bool | None]]:
    """Predicates with the truth values that they may get, and functions with None."""
    names: set[tuple[str, bool | None]] = set()
    for effect in effects:
        names |= {(atom.predicate, atom.positive) for atom in effect.literals}
        names |= {(change.fluent.function, None) for change in effect.assignments}
    return names


def change_events(model: Model, change: Callable[[Schema], Schema]) -> None:
    """Each instantaneous action, and both ends of each durative one."""
    model.schemas = {name: change(schema) for name, schema in model.schemas.items()}
    model.durative = {name: d._replace(end=change(d.end)) for name, d in model.durative.items()}
