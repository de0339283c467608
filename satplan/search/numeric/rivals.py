"""Dominance for greedy search, in which costs play no part. A state with no more of any resource
than another, and otherwise the same, need not be searched.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.native import jitable
from satplan.search.nodes import hash_state
from satplan.search.space import StateSpace
from satplan.task import Task
from satplan.task.resources import resource_directions


class Resources(NamedTuple):
    directions: Ints
    """By word of a stored state: 1 if more is better, -1 if less is, 0 if it must be the same."""
    latest: Ints
    """By list: its first node, plus 1. Empty if there is no resource."""
    key: Ints


def new_resources(task: Task, space: StateSpace) -> Resources:
    by_variable = resource_directions(task, counts_cost=False)
    directions = np.append(np.zeros(space.first_value, np.int64), by_variable)
    latest = np.zeros(tuning.RIVAL_LISTS * directions.any(), np.int32)
    return Resources(directions, latest, np.zeros(space.width, np.int64))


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
