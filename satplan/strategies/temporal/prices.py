"""What the strategies that improve a schedule minimise, in floating point."""

from typing import NamedTuple

from satplan.model.costs import cost_of
from satplan.model.schemas import Schema
from satplan.model.world import Binding, Changes, World
from satplan.options import Objective
from satplan.search.packed_numbers import as_float
from satplan.strategies.temporal.job import TimedJob


class Prices(NamedTuple):
    """Of a unit of makespan, a unit of the events' costs, and an action."""

    time: float
    cost: float
    step: float


def prices_of(job: TimedJob) -> Prices:
    """Without an objective, the aim is to get within a bound."""
    asked = job.question
    is_any = asked.objective is Objective.NONE
    if asked.objective is Objective.COST or (is_any and asked.max_cost is not None):
        return Prices(max(0.0, as_float(job.shared.time_weight)), 1, 0)
    if asked.objective is Objective.LENGTH:
        return Prices(0, 0, 1)
    return Prices(1, 0, 0)


def run_event(world: World, schema: Schema, binding: Binding) -> tuple[Changes, Changes, float]:
    """What it writes, the old values of what has changed, and how much worse the metric gets."""
    model = world.model
    cost = cost_of(world, schema, binding) if model.metric is None else -world.metric(0)
    changes = world.changes(schema, binding)
    old = world.update(changes)
    cost += 0 if model.metric is None else world.metric(0)
    return changes, old, as_float(-cost if model.maximises else cost)
