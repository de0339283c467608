"""The A* kernel (Hart, Nilsson and Raphael 1968), with reopening and side bounds.

It minimises the sum of `weights`. It runs in slices, between which the caller may lower the bound
and improve the heuristic: an estimate is taken again when its node comes up, if it is out of date.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, total_too_high
from satplan.rows import Ints
from satplan.runtime.heap import heap_room, new_heap, pop, top_key
from satplan.runtime.native import Kernel, copy, jitable, prefetch
from satplan.search import driver
from satplan.search.nodes import (
    Nodes,
    add_node,
    enqueue,
    first_node,
    hash_state,
    load,
    new_nodes,
    node_in,
    probe,
    register,
    room,
)
from satplan.search.space import StateSpace, apply, derive, extra_cost, list_applicable, matches
from satplan.task import MAX_TOTAL

BOUND, BOUND_USED = driver.FIRST_OWN, driver.FIRST_OWN + 1
"""Only paths of a weight below BOUND are sought. BOUND_USED is set once a bound has cut."""

NO_BOUND = MAX_TOTAL + 1
"""Above every key. Weights from `MAX_TOTAL` up share one key, at which the search gives up."""

CLOSED = -1


@jitable
def _never(_data: int, _nodes: Nodes, _g: Ints, _version: Ints, _node: int) -> bool:
    return False


class Heuristic(NamedTuple):
    estimate: Callable[[Any, Ints], int]
    """Of `data` and a packed state: a lower bound on the weight still to come, or `DEAD_END`."""
    data: Any


class Pruning(NamedTuple):
    select: Callable[[Any, Ints, Ints, int], int]
    """Of `data`, a state, its applicable actions and their number: keep some, and count them."""
    data: Any
    canonicalize: Callable[[Any, Ints], None]
    """Of `equivalence` and a state: replace the state by an equivalent one."""
    equivalence: Any
    is_dominated: Callable[[Any, Nodes, Ints, Ints, int], bool] = _never
    """Of `dominance`, a search's nodes, `g` and `version`, and a node that was just reached. It
    may close that node or others, in favour of ones that are at least as good."""
    dominance: Any = 0


class SideBounds(NamedTuple):
    """Limits on what the weights do not measure; -1 for none."""

    max_length: int = -1
    is_exact: bool = False
    max_cost: int = -1
    costs: Ints = np.zeros(0, np.int64)
    world: Ints = np.zeros(0, np.int64)
    """If not empty, no path may visit two states that agree on these bits."""
    lightest: int = 0
    heaviest: int = 1
    """The range of the weights, which turns estimates of weight into lengths and back."""
    step_action: int = -1
    """The action that opens a parallel step: it adds no length and revisits nothing."""
    weighs_cost: bool = False
    """Whether the part of a cost that depends on the state adds to the weight."""


class Search(NamedTuple):
    space: StateSpace
    weights: Ints
    """By action. An action of negative weight is switched off."""
    heuristic: Heuristic
    pruning: Pruning
    sides: SideBounds
    registers: Ints
    nodes: Nodes
    g: Ints
    h: Ints
    version: Ints
    """By node: that of the heuristic that gave `h`, or `CLOSED`."""
    depth: Ints
    spent: Ints
    """These two are used only if their side bound is set."""
    open: Ints
    state: Ints
    successor: Ints
    applicable: Ints
    batch: Ints
    """Successors that wait to be looked up: each an action, a hash and a state."""


@jitable
def _zero(_data: int, _state: Ints) -> int:
    return 0


@jitable
def _keep_all(_data: int, _state: Ints, _actions: Ints, count: int) -> int:
    return count


@jitable
def _keep_state(_data: int, _state: Ints) -> None:
    return


BLIND = Heuristic(_zero, 0)
NO_PRUNING = Pruning(_keep_all, 0, _keep_state, 0)
NO_SIDE_BOUNDS = SideBounds()


def new_search(
    space: StateSpace,
    weights: Ints,
    heuristic: Heuristic,
    pruning: Pruning,
    sides: SideBounds = NO_SIDE_BOUNDS,
    capacity: int = 256,
) -> Search:
    return Search(
        space,
        weights,
        heuristic,
        pruning,
        sides,
        registers=np.array([0, 0, 0, NO_BOUND, 0], np.int64),
        nodes=new_nodes(space.width, capacity),
        g=np.empty(capacity, np.int64),
        h=np.empty(capacity, np.int64),
        version=np.empty(capacity, np.int16),
        depth=np.empty(capacity, np.int32),
        spent=np.empty(capacity, np.int64),
        open=new_heap(capacity),
        state=space.start.copy(),
        successor=space.start.copy(),
        applicable=np.zeros(len(weights) + 1, np.int32),
        batch=np.zeros(tuning.PREFETCHED * (space.width + 2), np.int64),
    )


class AStar(driver.GuidedDriver[Search]):
    """Each node keeps the best estimate that any heuristic has given it."""

    def __init__(self, search: Search) -> None:
        super().__init__(_ADVANCE, search, search.registers)

    def rooms(self) -> dict[tuple[str, ...], int]:
        nodes, sides = self.data.nodes, self.data.sides
        used = ("depth",) * (sides.max_length >= 0) + ("spent",) * (sides.max_cost >= 0)
        return {
            ("nodes", "g", "h", "version", *used): room(nodes),
            ("open",): heap_room(self.data.open),
        }

    def run(self, budget: int) -> None:
        super().run(budget)
        is_exhausted = self.ending is driver.Ending.EXHAUSTED
        if is_exhausted and self.lower_bound == MAX_TOTAL < self.registers[BOUND]:
            self.give_up()

    def give_up(self) -> None:
        """The answer depends on too high a total. With numbers, an exact search can take over."""
        if not (arithmetic := self.data.space.numbers.data):
            raise total_too_high()
        arithmetic.inexact[0] = 1

    @property
    def lower_bound(self) -> int:
        """On the weight of every plan that is below the bound."""
        return top_key(self.data.open) if self.data.open[0] else 0


@jitable
def advance(search: Search) -> int:
    """Search until the budget is used up. Returns the goal node of a best plan, or why not."""
    space, nodes, registers, sides = search.space, search.nodes, search.registers, search.sides
    state, successor, pruning = search.state, search.successor, search.pruning
    while True:
        node, count = -1, 1  # the root is generated like a successor, by no action
        if nodes.count_[0]:
            if not search.open[0]:
                return driver.EXHAUSTED
            if top_key(search.open) >= min(registers[BOUND], MAX_TOTAL):
                registers[BOUND_USED] = 1
                return driver.EXHAUSTED
            if registers[driver.BUDGET] <= 0:
                return driver.PAUSED
            registers[driver.BUDGET] -= 1
            node = first_node(search.open)
            if search.version[node] == CLOSED:
                pop(search.open)
                continue
            load(nodes, node, state)
            if search.version[node] != registers[driver.VERSION]:
                pop(search.open)
                _open(search, node, state)
                continue
            derive(space, state)
            may_end = not sides.is_exact or search.depth[node] == sides.max_length
            if may_end and matches(space.goal, 0, state):
                return node
            count = list_applicable(space, state, search.applicable)
            if count > room(nodes) or count > heap_room(search.open):
                return driver.FULL
            count = pruning.select(pruning.data, state, search.applicable, count)
            pop(search.open)
            search.version[node] = CLOSED
            registers[driver.EXPANDED] += 1
        for first in range(0, count, tuning.PREFETCHED):
            for i in range(_generate(search, node, first, min(count, first + tuning.PREFETCHED))):
                at = i * (space.width + 2)
                copy(search.batch[at + 2 :][: space.width], successor)
                child = _reach(search, node, search.batch[at], search.batch[at + 1])
                if child >= 0 and not pruning.is_dominated(
                    pruning.dominance, nodes, search.g, search.version, child
                ):
                    registers[driver.BUDGET] -= 1
                    _open(search, child, successor)


_ADVANCE = Kernel(advance)


@jitable
def _generate(search: Search, parent: int, first: int, last: int) -> int:
    """Fill the batch. The table's slots are fetched meanwhile, which hides most cache misses."""
    space, successor, table = search.space, search.successor, search.nodes.table
    salt = search.depth[parent] + 1 if search.sides.is_exact and parent >= 0 else 0
    count = 0
    for action in search.applicable[first:last]:
        if parent < 0:
            copy(space.start[: space.width], successor)
        elif search.weights[action] >= 0:
            apply(space, action, search.state, successor)
            search.pruning.canonicalize(search.pruning.equivalence, successor)
        else:
            continue
        depth = salt - (salt > 0 and action == search.sides.step_action)
        digest = hash_state(successor, space.width, depth)
        prefetch(table, digest & (len(table) - 1))
        at = count * (space.width + 2)
        search.batch[at] = action
        search.batch[at + 1] = digest
        copy(successor[: space.width], search.batch[at + 2 :])
        count += 1
    return count


@jitable
def _reach(search: Search, parent: int, action: int, digest: int) -> int:
    """Record a path to `search.successor`. Returns its node, or -1 if the path is of no use."""
    nodes, sides, state = search.nodes, search.sides, search.successor
    counts_length, counts_cost = sides.max_length >= 0, sides.max_cost >= 0
    g = depth = spent = 0
    if parent >= 0:
        extra = extra_cost(search.space, action, search.state)
        g = search.g[parent] + search.weights[action] + extra * sides.weighs_cost
        depth = search.depth[parent] + (action != sides.step_action) if counts_length else 0
        spent = search.spent[parent] + sides.costs[action] + extra if counts_cost else 0
    if (counts_length and depth > sides.max_length) or (counts_cost and spent > sides.max_cost):
        search.registers[BOUND_USED] = 1
        return -1

    if len(sides.world):  # what may follow depends on the whole path, so no two paths merge
        if action != sides.step_action and _was_visited(nodes, parent, state, sides.world):
            search.registers[BOUND_USED] = 1
            return -1
        node = add_node(nodes, state, parent, action)
    else:
        slot = probe(nodes, state, digest, digest)
        while node_in(nodes, slot) >= 0:
            node = node_in(nodes, slot)
            longer = depth - search.depth[node] if counts_length else 0
            dearer = spent - search.spent[node] if counts_cost else 0
            if (longer == 0 or (longer > 0 and not sides.is_exact)) and dearer >= 0:
                if g >= search.g[node]:
                    return -1
                if longer == 0 and dearer == 0:
                    search.g[node] = g
                    nodes.parents[node] = parent
                    nodes.actions[node] = action
                    return node
            slot = probe(nodes, state, digest, slot + 1)
        node = add_node(nodes, state, parent, action)
        register(nodes, node, digest, slot)
    search.g[node] = g
    search.h[node] = 0
    search.version[node] = CLOSED
    if counts_length:
        search.depth[node] = depth
    if counts_cost:
        search.spent[node] = spent
    return node


@jitable
def _was_visited(nodes: Nodes, node: int, state: Ints, world: Ints) -> bool:
    while node >= 0:
        differs = 0
        for word in range(nodes.width):
            differs |= (nodes.states[node * nodes.width + word] ^ state[word]) & world[word]
        if not differs:
            return True
        node = nodes.parents[node]
    return False


@jitable
def _open(search: Search, node: int, state: Ints) -> None:
    """Bring a node's estimate up to date, and queue it unless it is out of bounds."""
    registers, sides = search.registers, search.sides
    if search.version[node] != registers[driver.VERSION]:
        estimate = search.heuristic.estimate(search.heuristic.data, state)
        search.h[node] = max(search.h[node], estimate)
    search.version[node] = CLOSED
    h = search.h[node]
    if h >= DEAD_END:
        return
    f = search.g[node] + h
    if sides.max_length >= 0:
        moves_left = sides.max_length - search.depth[node]
        if (h + sides.heaviest - 1) // sides.heaviest > moves_left:
            registers[BOUND_USED] = 1
            return
        if sides.is_exact:
            f = max(f, search.g[node] + min(moves_left, 2**20) * sides.lightest)
    f = min(f, MAX_TOTAL)
    if f >= registers[BOUND]:
        registers[BOUND_USED] = 1
        return
    search.version[node] = registers[driver.VERSION]
    enqueue(search.open, node, f, h)
