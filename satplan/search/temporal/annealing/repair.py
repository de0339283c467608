"""A small search for the targets of a guide.

It runs each relaxed plan as far as it goes (Vidal 2004), and expands a state only if that fails.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.search.nodes import Nodes, add_if_new, load, new_nodes, room
from satplan.search.space import (
    StateSpace,
    apply,
    derive,
    holds,
    is_applicable,
    list_applicable,
    matches,
)
from satplan.search.temporal.annealing.guide import (
    ASSUMED,
    EFFORT,
    SALT,
    TARGETS,
    UNIT,
    Guide,
    jitter,
    relaxed_plan,
)


class Repair(NamedTuple):
    nodes: Nodes
    edges: Ints
    """A heap of nodes, each with an action to try there or with -1 for all actions."""
    applicable: Ints
    state: Ints
    successor: Ints


def new_repair(space: StateSpace, num_actions: int, atoms: int) -> Repair:
    return Repair(
        new_nodes(space.width, tuning.REPAIR_NODES),
        new_heap(16 * tuning.REPAIR_NODES + 2 * num_actions),
        np.zeros(max(num_actions + 1, atoms), np.int32),
        space.start.copy(),
        space.start.copy(),
    )


@Kernel
def reach(
    space: StateSpace, repair: Repair, guide: Guide, effects: Rows, origin: Ints, path: Ints
) -> int:
    """Write a way from `origin` to `path`, and return its length or -1.

    If atoms are assumed, the way is just the relaxed plan.
    """
    nodes, edges, applicable, state, successor = repair
    registers, steps, action_of = guide.registers, guide.steps, guide.relaxation.action_of
    own, dials = guide.weights.own, guide.weights.dials
    fill(nodes.table, 0)
    nodes.count_[0] = edges[0] = 0
    copy(origin, successor)
    parent, action, node, length, key, is_ahead = -1, 0, -1, 0, 0, False
    # While `is_ahead`, `node` was reached by steps of a relaxed plan and has none of its own.
    while room(nodes):
        child, is_new = add_if_new(nodes, successor, parent, action)
        if is_new:
            node, is_ahead = child, length > 0
            copy(successor, state)
            derive(space, state)
            if _has_targets(guide, state, matches(space.goal, 0, state)):
                return _trace(nodes, node, path)
        length *= is_new
        action, needs_plan = -1, is_new and not is_ahead
        while action < 0:
            if needs_plan:
                registers[EFFORT] -= 1
                if registers[EFFORT] < 0:
                    return -1
                length, needs_plan, is_ahead = relaxed_plan(guide, state), False, False
                if registers[ASSUMED]:
                    for at in range(min(length, len(path))):
                        path[at] = action_of[steps[at]]
                    return min(length, len(path))
                estimate = 0.0
                for at in range(length):
                    estimate += own[action_of[steps[at]]]
                key = 1 + int(min(64 * estimate / dials[UNIT], 1e15))
                if length >= 0 and heap_room(edges):
                    push(edges, 3 * key, node << 32)
            for at in range(length):
                applicable[at] = is_applicable(space, action_of[steps[at]], state)
                if applicable[at] and not is_ahead and heap_room(edges):
                    push(edges, 2 * key, node << 32 | action_of[steps[at]] + 1)
            action = _next_step(guide, effects, state, applicable[: max(0, length)])
            parent, length = node, (length - 1) * (action >= 0)
            if action >= 0:
                break
            if is_ahead and (not edges[0] or key <= top_key(edges)):
                needs_plan = True
            elif not edges[0]:
                return -1
            else:
                rank, parent, is_ahead = top_key(edges), top_payload(edges) >> 32, False
                action = (top_payload(edges) & 0x7FFFFFFF) - 1
                pop(edges)
                load(nodes, parent, state)
                derive(space, state)
                count = list_applicable(space, state, applicable) if action < 0 else 0
                for other in applicable[: min(count, heap_room(edges))]:
                    delay = int(64 * jitter(int(dials[SALT]), other))
                    push(edges, rank + delay, parent << 32 | other + 1)
        apply(space, action, state, successor)
    return -1


@jitable
def _has_targets(guide: Guide, state: Ints, is_goal: bool) -> bool:
    for atom in guide.targets[: guide.registers[TARGETS]]:
        if not (is_goal if atom == guide.relaxation.goal else holds(state, atom)):
            return False
    return True


@jitable
def _trace(nodes: Nodes, last: int, path: Ints) -> int:
    length, node = 0, last
    while node > 0:
        length, node = length + 1, nodes.parents[node]
    for at in range(length if length <= len(path) else 0):
        path[length - 1 - at], last = nodes.actions[last], nodes.parents[last]
    return length if length <= len(path) else -1


@jitable
def _next_step(guide: Guide, effects: Rows, state: Ints, applies: Ints) -> int:
    """Take out of the relaxed plan a step that spoils no other, or else the first. Its action."""
    needs, steps, demand, chosen = guide.relaxation.needs, guide.steps, guide.demand, -1
    for at in range(len(applies)):
        if applies[at]:
            spoiled = 0
            for lit in effects.row(guide.relaxation.action_of[steps[at]]):
                spoiled += demand[lit ^ 1] * holds(state, lit ^ 1)
            for need in range(needs.starts[steps[at]], needs.starts[steps[at] + 1]):
                spoiled -= not guide.labels.persists[need]
            if spoiled <= 0 or at == 0:
                chosen = at
            if spoiled <= 0:
                break
    if chosen < 0:
        return -1
    operator = steps[chosen]
    for atom in needs.row(operator):
        demand[atom] -= 1
    copy(steps[chosen + 1 : len(applies)], steps[chosen:])
    return int(guide.relaxation.action_of[operator])
