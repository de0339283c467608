"""The same task with its actions in another order, in which strategies break ties otherwise."""

from dataclasses import replace

import numpy as np

from satplan.task import ConditionalEffects
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.transforms import Keeps, Transformed, transformation


@transformation(Keeps.ALL, CLASSICAL | NUMERIC)
def shuffle(source: Transformed, seed: int) -> Transformed:
    """The actions lose their names."""
    task, numbers = source.task, source.task.numbers
    order = np.random.default_rng(seed).permutation(task.num_actions)
    effects = task.conditional_by_action.take(order)
    _, conditions, literals = task.conditional
    if numbers:
        numbers = replace(numbers, effects=[*map(numbers.effects_of, order.tolist())])
    shuffled = replace(
        task,
        action_names=(),
        preconditions=task.preconditions.take(order),
        effects=task.effects.take(order),
        costs=task.costs[order],
        conditional=ConditionalEffects(
            effects.owners, conditions.take(effects.items), literals[effects.items]
        ),
        numbers=numbers,
    )
    return Transformed(shuffled, source.origins[order])
