"""The greedy searches of a task without numbers: one kernel, which a recipe steers.

A state is novel among those with as many goals left and as much of the last relaxed plan behind
them (Lipovetzky and Geffner 2017). That guides a search with hardly any relaxed plans. How soon a
search succeeds turns on how its ties fall, so one that stalls starts again in another way.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.bits import has_bit
from satplan.runtime.choices import chosen
from satplan.runtime.heap import pop, push, top_payload
from satplan.runtime.native import Kernel, bit, copy, fill, jitable
from satplan.search import greedy
from satplan.search.driver import BUDGET, EXHAUSTED, EXPANDED, FULL, PAUSED
from satplan.search.greedy import BEST, LISTED, LISTED_COUNT, NOTES_USED, SEED, Greedy
from satplan.search.heuristics.ff import new_relaxed_planner, relaxed_plan
from satplan.search.heuristics.landmarks import LandmarkGraph, find_landmarks, note_needed
from satplan.search.heuristics.novelty import novelty_since
from satplan.search.nodes import add_if_new, load, room
from satplan.search.randomness import random
from satplan.search.space import apply, derive, list_applicable, matches, state_space
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_BY_LOOKAHEAD, _BY_ESTIMATE, _BY_PLAN_LEFT, _BY_CHANCE, _BY_NEWEST = range(5)
"""The first two find a relaxed plan for every state. The others only where fewer goals are left
than before, and they say how to break the ties of novelty and goals."""

_FEWEST_LEFT, _PATIENCE, _LAST_NODE = range(3)
_NODE_BYTES = 100  # in the hash table, the queues and the links
_relaxed_plan = Kernel(relaxed_plan)


class Recipe(NamedTuple):
    attempts: Sequence[tuple[int, bool]]
    """Taken in turn: how each is guided, and whether it counts landmarks among the goals."""
    patience: int
    """New nodes without progress, after which the first attempt ends."""
    growth: float
    """Of the patience with each attempt."""
    is_complete: bool
    """Whether an attempt gets more memory after one that filled it."""


GREEDY = Recipe([(_BY_ESTIMATE, True)], tuning.GREEDY_PATIENCE, 1.5, True)
LOOKAHEAD = Recipe([(_BY_LOOKAHEAD, False)], 2**40, 1, True)
WIDTH = Recipe(
    [(_BY_PLAN_LEFT, False), (_BY_NEWEST, True), (_BY_CHANCE, True), (_BY_NEWEST, False)],
    tuning.WIDTH_PATIENCE,
    1.25,
    False,
)


class Guidance:
    """What the searches of one task can share, if they take turns."""

    @supports(CLASSICAL)
    def __init__(self, task: Task) -> None:
        self.task, self.space = task, state_space(task)
        self.planner, self.made_by = new_relaxed_planner(task)

    @cached_property
    def landmarks(self) -> LandmarkGraph:
        call = _relaxed_plan.bind(self.planner, self.space.start)
        if call.sized(len(self.planner.network.needs.items)).run() < 0:
            return LandmarkGraph()
        return find_landmarks(self.planner, self.made_by, self.task.num_fluents)


class _Attempt(NamedTuple):
    guide: int
    landmarks: LandmarkGraph
    num_fluents: int
    registers: Ints


class GreedySearch(greedy.GreedyDriver):
    def __init__(self, guidance: Guidance, recipe: Recipe) -> None:
        self._guidance, self._recipe, self.attempts = guidance, recipe, 0
        self._memory = float(tuning.GREEDY_BYTES)
        task, space, planner = guidance.task, guidance.space, guidance.planner
        relaxation = planner.relaxation
        moves = greedy.Moves(relaxation.action_of, greedy.is_met, greedy.take, self._next())
        search = greedy.new_search(task, space, planner, relaxation.makes, greedy.Queues, moves)
        size = 0 if moves.data.guide == _BY_LOOKAHEAD else 1 + 2 * space.width
        search = search._replace(records=np.zeros(size * len(search.tried), np.int64))
        super().__init__(_advance, search, search.registers, 10 * len(planner.network.needs.items))

    def _next(self) -> _Attempt:
        attempts, patience, growth, _ = self._recipe
        guide, counts_landmarks = attempts[self.attempts % len(attempts)]
        patience = int(patience * growth ** min(self.attempts, 50))
        landmarks = self._guidance.landmarks if counts_landmarks else LandmarkGraph()
        self.attempts += 1
        self.steps_of_work = 10 if guide <= _BY_ESTIMATE else 200  # few get a relaxed plan
        registers = np.array([2**62, patience, patience], np.int64)
        return _Attempt(guide, landmarks, self._guidance.task.num_fluents, registers)

    def _grow(self) -> None:
        search = self.data
        per_node = 8 * search.space.width + search.records.nbytes // len(search.tried) + _NODE_BYTES
        used = per_node * search.nodes.count_[0] + 4 * self.registers[NOTES_USED]
        is_full = 2 * used > self._memory
        if not is_full and search.nodes.count_[0] < search.moves.data.registers[_LAST_NODE]:
            return super()._grow()
        self._memory *= 1.5 if is_full and self._recipe.is_complete else 1
        # The arrays are used again, since fresh pages cost more than searching does.
        for array in (search.nodes.count_, search.nodes.table, search.novelty.seen, search.turns):
            array.fill(0)
        for heap in search.queues:
            heap[0] = 0
        self.registers[[BEST, NOTES_USED, LISTED]] = 2**62, 1, -1
        search.successor[:] = search.space.start
        relaxation = search.planner.relaxation  # the order of its inputs decides among supporters
        inputs = np.random.default_rng(self.attempts + chosen().seed).permutation(relaxation.inputs)
        planner = search.planner._replace(relaxation=relaxation._replace(inputs=inputs))
        return self._rebind(planner=planner, moves=search.moves._replace(data=self._next()))


@Kernel
def _advance(search: Greedy) -> int:
    space, nodes, registers = search.space, search.nodes, search.registers
    successor, guide, own = search.successor, search.moves.data.guide, search.moves.data.registers
    parent, action = -1, 0
    is_ready = nodes.count_[0] == 0  # whether `successor` already holds the next state
    while True:
        if min(room(nodes), greedy.room_for_notes(search), own[_LAST_NODE] - nodes.count_[0]) <= 0:
            return FULL
        if not is_ready:
            if registers[BUDGET] <= 0:
                return PAUSED
            parent, action = greedy.next_edge(search) if guide <= _BY_ESTIMATE else _next(search)
            if parent < 0:
                return EXHAUSTED
            apply(space, action, search.state, successor)
        is_ready = False
        node, is_new = add_if_new(nodes, successor, parent, action)
        if not is_new:
            continue
        registers[BUDGET] -= 1
        derive(space, successor)
        if matches(space.goal, 0, successor):
            return node
        left, is_nearer, length = 0, False, 0
        if guide != _BY_LOOKAHEAD:
            left, is_nearer = _count_goals(search, parent, node)
        if guide <= _BY_ESTIMATE or is_nearer:
            length = relaxed_plan(search.planner, successor)
            if length < 0:
                continue
        registers[EXPANDED] += 1
        if guide != _BY_LOOKAHEAD:
            _enqueue(search, parent, node, left, is_nearer, length)
        elif greedy.enqueue(search, node, length) or action >= 0:
            parent, action = node, -registers[NOTES_USED]
            is_ready = greedy.look_ahead(search, length) > 1


@jitable
def _next(search: Greedy) -> tuple[int, int]:
    """Like `next_edge`, but with one queue, and a node has all its actions tried at once."""
    registers, queue = search.registers, search.queues.everything
    while registers[LISTED] < 0 or not registers[LISTED_COUNT]:
        if not queue[0]:
            return -1, 0
        registers[LISTED] = top_payload(queue)
        pop(queue)
        load(search.nodes, registers[LISTED], search.state)
        derive(search.space, search.state)
        registers[LISTED_COUNT] = list_applicable(search.space, search.state, search.applicable)
    place = random(registers[SEED:]) % registers[LISTED_COUNT]
    registers[LISTED_COUNT] -= 1
    action = search.applicable[place]
    search.applicable[place] = search.applicable[registers[LISTED_COUNT]]
    return registers[LISTED], action


@jitable
def _record(search: Greedy, node: int) -> Ints:
    """Its kind: the goals left, above the fluents of the last relaxed plan that its path has made
    true. Then the fluents of that plan, and then the landmarks, which its path has not."""
    size = 1 + 2 * search.space.width
    return search.records[node * size :][:size]


@jitable
def _count_goals(search: Greedy, parent: int, node: int) -> tuple[int, bool]:
    """Fill the node's record from its parent's. Also says whether the parent had more left."""
    state, width, goal = search.successor, search.space.width, search.space.goal.triples
    landmarks, record = search.moves.data.landmarks, _record(search, node)
    wanted, pending = record[1:], record[1 + width :][: len(landmarks.needed)]
    if parent < 0:
        record[0] = 2**62
        copy(landmarks.at_start, pending)
    else:
        copy(_record(search, parent), record)
    for word in range(width):
        record[0] += _ones(wanted[word] & state[word]) if parent >= 0 else 0
        wanted[word] &= ~state[word]
    for word in range(len(pending)):
        pending[word] &= ~state[word]
    note_needed(landmarks, pending)
    left = 0
    for word in range(len(state)):
        unmet = state[word] & goal[3 * word + 1] ^ goal[3 * word + 2]
        if word < len(pending):
            unmet |= landmarks.needed[word] & ~state[word]
        left += _ones(unmet)
    is_nearer = left < record[0] >> 24
    record[0] = left << 24 | (0 if is_nearer else record[0] & 0xFFFFFF)
    return left, is_nearer


@jitable
def _enqueue(
    search: Greedy, parent: int, node: int, left: int, is_nearer: bool, length: int
) -> None:
    state, (guide, _, num_fluents, own) = search.successor, search.moves.data
    record = _record(search, node)
    wanted = record[1 : 1 + search.space.width]
    if is_nearer:
        fill(wanted, 0)
        for fluent in range(num_fluents):
            if search.planner.is_marked[2 * fluent] and not has_bit(state, fluent):
                wanted[fluent >> 6] |= bit(fluent)
    is_alike = parent >= 0 and _record(search, parent)[0] == record[0]
    kind = (left << 10) + (record[0] & 0xFFFFFF)
    novelty = novelty_since(search.novelty, kind, state, search.state[: len(state) * is_alike])
    is_progress = left < own[_FEWEST_LEFT]
    own[_FEWEST_LEFT] = min(own[_FEWEST_LEFT], left)
    if guide == _BY_ESTIMATE:
        greedy.note_preferred(search, node, length)
        is_progress |= greedy.queue_node(search, node, length, 0, novelty << 11 | min(left, 2047))
        if is_progress:
            greedy.boost(search)
    else:
        tie = 2**31 - node if guide == _BY_NEWEST else 0
        if guide == _BY_CHANCE:
            tie = random(search.registers[SEED:])
        for word in wanted[: len(wanted) * (guide == _BY_PLAN_LEFT)]:
            tie += _ones(word)
        push(search.queues.everything, novelty << 60 | left << 32 | tie, node)
    if is_progress:
        own[_LAST_NODE] = node + own[_PATIENCE]


@jitable
def _ones(word: int) -> int:
    bits = word & (2**63 - 1)
    bits -= bits >> 1 & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    return (bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0F) % 255 + (word < 0)
