"""Relaxed plans (Hoffmann and Nebel 2001) from the additive heuristic's best supporters.

Every action counts 1, since the aim is to reach the goal soon.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import MAX_ESTIMATE, UNREACHED, Relaxation, list_true_atoms, relax
from satplan.rows import Bools, Ints
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import copy, fill, jitable
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

WAITING_BITS = 24


class RelaxedPlanner(NamedTuple):
    relaxation: Relaxation
    fresh: Ints
    progress: Ints
    """By operator: its cost so far, above the number of preconditions that it still waits for."""
    distance: Ints
    supporter: Ints
    is_marked: Bools
    is_planned: Bools
    stack: Ints
    heap: Ints
    plan: Ints
    """After `relaxed_plan`: its operators, nearest first."""
    purpose: Ints
    """By operator of the plan: an atom for which it was chosen."""


@supports(CLASSICAL)
def new_relaxed_planner(task: Task) -> RelaxedPlanner:
    relaxation = relax(task)
    is_action = (relaxation.action_of < task.num_actions).astype(np.int64)
    return planner_for(relaxation, task.num_actions, is_action)


def planner_for(relaxation: Relaxation, num_actions: int, costs: Ints) -> RelaxedPlanner:
    atoms = relaxation.goal + 1
    fresh = costs << WAITING_BITS | relaxation.needs.sizes
    return RelaxedPlanner(
        relaxation,
        fresh,
        progress=fresh.copy(),
        distance=np.zeros(atoms, np.int32),
        supporter=np.zeros(atoms, np.int32),
        is_marked=np.zeros(atoms, bool),
        is_planned=np.zeros(num_actions + 1, bool),
        stack=np.zeros(atoms + 1, np.int32),
        heap=new_heap(atoms + len(relaxation.makes.items)),
        plan=np.zeros(atoms, np.int32),
        purpose=np.zeros(len(fresh), np.int32),
    )


@jitable
def relaxed_plan(planner: RelaxedPlanner, state: Ints) -> int:
    """Fill `plan`, with each action once, and return its length; -1 at a dead end."""
    relaxation, heap, stack = planner.relaxation, planner.heap, planner.stack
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
    """The additive heuristic. This is most of greedy search's time, so it has its own loop.

    One that also had the weights and supporters of `h_max` was 1 to 14% slower on six IPC tasks.
    """
    relaxation, heap = planner.relaxation, planner.heap
    distance, progress = planner.distance, planner.progress
    copy(planner.fresh, progress)
    fill(distance, UNREACHED)
    fill(planner.supporter, -1)
    fill(planner.is_marked, False)
    heap[0] = 0
    true_atoms = list_true_atoms(relaxation, state, planner.stack)
    for atom in planner.stack[:true_atoms]:
        distance[atom] = 0
    while distance[relaxation.goal] == UNREACHED:
        if true_atoms:
            true_atoms -= 1
            reached, atom = 0, int(planner.stack[true_atoms])
        elif heap[0]:
            reached, atom = top_key(heap), top_payload(heap)
            pop(heap)
            if reached > distance[atom]:
                continue
        else:
            return False
        step = (reached << WAITING_BITS) - 1
        for operator in relaxation.needed_by.row(atom):
            now = progress[operator] + step
            progress[operator] = now
            if now & (2**WAITING_BITS - 1):
                continue
            cost = min(now >> WAITING_BITS, MAX_ESTIMATE)
            for made in relaxation.makes.row(operator):
                if cost < distance[made]:
                    distance[made] = cost
                    planner.supporter[made] = operator
                    push(heap, cost, made)
    return True
