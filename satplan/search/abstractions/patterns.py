"""Choosing patterns. Each chooser is a generator that adds to a collection and yields often."""

import random
import time
from collections.abc import Iterator
from math import prod

import numpy as np

from satplan.rows import Rows
from satplan.search.abstractions.collection import Collection, Pattern


class CausalGraph:
    def __init__(self, collection: Collection) -> None:
        task, classifier = collection.task, collection.classifier
        read = task.effect_conditions
        self._reads = classifier.touched(task.preconditions.beside(read))
        self._writes = classifier.touched(task.possible_effects)
        self._changed_by = collection.variables.changed_by
        self._read_by = self._reads.transposed(self._changed_by.height)
        goal = classifier.touched(Rows.sized([len(task.goal)], task.goal))
        self.goals: frozenset[int] = frozenset(goal.items.tolist())
        self._neighbours: dict[int, frozenset[int]] = {}

    def neighbours(self, variable: int) -> frozenset[int]:
        """The variables that can raise the estimate of a pattern that has this one."""
        if variable not in self._neighbours:
            changers = self._changed_by.row(variable)
            users = np.append(changers, self._read_by.row(variable))
            causes = np.flatnonzero(np.bincount(self._reads.take(changers).items))
            affected = np.flatnonzero(np.bincount(self._writes.take(users).items))
            self._neighbours[variable] = self.goals.intersection(affected.tolist()).union(
                causes.tolist()
            )
        return self._neighbours[variable]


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
    deadline = time.perf_counter() + seconds
    while level:
        level = []
        for pattern in candidates:
            if prod(sizes[v] for v in pattern) > max_states:
                continue
            level.append(pattern)
            is_built = pattern not in known and collection.try_pattern(pattern)
            if is_built and collection.saturate(len(collection.patterns)):
                collection.keep_candidate()
            if time.perf_counter() > deadline:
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
