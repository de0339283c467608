"""The grounder: from a `Model` to a `Task`.

A model that is pruned goes through `build`: `reachability` finds the facts that may ever
hold, `instantiate` joins each schema with those facts in numpy, and what cannot change is
removed. One that keeps everything needs none of that, and `exhaustive` lists its instances.

State variables go their own way: `instances` works out each action's terms for all states at once
(`symbolic`), and `variables` lays the result out as facts.
"""

from satplan.errors import InternalError
from satplan.grounding.bits import Bits
from satplan.grounding.exhaustive import all_instances
from satplan.grounding.instances import instances_of
from satplan.grounding.variables import ArithmeticBits, as_bits
from satplan.model.schemas import Model
from satplan.runtime import log
from satplan.task import Task


def ground(model: Model) -> tuple[Task, Bits]:
    """The task, and where the state variables are among its facts."""
    log.say("grounding")
    task, bits = _ground(model)
    numbers = len(task.numbers.variables)
    log.say(f"ground: {task.num_actions:,} actions, {task.num_facts:,} facts, {numbers:,} numbers")
    return task, bits


def _ground(model: Model) -> tuple[Task, Bits]:
    bits = ArithmeticBits()
    if model.kinds and (model.is_pruned or model.arities):
        raise InternalError("state variables cannot be pruned, or be ground beside predicates")
    if model.is_pruned:
        from satplan.grounding.build import reachable_instances

        return reachable_instances(model), bits
    return all_instances(model) if model.arities else as_bits(instances_of(model), bits), bits
