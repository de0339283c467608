"""Greedy best-first search for any plan, on the A* kernel's states and nodes.

Successors are evaluated only when their turn comes, and those in the relaxed plan get extra turns
(Richter and Helmert 2009). Further queues favour novel states (Correa and Seipp 2025). Running
the relaxed plan as far as it goes often skips most of the search (Vidal 2004).
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_payload
from satplan.runtime.native import Kernel, copy, jitable
from satplan.search.driver import BUDGET, EXHAUSTED, EXPANDED, FIRST_OWN, FULL, PAUSED, Driver
from satplan.search.heuristics.ff import RelaxedPlanner, new_relaxed_planner, relaxed_plan
from satplan.search.heuristics.novelty import Novelty, new_novelty, novelty_of
from satplan.search.nodes import Nodes, add_if_new, load, new_nodes, room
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
from satplan.task.features import CLASSICAL, supports

_SEED, _BEST, _NOTES_USED, _LISTED, _LISTED_COUNT = range(FIRST_OWN, FIRST_OWN + 5)


class _Queues(NamedTuple):
    """Even queues hand out a node's preferred actions, and odd ones all its actions."""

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
    looks_ahead: bool
    registers: Ints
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


class GreedySearch(Driver[_Greedy]):
    @supports(CLASSICAL)
    def __init__(self, task: Task, looks_ahead: bool) -> None:
        space, planner, capacity = state_space(task), new_relaxed_planner(task), 1024
        relaxation = planner.relaxation
        search = _Greedy(
            space,
            np.ascontiguousarray(task.goal[task.goal < 2 * task.num_fluents], np.int32),
            np.bincount(task.goal, minlength=2 * task.num_facts) > 0,
            planner,
            relaxation.makes.transposed(relaxation.goal + 1),
            new_novelty(space.width),
            looks_ahead,
            registers=np.array([0, 0, 0, 0, 2**62, 1, -1, 0], np.int64),
            turns=np.zeros(len(_Queues._fields), np.int64),
            queues=_Queues(*(new_heap(capacity) for _ in _Queues._fields)),
            nodes=new_nodes(space.width, capacity),
            notes=np.zeros(8 * len(planner.plan), np.int32),
            next_preferred=np.empty(capacity, np.int32),
            tried=np.empty(capacity, np.int32),
            state=space.start.copy(),
            successor=space.start.copy(),
            applicable=np.zeros(task.num_actions + 1, np.int32),
        )
        super().__init__(_advance, search, search.registers, 10 * len(relaxation.needs.items))

    def rooms(self) -> dict[tuple[str, ...], int]:
        by_node = "nodes", "queues", "next_preferred", "tried"
        return {by_node: room(self.data.nodes), ("notes",): _room_for_notes(self.data)}

    @property
    def plan(self) -> list[int]:
        plan: list[int] = []
        most = len(self.data.planner.plan) + 1
        for action in self.path:
            listed = self.data.notes[-action:][:most].tolist() if action < 0 else [action, -1]
            plan += listed[: listed.index(-1)]
        return plan


@jitable
def _room_for_notes(search: _Greedy) -> int:
    """Positive if one more node's preferred actions and lookahead are sure to fit."""
    return int(len(search.notes) - search.registers[_NOTES_USED] - 2 * len(search.planner.plan) - 1)


@Kernel
def _advance(search: _Greedy) -> int:
    space, nodes, registers = search.space, search.nodes, search.registers
    successor = search.successor
    parent, action = -1, 0
    is_ready = nodes.count_[0] == 0  # whether `successor` already holds the next state
    while True:
        if not room(nodes) or _room_for_notes(search) <= 0:
            return FULL
        if not is_ready:
            if registers[BUDGET] <= 0:
                return PAUSED
            parent, action = _next_edge(search)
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
        length = relaxed_plan(search.planner, successor)
        if length < 0:
            continue
        registers[EXPANDED] += 1
        is_promising = _enqueue(search, node, length)
        if search.looks_ahead and (is_promising or action >= 0):
            parent, action = node, -registers[_NOTES_USED]
            is_ready = _look_ahead(search, length) > 1


@jitable
def _enqueue(search: _Greedy, node: int, length: int) -> bool:
    """Queue the node of `successor`, and say whether it is the nearest to the goal yet."""
    planner, registers, queues = search.planner, search.registers, search.queues
    state = search.successor
    search.tried[node] = 0
    search.next_preferred[node] = used = registers[_NOTES_USED]
    for operator in planner.plan[:length]:
        action = planner.relaxation.action_of[operator]
        if matches(search.space.preconditions, action, state):
            search.notes[used] = action
            other = used - _random(registers) % (used - search.next_preferred[node] + 1)
            search.notes[used], search.notes[other] = search.notes[other], action
            used += 1
    search.notes[used] = -1
    registers[_NOTES_USED] = used + 1
    unmet = 0
    for lit in search.goal:
        unmet += not holds(state, lit)
    novelty = novelty_of(search.novelty, (length << 10) + unmet, state)
    push(queues.preferred, length, node)
    push(queues.everything, length, node)
    push(queues.novel_preferred, novelty << 50 | unmet << 25 | length, node)
    push(queues.novel, novelty << 50 | length << 25 | unmet, node)
    if length >= registers[_BEST]:
        return False
    registers[_BEST] = length
    search.turns[0] = min(search.turns[0], search.turns[1] - tuning.BOOST)
    search.turns[2] = min(search.turns[2], search.turns[1] - tuning.BOOST)
    return True


@jitable
def _random(registers: Ints) -> int:
    registers[_SEED] = (registers[_SEED] * 1103515245 + 12345) & 0x7FFFFFFF
    return int(registers[_SEED] >> 8)


@jitable
def _next_edge(search: _Greedy) -> tuple[int, int]:
    """A node, which is loaded into `state`, and an action to try there; or -1 for the node."""
    space, registers, turns = search.space, search.registers, search.turns
    while search.queues.everything[0]:
        chosen = 1
        for queue in range(len(search.queues)):
            if search.queues[queue][0] and turns[queue] < turns[chosen]:
                chosen = queue
        heap = search.queues[chosen]
        node = top_payload(heap)
        if chosen & 1 == 0 and search.notes[search.next_preferred[node]] < 0:
            pop(heap)
            continue
        load(search.nodes, node, search.state)
        derive(space, search.state)
        if chosen & 1 == 0:
            turns[chosen] += 1
            search.next_preferred[node] += 1
            return node, int(search.notes[search.next_preferred[node] - 1])
        if registers[_LISTED] != node:
            registers[_LISTED] = node
            registers[_LISTED_COUNT] = list_applicable(space, search.state, search.applicable)
        if search.tried[node] == registers[_LISTED_COUNT]:
            pop(heap)
            continue
        turns[chosen] += 1
        search.tried[node] += 1
        # Stepping by a prime visits every action once, in an order that differs from node to node.
        place = (search.tried[node] + node) * 0x7FFFFFFF % registers[_LISTED_COUNT]
        return node, int(search.applicable[place])
    return -1, 0


@jitable
def _look_ahead(search: _Greedy, length: int) -> int:
    """Run as much of the relaxed plan as possible on `successor`, noting the actions taken.

    When it sticks, one action is replaced by another for the same purpose. That is taken back
    unless it meets a goal or lets the plan go on, which keeps idle detours out of the result.
    """
    space, planner, registers = search.space, search.planner, search.registers
    state = search.successor
    first = used = registers[_NOTES_USED]
    may_substitute = is_on_trial = False
    while length:
        before, kept = used, 0
        for operator in planner.plan[:length]:
            if holds(state, planner.purpose[operator]) and not is_on_trial:
                continue
            action = _achiever(search, operator, may_substitute)
            if action < 0 or holds(state, planner.purpose[operator]):
                planner.plan[kept] = operator
                kept += 1
                continue
            is_on_trial = may_substitute and not search.is_goal[planner.purpose[operator]]
            may_substitute = False
            copy(state, search.state)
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
            copy(search.state, state)
        may_substitute, is_on_trial = True, False
    search.notes[used] = -1
    registers[_NOTES_USED] = used + 1
    return int(used - first)


@jitable
def _achiever(search: _Greedy, operator: int, may_substitute: bool) -> int:
    """The operator's action if it applies; else, if allowed, another for its purpose; or -1."""
    action_of = search.planner.relaxation.action_of
    if matches(search.space.preconditions, action_of[operator], search.successor):
        return int(action_of[operator])
    if may_substitute:
        for other in search.made_by.row(search.planner.purpose[operator]):
            if matches(search.space.preconditions, action_of[other], search.successor):
                return int(action_of[other])
    return -1
