"""Resources: variables of which more, or less, never hurts. A state with no more of any resource
than another, and otherwise the same, need not be searched (Torralba and Hoffmann 2015).
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.native import jitable
from satplan.search.arithmetic import condition_numbers
from satplan.search.nodes import hash_state
from satplan.search.space import StateSpace
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST

# Tuned
RIVALS = 64  # How many of the latest states in its list a new one is compared with.
RIVAL_LISTS = 2**16  # A power of two. States that differ only in resources share a list.


class Resources(NamedTuple):
    directions: Ints
    """By word of a stored state: 1 if more is better, -1 if less is, 0 if it must be the same."""
    latest: Ints
    """By list: its first node, plus 1. Empty if there is no resource."""
    key: Ints


def new_resources(task: Task, space: StateSpace) -> Resources:
    directions = np.append(np.zeros(space.first_value, np.int64), resource_directions(task))
    latest = np.zeros(RIVAL_LISTS * directions.any(), np.int32)
    return Resources(directions, latest, np.zeros(space.width, np.int64))


@supports(CLASSICAL | NUMERIC)
def resource_directions(task: Task) -> Ints:
    """By variable. Costs play no part."""
    numbers, bodies = task.numbers, task.rules.bodies.items
    effects = {effect for each in numbers.effects for effect in each if effect.variable != COST}
    switches = np.array([lit for effect in effects for lit in effect.condition], np.int32)
    switches = np.append(switches, task.conditional.conditions.items)
    needed = np.zeros(2 * task.num_facts, bool)
    needed[np.concatenate([task.goal, task.preconditions.items, bodies, switches])] = True
    needed[switches ^ 1] = True
    if (needed[1::2] & (condition_numbers(task) < 0))[task.num_fluents :].any():
        needed[bodies ^ 1] = True
    may_rise, may_fall = np.ones((2, len(numbers.variables)), bool)
    for fact, polynomial, _ in numbers.conditions:
        for monomial, coefficient in polynomial.terms:
            for variable in monomial:
                up = 2 * fact + (coefficient < 0)
                may_rise[variable] &= len(monomial) == 1 and not needed[up ^ 1]
                may_fall[variable] &= len(monomial) == 1 and not needed[up]
    for variable, amount, condition, divisor in effects:
        read = amount.variables | divisor.variables
        is_plain = not condition and not divisor.variables and amount.degree == 1
        if is_plain and amount.coefficients.get(variable, 0) >= -1:  # the new value rises with it
            read -= {variable}
        may_rise[list(read)] = may_fall[list(read)] = False
    return np.where(may_rise, 1, -may_fall.astype(np.int64))


@jitable
def list_of(resources: Resources, state: Ints) -> int:
    for word in range(len(resources.key)):
        resources.key[word] = 0 if resources.directions[word] else state[word]
    return hash_state(resources.key, len(resources.key), 0) & (len(resources.latest) - 1)


@jitable
def compare(resources: Resources, state: Ints, other: Ints) -> int:
    """Of two different states: 1 if the first dominates, -1 if the other does, else 0."""
    verdict = 0
    for word in range(len(resources.key)):
        if state[word] != other[word]:
            sign = resources.directions[word] * (1 if state[word] > other[word] else -1)
            if sign == 0 or sign == -verdict:
                return 0
            verdict = sign
    return verdict
