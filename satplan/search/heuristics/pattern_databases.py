"""Pattern databases under saturated cost partitioning (Seipp, Keller and Helmert 2020)."""

from collections.abc import Iterator
from math import prod

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Ints, Rows
from satplan.runtime.bits import unpack, words_for
from satplan.runtime.clock import spend
from satplan.runtime.native import reserve
from satplan.search.astar import Heuristic
from satplan.search.heuristics import projection
from satplan.search.heuristics.cost_partitioning import (
    COLUMNS,
    estimate,
    new_lookup,
    new_saturator,
    saturate_in_order,
)
from satplan.search.heuristics.variables import Classifier
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

Pattern = tuple[int, ...]

_MAX_WEIGHT = 2**21
"""Weights are scaled down to about this, so that distances fit the 32-bit entries."""


class Collection:
    """A growing collection of projections, and the cost partitionings computed over it."""

    @supports(CLASSICAL)
    def __init__(self, task: Task, structure: Structure, weights: Ints) -> None:
        """Weights past the last action are for steps that a subclass adds."""
        self.task = task
        self.places: Ints = np.arange(task.num_fluents)
        """By fluent: its bit in the states that are looked up."""
        self.classifier = Classifier(task, structure)
        self.variables = self.classifier.variables
        self.unit = unit_of(weights)
        self.weights = weights // self.unit
        self.patterns: list[Pattern] = []
        self.pool = projection.new_pool()
        self.saturator = new_saturator(len(weights))
        self.table = reserve(projection.MAX_STATES * COLUMNS, np.int32).reshape(-1, COLUMNS)
        self.domain_sizes: list[int] = self.variables.values.sizes.tolist()

        self._draft = projection.new_draft(task.num_actions)
        self._order = np.zeros(projection.MAX_PATTERNS + 2, np.int32)
        self._perimeter = np.full(projection.MAX_PATTERNS + 1, -1, np.int64)
        self._sums = reserve(projection.MAX_STATES, np.int32)
        self._project = projection.project.bind(self.variables, self.pool, self._draft)
        self._saturate = saturate_in_order.bind(
            self.pool, self.saturator, self._order, self._perimeter, self._sums
        )
        self._candidate: Pattern = ()
        self._alone = reserve(projection.MAX_STATES, np.int32)
        """By state: its distance when its projection has all costs to itself."""
        self._wanted = reserve(projection.MAX_USES, np.int64)
        """By use: the cost that its projection then takes."""
        self._stolen = np.zeros(0)
        """By projection: how much of that the others would have used."""
        self._measured = 0
        self._digits: list[tuple[int, int, int]] = []
        """Triples of a projection, a fluent, and how far the fluent moves its state."""
        self._samples: list[Ints] = []
        self._columns = 0
        self._is_used = np.zeros(0, bool)
        """By projection. One whose entries are all zero is never looked up."""

    @property
    def num_states(self) -> int:
        return int(self.pool.state_starts[len(self.patterns)])

    @property
    def partitionings(self) -> Ints:
        """Those that are kept, each with an entry for every abstract state."""
        return self.table[: self.num_states, : self._columns].T

    @property
    def newest_partitioning(self) -> Ints:
        """Valid just after `partition_for`."""
        return self._sums[: self.num_states]

    def try_pattern(self, pattern: Pattern) -> bool:
        """Make this the candidate. False if it is too large."""
        is_too_long = len(pattern) > projection.MAX_PATTERN_SIZE
        if is_too_long or not all(map(self.classifier.prepare, pattern)):
            return False
        self._candidate = pattern
        states = prod(self.domain_sizes[variable] for variable in pattern)
        spend(tuning.STEP_SECONDS * (states + self.task.num_actions / 20))
        self._draft.pattern[: len(pattern) + 1] = (len(pattern), *pattern)
        return self._project.run() >= 0

    def saturate(self, index: int) -> int:
        """Let one projection take from the remaining costs, and return its largest distance."""
        self._order[0], self._order[1] = 1, index
        self._sums[self.pool.state_starts[index] : self.pool.state_starts[index + 1]] = 0
        return self._saturate.run()

    def solve_candidate(self) -> None:
        """Find its distances under the full costs."""
        self.saturator.remaining[:] = self.weights
        self.saturate(len(self.patterns))

    def abstract_plan(self, state: int) -> Iterator[tuple[Ints, int]]:
        """In the solved candidate: for each step, the cheapest actions and the state after it."""
        pool, index = self.pool, len(self.patterns)
        uses = slice(*pool.use_starts[index : index + 2])
        actions, labels = pool.use_actions[uses], pool.use_labels[uses]
        while (after := int(self.saturator.next_hop[state])) >= 0:
            edges = slice(*pool.arrivals[after : after + 2])
            fitting = pool.labels[edges][pool.sources[edges] == state]
            choices = actions[(labels[:, None] == fitting[: tuning.CHOICES_TRIED]).any(axis=1)]
            yield choices[self.weights[choices] == self.weights[choices].min()], after
            state = after

    def keep_candidate(self) -> None:
        index, stride = len(self.patterns), 1
        for variable in self._candidate:
            fluents = self.variables.values.row(variable).tolist()
            places = enumerate(self.places[fluents[1:]].tolist(), 1)
            self._digits += [(index, place, stride * value) for value, place in places]
            stride *= len(fluents)
        self.patterns.append(self._candidate)
        self.pool.size[0] += 1

    def partition_for(self, state: Ints) -> bool:
        """Compute a partitioning that suits this packed state. Keep it if it helps, and say so."""
        remaining = self.saturator.remaining.copy()
        self._measure_new_projections()
        self._samples = [*self._samples[1 - tuning.SAMPLES :], state]
        samples = self._abstract_states(np.array(self._samples))
        count, states = len(self.patterns), self.num_states
        self._order[0] = count
        merit = self._merits(self._alone[samples[-1]])
        self._order[1 : count + 1] = np.argsort(-merit, kind="stable")
        self._sums[:states] = 0
        self.saturator.remaining[:] = self.weights
        self._perimeter[:count] = samples[-1]
        self._saturate.run()
        self._perimeter[:count] = -1
        self._saturate.run()
        self.saturator.remaining[:] = remaining

        old = self.table[samples].sum(axis=1, dtype=np.int64)
        new = self._sums[samples].sum(axis=1, dtype=np.int64)
        if self._columns and (new <= old.max(axis=1)).all():
            return False
        for column in self._columns_for(old, new):
            self.table[:states, column] = self._sums[:states]
        return True

    def _merits(self, distances: Ints) -> NDArray[np.floating]:
        """By projection. The higher, the sooner it takes its costs."""
        return distances / self._stolen

    def _columns_for(self, old: Ints, new: Ints) -> list[int]:
        """Where a partitioning goes, given the samples' estimates in each column and in it."""
        column = self._columns if self._columns < COLUMNS else _least_missed(old, new)
        self._columns = min(self._columns + 1, COLUMNS)
        return [column]

    def heuristic(self) -> Heuristic:
        """Valid until the next call of `partition_for`."""
        table, bases = self.table[: self.num_states], self.pool.state_starts[: len(self.patterns)]
        digits = np.array(self._digits, np.int64).reshape(-1, 3)
        if len(bases):
            entries = np.bitwise_or.reduceat(table.view(np.int64), bases)
            self._is_used = np.bitwise_or.reduce(entries, axis=1) != 0
            digits = digits[self._is_used[digits[:, 0]]]
        width = words_for(int(self.places.max(initial=0)) + 1)
        by_fluent = Rows.grouped(digits[:, 1], np.arange(len(digits)), 64 * width)
        indices, _, strides = digits[by_fluent.items].T
        lookup = new_lookup(table, self.unit, bases, by_fluent.with_items(indices), strides)
        return Heuristic(estimate, lookup)

    def _abstract_states(self, states: Ints) -> Ints:
        indices, fluents, strides = np.array(self._digits, np.int64).reshape(-1, 3).T
        which, digit = np.nonzero(unpack(states, int(fluents.max(initial=0)) + 1)[:, fluents])
        bases = self.pool.state_starts[: len(self.patterns)].astype(np.int64)
        abstract = np.tile(bases, (len(states), 1))
        np.add.at(abstract, (which, indices[digit]), strides[digit])
        return abstract

    def _measure_new_projections(self) -> None:
        """Orders put first the projections that give most for what they take from the others."""
        pool, count = self.pool, len(self.patterns)
        if self._measured == count > 0:
            return
        for index in range(self._measured, count):
            self.saturator.remaining[:] = self.weights
            self.saturate(index)
            states = slice(*pool.state_starts[index : index + 2])
            own = slice(*pool.use_starts[index : index + 2])
            self._alone[states] = self._sums[states]
            self._wanted[own] = np.maximum(0, self.saturator.shares[pool.use_labels[own]])
            self.table[states][self._sums[states] < 0] = -1
        self._measured = count
        uses = Rows(pool.use_starts[: count + 1], pool.use_actions[: pool.use_starts[count]])
        wanted = self._wanted[: len(uses.items)]
        surplus = self.weights - np.bincount(uses.items, wanted, len(self.weights))
        stolen = np.clip(-surplus[uses.items], 0, wanted)
        self._stolen = np.maximum(1, np.bincount(uses.owners, stolen, count))


def unit_of(weights: Ints) -> int:
    """What an entry of 1 is worth under these weights."""
    return max(1, int(np.gcd.reduce(weights)), int(weights.max(initial=0)) // _MAX_WEIGHT)


def _least_missed(old: Ints, new: Ints) -> int:
    """The column that the samples can best do without."""
    ranked = np.sort(np.column_stack([old, new]), axis=1)
    losses = np.where(old == ranked[:, -1:], ranked[:, -1:] - ranked[:, -2:-1], 0).sum(axis=0)
    return int(np.lexsort((old.sum(axis=0), losses))[0])
