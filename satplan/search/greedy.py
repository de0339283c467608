"""What the greedy best-first searches share, on the A* kernel's states and nodes.

Successors are evaluated only when their turn comes, and those in the relaxed plan get extra turns
(Richter and Helmert 2009). Further queues favour novel states (Correa and Seipp 2025). Running
the relaxed plan as far as it goes often skips most of the search (Vidal 2004).
"""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_payload
from satplan.runtime.native import copy, jitable
from satplan.search.driver import FIRST_OWN, Driver
from satplan.search.heuristics.ff import RelaxedPlanner
from satplan.search.heuristics.novelty import Novelty, new_novelty, novelty_of, value_words
from satplan.search.nodes import Nodes, load, new_nodes, room
from satplan.search.randomness import random
from satplan.search.space import (
    StateSpace,
    apply,
    derive,
    holds,
    is_applicable,
    list_applicable,
)
from satplan.task import Task

SEED, BEST, NOTES_USED, LISTED, LISTED_COUNT = range(FIRST_OWN, FIRST_OWN + 5)


class Queues(NamedTuple):
    """Even queues hand out a node's preferred actions, and odd ones all its actions."""

    preferred: Ints
    everything: Ints
    novel_preferred: Ints
    novel: Ints


class Moves(NamedTuple):
    """How the steps of a relaxed plan are run on `successor`."""

    actions: Ints
    """By step."""
    is_met: Callable[[Any, int], bool]
    """Of the search and an atom."""
    take: Callable[[Any, int, int, int], int]
    """Given the search, an action, its purpose and where to note it, returns the notes' new end."""
    data: Any


class Greedy(NamedTuple):
    space: StateSpace
    goal: Ints
    is_goal: Bools
    """By literal."""
    planner: RelaxedPlanner
    made_by: Rows
    novelty: Novelty
    moves: Moves
    registers: Ints
    turns: Ints
    """By queue: the one with the fewest turns goes next."""
    queues: Any
    """`Queues`, or a named tuple that begins like it."""
    nodes: Nodes
    notes: Ints
    """Lists of actions, each ended by -1. A lower item -n makes the action before it run n times.
    As a node's action, -i stands for the list at i. The list at 0 is empty."""
    next_preferred: Ints
    """By node: where in `notes` its untried preferred actions are."""
    tried: Ints
    """By node: how many of all its actions have been tried."""
    rivals: Ints
    """By node, with numbers: the next node in its list for dominance, plus 1.
    With time: the least lateness with which its state was reached."""
    records: Ints
    """Some words for each node, for what depends on its path."""
    state: Ints
    successor: Ints
    applicable: Ints


def new_search(
    task: Task, space: StateSpace, planner: RelaxedPlanner, makes: Rows, queues: Any, moves: Moves
) -> Greedy:
    """`makes` has the atoms of each operator, and `queues` is the class of the queues."""
    capacity, atoms = 1024, planner.relaxation.goal + 1
    return Greedy(
        space,
        np.ascontiguousarray(task.goal[task.goal < 2 * task.num_fluents], np.int32),
        np.bincount(task.goal, minlength=atoms) > 0,
        planner,
        makes.transposed(atoms),
        new_novelty(space.first_value + value_words(len(task.numbers.variables))),
        moves,
        registers=np.array([0, 0, 0, 0, 2**62, 1, -1, 0], np.int64),
        turns=np.zeros(len(queues._fields), np.int64),
        queues=queues(*(new_heap(capacity) for _ in queues._fields)),
        nodes=new_nodes(space.width, capacity),
        notes=np.full(8 * atoms, -1, np.int32),
        next_preferred=np.empty(capacity, np.int32),
        tried=np.empty(capacity, np.int32),
        rivals=np.empty(capacity * bool(task.numbers), np.int32),
        records=np.zeros(0, np.int64),
        state=space.start.copy(),
        successor=space.start.copy(),
        applicable=np.zeros(task.num_actions + 1, np.int32),
    )


class GreedyDriver(Driver[Greedy]):
    def rooms(self) -> dict[tuple[str, ...], int]:
        by_node = "nodes", "queues", "next_preferred", "tried", "rivals", "records"
        return {by_node: room(self.data.nodes), ("notes",): room_for_notes(self.data)}

    @property
    def plan(self) -> list[int]:
        return list(self.steps())

    def steps(self) -> Iterator[int]:
        notes, last = self.data.notes.data, 0
        for action in self.path:
            for note in notes[-action:] if action < 0 else [action]:
                if note == -1:
                    break
                yield from repeat(last, -note - 1) if note < 0 else [last := note]


@jitable
def room_for_notes(search: Greedy) -> int:
    """Positive if one more node's preferred actions and lookahead are sure to fit."""
    return int(len(search.notes) - search.registers[NOTES_USED] - 3 * len(search.planner.plan) - 4)


@jitable
def enqueue(search: Greedy, node: int, length: int) -> bool:
    """Queue the node of `successor`, and say whether it is the nearest to the goal yet."""
    state = search.successor
    unmet = 0
    for lit in search.goal:
        unmet += not holds(state, lit)
    novelty = novelty_of(search.novelty, (length << 10) + unmet, state)
    note_preferred(search, node, length)
    return queue_node(search, node, length, unmet, novelty)


@jitable
def note_preferred(search: Greedy, node: int, length: int) -> None:
    """The actions of the relaxed plan that apply in `successor`, in random order."""
    registers = search.registers
    search.tried[node] = 0
    search.next_preferred[node] = used = registers[NOTES_USED]
    for step in search.planner.plan[:length]:
        action = search.moves.actions[step]
        if is_applicable(search.space, action, search.successor):
            search.notes[used] = action
            other = used - random(registers[SEED:]) % (used - search.next_preferred[node] + 1)
            search.notes[used], search.notes[other] = search.notes[other], action
            used += 1
    search.notes[used] = -1
    registers[NOTES_USED] = used + 1


@jitable
def queue_node(search: Greedy, node: int, estimate: int, unmet: int, novelty: int) -> bool:
    """In the first four queues. Says whether its estimate is the lowest yet."""
    registers, queues = search.registers, search.queues
    push(queues.preferred, estimate, node)
    push(queues.everything, estimate, node)
    push(queues.novel_preferred, novelty << 50 | unmet << 25 | estimate, node)
    push(queues.novel, novelty << 50 | estimate << 25 | unmet, node)
    if estimate >= registers[BEST]:
        return False
    registers[BEST] = estimate
    boost(search)
    return True


@jitable
def boost(search: Greedy) -> None:
    """Give the preferred queues the next turns."""
    search.turns[0] = min(search.turns[0], search.turns[1] - tuning.BOOST)
    search.turns[2] = min(search.turns[2], search.turns[1] - tuning.BOOST)


@jitable
def next_edge(search: Greedy) -> tuple[int, int]:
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
        if registers[LISTED] != node:
            registers[LISTED] = node
            registers[LISTED_COUNT] = list_applicable(space, search.state, search.applicable)
        if search.tried[node] >= registers[LISTED_COUNT]:
            pop(heap)
            continue
        turns[chosen] += 1
        search.tried[node] += 1
        # Stepping by a prime visits every action once, in an order that differs from node to node.
        place = (search.tried[node] + node) * 0x7FFFFFFF % registers[LISTED_COUNT]
        return node, int(search.applicable[place])
    return -1, 0


@jitable
def look_ahead(search: Greedy, length: int) -> int:
    """Run as much of the relaxed plan as possible on `successor`, noting the actions taken.

    When it sticks, one action is replaced by another for the same purpose. That is taken back
    unless it meets a goal or lets the plan go on, which keeps idle detours out of the result.
    """
    planner, registers, moves = search.planner, search.registers, search.moves
    state = search.successor
    first = last = used = registers[NOTES_USED]
    may_substitute = is_on_trial = False
    while length:
        before, kept = used, 0
        for step in planner.plan[:length]:
            purpose = planner.purpose[step]
            is_met = moves.is_met(search, purpose)
            if is_met and not is_on_trial:
                continue
            action = -1 if is_met else _achiever(search, step, may_substitute)
            if action < 0:
                planner.plan[kept] = step
                kept += 1
                continue
            is_on_trial = may_substitute and not search.is_goal[purpose]
            may_substitute = False
            copy(state, search.state)
            last, used = used, moves.take(search, action, purpose, used)
        length = kept
        if used > before:
            continue
        if may_substitute:
            break
        if is_on_trial:
            used = last
            copy(search.state, state)
        may_substitute, is_on_trial = True, False
    search.notes[used] = -1
    registers[NOTES_USED] = used + 1
    return int(used - first)


@jitable
def _achiever(search: Greedy, step: int, may_substitute: bool) -> int:
    """The step's action if it applies; else, if allowed, another for its purpose; or -1."""
    action_of = search.planner.relaxation.action_of
    if is_applicable(search.space, search.moves.actions[step], search.successor):
        return int(search.moves.actions[step])
    others = search.made_by.row(search.planner.purpose[step])
    if may_substitute and len(others) <= tuning.SUBSTITUTES:
        for other in others:
            if is_applicable(search.space, action_of[other], search.successor):
                return int(action_of[other])
    return -1


@jitable
def is_met(search: Greedy, atom: int) -> bool:
    return bool(holds(search.successor, atom))


@jitable
def take(search: Greedy, action: int, purpose: int, used: int) -> int:
    apply(search.space, action, search.state, search.successor)
    derive(search.space, search.successor)
    search.notes[used] = action
    return used + 1
