"""Close the gap above the counting bound by asking for plans of one value after another."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from satplan.analysis.symmetries import Symmetry, find_symmetries
from satplan.options import Objective
from satplan.strategies.operator_counting.cutting import CuttingPlanes
from satplan.strategies.operator_counting.frugal import FrugalPlans, Limit, TooLarge


def deepen(planes: CuttingPlanes) -> Iterator[None]:
    gap, strips = planes.gap, planes.strips
    if not (yield from planes.tighten(15)):
        return
    others = _limits_in_other_units(planes)
    # A symmetry keeps the weights. It keeps the amounts of other limits if they are proportional.
    is_uniform = gap.task.costs.min() == gap.task.costs.max()
    symmetries = find_symmetries(strips.as_task()) if is_uniform or not others else []
    with suppress(TooLarge):
        while not gap.is_settled:
            planes.raise_bound(gap.lower_bound)
            value = planes.bound
            if strips.weights.max() > planes.unit:  # values are many, so take ever longer strides
                value += (value - planes.prices.bound) // 3
            value = min(value, gap.upper_bound - 1)
            if not gap.is_settled:
                yield from _ask(planes, [(strips.weights, value), *others], symmetries)
            yield from planes.tighten(4)


def _ask(planes: CuttingPlanes, limits: list[Limit], symmetries: list[Symmetry]) -> Iterator[None]:
    """Post a plan within the limits or a bound above them, unless the gap gets there first."""
    gap, value = planes.gap, limits[0][1]
    prices = yield from planes.prices_for(value)
    search = FrugalPlans(planes.strips, prices, limits, symmetries).find()
    try:
        while gap.lower_bound <= value < gap.upper_bound:
            yield next(search)
    except StopIteration as outcome:
        if outcome.value is None:
            planes.raise_bound(value + 1)
        else:
            gap.offer_plan(outcome.value)
    yield


def _limits_in_other_units(planes: CuttingPlanes) -> list[Limit]:
    question, costs, origins = planes.gap.question, planes.gap.task.costs, planes.strips.origins
    if question.objective is Objective.COST:
        each, most = np.ones_like(costs), question.max_length
    else:
        each, most = costs, question.max_cost
    return [] if most is None else [(np.append(each, 0)[origins], most)]
