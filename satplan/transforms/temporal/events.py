"""Durative actions as start and end events (snap actions), in a ground task of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from satplan.grounding import ground
from satplan.model import expressions as ex
from satplan.model.calls import join_call, split_call
from satplan.model.schemas import Durative, Effect, Model, Schema
from satplan.model.world import World
from satplan.task import Task
from satplan.task.polynomials import Number, exact
from satplan.task.renumbering import restrict

_RUNNING = "(running;"
_CHOSEN = ex.Fluent("?chosen")


class GroundAction(NamedTuple):
    name: str
    start: int
    """An action of the events' task. So is `end`, which an instantaneous action lacks."""
    end: int | None
    invariant: tuple[int, ...]
    """Literals. The end's precondition has them too."""
    duration: Number | None
    """None if it is chosen or depends on the state. The events' conditions then limit it."""


@dataclass(frozen=True, eq=False)
class Events:
    """Nothing in `task` says which actions are under way. That, the invariants and time itself
    are for its user to add. It has every action that may occur in a plan."""

    model: Model
    task: Task
    """Its costs are what each event adds to the metric. `total-time` is left out."""
    actions: list[GroundAction]
    timed: list[tuple[Number, int]]
    """The time and the event of each group of timed literals, in order. All of them happen."""
    duration_variable: int | None
    """The numeric variable, in units of 1, that must be set to an action's duration before its
    conditions or effects are read. No event changes it, and its initial value means nothing."""


def ground_events(model: Model) -> Events:
    """Hidden `running` facts tell the grounder that an end needs its start, and then go again."""
    task, _ = ground(_snap_model(model))
    numbers: dict[tuple[str, ...], int] = {
        tuple(split_call(name)): number for number, name in enumerate(task.action_names)
    }
    facts = np.array([not name.startswith(_RUNNING) for name in task.fact_names], bool)
    task = replace(
        task, preconditions=task.preconditions.where(facts[task.preconditions.items >> 1])
    )
    task = restrict(task, np.ones(task.num_actions, bool), facts)

    found = list(_ground_actions(model, task, numbers))
    timed = [(time, numbers[f"timed;{i}",]) for i, (time, _) in enumerate(model.timed)]
    kept = np.zeros(task.num_actions, bool)
    kept[[event for _, event in timed]] = True
    kept[[e for action in found for e in (action.start, action.end) if e is not None]] = True
    new = (np.cumsum(kept) - 1).tolist()
    names = [variable.name for variable in task.numbers.variables]
    chosen = ex.show_expression(_CHOSEN, {})
    return Events(
        model,
        restrict(task, kept, np.ones(task.num_facts, bool)),
        [a._replace(start=new[a.start], end=None if a.end is None else new[a.end]) for a in found],
        [(time, new[event]) for time, event in timed],
        names.index(chosen) if chosen in names else None,
    )


def _ground_actions(
    model: Model, task: Task, numbers: dict[tuple[str, ...], int]
) -> Iterator[GroundAction]:
    world, needs = World(model), task.preconditions.lists()
    fixed = {name: model.fixed_duration(name) for name in model.durative}
    for (name, *objects), start in numbers.items():
        if name not in model.schemas:
            continue
        if name not in model.durative:
            yield GroundAction(join_call([name, *objects]), start, None, (), 0)
        elif (end := numbers.get((f"{name};end", *objects))) is not None:
            binding = dict(zip(model.schemas[name].parameters, objects, strict=True))
            expression = fixed[name]
            duration = None if expression is None else exact(world.number(expression, binding))
            invariant = tuple(needs[numbers[(f"{name};all", *objects)]])
            yield GroundAction(join_call([name, *objects]), start, end, invariant, duration)


def _snap_model(model: Model) -> Model:
    arities, schemas = dict(model.arities), dict(model.schemas)
    for name, durative in model.durative.items():
        running = ex.Atom(f"{_RUNNING[1:]}{name}", tuple(schemas[name].parameters))
        arities[running.predicate] = len(running.terms)
        schemas |= {s.name: s for s in _snaps(model, schemas[name], durative, running)}
    for index, (_, effects) in enumerate(model.timed):
        schemas[f"timed;{index}"] = Schema(f"timed;{index}", {}, ex.TRUE, effects)
    if any(model.fixed_duration(name) is None for name in model.durative):
        # From these two the grounder concludes that a duration may be any fraction from 0 up.
        halved = ex.Arithmetic("/", (_CHOSEN, 2))
        for index, change in enumerate([(_CHOSEN, "+=", 1), (_CHOSEN, "=", halved)]):
            effect = Effect({}, ex.TRUE, [], [], [ex.Assignment._make(change)])
            schemas[f"vary;{index}"] = Schema(f"vary;{index}", {}, ex.TRUE, [effect])
    timeless_metric = ex.substituted(
        0 if model.metric is None else model.metric, {ex.TOTAL_TIME: 0}
    )
    return replace(
        model,
        schemas=schemas,
        arities=arities,
        init={name: model.init.get(name, set()) for name in arities},
        values=model.values | {_CHOSEN: 0},
        durative={},
        timed=[],
        metric=None if model.has_metric else timeless_metric,
    )


def _snaps(model: Model, start: Schema, durative: Durative, running: ex.Atom) -> list[Schema]:
    name, parameters, precondition, effects, *_ = start
    fixed = model.fixed_duration(name)
    duration = _CHOSEN if fixed is None else fixed
    later = [*ex.conjuncts(durative.invariant), *ex.conjuncts(durative.end.precondition)]
    static = [part for part in later if model.is_static(part)]
    limits: list[ex.Formula] = [*durative.duration, ex.Relation(ex.DURATION, ">=", 0)]

    def snap(suffix: str, needs: Sequence[ex.Formula], does: list[Effect]) -> Schema:
        schema = Schema(name + suffix, parameters, ex.junction(True, [*needs]), does)
        return schema.substituted({ex.DURATION: duration})

    stop = Effect({}, ex.TRUE, [running._replace(positive=False)], [])
    begin = stop._replace(literals=[running])
    return [
        snap("", [precondition, *limits, *static], [*effects, *durative.memory, begin]),
        snap(";all", [running, durative.invariant], []),
        snap(";end", [running, *later], [*durative.end.effects, stop]),
    ]
