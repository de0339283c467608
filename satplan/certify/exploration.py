"""Collects the states that are within the bounds, cheapest first, in the checker's own terms."""

from typing import NamedTuple

import numpy as np

from satplan.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.native import Kernel
from satplan.proof.states import (
    Space,
    Tables,
    apply,
    find,
    inspect,
    is_goal,
    is_out_of_bounds,
    list_applicable,
)
from satplan.rows import Ints
from satplan.search.nodes import doubled

PAUSED, CLOSED, _FULL = -1, -2, -3
"""What `run` returns when it has met no goal."""

_COUNT, _MEMBERS, _FUEL = range(3)
_OPEN = -1


class _Nodes(NamedTuple):
    states: Ints
    spent: Ints
    parents: Ints
    actions: Ints
    numbers: Ints
    """Each node's number in the closed set, or `_OPEN`."""
    slots: Ints
    heap: Ints
    counters: Ints


class Exploration:
    def __init__(self, space: Space, tables: Tables) -> None:
        capacity, self._space = 256, space
        self._nodes = nodes = _Nodes(
            np.zeros(capacity * len(space.start), np.int64),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, np.int32),
            np.zeros(capacity, np.int32),
            np.full(capacity, _OPEN, np.int32),
            np.full(2 * capacity, -1, np.int32),
            new_heap(capacity),
            np.array([1, 0, 0], np.int64),
        )
        nodes.states[: len(space.start)] = space.start
        _rehash(nodes.slots, nodes.states, 1, len(space.start))
        push(nodes.heap, 0, 0)
        self.use(tables)

    def use(self, tables: Tables) -> None:
        """Go on with other tables, which must rule out all that the earlier ones did."""
        self._tables = tables
        self.call = _advance.bind(self._space, tables, self._nodes)

    @property
    def size(self) -> int:
        return int(self._nodes.counters[_MEMBERS])

    def run(self, successors: int) -> int:
        """Generate about this many successors. Returns a goal node, `PAUSED` or `CLOSED`."""
        self._nodes.counters[_FUEL] = successors
        while (outcome := self.call.run()) == _FULL:
            self._grow()
        return outcome

    def _grow(self) -> None:
        nodes, count = self._nodes, int(self._nodes.counters[_COUNT])
        if heap_room(nodes.heap) < len(nodes.spent) - count:
            self._nodes = nodes._replace(heap=doubled(nodes.heap))
        else:
            slots, width = np.full(2 * len(nodes.slots), -1, np.int32), len(self._space.start)
            _rehash.bind(slots, nodes.states, count, width).sized(20 * count).run()
            by_node = ("states", "spent", "parents", "actions", "numbers")
            larger = {name: doubled(getattr(nodes, name)) for name in by_node}
            self._nodes = nodes._replace(slots=slots, **larger)
        self.use(self._tables)

    def sample(self, rng: np.random.Generator) -> list[int]:
        """The values of the variables in a state that waits to be expanded."""
        heap, layout = self._nodes.heap, self._space.layout
        node = heap[2 * rng.integers(1, heap[0] + 1) + 1] if heap[0] else 0
        words = self._nodes.states[node * len(self._space.start) + layout.words]
        return list(map(int, words >> layout.shifts & layout.masks))

    def path_to(self, node: int) -> list[int]:
        actions = []
        while node:
            actions.append(int(self._nodes.actions[node]))
            node = int(self._nodes.parents[node])
        return actions[::-1]

    def tree(self) -> tuple[Ints, Ints]:
        """The parent and the action of each member but the first."""
        nodes = self._nodes
        numbers = nodes.numbers[: nodes.counters[_COUNT]]
        members = np.flatnonzero(numbers > 0)
        ordered = np.empty_like(members)
        ordered[numbers[members] - 1] = members
        return numbers[nodes.parents[ordered]], nodes.actions[ordered]


@Kernel
def _rehash(slots: Ints, states: Ints, count: int, width: int) -> int:
    for node in range(count):
        slots[find(slots, states, node * width, width)] = node
    return 0


@Kernel
def _advance(space: Space, tables: Tables, nodes: _Nodes) -> int:
    states, spent, heap, counters = nodes.states, nodes.spent, nodes.heap, nodes.counters
    width = len(space.start)
    while heap[0]:
        if counters[_FUEL] <= 0:
            return PAUSED
        counters[_FUEL] -= 1
        node = top_payload(heap)
        # The tables may have improved since the node was queued. The start is always a member.
        if top_key(heap) > spent[node] or (
            node > 0 and is_out_of_bounds(space, tables, states, node * width, spent[node])
        ):
            pop(heap)
            continue
        inspect(space, states, node * width)
        count = list_applicable(space)
        if count >= len(spent) - counters[_COUNT] or count > heap_room(heap):
            return _FULL
        pop(heap)
        nodes.numbers[node] = counters[_MEMBERS]
        counters[_MEMBERS] += 1
        counters[_FUEL] -= count
        for i in range(count):
            action, fresh = space.applicable[i], counters[_COUNT]
            apply(space, states, node * width, action, fresh * width)
            total = spent[node] + space.weights[action]
            slot = find(nodes.slots, states, fresh * width, width)
            child = nodes.slots[slot]
            if child < 0:
                if is_out_of_bounds(space, tables, states, fresh * width, total):
                    continue
                child = nodes.slots[slot] = fresh
                nodes.numbers[child] = _OPEN
                counters[_COUNT] += 1
            elif spent[child] <= total:
                continue
            spent[child], nodes.parents[child], nodes.actions[child] = total, node, action
            push(heap, total, child)
        if is_goal(space, states, node * width):
            return node
    return CLOSED
