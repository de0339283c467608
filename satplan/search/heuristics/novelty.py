"""How new a state is among those of its kind (Lipovetzky and Geffner 2017).

The table is a hashed set of rows, so a collision may hide some novelty. That only costs guidance.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.native import bit, copy, fill, jitable, lowest_bit


class Novelty(NamedTuple):
    width: int
    rows: int
    seen: Ints
    """A row for a kind and a fluent has the fluents that have held beside it."""


def new_novelty(width: int) -> Novelty:
    rows = 1 << (min(tuning.NOVELTY_WORDS // width, 2**15 * width).bit_length() - 1)
    return Novelty(width, rows, np.zeros(rows * width, np.int64))


def value_words(variables: int) -> int:
    return (variables * tuning.VALUE_BITS + 63) // 64


@jitable
def note_values(fluents: Ints, values: Ints, initial: Ints, features: Ints) -> None:
    """Write the fluents to `features`, and after them a bit for each value that has changed."""
    fill(features, 0)
    copy(fluents, features)
    for variable in range(len(values)):
        if values[variable] != initial[variable]:
            index = tuning.VALUE_BITS * variable + values[variable] % 8191 % tuning.VALUE_BITS
            features[len(fluents) + (index >> 6)] |= bit(index)


@jitable
def novelty_of(novelty: Novelty, kind: int, state: Ints) -> int:
    """0 if the state has a new fluent, 1 if it has a new pair, else 2. Marks it as seen."""
    first_row = (kind * 0x2545F491 >> 5) & 0xFFFFFFF
    rank = 0 if _note(novelty, first_row, state) else 2
    for word in range(novelty.width):
        unvisited = state[word]
        while unvisited:
            fluent = 64 * word + lowest_bit(unvisited)
            unvisited ^= bit(fluent)
            if _note(novelty, first_row + 1 + fluent, state):
                rank = min(rank, 1)
    return rank


@jitable
def _note(novelty: Novelty, row: int, state: Ints) -> bool:
    base = max(0, (row & (novelty.rows - 1)) * novelty.width)
    fresh = 0
    for word in range(novelty.width):
        fresh |= state[word] & ~novelty.seen[base + word]
        novelty.seen[base + word] |= state[word]
    return fresh != 0
