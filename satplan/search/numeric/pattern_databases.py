"""Pattern databases with numeric variables (Gnad et al. 2025), beside the Boolean ones.

Such a projection may have endless states, so it is explored breadth-first up to a limit. What lies
beyond counts as a goal, and its states are looked up by hashing. All projections share one pool
and one cost partitioning. For that, a cost that depends on the state becomes a second step, with
a weight of its own for each amount that turns up.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.analysis.numeric.projection import NumericProjection
from satplan.analysis.structure import Structure
from satplan.rows import Ints, Rows
from satplan.runtime.bits import unpack
from satplan.runtime.native import Kernel, jitable, reserve
from satplan.runtime.scheduler import Work
from satplan.search import driver
from satplan.search.astar import Heuristic
from satplan.search.heuristics import projection
from satplan.search.heuristics.cost_partitioning import MAX_DISTANCE, Lookup, add_up, follow_fluents
from satplan.search.heuristics.pattern_databases import Collection
from satplan.search.nodes import (
    Nodes,
    add_if_new,
    hash_state,
    load,
    new_nodes,
    node_in,
    probe,
    room,
)
from satplan.search.numeric.landmark_pool import LandmarkPool, estimate, pool_for, refined_estimate
from satplan.search.numeric.partitionings import Partitioning, Partitionings, Seen
from satplan.search.numeric.repetitions import Repetitions, farthest_goal, repetitions
from satplan.search.space import (
    StateSpace,
    apply,
    derive,
    extra_cost,
    is_exact,
    list_applicable,
    matches,
    state_space,
)
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import Numbers, NumericEffect
from satplan.task.ranges import Interval

_MAX_WORDS = 30_000_000
"""Of the states and hash tables of all numeric projections: 240 MB."""
_DONE, _EDGES = driver.FIRST_OWN, driver.FIRST_OWN + 1
_INT64 = np.iinfo(np.int64)


class _AbstractSearch(NamedTuple):
    space: StateSpace
    registers: Ints
    nodes: Nodes
    most: int
    """States, and a fifth of the edges."""
    limits: Ints
    """By word, quadruples: the ends of its proved range, and of its window."""
    kinds: Ints
    edges: Ints
    """Quadruples: source, target, label, and the cost that depends on the state."""
    state: Ints
    successor: Ints
    applicable: Ints


@Kernel
def _explore(work: _AbstractSearch) -> int:
    space, registers, nodes, most, limits, kinds, edges, state, successor, applicable = work
    if not nodes.count_[0]:
        add_if_new(nodes, state, 0, 0)
    while registers[_DONE] < nodes.count_[0]:
        node = registers[_DONE]
        load(nodes, node, state)
        derive(space, state)
        count = list_applicable(space, state, applicable)
        if nodes.count_[0] + count > most or registers[_EDGES] + count > 5 * most:
            break
        if count > room(nodes):
            return driver.FULL
        if registers[driver.BUDGET] <= 0:
            return driver.PAUSED
        registers[driver.BUDGET] -= 1 + count
        registers[_DONE] += 1
        kinds[node] = projection.GOAL if matches(space.goal, 0, state) else projection.ORDINARY
        for label in applicable[:count]:
            apply(space, label, state, successor)
            is_possible = True
            for word in range(space.first_value, space.width):
                is_possible &= limits[4 * word] <= successor[word] <= limits[4 * word + 1]
                successor[word] = _within(limits[4 * word :], successor[word])
            target = add_if_new(nodes, successor, 0, 0)[0] if is_possible else node
            if target != node:
                edge = edges[4 * registers[_EDGES] :]
                edge[0], edge[1], edge[2] = node, target, label
                edge[3] = max(0, min(extra_cost(space, label, state), MAX_DISTANCE))
                registers[_EDGES] += 1
    return driver.EXHAUSTED


@jitable
def _within(quadruple: Ints, value: int) -> int:
    return int(max(quadruple[2], min(value, quadruple[3])))


class _Exploring(driver.Driver[_AbstractSearch]):
    step_seconds = tuning.STEP_SECONDS / 5  # its states are small, and get no estimate

    def rooms(self) -> dict[tuple[str, ...], int]:
        return {("nodes",): room(self.data.nodes)}


class _Directory(NamedTuple):
    """Finds the abstract states of numeric projections."""

    entries: Ints
    """Seven for each: its index, its first state, the state that stands for all unknown ones,
    its width, and where in `words` its recipe, its hash table and its states start."""
    words: Ints
    """A recipe has a quadruple for each word: the word to read, a mask, and the window's ends."""
    key: Ints
    found: Ints
    """By projection."""


@jitable
def _locate(directory: _Directory, at: int, state: Ints) -> int:
    entry, words, key = directory.entries[at:], directory.words, directory.key
    width = entry[3]
    for word in range(width):
        recipe = words[entry[4] + 4 * word :]
        key[word] = _within(recipe, state[recipe[0]] & recipe[1])
    nodes = Nodes(width, key, words[entry[6] :], key, key, words[entry[5] : entry[6]])
    digest = hash_state(key, width, 0)
    node = node_in(nodes, probe(nodes, key, digest, digest))
    return int(entry[2] if node < 0 else entry[1] + node)


@Kernel
def _locate_all(directory: _Directory, state: Ints) -> int:
    for at in range(0, len(directory.entries), 7):
        directory.found[directory.entries[at]] = _locate(directory, at, state)
    return 0


class _NumericLookup(NamedTuple):
    lookup: Lookup
    directory: _Directory
    repetitions: Repetitions
    landmarks: LandmarkPool


@jitable
def _estimate(data: _NumericLookup, state: Ints) -> int:
    lookup, directory, repeated, landmarks = data
    count = follow_fluents(lookup, state)
    for at in range(0, len(directory.entries), 7):
        lookup.states[directory.entries[at]] = _locate(directory, at, state)
        lookup.moved[count] = directory.entries[at]
        count += 1
    return max(add_up(lookup, count), farthest_goal(repeated, state), estimate(landmarks, state))


@Kernel
def _store(
    pool: projection.Pool, draft: projection.Draft, base: int, states: int, edges: int
) -> int:
    projection.store_by_target(pool, draft, base, states, edges)
    return 0


_farthest_goal = Kernel(farthest_goal)


class Explored(NamedTuple):
    """A numeric candidate. Its states from `expanded` on, as far as it has nodes, are cut off."""

    recipe: Ints
    nodes: Nodes
    expanded: int
    seen: Seen


class NumericCollection(Collection):
    """Its `task` is the Boolean part. Estimates are for the states of the numeric task."""

    @supports(CLASSICAL | NUMERIC)
    def __init__(self, structure: Structure, weights: Ints, weighs_cost: bool) -> None:
        spare = np.ones(tuning.PRICE_STEPS * weighs_cost, np.int64)
        super().__init__(
            structure.boolean.task, structure.boolean_structure, np.append(weights, spare)
        )
        self.structure, self.places = structure, structure.boolean.fluents
        space = state_space(structure.task)
        self._first_value, self._start = space.first_value, space.start[: space.width]
        self._given_weights = weights
        self._repetitions = repetitions(structure.task, weights, space)
        self._repeated = _farthest_goal(self._repetitions, self._start)
        self._no_landmarks = self._landmarks = _no_landmarks()
        self._by_landmarks = self._partitionings = 0
        """Their estimate for the initial state, and a count that says when to try them."""
        self._is_greedy = False
        self.at_start = 0
        """The tables' estimate for the initial state, as of the last `heuristic`."""
        self._price_steps: dict[tuple[tuple[NumericEffect, ...], int], int] = {}
        self._entries: list[tuple[int, ...]] = []
        self._words, self._used_words = reserve(_MAX_WORDS, np.int64), 0
        self.choices = Partitionings()

    def explore(self, seen: NumericProjection, most: int) -> Work[Explored | None]:
        """Make this the candidate, with up to about `most` states. None if there is no room."""
        pool, index, space = self.pool, len(self.patterns), state_space(seen.task)
        base, has_prices = self.num_states, len(self.weights) > self.task.num_actions
        most = min(most, tuning.PATTERN_STATES - 1, tuning.PATTERN_TRANSITIONS // 5)
        most = max(1, most // 2 if has_prices else most)
        if (
            index == projection.MAX_PATTERNS
            or base + tuning.PATTERN_STATES > projection.MAX_STATES
            or pool.arrivals[base] + tuning.PATTERN_TRANSITIONS > projection.MAX_TRANSITIONS
            or pool.use_starts[index] + len(self.weights) > projection.MAX_USES
            or self._used_words + (most + 256) * (space.width + 8) > _MAX_WORDS
        ):
            return None
        ranges = [self.structure.ranges[variable] for variable in seen.variables]
        limits = _ends([Interval()] * len(seen.masks) + ranges)
        windows = _ends([Interval()] * len(seen.masks) + seen.windows)
        registers = np.zeros(_EDGES + 1, np.int64)
        work = _AbstractSearch(
            space,
            registers,
            new_nodes(space.width, 256),
            most,
            np.hstack([limits, windows]).ravel(),
            pool.kinds[base:],
            self._draft.edges,
            space.start.copy(),
            space.start.copy(),
            np.zeros(len(seen.actions) + 1, np.int32),
        )
        exploring = _Exploring(_explore, work, registers)
        while not exploring.ending and not _is_far_past_goal(work.kinds[: registers[_DONE]], most):
            exploring.run(max(1000, int(registers[_EDGES]) // 4))
            yield
        if not is_exact(space):
            return None
        nodes, expanded = exploring.data.nodes, int(registers[_DONE])
        self._complete(seen, expanded, int(nodes.count_[0]), int(registers[_EDGES]))
        read = [*seen.masks, *(self._first_value + variable for variable in seen.variables)]
        masks = np.array([*seen.masks.values(), *[2**64 - 1] * len(ranges)], np.uint64)
        recipe = np.column_stack([read, masks.view(np.int64), windows])
        return Explored(
            recipe.ravel(), nodes, expanded, Seen(seen.fluents, seen.variables, expanded)
        )

    def _complete(self, seen: NumericProjection, expanded: int, states: int, edges: int) -> None:
        """Enter the explored graph into the pool, with one more state for the unknown ones."""
        pool, index, base = self.pool, len(self.patterns), self.num_states
        pool.kinds[base + expanded : base + states + 1] = projection.GOAL
        labels = [*seen.actions]
        states, edges = self._add_price_steps(seen, labels, states + 1, edges)
        uses = Rows.of(labels)
        first_label, first_use = int(pool.label_starts[index]), int(pool.use_starts[index])
        pool.state_starts[index + 1] = base + states
        pool.label_starts[index + 1] = last_label = first_label + len(labels)
        pool.use_starts[index + 1] = last_use = first_use + len(uses.items)
        # No cost is given back, as unseen paths need it.
        pool.has_loop[first_label:last_label] = True
        pool.use_actions[first_use:last_use] = uses.items
        pool.use_labels[first_use:last_use] = first_label + uses.owners
        self._draft.edges[2 : 4 * edges : 4] += first_label
        _store.bind(pool, self._draft, base, states, edges).sized(10 * edges).run()

    def _add_price_steps(
        self, seen: NumericProjection, labels: list[list[int]], states: int, count: int
    ) -> tuple[int, int]:
        """Lead priced edges through a further state each, and count states and edges again."""
        edges, spare = self._draft.edges.reshape(-1, 4), len(self.weights) - self.task.num_actions
        priced = np.flatnonzero(edges[: count if spare else 0, 3])
        keys = edges[priced, 2].astype(np.int64) << 32 | edges[priced, 3]
        keys, which = np.unique(keys, return_inverse=True)
        label_of_step: dict[int, int] = {}
        new_labels = np.full(len(keys), -1)
        for i, key in enumerate(keys.tolist()):
            price, amount = seen.prices[key >> 32], key & 0xFFFFFFFF
            if (price, amount) in self._price_steps or len(self._price_steps) < spare:
                fresh = self.task.num_actions + len(self._price_steps)
                step = self._price_steps.setdefault((price, amount), fresh)
                self.weights[step] = amount // self.unit
                new_labels[i] = label_of_step.setdefault(step, len(labels) + len(label_of_step))
        labels += [[step] for step in label_of_step]
        is_kept = new_labels[which] >= 0
        priced, which = priced[is_kept], which[is_kept]
        seconds, middle = np.unique(new_labels[which] << 32 | edges[priced, 1], return_inverse=True)
        added = min(len(seconds), tuning.PATTERN_STATES - states)
        edges[priced[middle < added], 1] = states + middle[middle < added]
        second_steps = (
            states + np.arange(added),
            seconds[:added] & 0xFFFFFFFF,
            seconds[:added] >> 32,
        )
        edges[count : count + added, :3] = np.column_stack(second_steps)
        self.pool.kinds[self.num_states + states :][:added] = projection.ORDINARY
        return states + added, count + added

    def keep_explored(self, explored: Explored) -> None:
        """It must still be the candidate."""
        recipe, nodes, _, seen = explored
        base, count, starts = self.num_states, int(nodes.count_[0]), []
        for part in (recipe, nodes.table, nodes.states[: count * nodes.width]):
            starts.append(self._used_words)
            self._used_words += len(part)
            self._words[starts[-1] : self._used_words] = part
        self._entries.append((len(self.patterns), base, base + count, nodes.width, *starts))
        self._candidate = ()
        self.keep_candidate()
        self.choices.projections[-1] = seen

    def keep_candidate(self) -> None:
        values, first = [self.variables.values.row(v)[1:] for v in self._candidate], self.num_states
        super().keep_candidate()
        fluents = sorted(fluent for row in values for fluent in self.places[row].tolist())
        self.choices.projections.append(Seen(fluents, [], self.num_states - first))

    def heuristic(self) -> Heuristic:
        lookup = super().heuristic().data
        used = [entry for entry in self._entries if self._is_used[entry[0]]]
        rows = self.table[self._abstract_states(self._start[None])[0]]
        self.at_start = self.unit * int(rows.sum(axis=0, dtype=np.int64).max())
        goals = self._repetitions.goals[: None if self._repeated > self.at_start else 0]
        repeated = self._repetitions._replace(goals=goals)
        landmarks = self._landmarks if self._do_landmarks_pay else self._no_landmarks
        return Heuristic(
            _estimate, _NumericLookup(lookup, self._directory(used), repeated, landmarks)
        )

    @property
    def _do_landmarks_pay(self) -> bool:
        return self._by_landmarks > max(self.at_start, self._repeated)

    def partition_for(self, state: Ints) -> bool:
        """Where the tables have not soon settled a small task, the landmark pool is tried too."""
        task, self._partitionings = self.structure.task, self._partitionings + 1
        is_small = task.num_actions + len(task.numbers.conditions) <= tuning.POOLED_SIZE
        if (
            self._partitionings == tuning.POOLED_AFTER
            and is_small
            and Feature.FRACTIONS not in task.features
        ):
            self._landmarks = pool_for(task, self.structure.ranges, self._given_weights)
            self._by_landmarks = (
                refined_estimate.bind(self._landmarks, self._start).sized(10**6).run()
            )
        elif self._do_landmarks_pay:
            refined_estimate(self._landmarks, state)
        return super().partition_for(state) or self._do_landmarks_pay

    def _merits(self, distances: Ints) -> NDArray[np.floating]:
        """Every other order starts with the best projection, whose parts would leave it little."""
        self._is_greedy = not self._is_greedy
        merits = super()._merits(distances)
        if self._is_greedy and len(merits):
            merits[np.argmax(distances)] = np.inf
        return merits

    def _columns_for(self, old: Ints, new: Ints) -> list[int]:
        """Hashing is dear, so outdone partitionings go, and projections that only they use."""
        outdone = (old[:, : self._columns] <= new[:, None]).all(axis=0)
        columns = np.flatnonzero(outdone).tolist() or super()._columns_for(old, new)
        self._note(columns)
        return columns

    def _note(self, columns: list[int]) -> None:
        """The new partitioning takes the place of those in these columns."""
        count, state, noted = len(self.patterns), self._samples[-1], self.choices.by_column
        order, starts = self._order[1 : count + 1], self.pool.state_starts[:count]
        is_used = np.logical_or.reduceat(self._sums[: self.num_states], starts)
        fluents = np.flatnonzero(unpack(state[None], self.structure.task.num_fluents))
        for column in columns:
            noted.pop(column, None)
        noted[columns[0]] = Partitioning(
            order[is_used[order]].tolist(), fluents.tolist(), state[self._first_value :].tolist()
        )

    def _directory(self, entries: list[tuple[int, ...]]) -> _Directory:
        key = np.zeros(max((entry[3] for entry in entries), default=0), np.int64)
        found = np.zeros(len(self.patterns), np.int64)
        return _Directory(np.array(entries, np.int64).ravel(), self._words, key, found)

    def _abstract_states(self, states: Ints) -> Ints:
        abstract, directory = super()._abstract_states(states), self._directory(self._entries)
        state, indices = states[0].copy(), directory.entries[::7]
        locate = _locate_all.bind(directory, state)
        for row, state[:] in zip(abstract, states, strict=True):
            locate.run()
            row[indices] = directory.found[indices]
        return abstract


@cache
def _no_landmarks() -> LandmarkPool:
    """It estimates 0, in the layout of any other pool."""
    none, numbers = Rows.of([[]]), Numbers(effects=[()])
    idle = Task(
        ["(f)"], ["(idle)"], np.zeros(1, bool), none.items, none, none, np.zeros(1, np.int64)
    )
    return pool_for(replace(idle, numbers=numbers), [], idle.costs)


def _is_far_past_goal(kinds: Ints, most: int) -> bool:
    has_goal = (kinds[: len(kinds) // tuning.PAST_GOAL] == projection.GOAL).any()
    return bool(has_goal) and len(kinds) * tuning.PAST_GOAL > most


def _ends(intervals: list[Interval]) -> Ints:
    ends = [[int(max(_INT64.min, min(end, _INT64.max))) for end in each] for each in intervals]
    return np.array(ends, np.int64)
