"""The nodes of a search: their states, how each was reached, and a hash table to find them."""

from typing import Any, NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.heap import push, top_payload
from satplan.runtime.native import Kernel, copy, equal, jitable

_ID_BITS = 0x7FFFFFFF


class Nodes(NamedTuple):
    width: int
    count_: Ints
    """One item: how many nodes there are."""
    states: Ints
    parents: Ints
    actions: Ints
    table: Ints
    """Open addressing. A slot holds 32 bits of the hash above the node's number plus one."""


def new_nodes(width: int, capacity: int) -> Nodes:
    """`capacity` is a power of two. Memory that is never written to costs nothing."""
    return Nodes(
        width,
        np.zeros(1, np.int64),
        np.empty(capacity * width, np.int64),
        np.empty(capacity, np.int32),
        np.empty(capacity, np.int32),
        np.zeros(2 * capacity, np.int64),
    )


def doubled(store: Any) -> Any:
    """Nodes, an array that is no slice of another, or a named tuple of such, with twice the room.

    A copy needs the memory twice over. So each one goes to a far larger buffer, whose unwritten
    pages cost nothing, and the next doublings only widen the view.
    """
    if isinstance(store, Nodes):
        if 2 * len(store.parents) > _ID_BITS:
            raise MemoryError
        table = np.zeros(2 * len(store.table), np.int64)
        _rehash.bind(store.table, table).sized(len(table)).run()
        grown = map(doubled, (store.states, store.parents, store.actions))
        return Nodes._make((store.width, store.count_, *grown, table))
    if isinstance(store, tuple):
        return type(store)(*map(doubled, store))
    buffer = store.base
    if not isinstance(buffer, np.ndarray) or len(buffer) < 2 * len(store):
        buffer = np.empty(8 * len(store), store.dtype)
        buffer[: len(store)] = store
    return buffer[: 2 * len(store)]


def path_to(nodes: Nodes, node: int) -> list[int]:
    """The actions from the root to `node`."""
    path = []
    while node > 0:
        path.append(int(nodes.actions[node]))
        node = int(nodes.parents[node])
    return path[::-1]


@Kernel
def _rehash(old: Ints, new: Ints) -> int:
    for entry in old:
        if entry:
            slot = entry >> 31 & (len(new) - 1)
            while new[slot]:
                slot = (slot + 1) & (len(new) - 1)
            new[slot] = entry
    return 0


@jitable
def room(nodes: Nodes) -> int:
    return int(len(nodes.parents) - nodes.count_[0])


@jitable
def hash_state(state: Ints, width: int, salt: int) -> int:
    """A 32-bit hash. The masks make Python's integers wrap as the machine's do."""
    digest = salt
    for word in range(width):
        digest = (digest ^ state[word] ^ (state[word] >> 32)) * 0x2545F4914F6CDD1D & (2**62 - 1)
        digest ^= digest >> 29
    return (digest * 0x1B873593CC9E2D51 & (2**62 - 1)) >> 30


@jitable
def probe(nodes: Nodes, state: Ints, digest: int, slot: int) -> int:
    """The first slot from `slot` on that is empty or holds this state. Start at the digest."""
    table = nodes.table
    while True:
        slot &= len(table) - 1
        if table[slot] == 0:
            return slot
        if table[slot] >> 31 == digest and equal(state_of(nodes, node_in(nodes, slot)), state):
            return slot
        slot += 1


@jitable
def node_in(nodes: Nodes, slot: int) -> int:
    """The node in a slot, or -1."""
    return int((nodes.table[slot] & _ID_BITS) - 1)


@jitable
def add_node(nodes: Nodes, state: Ints, parent: int, action: int) -> int:
    node = int(nodes.count_[0])
    nodes.count_[0] += 1
    copy(state[: nodes.width], state_of(nodes, node))
    nodes.parents[node] = parent
    nodes.actions[node] = action
    return node


@jitable
def register(nodes: Nodes, node: int, digest: int, empty_slot: int) -> None:
    nodes.table[empty_slot] = digest << 31 | (node + 1)


@jitable
def add_if_new(nodes: Nodes, state: Ints, parent: int, action: int) -> tuple[int, bool]:
    """The node of a state, and whether it has just been added."""
    digest = hash_state(state, nodes.width, 0)
    slot = probe(nodes, state, digest, digest)
    if node_in(nodes, slot) >= 0:
        return node_in(nodes, slot), False
    node = add_node(nodes, state, parent, action)
    register(nodes, node, digest, slot)
    return node, True


@jitable
def state_of(nodes: Nodes, node: int) -> Ints:
    return nodes.states[node * nodes.width :][: nodes.width]


@jitable
def load(nodes: Nodes, node: int, state: Ints) -> None:
    copy(state_of(nodes, node), state)


@jitable
def enqueue(open_list: Ints, node: int, key: int, estimate: int) -> None:
    """Ties go to the lowest estimate, and then to the newest node."""
    push(open_list, key, min(estimate, _ID_BITS) << 31 | (_ID_BITS - node))


@jitable
def first_node(open_list: Ints) -> int:
    """Of an open list that `enqueue` has filled, and that is not empty."""
    return _ID_BITS - (top_payload(open_list) & _ID_BITS)
