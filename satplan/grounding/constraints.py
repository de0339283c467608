"""A model's constraints over the literals of its task.

A plain atom is looked up by name. Anything else is made the precondition of a *probe*: an action
without effects, which is ground with the others and then taken away again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from satplan.model import expressions as ex
from satplan.model.calls import join_call
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding
from satplan.task import Task, literal
from satplan.task.constraints import FAILS, HOLDS, GroundConstraint, GroundFormula, gate

_PROBE = ";probe"
_ATOMS_EXPANDED = 500
"""A larger quantifier is quicker as a probe, since the grounder's joins skip what cannot hold."""


def with_probes(model: Model) -> Model:
    """The model to ground in place of this one."""
    probes = [Schema(name, {}, part, []) for name, part in _probes(model).items()]
    if not probes:
        return model
    schemas = model.schemas | {probe.name: probe for probe in probes}
    return replace(model, schemas=schemas, is_pruned=model.is_pruned or bool(model.arities))


def with_constraints(task: Task, model: Model) -> Task:
    """From the task of `with_probes(model)`."""
    if not model.constraints:
        return task
    probes, size = _probes(model), task.num_actions
    probed: dict[int, GroundFormula] = dict.fromkeys(map(id, probes.values()), FAILS)
    while size and (name := task.action_names[size - 1][1:-1]) in probes:
        size -= 1
        probed[id(probes[name])] = gate(True, task.preconditions.row(size).tolist())
    ground = _grounder(task, model, probed)
    constraints = [
        GroundConstraint(each.kind, ground(each.condition, {}), ground(each.other, {}), each)
        for each in model.constraints
    ]
    if size < task.num_actions:
        task = replace(
            task,
            action_names=task.action_names[:size],
            preconditions=task.preconditions.take(np.arange(size)),
            effects=task.effects.take(np.arange(size)),
            costs=task.costs[:size],
            numbers=replace(task.numbers, effects=task.numbers.effects[:size]),
        )
    return replace(task, constraints=constraints)


def _probes(model: Model) -> dict[str, ex.Formula]:
    def size(formula: ex.Formula) -> int:
        if isinstance(formula, ex.Junction):
            return 1 + sum(map(size, formula.parts))
        if isinstance(formula, ex.Quantified):
            instances = prod(len(model.members[types]) or 1 for types in formula.variables.values())
            return instances * size(formula.body)
        is_plain = isinstance(formula, ex.Atom) and formula.predicate not in model.strata
        return 1 if is_plain else _ATOMS_EXPANDED + 1

    def hard_parts(formula: ex.Formula) -> Iterator[ex.Formula]:
        if isinstance(formula, ex.Junction):
            for part in formula.parts:
                yield from hard_parts(part)
        elif size(formula) > _ATOMS_EXPANDED:
            yield formula

    formulas = (formula for each in model.constraints for formula in (each.condition, each.other))
    parts = (part for formula in formulas for part in hard_parts(formula))
    return {f"{_PROBE}{index}": part for index, part in enumerate(parts)}


def _grounder(
    task: Task, model: Model, probed: dict[int, GroundFormula]
) -> Callable[[ex.Formula, Binding], GroundFormula]:
    fluents = dict(zip(task.fact_names, range(task.num_fluents), strict=False))

    def ground(formula: ex.Formula, binding: Binding) -> GroundFormula:
        if id(formula) in probed:
            return probed[id(formula)]
        if isinstance(formula, ex.Junction):
            return gate(formula.needs_all, (ground(part, binding) for part in formula.parts))
        if isinstance(formula, ex.Quantified):
            needs_all, variables, body = formula
            rows = product(*(model.members[types] for types in variables.values()))
            instances = (binding | dict(zip(variables, row, strict=True)) for row in rows)
            return gate(needs_all, (ground(body, instance) for instance in instances))
        assert isinstance(formula, ex.Atom)
        name, row = formula.predicate, tuple(map(binding.get, formula.terms, formula.terms))
        if (fact := fluents.get(join_call([name, *row]))) is not None:
            return literal(fact, formula.positive)
        is_true = row[0] == row[1] if name == ex.EQUALS else row in model.init[name]
        return HOLDS if is_true == formula.positive else FAILS  # the task has all that can change

    return ground
