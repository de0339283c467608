"""Goal distances in one of the checker's projections, under costs that others have left over."""

from typing import NamedTuple

import numpy as np

from satplan.heap import new_heap, pop, push, top_key, top_payload
from satplan.native import Kernel
from satplan.proof.projections import MAX_ENTRY, UNREACHABLE, Projection
from satplan.rows import Bools, Ints, Rows

MAX_STATES = 2**16
MAX_TRANSITIONS = 2**20

_CAP, _FOCUS = range(2)


class Ledger(NamedTuple):
    """What all abstractions share."""

    unspent: Ints
    """By action: the cost that no table has claimed yet."""
    shares: Ints
    distances: Ints
    """These two describe the last table."""
    dials: Ints
    heap: Ints

    @staticmethod
    def of(weights: Ints) -> "Ledger":
        return Ledger(
            weights.copy(),
            np.zeros_like(weights),
            np.zeros(MAX_STATES, np.int64),
            np.zeros(2, np.int64),
            new_heap(MAX_STATES + MAX_TRANSITIONS),
        )


class _Graph(NamedTuple):
    is_goal: Bools
    is_reached: Bools
    sources: Rows
    """By target, from reachable states only."""
    actions: Ints


class Abstraction:
    def __init__(self, pattern: tuple[int, ...], projection: Projection, ledger: Ledger) -> None:
        self.pattern = pattern
        self._ledger = ledger
        size, room = len(projection.is_goal), len(projection.actions)
        sources = Rows(np.zeros(size + 2, np.int32), np.empty(room, np.int32))
        graph = _Graph(projection.is_goal, np.zeros(size, bool), sources, np.empty(room, np.int32))
        self.num_transitions = _reverse.bind(projection, graph).sized(5 * room).run()
        self._measure = _measure.bind(graph, ledger).sized(20 * room)
        self._charge = _charge.bind(graph, ledger).sized(20 * room)
        self._is_reached = graph.is_reached

    def distance(self, state: int, cap: int, perimeter: bool) -> int:
        """The state's distance from the goal. Leaves a table of all, cut off at `cap`.

        With `perimeter` the cut-off is this state's own distance, which saves costs for others.
        """
        self._ledger.dials[_CAP] = cap
        self._ledger.dials[_FOCUS] = state if perimeter else -1
        self._measure.run()
        return int(self._ledger.distances[state])

    def saturate(self) -> Ints | None:
        """Take from the ledger what the last table needs. Returns the table, unless it is zero."""
        if not self._charge.run():
            return None
        return self._ledger.distances[: len(self._is_reached)].copy()

    def marked(self, table: Ints) -> Ints:
        return np.where(self._is_reached, table, UNREACHABLE)


@Kernel
def _reverse(projection: Projection, graph: _Graph) -> int:
    """Find the reachable states, and sort their transitions by target."""
    sources, targets = projection.sources, projection.targets
    is_reached, starts = graph.is_reached, graph.sources.starts
    is_reached[projection.start] = grew = True
    while grew:
        grew = False
        for i in range(len(sources)):
            if is_reached[sources[i]] and not is_reached[targets[i]]:
                is_reached[targets[i]] = grew = True
    for i in range(len(sources)):
        starts[targets[i] + 2] += is_reached[sources[i]]
    for state in range(1, len(starts)):
        starts[state] += starts[state - 1]
    for i in range(len(sources)):
        if is_reached[sources[i]]:
            place = starts[targets[i] + 1]
            starts[targets[i] + 1] += 1
            graph.sources.items[place], graph.actions[place] = sources[i], projection.actions[i]
    return int(starts[len(starts) - 1])


@Kernel
def _measure(graph: _Graph, ledger: Ledger) -> int:
    distances, heap, cap = ledger.distances, ledger.heap, ledger.dials[_CAP]
    heap[0] = 0
    for state in range(len(graph.is_goal)):
        distances[state] = cap if graph.is_reached[state] else 0
        if graph.is_goal[state] and graph.is_reached[state]:
            distances[state] = 0
            push(heap, 0, state)
    while heap[0]:
        distance, state = top_key(heap), top_payload(heap)
        pop(heap)
        if state == ledger.dials[_FOCUS]:
            for other in range(len(graph.is_goal)):
                distances[other] = min(distances[other], distance)
            break
        if distance == distances[state]:
            for i in range(graph.sources.starts[state], graph.sources.starts[state + 1]):
                source, longer = graph.sources.items[i], distance + ledger.unspent[graph.actions[i]]
                if longer < distances[source]:
                    distances[source] = longer
                    push(heap, longer, source)
    return 0


@Kernel
def _charge(graph: _Graph, ledger: Ledger) -> int:
    """Returns whether the table has an entry other than zero."""
    distances, shares, starts = ledger.distances, ledger.shares, graph.sources.starts
    largest = 0
    for state in range(len(graph.is_goal)):
        largest = max(largest, distances[state])
    if not largest:
        return 0
    for action in range(len(shares)):
        shares[action] = -MAX_ENTRY
    for state in range(len(graph.is_goal)):
        for i in range(starts[state], starts[state + 1]):
            drop = distances[graph.sources.items[i]] - distances[state]
            shares[graph.actions[i]] = max(shares[graph.actions[i]], drop)
    for action in range(len(shares)):
        if shares[action] == -MAX_ENTRY:
            shares[action] = 0
        ledger.unspent[action] = min(ledger.unspent[action] - shares[action], MAX_ENTRY)
    return 1
