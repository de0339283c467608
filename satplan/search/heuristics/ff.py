"""Relaxed plans (Hoffmann and Nebel 2001) from the additive heuristic's best supporters.

Every action counts 1, since the aim is to reach the goal soon.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import MAX_ESTIMATE, UNREACHED, Relaxation, list_true_atoms, relax
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import copy, fill, jitable
from satplan.search.heuristics.factoring import RelaxedNetwork, factored, unfactored
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

WAITING_BITS = 24
_BUCKETS = 256


class RelaxedPlanner(NamedTuple):
    relaxation: Relaxation
    network: RelaxedNetwork
    fresh: Ints
    progress: Ints
    """By operator: its cost so far, above the number of preconditions that it still waits for.
    In a factored network, by atom: its distance, once that is final."""
    distance: Ints
    supporter: Ints
    is_marked: Bools
    is_planned: Bools
    stack: Ints
    heap: Ints
    entries: Ints
    """Lists of atoms at one distance, of which the heap has the first: atom, next, distance."""
    buckets: Ints
    """By the low bits of a distance: a list that may still be joined."""
    plan: Ints
    """After `relaxed_plan`: its operators, nearest first."""
    purpose: Ints
    """By operator of the plan: an atom for which it was chosen."""


@supports(CLASSICAL)
def new_relaxed_planner(task: Task) -> tuple[RelaxedPlanner, Rows]:
    """Also returns the operators that make each atom."""
    relaxation = relax(task)
    made_by = relaxation.makes.transposed(relaxation.goal + 1)
    is_large = len(relaxation.needs.items) + len(made_by.items) > tuning.FACTORED_SIZE
    network = factored(relaxation, made_by, 2 * task.num_fluents) if is_large else None
    is_action = relaxation.action_of < task.num_actions
    return planner_for(relaxation, task.num_actions, is_action.astype(np.int64), network), made_by


def planner_for(
    relaxation: Relaxation, num_actions: int, costs: Ints, network: RelaxedNetwork | None = None
) -> RelaxedPlanner:
    """`costs` are by operator. A factored network has its own."""
    network = network or unfactored(relaxation)
    atoms = network.needed_by.height
    if len(network.offsets):
        fresh = np.where(np.arange(atoms) == relaxation.always, 0, UNREACHED)
    else:
        fresh = costs << WAITING_BITS | network.needs.sizes
    return RelaxedPlanner(
        relaxation,
        network,
        fresh,
        progress=fresh.copy(),
        distance=np.zeros(atoms, np.int32),
        supporter=np.zeros(atoms, np.int32),
        is_marked=np.zeros(relaxation.goal + 1, bool),
        is_planned=np.zeros(num_actions + 1, bool),
        stack=np.zeros(atoms + 1, np.int32),
        heap=new_heap(atoms + len(network.makes.items)),
        entries=np.zeros(3 * (1 + atoms + len(network.makes.items)), np.int32),
        buckets=np.zeros(_BUCKETS, np.int32),
        plan=np.zeros(relaxation.goal + 1, np.int32),
        purpose=np.zeros(relaxation.needs.height, np.int32),
    )


@jitable
def relaxed_plan(planner: RelaxedPlanner, state: Ints) -> int:
    """Fill `plan`, with each action once, and return its length; -1 at a dead end."""
    relaxation, heap, stack = planner.relaxation, planner.heap, planner.stack
    network = planner.network
    if not _explore(planner, state):
        return -1
    heap[0] = 0
    stack[0] = relaxation.goal
    size = 1
    while size:
        size -= 1
        operator = planner.supporter[stack[size]]
        if operator < 0:
            continue
        if len(network.offsets):
            place = network.offsets[operator]
            while network.needs.items[2 * operator + 1] != relaxation.always:
                operator = planner.supporter[network.needs.items[2 * operator + 1]]
                place += network.offsets[operator]
            operator = network.originals[place]
        if relaxation.action_of[operator] + 1 < len(planner.is_planned):
            planner.purpose[operator] = stack[size]
            push(heap, planner.distance[stack[size]], operator)
        for atom in relaxation.needs.row(operator):
            if not planner.is_marked[atom]:
                planner.is_marked[atom] = True
                stack[size] = atom
                size += 1
    length = 0
    while heap[0]:
        operator = top_payload(heap)
        pop(heap)
        if not planner.is_planned[relaxation.action_of[operator]]:
            planner.is_planned[relaxation.action_of[operator]] = True
            planner.plan[length] = operator
            length += 1
    for operator in planner.plan[:length]:
        planner.is_planned[relaxation.action_of[operator]] = False
    return length


@jitable
def _explore(planner: RelaxedPlanner, state: Ints) -> bool:
    """The additive heuristic. This is most of greedy search's time, so it has its own loop."""
    network, heap, goal = planner.network, planner.heap, planner.relaxation.goal
    distance, progress = planner.distance, planner.progress
    entries, buckets = planner.entries, planner.buckets
    copy(planner.fresh, progress)
    fill(distance, UNREACHED)
    fill(planner.supporter, -1)
    fill(planner.is_marked, False)
    fill(buckets, 0)
    heap[0] = reached = entry = used = 0
    true_atoms = list_true_atoms(planner.relaxation, state, planner.stack)
    for atom in planner.stack[:true_atoms]:
        distance[atom] = 0
    while distance[goal] == UNREACHED:
        if true_atoms:
            true_atoms -= 1
            atom = int(planner.stack[true_atoms])
        else:
            if not entry:
                if not heap[0]:
                    return False
                reached, entry = top_key(heap), top_payload(heap)
                pop(heap)
                buckets[reached & (_BUCKETS - 1)] = 0
            atom, entry = entries[entry], entries[entry + 1]
            if reached > distance[atom]:
                continue
        step, edges = (reached << WAITING_BITS) - 1, network.needed_by.row(atom)
        if len(network.offsets):  # an edge has two needs, so it takes no counter
            progress[atom] = reached
            for at in range(0, len(edges), 3):
                other, made, edge = edges[at], edges[at + 1], edges[at + 2]
                cost = reached + progress[other] + (made < network.num_costly)
                if cost < distance[made]:
                    used = _offer(planner, made, edge, cost, used)
            continue
        for operator in edges:
            now = progress[operator] + step
            progress[operator] = now
            if now & (2**WAITING_BITS - 1):
                continue
            cost = min(now >> WAITING_BITS, MAX_ESTIMATE)
            for made in network.makes.row(operator):
                if cost < distance[made]:
                    used = _offer(planner, made, operator, cost, used)
    return True


@jitable
def _offer(planner: RelaxedPlanner, atom: int, supporter: int, cost: int, used: int) -> int:
    """Queue an atom in the entry after `used`, and return that."""
    entries, entry, cost = planner.entries, used + 3, min(cost, MAX_ESTIMATE)
    planner.distance[atom], planner.supporter[atom] = cost, supporter
    last = planner.buckets[cost & (_BUCKETS - 1)]
    planner.buckets[cost & (_BUCKETS - 1)] = entry
    entries[entry], entries[entry + 1], entries[entry + 2] = atom, 0, cost
    if last and entries[last + 2] == cost:
        entries[last + 1] = entry
    else:
        push(planner.heap, cost, entry)
    return entry
