"""Collects the states that are within the bounds, cheapest first.

This is not the A* of `search`: the set must be closed under the checker's own successors and
tables, which forget fluents and allow no pruning, and no state may be expanded twice.
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel
from satplan.search import nodes as store
from satplan.search.nodes import (
    Nodes,
    add_node,
    doubled,
    hash_state,
    node_in,
    probe,
    register,
    room,
)
from satplan.verify.checker.states import (
    Space,
    Tables,
    apply,
    inspect,
    is_goal,
    is_out_of_bounds,
    list_applicable,
)

PAUSED, CLOSED, _FULL = -1, -2, -3
"""What `run` returns when it has met no goal."""

_MEMBERS, _FUEL = range(2)
_OPEN = -1


class _Frontier(NamedTuple):
    nodes: Nodes
    spent: Ints
    numbers: Ints
    """Each node's number in the closed set, or `_OPEN`."""
    heap: Ints
    counters: Ints
    pair: Ints
    """A successor, and then the state that it came from."""


class Exploration:
    def __init__(self, space: Space, tables: Tables) -> None:
        capacity, width = 256, len(space.start)
        self._space = space
        self._frontier = _Frontier(
            store.new_nodes(width, capacity),
            np.zeros(capacity, np.int64),
            np.full(capacity, _OPEN, np.int32),
            new_heap(capacity),
            np.zeros(2, np.int64),
            np.zeros(2 * width, np.int64),
        )
        self.use(tables)

    def use(self, tables: Tables) -> None:
        """Go on with other tables, which must rule out all that the earlier ones did."""
        self._tables = tables
        self._call = _advance.bind(self._space, tables, self._frontier)

    @property
    def size(self) -> int:
        return int(self._frontier.counters[_MEMBERS])

    def run(self, successors: int) -> int:
        """Generate about this many successors. Returns a goal node, `PAUSED` or `CLOSED`."""
        self._frontier.counters[_FUEL] = successors
        while (outcome := self._call.run()) == _FULL:
            old = self._frontier
            if heap_room(old.heap) < room(old.nodes):
                self._frontier = old._replace(heap=doubled(old.heap))
            else:
                nodes, numbers = store.with_more_room(old.nodes), doubled(old.numbers)
                self._frontier = old._replace(
                    nodes=nodes, spent=doubled(old.spent), numbers=numbers
                )
            self.use(self._tables)
        return outcome

    def sample(self, rng: np.random.Generator) -> Ints:
        """The fluents that are true in some state that waits to be expanded."""
        heap, layout, variables = self._frontier.heap, self._space.layout, self._space.variables
        words = self._space.start
        if heap[0]:
            node = heap[2 * rng.integers(1, heap[0] + 1) + 1]
            words = self._frontier.nodes.states[node * len(words) :]
        values = words[layout.words] >> layout.shifts & layout.masks
        return np.asarray(variables.items[(variables.starts[:-1] + values - 1)[values > 0]])

    def path_to(self, node: int) -> list[int]:
        nodes = self._frontier.nodes
        return [int(action) for action in nodes.actions[store.path_to(nodes, node)]]

    def tree(self) -> tuple[Ints, Ints]:
        """The parent and the action of each member but the first."""
        nodes = self._frontier.nodes
        numbers = self._frontier.numbers[: nodes.count_[0]]
        members = np.flatnonzero(numbers > 0)
        ordered = np.empty_like(members)
        ordered[numbers[members] - 1] = members
        return numbers[nodes.parents[ordered]], nodes.actions[ordered]


@Kernel
def _advance(space: Space, tables: Tables, frontier: _Frontier) -> int:
    nodes, spent, numbers, heap, counters, pair = frontier
    width = nodes.width
    if not nodes.count_[0]:
        digest = hash_state(space.start, width, 0)
        slot = probe(nodes, space.start, digest, digest)
        register(nodes, add_node(nodes, space.start, 0, 0), digest, slot)
        push(heap, 0, 0)
    while heap[0]:
        if counters[_FUEL] <= 0:
            return PAUSED
        counters[_FUEL] -= 1
        node = top_payload(heap)
        for word in range(width):
            pair[width + word] = nodes.states[node * width + word]
        # The tables may have improved since the node was queued. The start is always a member.
        if top_key(heap) > spent[node] or (
            node > 0 and is_out_of_bounds(space, tables, pair, width, spent[node])
        ):
            pop(heap)
            continue
        inspect(space, pair, width)
        count = list_applicable(space)
        if count > room(nodes) or count > heap_room(heap):
            return _FULL
        pop(heap)
        numbers[node] = counters[_MEMBERS]
        counters[_MEMBERS] += 1
        counters[_FUEL] -= count
        for i in range(count):
            action = space.applicable[i]
            apply(space, pair, width, action, 0)
            total, digest = spent[node] + space.weights[action], hash_state(pair, width, 0)
            slot = probe(nodes, pair, digest, digest)
            child = node_in(nodes, slot)
            if child < 0:
                if is_out_of_bounds(space, tables, pair, 0, total):
                    continue
                child = add_node(nodes, pair, node, action)
                register(nodes, child, digest, slot)
                numbers[child] = _OPEN
            elif spent[child] <= total:
                continue
            spent[child], nodes.parents[child], nodes.actions[child] = total, node, action
            push(heap, total, child)
        if is_goal(space, pair, width):
            return node
    return CLOSED
