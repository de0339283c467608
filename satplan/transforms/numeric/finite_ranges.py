"""For each numeric variable, the values that must be told apart to answer a question."""

from collections import defaultdict

from satplan.task import Task
from satplan.task.features import CLASSICAL, LINEAR, Feature, supports
from satplan.task.numbers import COST
from satplan.task.ranges import Interval, Update, range_after, range_given, ranges_of, updates_of

MAX_RANGE_UPDATES = 20_000  # Under a second. A longer bound narrows little anyway.

MAX_SPAN = 2**32
WHOLE_NUMBERS = CLASSICAL | LINEAR | Feature.NONLINEAR


@supports(WHOLE_NUMBERS)
def ranges_within(task: Task, length: int | None) -> list[Interval]:
    """They hold after up to this many actions."""
    proved = ranges_of(task)
    updates = [update for update in _updates(task) if update.variable != COST]
    if length is None or length * len(updates) > MAX_RANGE_UPDATES:
        return proved
    box = [Interval(variable.initial, variable.initial) for variable in task.numbers.variables]
    for _ in range(length if updates else 0):
        before = list(box)
        for update in updates:
            after, most = range_after(task, update, before), proved[update.variable]
            if after.low <= after.high:
                grown = box[update.variable].hull(after).meet(most).whole()
                box[update.variable] = grown if is_narrow(grown) else most
    return box


def is_narrow(interval: Interval) -> bool:
    return not any(isinstance(end, float) for end in interval) and (
        interval.high - interval.low < MAX_SPAN
    )


@supports(WHOLE_NUMBERS)
def saturated(task: Task, box: list[Interval]) -> list[Interval]:
    """Narrower ranges, at whose ends the variables may stick without changing the set of plans.

    That is so of a variable that only comparisons with constants read, and that moves one way
    unless it is set anew. Past the last of the constants its value makes no difference.
    """
    thresholds, may_rise, may_fall = defaultdict[int, list[int]](list), set[int](), set[int]()
    exact: set[int] = set()
    for _, polynomial, _ in task.numbers.conditions:
        if polynomial.degree == len(polynomial.variables) == 1:
            ((variable, weight),), rest = polynomial.coefficients.items(), polynomial.constant
            thresholds[variable].append(-(rest // weight) if weight > 0 else rest // -weight + 1)
        else:
            exact |= polynomial.variables
    for variable, effects, given in _updates(task):
        for amount in (effect.amount for effect in effects):
            own = [term for term in amount.terms if variable in term[0]]
            if own == [((variable,), -1)] and len(effects) == 1:
                exact |= amount.variables - {variable}
                continue
            exact |= amount.variables
            low, high = range_given(amount, given, box)
            may_fall.update([variable] * (low < 0))
            may_rise.update([variable] * (high > 0))
    narrower = list(box)
    for variable in set(range(len(box))) - exact:
        start = task.numbers.variables[variable].initial
        low, high = box[variable] if thresholds[variable] else (start, start)
        if variable not in may_fall:
            high = min(high, max([low, *thresholds[variable]]))
        if variable not in may_rise:
            low = max(low, min([high, *(threshold - 1 for threshold in thresholds[variable])]))
        narrower[variable] = Interval(low, high)
    return narrower


def _updates(task: Task) -> set[Update]:
    return {update for action in range(task.num_actions) for update in updates_of(task, action)}
