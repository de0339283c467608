"""Growing a pattern until its abstract plan works for real (Rovner, Sievers and Helmert 2019)."""

import random
import time
from collections.abc import Iterator
from itertools import cycle
from math import prod

import numpy as np

from satplan.search.abstractions.collection import Collection, Pattern
from satplan.search.abstractions.patterns import CausalGraph
from satplan.search.abstractions.saturation import UNREACHABLE

_CHOICES_TRIED = 20


def refined(
    collection: Collection, graph: CausalGraph, max_states: int, seconds: float
) -> Iterator[None]:
    """From each goal in turn, add variables on which the abstract plan fails, while they fit.

    What is kept is the last pattern on the way that made the abstract plan dearer.
    """
    rng = random.Random(len(collection.patterns) + max_states)
    sizes = collection.domain_sizes
    deadline = time.perf_counter() + seconds
    for goal in cycle(rng.sample(sorted(graph.goals), len(graph.goals))):
        best: Pattern = (goal,)
        pattern, best_distance = best, 0
        while collection.try_pattern(pattern):
            start = _solve_candidate(collection, pattern)
            if (distance := collection.saturator.distances[start]) > best_distance:
                best, best_distance = pattern, distance
            if distance == UNREACHABLE or time.perf_counter() > deadline:
                break
            room = max_states // prod(sizes[variable] for variable in pattern)
            flaws = [
                v for v in _flaws(collection, start, rng) if sizes[v] <= room and v not in pattern
            ]
            if not flaws:
                break
            pattern = tuple(sorted((*pattern, rng.choice(flaws))))
            yield
        if best not in collection.patterns and collection.try_pattern(best):
            collection.keep_candidate()
        if time.perf_counter() > deadline:
            return
        yield


def _solve_candidate(collection: Collection, pattern: Pattern) -> int:
    """Find its distances under the full costs, and return its initial state."""
    index = len(collection.patterns)
    collection.saturator.remaining[:] = collection.weights
    collection.saturate(index)
    state, stride = int(collection.pool.state_starts[index]), 1
    for variable in pattern:
        state += stride * int(collection.variables.start[variable])
        stride *= collection.domain_sizes[variable]
    return state


def _flaws(collection: Collection, state: int, rng: random.Random) -> list[int]:
    """The variables of the preconditions or goals that fail first along the abstract plan."""
    task, pool, saturator = collection.task, collection.pool, collection.saturator
    index = len(collection.patterns)
    uses = slice(*pool.use_starts[index : index + 2])
    actions, labels = pool.use_actions[uses], pool.use_labels[uses]
    # Derived facts and conditional effects are left out: a flaw that is missed only costs guidance.
    true = np.ones(2 * task.num_facts, bool)
    true[2 * np.arange(task.num_fluents) + task.initial] = False
    failed = task.goal[:0]
    while not len(failed) and (after := int(saturator.next_hop[state])) >= 0:
        edges = slice(*pool.arrivals[after : after + 2])
        fitting = pool.labels[edges][pool.sources[edges] == state]
        choices = actions[(labels[:, None] == fitting[:_CHOICES_TRIED]).any(axis=1)]
        choices = choices[collection.weights[choices] == collection.weights[choices].min()]
        needs = task.preconditions.take(choices)
        unmet = needs.where(~true[needs.items])
        best = rng.choice(np.flatnonzero(unmet.sizes == unmet.sizes.min()).tolist())
        failed = unmet.row(best)
        effects = task.effects.row(choices[best])
        true[effects], true[effects ^ 1] = True, False
        state = after
    if not len(failed):
        failed = task.goal[~true[task.goal]]
    variables: list[int] = collection.classifier.variables_of.take(failed >> 1).items.tolist()
    return variables
