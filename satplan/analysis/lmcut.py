"""h-max (Bonet and Geffner 2001) and the LM-cut heuristic (Helmert and Domshlak 2009).

LM-cut finds sets of actions of which every plan uses one, and gives each set a share of their
costs. The effects of one action pay together, which keeps the sum admissible.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import DEAD_END, SATURATED, Relaxation, list_true_atoms, relax
from satplan.rows import Ints, Rows
from satplan.runtime.bits import pack
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_UNSEEN, BEFORE_CUT, _GOAL_ZONE = 0, 1, 2

_MOST_SHARED = DEAD_END // 2
"""The shares of one state stop at this sum, so that callers can add them, and more, safely."""


class ActionLandmarks(NamedTuple):
    """Every plan uses an action of each row. No action's shares add up to more than its weight."""

    actions: Rows
    shares: Ints


class CutSpace(NamedTuple):
    """The relaxation with the scratch arrays of both heuristics."""

    relaxation: Relaxation
    made_by: Rows
    operators_of: Rows
    weights: Ints
    """By action, and shared with the caller. An action of negative weight is switched off."""
    left: Ints
    shared: Ints
    """One item: the sum of the shares since `h_max`."""
    distance: Ints
    waiting: Ints
    supporter: Ints
    """By operator: its dearest precondition."""
    zone: Ints
    stack: Ints
    cut: Ints
    in_cut: Ints
    heap: Ints


@supports(CLASSICAL)
def cut_space(task: Task, weights: Ints) -> CutSpace:
    return cut_space_for(relax(task), task.num_actions, weights)


def cut_space_for(relaxation: Relaxation, num_actions: int, weights: Ints) -> CutSpace:
    atoms, operators = relaxation.goal + 1, relaxation.needs.height
    actions = num_actions + 1
    return CutSpace(
        relaxation,
        relaxation.makes.transposed(atoms),
        Rows.grouped(relaxation.action_of, np.arange(operators), actions),
        weights,
        left=np.zeros(actions, np.int64),
        shared=np.zeros(1, np.int64),
        distance=np.zeros(atoms, np.int64),
        waiting=np.zeros(operators, np.int32),
        supporter=np.zeros(operators, np.int32),
        zone=np.zeros(atoms, np.int8),
        stack=np.zeros(atoms + 1, np.int32),
        cut=np.zeros(actions + 1, np.int32),
        in_cut=np.zeros(actions, np.int8),
        heap=new_heap(2 * (atoms + len(relaxation.makes.items))),
    )


@supports(CLASSICAL)
def landmarks(task: Task, weights: Ints) -> ActionLandmarks | None:
    """The landmarks of the initial state; None if even the relaxation has no plan."""
    space = cut_space(task, np.ascontiguousarray(weights, np.int64))
    call = _next_landmark.bind(space, pack(task.initial))
    call.sized(50 * len(space.relaxation.needs.items))
    cuts, shares = [], []
    while share := call.run():
        if share == DEAD_END:
            return None
        cuts.append(np.sort(space.cut[1 : 1 + space.cut[0]]).tolist())
        shares.append(share)
    return ActionLandmarks(Rows.of(cuts), np.array(shares, np.int64))


@Kernel
def _next_landmark(space: CutSpace, state: Ints) -> int:
    if not space.shared[0] and h_max(space, state) == DEAD_END:  # only before the first cut
        return DEAD_END
    return cut_once(space, state)


@jitable
def h_max(space: CutSpace, state: Ints) -> int:
    relaxation, distance, heap = space.relaxation, space.distance, space.heap
    space.shared[0] = 0
    copy(space.weights, space.left)
    for operator in range(len(space.waiting)):
        space.waiting[operator] = len(relaxation.needs.row(operator))
        space.supporter[operator] = -1
    fill(distance, DEAD_END)
    for atom in space.stack[: list_true_atoms(relaxation, state, space.stack)]:
        distance[atom] = 0
        push(heap, 0, atom)
    while heap[0]:
        reached, atom = top_key(heap), top_payload(heap)
        pop(heap)
        if reached > distance[atom]:
            continue
        for operator in relaxation.needed_by.row(atom):
            space.waiting[operator] -= 1
            if space.waiting[operator] == 0 and space.left[relaxation.action_of[operator]] >= 0:
                space.supporter[operator] = atom
                _relax_effects(space, operator)
    return int(distance[relaxation.goal])


@jitable
def _relax_effects(space: CutSpace, operator: int) -> None:
    reached = space.distance[space.supporter[operator]]
    reached = min(reached + space.left[space.relaxation.action_of[operator]], SATURATED)
    for atom in space.relaxation.makes.row(operator):
        if reached < space.distance[atom]:
            space.distance[atom] = reached
            push(space.heap, reached, atom)


@jitable
def cut_once(space: CutSpace, state: Ints) -> int:
    """Find the next landmark, put its size and actions in `cut`, and return its share or 0."""
    share = int(_MOST_SHARED - space.shared[0])
    if share == 0 or space.distance[space.relaxation.goal] == 0:
        return 0
    _mark_goal_zone(space)
    space.cut[0] = size = _collect_cut(space, state)
    for action in space.cut[1 : size + 1]:
        share = min(share, space.left[action])
    space.shared[0] += share
    for action in space.cut[1 : size + 1]:
        space.in_cut[action] = 0
        space.left[action] -= share
        for operator in space.operators_of.row(action):
            if space.supporter[operator] >= 0:
                _resupport(space, operator)
    heap = space.heap
    while heap[0]:
        reached, atom = top_key(heap), top_payload(heap)
        pop(heap)
        if reached == space.distance[atom]:
            for operator in space.relaxation.needed_by.row(atom):
                if space.supporter[operator] == atom:
                    _resupport(space, operator)
    return share


@jitable
def _resupport(space: CutSpace, operator: int) -> None:
    for atom in space.relaxation.needs.row(operator):
        if space.distance[atom] > space.distance[space.supporter[operator]]:
            space.supporter[operator] = atom
    _relax_effects(space, operator)


@jitable
def _mark_goal_zone(space: CutSpace) -> None:
    """Mark the atoms from which free operators lead to the goal."""
    zone, stack = space.zone, space.stack
    fill(zone, _UNSEEN)
    stack[0] = space.relaxation.goal
    zone[stack[0]] = _GOAL_ZONE
    size = 1
    while size:
        size -= 1
        for operator in space.made_by.row(stack[size]):
            supporter = space.supporter[operator]
            is_free = space.left[space.relaxation.action_of[operator]] == 0
            if is_free and supporter >= 0 and zone[supporter] == _UNSEEN:
                zone[supporter] = _GOAL_ZONE
                stack[size] = supporter
                size += 1


@jitable
def _collect_cut(space: CutSpace, state: Ints) -> int:
    relaxation, zone, stack = space.relaxation, space.zone, space.stack
    size = list_true_atoms(relaxation, state, stack)
    for atom in stack[:size]:
        zone[atom] = BEFORE_CUT
    found = 0
    while size:
        size -= 1
        atom = stack[size]
        for operator in relaxation.needed_by.row(atom):
            if space.supporter[operator] != atom:
                continue
            crosses = False
            for made in relaxation.makes.row(operator):
                crosses |= zone[made] == _GOAL_ZONE
            action = relaxation.action_of[operator]
            if crosses:
                if not space.in_cut[action]:
                    space.in_cut[action] = 1
                    found += 1
                    space.cut[found] = action
                continue
            for made in relaxation.makes.row(operator):
                if zone[made] == _UNSEEN:
                    zone[made] = BEFORE_CUT
                    stack[size] = made
                    size += 1
    return found
