"""A binary min-heap for kernels, in one int64 array.

Item 0 is the size. Entry i, counted from 1, is the pair at 2i and 2i + 1, ordered by its key and
then by its payload. The caller makes sure that there is room.
"""

import numpy as np

from satplan.rows import Ints
from satplan.runtime.native import jitable


def new_heap(capacity: int) -> Ints:
    heap = np.empty(2 * capacity + 4, np.int64)
    heap[0] = 0
    return heap


@jitable
def heap_room(heap: Ints) -> int:
    return int(len(heap) // 2 - 2 - heap[0])


@jitable
def top_key(heap: Ints) -> int:
    return int(heap[2])


@jitable
def top_payload(heap: Ints) -> int:
    return int(heap[3])


@jitable
def push(heap: Ints, key: int, payload: int) -> None:
    heap[0] += 1
    _sift_up(heap, 2 * heap[0], key, payload)


@jitable
def pop(heap: Ints) -> None:
    """Remove the top entry. The hole sinks to a leaf first, which saves half the comparisons."""
    last = 2 * heap[0]
    heap[0] -= 1
    hole = 2
    while 2 * hole < last:
        child = 2 * hole
        left, right = heap[child], heap[child + 2]
        child += 2 * ((right < left) | ((right == left) & (heap[child + 3] < heap[child + 1])))
        heap[hole] = heap[child]
        heap[hole + 1] = heap[child + 1]
        hole = child
    _sift_up(heap, hole, heap[last], heap[last + 1])


@jitable
def _sift_up(heap: Ints, hole: int, key: int, payload: int) -> None:
    while hole > 2:
        parent = hole >> 2 << 1
        if heap[parent] < key or (heap[parent] == key and heap[parent + 1] <= payload):
            break
        heap[hole] = heap[parent]
        heap[hole + 1] = heap[parent + 1]
        hole = parent
    heap[hole] = key
    heap[hole + 1] = payload
