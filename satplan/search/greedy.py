"""Greedy best-first search for any plan, on the A* kernel's states and nodes.

Successors are evaluated only when their turn comes, and those in the relaxed plan get extra turns
(Richter and Helmert 2009). Further queues favour novel states (Correa and Seipp 2025). Running
the relaxed plan as far as it goes often skips most of the search (Vidal 2004).
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_payload
from satplan.runtime.native import Kernel, jitable
from satplan.search import nodes as store
from satplan.search.astar import EXHAUSTED, FULL, PAUSED, Ending
from satplan.search.ff import RelaxedPlanner, new_relaxed_planner, relaxed_plan
from satplan.search.nodes import Nodes, add_node, hash_state, load, node_in, probe, register, room
from satplan.search.novelty import Novelty, new_novelty, novelty_of
from satplan.search.pacing import Pace
from satplan.search.space import (
    StateSpace,
    apply,
    derive,
    holds,
    list_applicable,
    matches,
    state_space,
)
from satplan.task import Task

_BUDGET, _LOOKS_AHEAD, _SEED, _BEST, _NOTES_USED, _LISTED, _LISTED_COUNT = range(7)
"""The items of `_Greedy.dials`."""

_BOOST = 1000
"""Extra turns for the preferred queues whenever the search gets nearer to the goal."""

_QUEUES = 4
"""Even queues hand out a node's preferred actions, and odd ones all its actions."""


class _Queues(NamedTuple):
    preferred: Ints
    everything: Ints
    novel_preferred: Ints
    novel: Ints


class _Greedy(NamedTuple):
    space: StateSpace
    goal: Ints
    is_goal: Bools
    """By literal."""
    planner: RelaxedPlanner
    made_by: Rows
    novelty: Novelty
    dials: Ints
    turns: Ints
    """By queue: the one with the fewest turns goes next."""
    queues: _Queues
    nodes: Nodes
    notes: Ints
    """Lists of actions, each ended by -1. A negative action -i stands for the list at i."""
    next_preferred: Ints
    """By node: where in `notes` its untried preferred actions are."""
    tried: Ints
    """By node: how many of all its actions have been tried."""
    state: Ints
    successor: Ints
    applicable: Ints


class GreedySearch:
    def __init__(self, task: Task, looks_ahead: bool, seed: int = 0) -> None:
        space, planner, capacity = state_space(task), new_relaxed_planner(task), 1024
        relaxation = planner.relaxation
        self._search = _Greedy(
            space,
            np.ascontiguousarray(task.goal[task.goal < 2 * task.num_fluents], np.int32),
            np.bincount(task.goal, minlength=2 * task.num_facts) > 0,
            planner,
            relaxation.makes.transposed(relaxation.goal + 1),
            new_novelty(space.width),
            dials=np.array([0, looks_ahead, seed, 2**62, 1, -1, 0], np.int64),
            turns=np.zeros(_QUEUES, np.int64),
            queues=_Queues(*(new_heap(capacity) for _ in range(_QUEUES))),
            nodes=store.new_nodes(space.width, capacity),
            notes=np.zeros(8 * len(planner.plan), np.int32),
            next_preferred=np.empty(capacity, np.int32),
            tried=np.empty(capacity, np.int32),
            state=space.start.copy(),
            successor=space.start.copy(),
            applicable=np.zeros(task.num_actions + 1, np.int32),
        )
        self._call = _advance.bind(self._search).sized(10 * len(relaxation.needs.items))
        self._pace = Pace()
        self.ending: Ending | None = None
        self.plan: list[int] = []

    def run_for(self, seconds: float) -> None:
        self._pace.run_for(seconds, self.run, lambda: self.ending)

    def run(self, budget: int) -> None:
        self._search.dials[_BUDGET] = budget
        while (outcome := self._call.run()) == FULL:
            self._search = _with_more_room(self._search)
            self._call = _advance.bind(self._search)
        if outcome == EXHAUSTED:
            self.ending = Ending.EXHAUSTED
        elif outcome != PAUSED:
            self.ending = Ending.FOUND
            nodes, notes = self._search.nodes, self._search.notes
            for action in nodes.actions[store.path_to(nodes, outcome)].tolist():
                listed = notes[-action : len(self._search.planner.plan) + 1 - action].tolist()
                self.plan += [action] if action >= 0 else listed[: listed.index(-1)]


def _with_more_room(search: _Greedy) -> _Greedy:
    if room(search.nodes):
        return search._replace(notes=store.doubled(search.notes))
    return search._replace(
        queues=_Queues(*map(store.doubled, search.queues)),
        nodes=store.with_more_room(search.nodes),
        next_preferred=store.doubled(search.next_preferred),
        tried=store.doubled(search.tried),
    )


@Kernel
def _advance(search: _Greedy) -> int:
    space, nodes, dials, successor = search.space, search.nodes, search.dials, search.successor
    parent, action = -1, 0
    is_ready = nodes.count_[0] == 0  # whether `successor` already holds the next state
    while True:
        if not room(nodes) or dials[_NOTES_USED] + 2 * len(search.planner.plan) + 2 > len(
            search.notes
        ):
            return FULL
        if not is_ready:
            if dials[_BUDGET] <= 0:
                return PAUSED
            parent, action = _next_edge(search)
            if parent < 0:
                return EXHAUSTED
            apply(space, action, search.state, successor)
        is_ready = False
        digest = hash_state(successor, nodes.width, 0)
        slot = probe(nodes, successor, digest, digest)
        if node_in(nodes, slot) >= 0:
            continue
        dials[_BUDGET] -= 1
        node = add_node(nodes, successor, parent, action)
        register(nodes, node, digest, slot)
        derive(space, successor)
        if matches(space.goal, 0, successor):
            return node
        length = relaxed_plan(search.planner, successor)
        if length < 0:
            continue
        is_promising = _enqueue(search, node, length)
        if dials[_LOOKS_AHEAD] and (is_promising or action >= 0):
            parent, action = node, -dials[_NOTES_USED]
            is_ready = _look_ahead(search, length) > 1


@jitable
def _enqueue(search: _Greedy, node: int, length: int) -> bool:
    """Queue the node of `successor`, and say whether it is the nearest to the goal yet."""
    planner, state, dials, queues = search.planner, search.successor, search.dials, search.queues
    search.tried[node] = 0
    search.next_preferred[node] = used = dials[_NOTES_USED]
    for i in range(length):
        action = planner.relaxation.action_of[planner.plan[i]]
        if matches(search.space.preconditions, action, state):
            search.notes[used] = action
            other = used - _random(dials) % (used - search.next_preferred[node] + 1)
            search.notes[used], search.notes[other] = search.notes[other], action
            used += 1
    search.notes[used] = -1
    dials[_NOTES_USED] = used + 1
    unmet = 0
    for i in range(len(search.goal)):
        unmet += not holds(state, search.goal[i])
    novelty = novelty_of(search.novelty, (length << 10) + unmet, state)
    push(queues.preferred, length, node)
    push(queues.everything, length, node)
    push(queues.novel_preferred, novelty << 50 | unmet << 25 | length, node)
    push(queues.novel, novelty << 50 | length << 25 | unmet, node)
    if length >= dials[_BEST]:
        return False
    dials[_BEST] = length
    search.turns[0] = min(search.turns[0], search.turns[1] - _BOOST)
    search.turns[2] = min(search.turns[2], search.turns[1] - _BOOST)
    return True


@jitable
def _random(dials: Ints) -> int:
    dials[_SEED] = (dials[_SEED] * 1103515245 + 12345) & 0x7FFFFFFF
    return int(dials[_SEED] >> 8)


@jitable
def _next_edge(search: _Greedy) -> tuple[int, int]:
    """A node, which is loaded into `state`, and an action to try there; or -1 for the node."""
    dials, turns = search.dials, search.turns
    while search.queues.everything[0]:
        chosen = 1
        for queue in range(_QUEUES):
            if search.queues[queue][0] and turns[queue] < turns[chosen]:
                chosen = queue
        heap = search.queues[chosen]
        node = top_payload(heap)
        if chosen & 1 == 0 and search.notes[search.next_preferred[node]] < 0:
            pop(heap)
            continue
        load(search.nodes, node, search.state)
        derive(search.space, search.state)
        if chosen & 1 == 0:
            turns[chosen] += 1
            search.next_preferred[node] += 1
            return node, int(search.notes[search.next_preferred[node] - 1])
        if dials[_LISTED] != node:
            dials[_LISTED] = node
            dials[_LISTED_COUNT] = list_applicable(search.space, search.state, search.applicable)
        if search.tried[node] == dials[_LISTED_COUNT]:
            pop(heap)
            continue
        turns[chosen] += 1
        search.tried[node] += 1
        # Stepping by a prime visits every action once, in an order that differs from node to node.
        place = (search.tried[node] + node) * 0x7FFFFFFF % dials[_LISTED_COUNT]
        return node, int(search.applicable[place])
    return -1, 0


@jitable
def _look_ahead(search: _Greedy, length: int) -> int:
    """Run as much of the relaxed plan as possible on `successor`, noting the actions taken.

    When it sticks, one action is replaced by another for the same purpose. That is taken back
    unless it meets a goal or lets the plan go on, which keeps idle detours out of the result.
    """
    space, planner, state, dials = search.space, search.planner, search.successor, search.dials
    first = used = dials[_NOTES_USED]
    may_substitute = is_on_trial = False
    while length:
        before, kept = used, 0
        for i in range(length):
            operator = planner.plan[i]
            if holds(state, planner.purpose[operator]) and not is_on_trial:
                continue
            action = _achiever(search, operator, may_substitute)
            if action < 0 or holds(state, planner.purpose[operator]):
                planner.plan[kept] = operator
                kept += 1
                continue
            is_on_trial = may_substitute and not search.is_goal[planner.purpose[operator]]
            may_substitute = False
            for word in range(len(state)):
                search.state[word] = state[word]
            apply(space, action, search.state, state)
            derive(space, state)
            search.notes[used] = action
            used += 1
        length = kept
        if used > before:
            continue
        if may_substitute:
            break
        if is_on_trial:
            used -= 1
            for word in range(len(state)):
                state[word] = search.state[word]
        may_substitute, is_on_trial = True, False
    search.notes[used] = -1
    dials[_NOTES_USED] = used + 1
    return int(used - first)


@jitable
def _achiever(search: _Greedy, operator: int, may_substitute: bool) -> int:
    """The operator's action if it applies; else, if allowed, another for its purpose; or -1."""
    action_of, made_by = search.planner.relaxation.action_of, search.made_by
    if matches(search.space.preconditions, action_of[operator], search.successor):
        return int(action_of[operator])
    wanted = search.planner.purpose[operator]
    for i in range(made_by.starts[wanted], made_by.starts[wanted + 1] if may_substitute else 0):
        if matches(search.space.preconditions, action_of[made_by.items[i]], search.successor):
            return int(action_of[made_by.items[i]])
    return -1
