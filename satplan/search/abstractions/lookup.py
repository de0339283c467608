"""Looking a state up in many cost partitionings at once, and taking the best.

Consecutive states differ in few fluents, so only the projections that see those are looked up again.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import DEAD_END
from satplan.bits import has_bit
from satplan.native import bit, jitable, lowest_bit
from satplan.rows import Ints, Rows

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
    for i in range(count):
        index = lookup.moved[i]
        new, old = COLUMNS * lookup.states[index], COLUMNS * lookup.summed[index]
        if new != old:
            lookup.summed[index] = lookup.states[index]
            new, old = max(0, new), max(0, old)  # provably positive indices let LLVM vectorise
            for column in range(COLUMNS):
                sums[column] += table[new + column] - table[old + column]
            sums[COLUMNS] += int(table[new] < 0) - int(table[old] < 0)
    if sums[COLUMNS]:
        return DEAD_END
    best = 0
    for column in range(COLUMNS):
        best = max(best, sums[column])
    return min(best, (DEAD_END - 1) // lookup.unit) * lookup.unit
