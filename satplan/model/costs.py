"""The exact costs of actions."""

from collections.abc import Iterable

from satplan.errors import InputError
from satplan.model.calls import join_call
from satplan.model.expressions import Number, terms_in
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, Inapplicable, World
from satplan.results import as_written

MAX_WHOLE_COST = 10**12
"""Of one action, in a task's integer units. Two million such costs still fit `task.MAX_TOTAL`."""

_MAX_DIGITS = 100
_MAX_SCALE: int = 10**_MAX_DIGITS


def cost_of(world: World, schema: Schema, binding: Binding) -> Number:
    """In the state before the action. Unless the model is numeric, any state will do."""
    if not world.model.has_metric:
        return 1
    total: Number = 0
    if schema.outcome:
        total = world.evaluation().of(schema.outcome.operands[0], binding)
    try:
        for effect in schema.effects:
            for cost in effect.costs:
                for instance in world.instances(effect.variables, effect.condition, binding):
                    total += world.number(cost, instance)
        if total >= 0 and is_decimal(total):
            return total
        unwritable = f"cannot be written with {_MAX_DIGITS} digits on each side of the point"
        fault = "is negative" if total < 0 else unwritable
    except Inapplicable as undefined:
        fault = str(undefined)
    action = join_call([schema.name, *binding.values()])
    raise InputError(f"the cost of {action} {fault}", world.model.path, world.model.init_line)


def cost_terms(schema: Schema) -> set[str]:
    """The terms on which the action's cost depends."""
    priced = [(effect.condition, *effect.costs) for effect in schema.effects if effect.costs]
    return {term for parts in priced for part in parts for term in terms_in(part)}


def is_decimal(cost: Number) -> bool:
    return _MAX_SCALE % cost.denominator == 0 and cost <= _MAX_SCALE


def decimals_of(costs: Iterable[Number]) -> int:
    """The fewest decimal places that write all these decimals."""
    decimals = 0
    for denominator in {cost.denominator for cost in costs}:
        while 10**decimals % denominator and decimals < _MAX_DIGITS:
            decimals += 1
    return decimals


def whole_costs(model: Model, costs: list[Number]) -> tuple[list[int], int]:
    """The costs as whole numbers, and by how many decimal places they were shifted."""
    decimals = decimals_of(costs)
    whole = [int(cost * 10**decimals) for cost in costs]
    if max(whole, default=0) > MAX_WHOLE_COST:
        cause = f"an action costs {as_written(max(costs))}, and costs have {decimals} decimals"
        limit = f"with the point removed, a cost may be at most {MAX_WHOLE_COST:,}"
        raise InputError(f"{cause}; {limit}", model.path, model.init_line)
    return whole, decimals
