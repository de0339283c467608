"""Resources: variables of which more, or less, never hurts.

A state can follow every plan of one that differs only by being worse off in these, and stays as
well off at each step (a simulation, as in Torralba and Hoffmann 2015).
"""

from collections import defaultdict
from itertools import product

import numpy as np

from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST, NumericEffect

_Shift = tuple[int, int]
"""A variable, and 1 for more of it or -1 for less."""


@supports(CLASSICAL | NUMERIC)
def resource_directions(task: Task, counts_cost: bool) -> Ints:
    """By variable: 1 if more is better, -1 if less is, and 0 if neither.

    With `counts_cost`, following a plan from the better state must also cost no more.
    """
    numbers = task.numbers
    effects = {e for each in numbers.effects for e in each if counts_cost or e.variable != COST}
    needed = _needed_literals(task, effects)
    pending: list[_Shift] = [(COST, 1)]
    for fact, polynomial, _ in numbers.conditions:
        for monomial, coefficient in polynomial.terms:
            sign = 1 if coefficient > 0 else -1
            signs = [-sign] * int(needed[2 * fact]) + [sign] * int(needed[2 * fact + 1])
            pending += product(monomial, signs if len(monomial) == 1 else (1, -1))
    causes: dict[_Shift, list[_Shift]] = defaultdict(list)
    for variable, amount, condition, divisor in effects:
        tangled = set(divisor.variables)
        for monomial, coefficient in amount.terms:
            if len(monomial) != 1 or divisor.variables:
                tangled.update(monomial)
            elif monomial != (variable,):
                for sign in (1, -1):
                    causes[variable, sign].append((monomial[0], sign if coefficient > 0 else -sign))
            elif coefficient < (0 if condition else -1):  # the new value may fall as the old rises
                tangled.add(variable)
        pending += product(tangled, (1, -1))
    harmful = set[_Shift]()
    while pending:
        if (shift := pending.pop()) not in harmful:
            harmful.add(shift)
            pending += causes[shift]
    directions = [
        1 if (variable, 1) not in harmful else -((variable, -1) not in harmful)
        for variable in range(len(numbers.variables))
    ]
    return np.array(directions, np.int64)


def _needed_literals(task: Task, effects: set[NumericEffect]) -> Bools:
    """Those that must stay true. The condition of an effect must stay as it is."""
    bodies = task.rules.bodies.items
    switches = np.array([lit for effect in effects for lit in effect.condition], np.int32)
    switches = np.append(switches, task.conditional.conditions.items)
    needed = np.zeros(2 * task.num_facts, bool)
    needed[np.concatenate([task.goal, task.preconditions.items, bodies, switches])] = True
    needed[switches ^ 1] = True
    if needed[2 * task.rules.heads + 1].any():
        needed[bodies ^ 1] = True
    return needed
