"""Tasks that keep every action and fact of their model, whether or not it can be reached."""

from itertools import accumulate
from math import prod
from typing import Any, cast

import numpy as np

from satplan.errors import InternalError
from satplan.grounding.facts import MAX_GROUND_SIZE, Names, too_large
from satplan.model.expressions import EQUALS, TRUE, Atom, Fact, Objects, conjuncts
from satplan.model.schemas import Model
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task


def all_instances(model: Model) -> Task:
    """For STRIPS with equality. Each parameter is an axis, so an atom is worked out only along
    its own axes. Its key is its objects read as digits, plus an offset for its predicate."""
    schemas = model.schemas.values()
    effects = [effect for schema in schemas for effect in schema.effects]
    if model.has_metric or model.axioms or any(e.variables or e.condition != TRUE for e in effects):
        raise InternalError("costs, axioms and conditional effects need a pruned model")
    size, numbers = len(model.objects), {name: i for i, name in enumerate(model.objects)}
    *starts, space = accumulate((size**arity for arity in model.arities.values()), initial=0)
    offsets = dict(zip(model.arities, starts, strict=True))
    shapes = [[len(model.members[t]) for t in s.parameters.values()] for s in schemas]
    if max(space, sum(map(prod, shapes))) > MAX_GROUND_SIZE:
        raise too_large(model, "the actions and facts")

    def key(predicate: str, terms: Objects, values: dict[str, Any] = numbers) -> Any:
        digits = values[terms[0]] if terms else 0
        for term in terms[1:]:
            digits = digits * size + values[term]
        return digits + offsets[predicate] if offsets[predicate] else digits

    goal = cast("tuple[Atom, ...]", conjuncts(model.goal))
    start = [key(predicate, row) for predicate, rows in model.init.items() for row in rows]
    wanted = [key(atom.predicate, atom.terms) for atom in goal]
    used = np.zeros(space + 1, bool)  # the last takes the keys of impossible instances
    used[start + wanted] = True
    groups, needed, written = [], [], []
    for schema, shape in zip(schemas, shapes, strict=True):
        values: dict[str, Any] = dict(numbers)
        for axis, (name, types) in enumerate(schema.parameters.items()):
            domain = np.array([numbers[member] for member in model.members[types]], np.int32)
            values[name] = domain.reshape([-1] + [1] * (len(shape) - axis - 1))
        needs, possible = cast("list[Atom]", model.needs[schema.name]), np.ones(shape, bool)
        for _, (one, other), positive in (atom for atom in needs if atom.predicate == EQUALS):
            possible &= values[one] == values[other] if positive else values[one] != values[other]
        needs = [atom for atom in needs if atom.predicate != EQUALS]
        sets = [atom for effect in schema.effects for atom in effect.literals]
        keys = {atom: key(*atom, values) for atom in {atom[:2] for atom in needs + sets}}
        for (_, terms), own in keys.items():
            others = tuple(i for i, name in enumerate(schema.parameters) if name not in terms)
            used[np.where(possible.any(others, keepdims=True), own, space)] = True
        groups.append((schema.name, _table([values[name] for name in schema.parameters], possible)))
        needed.append((needs, keys, possible))
        written.append((sets, keys, possible))

    timeless = [key(*fact) for fact in model.timeless]
    used[timeless] = False
    literals = np.where(used, 2 * used.cumsum(dtype=np.int32) - 2, -2)  # negative if timeless

    def rows(parts: list[tuple[list[Atom], dict[Fact, Any], Bools]]) -> Rows:
        tables = []
        for atoms, keys, possible in parts:
            table = _table([literals[keys[a[:2]]] + (not a.positive) for a in atoms], possible)
            kept = table >= 0
            tables.append(Rows.sized(kept.sum(axis=1), table[kept]))
        return tables[0] if len(tables) == 1 else Rows.stacked(Rows.of([]), *tables)

    initial = np.zeros(space, bool)
    initial[start] = True
    facts = [
        (name, np.argwhere(used[first : first + size**arity].reshape([size] * arity)))
        for (name, arity), first in zip(model.arities.items(), starts, strict=True)
    ]
    action_names = Names(model.objects, groups)
    return Task(
        fact_names=Names(model.objects, facts),
        action_names=action_names,
        initial=initial[used[:-1]],
        goal=literals[wanted] + np.array([not atom.positive for atom in goal], np.int32),
        preconditions=rows(needed),
        effects=rows(written),
        costs=np.ones(len(action_names), np.int64),
    )


def _table(columns: list[Ints], possible: Bools) -> Ints:
    """A row for each possible instance."""
    table = np.empty((*possible.shape, len(columns)), np.int32)
    for place, column in enumerate(columns):
        table[..., place] = column
    return table.reshape(possible.size, len(columns)).compress(possible.ravel(), axis=0)
