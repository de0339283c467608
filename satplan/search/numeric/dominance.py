"""Dominance pruning for resources: numeric variables of which more (or less) is never worse.

A state that differs from another only by having less of them can go, unless its path is lighter.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.bits import words_for
from satplan.runtime.native import jitable, reserve
from satplan.search.astar import CLOSED, Pruning, SideBounds
from satplan.search.nodes import Nodes, hash_state, state_of
from satplan.search.packed_numbers import as_float
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.resources import resource_directions

_TESTED, _PRUNED = range(2)


class Dominance(NamedTuple):
    signs: Ints
    """By word of a state: 1 if more is better, -1 if less is, and 0 if it must be equal."""
    rivals: Ints
    """Buckets by the hash of what must be equal. A slot holds it above the node's number plus 1."""
    key: Ints
    registers: Ints


@supports(CLASSICAL | NUMERIC)
def with_dominance(pruning: Pruning, task: Task, sides: SideBounds) -> Pruning:
    """It is off where more than the weight of a path counts."""
    signs = np.append(np.zeros(words_for(task.num_fluents or 1), np.int64), resource_signs(task))
    is_on = signs.any() and sides.max_length < 0 and sides.max_cost < 0 and not len(sides.world)
    registers = np.array([0 if is_on else tuning.DOMINANCE_TRIAL, 0], np.int64)
    dominance = Dominance(
        signs, reserve(tuning.RIVAL_SLOTS, np.int64), np.zeros_like(signs), registers
    )
    return pruning._replace(is_dominated=_is_dominated, dominance=dominance)


def resource_signs(task: Task) -> Ints:
    signs = resource_directions(task, counts_cost=True)
    signs[_balanced(task, np.flatnonzero(signs))] = 0
    return signs


def _balanced(task: Task, resources: Ints) -> Ints:
    """Those in a sum that no action changes. One rises as another falls, so comparing is futile."""
    if not 0 < len(resources) <= tuning.BALANCED_RESOURCES:
        return resources[:0]
    column = {variable: i for i, variable in enumerate(resources.tolist())}
    gram = np.zeros((len(column), len(column)))
    for effects in {tuple(e for e in own if e.variable in column) for own in task.numbers.effects}:
        changes = np.zeros(len(column))
        for effect in effects:
            if effect.is_constant:
                changes[column[effect.variable]] = as_float(effect.amount.constant)
            else:
                gram[column[effect.variable], column[effect.variable]] += 1
        changes /= max(1, np.abs(changes).max())
        gram += np.outer(changes, changes)
    values, vectors = np.linalg.eigh(gram)
    return np.asarray(resources[(np.abs(vectors[:, values < 1e-12]) > 1e-6).any(axis=1)])


@jitable
def _is_dominated(dominance: Dominance, nodes: Nodes, g: Ints, version: Ints, node: int) -> bool:
    signs, rivals, key, registers = dominance
    if registers[_TESTED] >= max(tuning.DOMINANCE_TRIAL, 20 * registers[_PRUNED]):
        return False
    registers[_TESTED] += 1
    state = state_of(nodes, node)
    for word in range(len(signs)):
        key[word] = 0 if signs[word] else state[word]
    digest = hash_state(key, len(key), 0)
    bucket = rivals[tuning.ASTAR_RIVALS * digest & (len(rivals) - 1) :][: tuning.ASTAR_RIVALS]
    free = registers[_TESTED] % tuning.ASTAR_RIVALS
    for i in range(tuning.ASTAR_RIVALS):
        rival = (bucket[i] & 0x7FFFFFFF) - 1
        if rival < 0 or rival == node:
            free = i
        elif bucket[i] >> 31 == digest:
            other = state_of(nodes, rival)
            if g[rival] <= g[node] and _is_as_good(signs, other, state):
                version[node] = CLOSED
                registers[_PRUNED] += 1
                return True
            if g[node] <= g[rival] and _is_as_good(signs, state, other):
                registers[_PRUNED] += version[rival] != CLOSED
                version[rival] = CLOSED
                bucket[i], free = 0, i
    bucket[free] = digest << 31 | (node + 1)
    return False


@jitable
def _is_as_good(signs: Ints, state: Ints, other: Ints) -> bool:
    word = 0
    while word < len(signs) and (
        state[word] == other[word] or signs[word] == (1 if state[word] > other[word] else -1)
    ):
        word += 1
    return word == len(signs)
