"""Actions of which one can come first, in some order of any plan from a state (Valmari 1989).

The set is what a graph reaches from one unmet goal. The graph's nodes are the actions, and for each
literal its *makers*, without which it cannot come true, and its *users*, which rely on it.
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import jitable
from satplan.task import Task
from satplan.verify.checker.closed_set.states import Space

_REACHED, _APPLIES = 1, 2


class Graph(NamedTuple):
    edges: Rows
    """By node. Those of an action count only where it applies."""
    marks: Ints
    """By node, and zero between uses."""
    reached: Ints


def make_graph(task: Task, is_used: bool) -> Graph:
    """Actions come first, then the makers of each literal, then its users."""
    if not is_used:
        return Graph(Rows.of([]), np.zeros(0, np.int8), np.zeros(0, np.int32))
    makers, users, size = (task.num_actions + 2 * task.num_facts * i for i in range(3))
    sets, needs, reads = task.possible_effects, task.preconditions, task.effect_conditions
    parts, heads = task.rules.bodies.items, 2 * task.rules.heads[task.rules.bodies.owners]
    edges = [
        (sets.owners, makers + (sets.items ^ 1)),
        (sets.owners, users + (sets.items ^ 1)),
        (makers + sets.items, sets.owners),
        (users + needs.items, needs.owners),
    ]
    for sign in 0, 1:
        edges += [
            (reads.owners, makers + (reads.items ^ sign)),
            (users + (reads.items ^ sign), reads.owners),
            (makers + (heads ^ sign), makers + (parts ^ sign)),
            (users + (parts ^ sign), users + (heads ^ sign)),
        ]
    sources, targets = map(np.concatenate, zip(*edges, strict=True))
    return Graph(
        Rows.grouped(sources, targets, size), np.zeros(size, np.int8), np.zeros(size, np.int32)
    )


@jitable
def keep_stubborn(graph: Graph, space: Space, count: int) -> int:
    """Reduce the `count` actions in `space.applicable` to the stubborn ones, and count those."""
    marks, reached, num_actions = graph.marks, graph.reached, len(space.weights)
    seed = _unmet(marks[num_actions:], space.holds, space.goal)
    if seed < 0:
        return count
    for action in space.applicable[:count]:
        marks[action] = _APPLIES
    size, done, missing = _reach(graph, num_actions + seed, 0), 0, count
    while done < size and missing:
        node = reached[done]
        done += 1
        if node < num_actions and not marks[node] & _APPLIES:
            lit = _unmet(marks[num_actions:], space.holds, space.preconditions.row(node))
            if lit >= 0:  # if not, the action changes nothing
                size = _reach(graph, num_actions + lit, size)
        else:
            missing -= node < num_actions
            for other in graph.edges.row(node):
                size = _reach(graph, other, size)
    kept = 0
    for action in space.applicable[:count]:
        space.applicable[kept] = action
        kept += marks[action] & _REACHED
        marks[action] = 0
    for node in reached[:size]:
        marks[node] = 0
    return kept


@jitable
def _reach(graph: Graph, node: int, size: int) -> int:
    if graph.marks[node] & _REACHED:
        return size
    graph.marks[node] |= _REACHED
    graph.reached[size] = node
    return size + 1


@jitable
def _unmet(marks: Ints, holds: Bools, literals: Ints) -> int:
    """One that is false, or -1. Any will do, but one whose makers are reached adds nothing."""
    chosen = -1
    for lit in literals:
        if not holds[lit]:
            if marks[lit]:
                return int(lit)
            chosen = lit if chosen < 0 else min(chosen, lit)
    return chosen
