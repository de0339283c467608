"""Walking through the plans that revisit no state, depth first.

What may follow depends on the whole path, so paths cannot be merged. Counting simple paths is
#P-complete (Valiant 1979), and this takes time in proportion to their number.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import total_too_high
from satplan.enumeration.plan_graph import PlanGraph
from satplan.enumeration.plan_set import PlanSet
from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, jitable

_DEPTH, _COUNT, _BUDGET = range(3)
"""The count grows by at most one in a step, so it cannot outgrow 64 bits."""


class _Walk(NamedTuple):
    moves: Rows
    """By node: the targets of its edges."""
    actions: Ints
    """Like `moves.items`."""
    costs: Ints
    min_length: int
    is_goal: Ints
    places: Ints
    latest: Ints
    dearest: Ints
    """By node: the most moves, and the most cost, with which the goal is still within bounds."""
    registers: Ints
    nodes: Ints
    cursors: Ints
    spent: Ints
    counts_before: Ints
    """These four are by depth."""
    is_visited: Ints
    times_taken: Ints
    plans_with: Ints


def count_simple_paths(
    plans: PlanSet, graph: PlanGraph, most_steps: float
) -> Iterator[tuple[int, Ints | None]]:
    """Every few tens of milliseconds, the plans so far; at the end, how many have each action."""
    length, cost, leaving = plans.length, plans.cost, graph.leaving
    walk = _Walk(
        leaving.with_items(graph.edges.targets[leaving.items]),
        graph.edges.actions[leaving.items],
        cost.weights,
        plans.question.min_length,
        graph.is_goal.astype(np.int64),
        graph.places,
        length.most - graph.to_goal(length.weights).distance,
        cost.most - graph.to_goal(cost.weights).distance,
        np.zeros(3, np.int64),
        *(np.zeros(graph.num_nodes, np.int64) for _ in range(5)),
        *(np.zeros(len(cost.weights), np.int64) for _ in range(2)),
    )
    walk.is_visited[walk.places[0]] = 1
    walk.registers[_COUNT] = graph.is_goal[0] and not walk.min_length
    call, steps = _advance.bind(walk), 0
    while walk.registers[_DEPTH] >= 0 and steps < most_steps:
        budget = tuning.COMPILED_WALK if call.is_compiled else tuning.INTERPRETED_WALK
        walk.registers[_BUDGET] = budget
        steps += budget
        if call.run() and cost.is_capped:
            raise total_too_high()
        yield int(walk.registers[_COUNT]), walk.plans_with if walk.registers[_DEPTH] < 0 else None


@Kernel
def _advance(walk: _Walk) -> int:
    """Returns how many paths were too dear."""
    depth, too_dear = walk.registers[_DEPTH], 0
    for _ in range(walk.registers[_BUDGET]):
        if depth < 0:
            break
        edge = walk.cursors[depth]
        if edge == walk.moves.starts[walk.nodes[depth] + 1]:
            _leave(walk, depth)
            depth -= 1
            continue
        walk.cursors[depth] += 1
        node, spent = walk.moves.items[edge], walk.spent[depth] + walk.costs[walk.actions[edge]]
        if walk.is_visited[walk.places[node]] or depth >= walk.latest[node]:
            continue
        if spent > walk.dearest[node]:
            too_dear += 1
        else:
            depth += 1
            walk.nodes[depth], walk.spent[depth] = node, spent
            walk.cursors[depth] = walk.moves.starts[node]
            walk.counts_before[depth] = walk.registers[_COUNT]
            walk.is_visited[walk.places[node]] = 1
            walk.times_taken[walk.actions[edge]] += 1
            if depth >= walk.min_length:
                walk.registers[_COUNT] += walk.is_goal[node]
    walk.registers[_DEPTH] = depth
    return too_dear


@jitable
def _leave(walk: _Walk, depth: int) -> None:
    """An action is credited with the plans below its first occurrence on the path."""
    walk.is_visited[walk.places[walk.nodes[depth]]] = 0
    if depth:
        action = walk.actions[walk.cursors[depth - 1] - 1]
        walk.times_taken[action] -= 1
        if walk.times_taken[action] == 0:
            walk.plans_with[action] += walk.registers[_COUNT] - walk.counts_before[depth]
