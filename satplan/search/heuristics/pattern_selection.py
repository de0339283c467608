"""Choosing patterns while the search runs, so that easy tasks pay for little.

Each chooser is a generator that adds to a collection and yields often.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import cycle
from math import prod
from typing import Any

import numpy as np

from satplan import tuning
from satplan.rows import Rows
from satplan.runtime.clock import perf_counter
from satplan.search.driver import GuidedDriver
from satplan.search.heuristics.cost_partitioning import UNREACHABLE
from satplan.search.heuristics.pattern_databases import Collection, Pattern


def improving(
    collection: Collection,
    search: GuidedDriver[Any],
    choosers: Sequence[Callable[[float], Iterator[None]]] = (),
) -> Iterator[None]:
    """Rounds of doubling length: choose more patterns, then search and repartition by turns.

    Any further `choosers` are told the length of the round.
    """
    graph = CausalGraph(collection)
    seconds = tuning.FIRST_ROUND
    is_coupled = any(graph.neighbours(goal) - {goal} for goal in graph.goals)
    while True:
        if seconds < tuning.LAST_CHOOSING_ROUND:
            max_states = int(seconds * tuning.STATES_PER_SECOND)
            yield from _in_slices(systematic(collection, graph, max_states, seconds / 7))
            if is_coupled:
                yield from _in_slices(refined(collection, graph, max_states, seconds / 12))
            for choose in choosers:
                yield from _in_slices(choose(seconds))
        partitioning = 0.0
        for turn in range(tuning.PARTITIONINGS):
            start = perf_counter()
            if partitioning <= seconds / 8 * turn / tuning.PARTITIONINGS:
                if collection.partition_for(search.next_state):
                    search.use(collection.heuristic())
                partitioning += perf_counter() - start
            deadline = perf_counter() + 0.65 * seconds / tuning.PARTITIONINGS
            while (left := deadline - perf_counter()) > 0:
                search.run_for(min(left, tuning.SLICE))
                yield
                if search.ending:
                    return
        seconds = min(2 * seconds, tuning.LAST_CHOOSING_ROUND)


def _in_slices(steps: Iterator[None]) -> Iterator[None]:
    deadline = perf_counter() + tuning.SLICE
    for _ in steps:
        if perf_counter() > deadline:
            yield
            deadline = perf_counter() + tuning.SLICE


class CausalGraph:
    def __init__(self, collection: Collection) -> None:
        task, classifier = collection.task, collection.classifier
        self._reads = classifier.touched(task.preconditions.beside(task.effect_conditions))
        self._writes = classifier.touched(task.possible_effects)
        self._changed_by = collection.variables.changed_by
        self._read_by = self._reads.transposed(self._changed_by.height)
        goal = classifier.touched(Rows.sized([len(task.goal)], task.goal))
        self.goals: frozenset[int] = frozenset(goal.items.tolist())
        self.neighbours = cache(self._neighbours)

    def _neighbours(self, variable: int) -> frozenset[int]:
        """The variables that can raise the estimate of a pattern that has this one."""
        changers = self._changed_by.row(variable)
        users = np.append(changers, self._read_by.row(variable))
        causes = np.flatnonzero(np.bincount(self._reads.take(changers).items))
        affected = np.flatnonzero(np.bincount(self._writes.take(users).items))
        return self.goals.intersection(affected.tolist()).union(causes.tolist())


def systematic(
    collection: Collection, graph: CausalGraph, max_states: int, seconds: float
) -> Iterator[None]:
    """Go through connected patterns by size, keeping those that find use for leftover costs.

    After Seipp (2019). Patterns that are already kept are passed over, so each round finds others.
    """
    known = set(collection.patterns)
    sizes = collection.domain_sizes
    collection.saturator.remaining[:] = collection.weights
    level: list[Pattern] = [(variable,) for variable in sorted(graph.goals)]
    candidates: Iterator[Pattern] = iter(level)
    rng = random.Random(len(known))
    deadline = perf_counter() + seconds
    while level:
        level = []
        for pattern in candidates:
            if prod(sizes[v] for v in pattern) > max_states:
                continue
            level.append(pattern)
            is_built = pattern not in known and collection.try_pattern(pattern)
            if is_built and collection.saturate(len(collection.patterns)):
                collection.keep_candidate()
            if perf_counter() > deadline:
                return
            yield
        rng.shuffle(level)
        candidates = _extensions(level, graph)


def _extensions(patterns: list[Pattern], graph: CausalGraph) -> Iterator[Pattern]:
    seen = set(patterns)
    for pattern in patterns:
        for variable in frozenset().union(*map(graph.neighbours, pattern)).difference(pattern):
            larger = tuple(sorted((*pattern, variable)))
            if larger not in seen:
                seen.add(larger)
                yield larger


def refined(
    collection: Collection, graph: CausalGraph, max_states: int, seconds: float
) -> Iterator[None]:
    """From each goal in turn, add variables on which the abstract plan fails, while they fit.

    After Rovner, Sievers and Helmert (2019). What is kept is the last pattern on the way that made
    the abstract plan dearer.
    """
    rng = random.Random(len(collection.patterns) + max_states)
    sizes = collection.domain_sizes
    deadline = perf_counter() + seconds
    for goal in cycle(rng.sample(sorted(graph.goals), len(graph.goals))):
        best: Pattern = (goal,)
        pattern, best_distance = best, 0
        while collection.try_pattern(pattern):
            start = _solve_candidate(collection, pattern)
            if (distance := collection.saturator.distances[start]) > best_distance:
                best, best_distance = pattern, distance
            if distance == UNREACHABLE or perf_counter() > deadline:
                break
            room = max_states // prod(sizes[variable] for variable in pattern)
            flaws = _flaws(collection, start, rng)
            flaws = [v for v in flaws if sizes[v] <= room and v not in pattern]
            if not flaws:
                break
            pattern = tuple(sorted((*pattern, rng.choice(flaws))))
            yield
        if best not in collection.patterns and collection.try_pattern(best):
            collection.keep_candidate()
        if perf_counter() > deadline:
            return
        yield


def _solve_candidate(collection: Collection, pattern: Pattern) -> int:
    """Find its distances under the full costs, and return its initial state."""
    index = len(collection.patterns)
    collection.solve_candidate()
    state, stride = int(collection.pool.state_starts[index]), 1
    for variable in pattern:
        state += stride * int(collection.variables.start[variable])
        stride *= collection.domain_sizes[variable]
    return state


def _flaws(collection: Collection, state: int, rng: random.Random) -> list[int]:
    """The variables of the preconditions or goals that fail first along the abstract plan."""
    task = collection.task
    # Derived facts and conditional effects are left out: a flaw that is missed only costs guidance.
    true = np.ones(2 * task.num_facts, bool)
    true[2 * np.arange(task.num_fluents) + task.initial] = False
    failed = task.goal[:0]
    for choices, _ in collection.abstract_plan(state):
        needs = task.preconditions.take(choices)
        unmet = needs.where(~true[needs.items])
        best = rng.choice(np.flatnonzero(unmet.sizes == unmet.sizes.min()).tolist())
        if len(failed := unmet.row(best)):
            break
        effects = task.effects.row(choices[best])
        true[effects], true[effects ^ 1] = True, False
    if not len(failed):
        failed = task.goal[~true[task.goal]]
    variables: list[int] = collection.classifier.variables_of.take(failed >> 1).items.tolist()
    return variables
