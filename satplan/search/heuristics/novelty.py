"""How new a state is among those of its kind (Lipovetzky and Geffner 2017).

The table is a hashed set of rows, so a collision may hide some novelty. That only costs guidance.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.bits import has_bit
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
    return novelty_since(novelty, kind, state, state[:0])


@jitable
def novelty_since(novelty: Novelty, kind: int, state: Ints, known: Ints) -> int:
    """`known` is empty, or a state of this kind that was seen. Only the rows of the fluents that
    it lacks are written, so a pair counts as seen if either of its two rows has it."""
    first = (kind * 0x2545F491 >> 5) & 0xFFFFFFF
    rank = 0 if _note(_row(novelty, first), state) else 2
    for word in range(novelty.width):
        added = state[word] & ~known[word] if len(known) else state[word]
        while added:
            fluent = 64 * word + lowest_bit(added)
            added ^= bit(fluent)
            row = _row(novelty, first + 1 + fluent)
            for at in range(len(row) if rank == 2 else 0):
                fresh = state[at] & ~row[at]
                while fresh and rank == 2:
                    other = 64 * at + lowest_bit(fresh)
                    fresh ^= bit(other)
                    rank = 1 + has_bit(_row(novelty, first + 1 + other), fluent)
            _note(row, state)
    return rank


@jitable
def _row(novelty: Novelty, index: int) -> Ints:
    return novelty.seen[(index & (novelty.rows - 1)) * novelty.width :][: novelty.width]


@jitable
def _note(row: Ints, state: Ints) -> bool:
    fresh = 0
    for word in range(len(row)):
        fresh |= state[word] & ~row[word]
        row[word] |= state[word]
    return fresh != 0
