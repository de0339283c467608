"""Looking a state up in many cost partitionings at once, and taking the best.

Consecutive states differ in few fluents, and only the projections that see those are read again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.analysis.relaxation import DEAD_END, SATURATED
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import bit, jitable, lowest_bit, prefetch

COLUMNS = 16
"""Cost partitionings kept. Their entries for one abstract state fill a cache line."""


class Lookup(NamedTuple):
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


def new_lookup(
    table: Ints, unit: int, bases: Ints, seen_by: Rows, strides: Ints, width: int
) -> Lookup:
    entries = table.reshape(-1, COLUMNS)[bases]
    return Lookup(
        table,
        unit,
        seen_by,
        strides.astype(np.int64),
        fluents=np.zeros(width, np.int64),
        states=bases.astype(np.int64),
        summed=bases.astype(np.int64),
        sums=np.append(entries.sum(axis=0, dtype=np.int64), (entries[:, 0] < 0).sum()),
        moved=np.zeros(len(strides) + 1, np.int32),
        rows=np.zeros(2 * len(bases) + 2, np.uint32),
    )


@jitable
def estimate(lookup: Lookup, state: Ints) -> int:
    seen_by, table, sums = lookup.seen_by, lookup.table, lookup.sums
    count = 0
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
    rows = 0
    for i in range(count):
        index = lookup.moved[i]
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
