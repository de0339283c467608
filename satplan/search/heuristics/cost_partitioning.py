"""Saturated cost partitioning: each projection in turn takes just the costs that it can use.

What one projection leaves goes to the next, so their goal distances may be added up. A projection
may even give cost back, for an action that only ever leads away from its goal.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.heap import pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, bit, fill, jitable, lowest_bit, prefetch, reserve
from satplan.search.heuristics.projection import GOAL, MAX_STATES, MAX_USES, Pool

UNREACHABLE = 2**60
"""Far above a path through `MAX_STATES` states whose every step costs `MAX_DISTANCE`."""
MAX_DISTANCE = 2**29
"""Capping distances keeps them consistent, and lets two passes share a 32-bit entry."""
COLUMNS = 16
"""Cost partitionings kept. Their entries for one abstract state fill a cache line."""


class Saturator(NamedTuple):
    remaining: Ints
    """By action: the cost that no projection has taken yet."""
    distances: Ints
    """By state, after `saturate`: the cost to its goal, or `UNREACHABLE`."""
    shares: Ints
    """By label, after `saturate`: the least cost that keeps those distances."""
    next_hop: Ints
    """By state, after `saturate`: its successor on a cheapest path."""
    heap: Ints


def new_saturator(num_actions: int) -> Saturator:
    return Saturator(
        np.zeros(num_actions, np.int64),
        reserve(MAX_STATES, np.int64),
        reserve(MAX_USES, np.int64),
        reserve(MAX_STATES, np.int32),
        reserve(2 * (tuning.PATTERN_STATES + tuning.PATTERN_TRANSITIONS) + 4, np.int64),
    )


@Kernel
def saturate_in_order(
    pool: Pool, saturator: Saturator, order: Ints, perimeter: Ints, sums: Ints
) -> int:
    """Saturate the projections that `order` lists after its size, adding distances to `sums`.

    `perimeter` gives each of them a state, or -1. Distances beyond that state's are cut down to it,
    which saves cost for later projections (Seipp and Helmert 2019). A dead end's sum becomes -1.
    Returns the largest distance.
    """
    distances = saturator.distances
    largest = 0
    for index in order[1 : order[0] + 1]:
        _find_distances(pool, saturator, index)
        rim = perimeter[index]
        cap = MAX_DISTANCE if rim < 0 else min(distances[rim], MAX_DISTANCE)
        farthest = 0
        for state in range(pool.state_starts[index], pool.state_starts[index + 1]):
            if distances[state] == UNREACHABLE:
                sums[state] = -1
            else:
                distances[state] = min(distances[state], cap)
                sums[state] += distances[state]
                farthest = max(farthest, distances[state])
        _take_shares(pool, saturator, index, farthest)
        largest = max(largest, farthest)
    return largest


@jitable
def _find_distances(pool: Pool, saturator: Saturator, index: int) -> None:
    costs, distances, heap = saturator.shares, saturator.distances, saturator.heap
    fill(costs[pool.label_starts[index] : pool.label_starts[index + 1]], MAX_DISTANCE)
    for use in range(pool.use_starts[index], pool.use_starts[index + 1]):
        label = pool.use_labels[use]
        costs[label] = min(costs[label], saturator.remaining[pool.use_actions[use]])
    # Most costs are soon zero, so states at the current distance wait on a stack, not in the heap.
    stack = len(heap)
    for state in range(pool.state_starts[index], pool.state_starts[index + 1]):
        distances[state] = UNREACHABLE
        if pool.kinds[state] == GOAL:
            distances[state] = 0
            saturator.next_hop[state] = -1
            stack -= 1
            heap[stack] = state
    while stack < len(heap) or heap[0]:
        if stack < len(heap):
            state = heap[stack]
            stack += 1
        else:
            queued_at, state = top_key(heap), top_payload(heap)
            pop(heap)
            if queued_at > distances[state]:
                continue
        here = distances[state]
        for edge in range(pool.arrivals[state], pool.arrivals[state + 1]):
            source, distance = pool.sources[edge], here + costs[pool.labels[edge]]
            if distance < distances[source]:
                distances[source] = distance
                saturator.next_hop[source] = state
                if distance == here:
                    stack -= 1
                    heap[stack] = source
                else:
                    push(heap, distance, source)


@jitable
def _take_shares(pool: Pool, saturator: Saturator, index: int, farthest: int) -> None:
    shares, distances = saturator.shares, saturator.distances
    for label in range(pool.label_starts[index], pool.label_starts[index + 1]):
        shares[label] = 0 if pool.has_loop[label] else -farthest
    if farthest == 0:
        return
    for state in range(pool.state_starts[index], pool.state_starts[index + 1]):
        here = distances[state]
        if here != UNREACHABLE:
            for edge in range(pool.arrivals[state], pool.arrivals[state + 1]):
                label = pool.labels[edge]
                shares[label] = max(shares[label], distances[pool.sources[edge]] - here)
    for use in range(pool.use_starts[index], pool.use_starts[index + 1]):
        saturator.remaining[pool.use_actions[use]] -= shares[pool.use_labels[use]]


class Lookup(NamedTuple):
    """Looks a state up in all the partitionings at once, and takes the best.

    Consecutive states differ in few fluents, so only the projections that see those are read again.
    """

    table: Ints
    """`COLUMNS` entries for each abstract state; all are -1 at a dead end."""
    unit: int
    """What an entry of 1 is worth."""
    seen_by: Rows
    """By fluent: the projections whose state it moves."""
    strides: Ints
    """Like `seen_by.items`: how far."""
    fluents: Ints
    """The packed state that was looked up last. The rest describes that state."""
    states: Ints
    summed: Ints
    """By projection: the state whose entries are in `sums`."""
    sums: Ints
    """By column, and then the number of dead ends."""
    moved: Ints
    rows: NDArray[np.uint32]
    """Pairs of places in `table`. Being unsigned spares the test for a negative index."""


def new_lookup(table: Ints, unit: int, bases: Ints, seen_by: Rows, strides: Ints) -> Lookup:
    entries = table[bases]
    return Lookup(
        table.ravel(),
        unit,
        seen_by,
        strides.astype(np.int64),
        fluents=np.zeros(seen_by.height // 64, np.int64),
        states=bases.astype(np.int64),
        summed=bases.astype(np.int64),
        sums=np.append(entries.sum(axis=0, dtype=np.int64), (entries[:, 0] < 0).sum()),
        moved=np.zeros(len(strides) + len(bases) + 1, np.int32),
        rows=np.zeros(2 * len(bases) + 2, np.uint32),
    )


@jitable
def estimate(lookup: Lookup, state: Ints) -> int:
    return add_up(lookup, follow_fluents(lookup, state))


@jitable
def follow_fluents(lookup: Lookup, state: Ints) -> int:
    """Bring `states` up to date, list in `moved` those that may have changed, and count them."""
    seen_by, count = lookup.seen_by, 0
    for word in range(len(lookup.fluents)):
        changed = state[word] ^ lookup.fluents[word]
        lookup.fluents[word] = state[word]
        while changed:
            fluent = 64 * word + lowest_bit(changed)
            changed ^= bit(fluent)
            sign = 2 * has_bit(state, fluent) - 1
            for i in range(seen_by.starts[fluent], seen_by.starts[fluent + 1]):
                lookup.states[seen_by.items[i]] += sign * lookup.strides[i]
                lookup.moved[count] = seen_by.items[i]
                count += 1
    return count


@jitable
def add_up(lookup: Lookup, count: int) -> int:
    table, sums, rows = lookup.table, lookup.sums, 0
    for index in lookup.moved[:count]:
        new, old = COLUMNS * lookup.states[index], COLUMNS * lookup.summed[index]
        lookup.summed[index] = lookup.states[index]
        prefetch(table, new)
        lookup.rows[rows], lookup.rows[rows + 1] = new, old
        rows += 2 * (new != old)
    for i in range(0, rows, 2):
        sums[COLUMNS] += int(table[lookup.rows[i]] < 0) - int(table[lookup.rows[i + 1]] < 0)
    for column in range(0, COLUMNS, 4):  # four sums stay in registers, where they are vectorised
        a = b = c = d = 0
        for i in range(0, rows, 2):
            new, old = lookup.rows[i] + column, lookup.rows[i + 1] + column
            a += table[new] - table[old]
            b += table[new + 1] - table[old + 1]
            c += table[new + 2] - table[old + 2]
            d += table[new + 3] - table[old + 3]
        sums[column] += a
        sums[column + 1] += b
        sums[column + 2] += c
        sums[column + 3] += d
    if sums[COLUMNS]:
        return DEAD_END
    best = 0
    for column in range(COLUMNS):
        best = max(best, sums[column])
    return min(best, SATURATED // lookup.unit) * lookup.unit
