"""Records of any size in one array, found by a fingerprint of 62 bits.

Records with equal fingerprints count as one, so nothing that uses a store can prove anything.
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.native import fill, jitable, reserve

_TOP, _COUNT, _MASK, _FIRST_RECORD = range(4)
LOW, HIGH, SIZE, HEADER = range(4)
"""A record starts with the halves of its key and its size. It is named by its place, never 0."""


class Store(NamedTuple):
    items: Ints
    slots: Ints
    """Open addressing. Only a front part is in use, so that a small search touches few pages."""


def new_store(capacity: int) -> Store:
    """`capacity` is a power of two, and counts items. A record has at least four."""
    store = Store(reserve(capacity, np.int32), reserve(capacity // 2, np.int32))
    store.items[_TOP], store.items[_MASK] = _FIRST_RECORD, 63
    return store


@jitable
def mix(key: int, value: int) -> int:
    """The mask makes Python's integers wrap as the machine's do."""
    key = (key + value + 1) * 0x2545F4914F6CDD1D & (2**62 - 1)
    return key ^ key >> 31


@jitable
def key_of(items: Ints, record: int) -> int:
    return int(items[record + LOW] | items[record + HIGH] << 31)


@jitable
def room(store: Store) -> int:
    return int(len(store.items) - store.items[_TOP])


@jitable
def find(store: Store, key: int) -> int:
    """The record, or 0."""
    return int(store.slots[_slot(store, key)])


@jitable
def add(store: Store, key: int, size: int) -> int:
    """A record of zeros for a new key. The caller makes sure that there is room."""
    items, slots = store
    record = int(items[_TOP])
    items[record + LOW], items[record + HIGH] = key & (2**31 - 1), key >> 31
    items[record + SIZE] = size
    items[_TOP] += size
    items[_COUNT] += 1
    unplaced = record
    if 2 * items[_COUNT] > items[_MASK]:
        fill(slots[: items[_MASK] + 1], 0)
        items[_MASK] = min(4 * items[_MASK] + 3, len(slots) - 1)
        unplaced = _FIRST_RECORD
    while unplaced <= record:
        slots[_slot(store, key_of(items, unplaced))] = unplaced
        unplaced += items[unplaced + SIZE]
    return record


@jitable
def _slot(store: Store, key: int) -> int:
    items, slots = store
    slot = key & items[_MASK]
    while slots[slot] and key_of(items, slots[slot]) != key:
        slot = (slot + 1) & items[_MASK]
    return int(slot)
