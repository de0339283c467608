"""A delete relaxation in which the achievers of an atom share their common parts.

Ground actions are mostly products: every truck with every road with every level of fuel. The
precondition sets of an atom's achievers form a trie, most frequent atoms first, and equal subtries
are merged, as in the minimal automaton of a word list (Daciuk et al. 2000). A node becomes an atom
that holds when some path from it does, and an edge an operator. Distances stay the same.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import Relaxation
from satplan.rows import Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, copy, equal, jitable

_OPEN, _KEPT, _NODES, _LISTED = range(4)
_ATOM, _CHILD, _OFFSET, _EDGE = range(4)
_LOW = 2**32 - 1


class RelaxedNetwork(NamedTuple):
    """Operators that reach the atoms of a relaxation as its own do. They may be its own."""

    needs: Rows
    makes: Rows
    needed_by: Rows
    """If factored, three items for each edge: its other need, what it makes, and its number."""
    offsets: Ints = np.zeros(0, np.int32)
    """By edge, and so empty unless factored. An edge needs an atom and then the node that it leads
    to, or `always`. A path stands for the operator of `originals` at the sum of its offsets."""
    originals: Ints = np.zeros(0, np.int32)
    num_costly: int = 0
    """An edge counts as an action if it makes an atom below this."""


class _Builder(NamedTuple):
    needs: Rows
    made_by: Rows
    registers: Ints
    counts: Ints
    """By atom, and 0 between uses. So is `lists`."""
    lists: Ints
    words: Ints
    """For each achiever of the atom in hand: the next in its list, its number, its needs, -1."""
    heap: Ints
    """The lists of achievers that wait to become edges, deepest first."""
    opened: Ints
    """By depth: where the edges of the unfinished node start in `open`."""
    open: Ints
    edges: Ints
    owners: Ints
    """By edge: the atom or node that it makes."""
    table: Ints
    originals: Ints


def unfactored(relaxation: Relaxation) -> RelaxedNetwork:
    return RelaxedNetwork(relaxation.needs, relaxation.makes, relaxation.needed_by)


def factored(relaxation: Relaxation, made_by: Rows, num_costly: int) -> RelaxedNetwork:
    """Unfactored, unless that would be clearly slower to explore."""
    needs, atoms = relaxation.needs, relaxation.goal + 1
    size = len(needs.items) + len(made_by.items)
    lengths = needs.sizes.astype(np.int64)
    work = int((lengths + lengths**2 // 64) @ relaxation.makes.sizes)  # each is sorted by insertion
    if work > tuning.FACTORING_WORK * size:
        return unfactored(relaxation)
    most = size // tuning.EDGE_SIZE
    longest, widest = int(lengths.max()), int(made_by.sizes.max())
    room = min(widest * longest, len(needs.items)) + 1
    builder = _Builder(
        needs,
        made_by,
        np.array([0, 0, atoms, 0]),
        np.zeros(atoms, np.int64),
        np.zeros(atoms, np.int64),
        np.empty(room + 3 * widest, np.int64),
        new_heap(room),
        np.zeros(longest + 1, np.int32),
        np.empty(_EDGE * room, np.int32),
        np.empty(_EDGE * most, np.int32),
        np.empty(most, np.int32),
        np.zeros(2 << most.bit_length(), np.int64),
        np.empty(len(made_by.items), np.int32),
    )
    fits = _build.bind(builder).sized(10 * work).run()
    _, kept, nodes, listed = builder.registers.tolist()
    if not fits or kept // _EDGE * tuning.EDGE_SIZE + (nodes - atoms) * tuning.NODE_SIZE > size:
        return unfactored(relaxation)
    edges = builder.edges[:kept].reshape(-1, _EDGE)
    pairs = edges[:, [_ATOM, _CHILD]].ravel()
    ends = np.flatnonzero(pairs >= 0).astype(np.int32)
    starts, ends = Rows.grouped(pairs[ends], ends, nodes)
    pairs[pairs < 0] = relaxation.always
    triples = np.column_stack([pairs[ends ^ 1], builder.owners[ends >> 1], ends >> 1])
    return RelaxedNetwork(
        Rows.sized(np.full(len(edges), 2), pairs),
        Rows.sized(np.ones(len(edges)), builder.owners[: len(edges)]),
        Rows(3 * starts, triples.ravel()),
        edges[:, _OFFSET].copy(),
        builder.originals[:listed],
        num_costly,
    )


@Kernel
def _build(builder: _Builder) -> int:
    """Returns 0 if the edges do not fit."""
    registers, heap, words = builder.registers, builder.heap, builder.words
    for made in range(len(builder.counts)):
        _split(builder, _spell_achievers(builder, made), 0)
        depth = 0
        while True:
            key, first = (top_key(heap), top_payload(heap)) if heap[0] else (0, 0)
            if registers[_KEPT] + registers[_OPEN] > len(builder.edges):
                return 0
            while depth > -(key >> 32):
                _close(builder, builder.opened[depth], -1)
                depth -= 1
            if not first:
                break
            pop(heap)
            edge = builder.open[registers[_OPEN] :]
            edge[_ATOM], edge[_CHILD], edge[_OFFSET] = key & _LOW, -1, registers[_LISTED]
            registers[_OPEN] += _EDGE
            ending = first
            while ending and words[ending + 3 + depth] >= 0:
                ending = words[ending]
            if ending:  # the others in its list need more than it does
                builder.originals[registers[_LISTED]] = words[ending + 1]
                registers[_LISTED] += 1
            else:
                depth += 1
                builder.opened[depth] = registers[_OPEN]
                _split(builder, first, depth)
        _close(builder, 0, made)
    return 1


@jitable
def _spell_achievers(builder: _Builder, made: int) -> int:
    """Write them to `words` as one list, and return its first."""
    words, counts, achievers = builder.words, builder.counts, builder.made_by.row(made)
    for operator in achievers:
        for atom in builder.needs.row(operator):
            counts[atom] += 1
    first, end = 0, 1
    for operator in achievers:
        words[end], words[end + 1] = first, operator
        first, end = end, end + 2
        for atom in builder.needs.row(operator):
            at, key = end, (len(achievers) - counts[atom]) << 32 | atom
            while at > first + 2 and words[at - 1] > key:
                words[at] = words[at - 1]
                at -= 1
            words[at] = key
            end += 1
        words[end] = -1
        end += 1
    for operator in achievers:
        for atom in builder.needs.row(operator):
            counts[atom] = 0
    return first


@jitable
def _split(builder: _Builder, achiever: int, depth: int) -> None:
    """Deal a list out by the needs at this depth, and queue the new lists."""
    words, lists, atoms = builder.words, builder.lists, builder.counts
    found = 0
    while achiever:
        atom, following = words[achiever + 2 + depth] & _LOW, words[achiever]
        atoms[found] = atom
        found += lists[atom] == 0
        words[achiever], lists[atom] = lists[atom], achiever
        achiever = following
    for at in range(found):
        push(builder.heap, -depth << 32 | atoms[at], lists[atoms[at]])
        lists[atoms[at]] = 0
        atoms[at] = 0
    atoms[found] = 0


@jitable
def _close(builder: _Builder, start: int, made: int) -> None:
    """Keep the open edges from `start` on: as those of an atom, or as a node unless it exists."""
    registers, table = builder.registers, builder.table
    own, kept = builder.open[start : registers[_OPEN]], registers[_KEPT]
    registers[_OPEN] = start
    if made < 0:
        above, slot = builder.open[start - _EDGE :], 0
        for at in range(0, len(own), _EDGE):
            own[at + _OFFSET] -= above[_OFFSET]
            slot = (slot + own[at + _ATOM] + 40503 * own[at + _CHILD]) * 0x45D9F3B >> 7 & _LOW
        while table[slot & (len(table) - 1)]:
            entry = table[slot & (len(table) - 1)]
            if entry & _LOW == len(own) and equal(own, builder.edges[entry >> 32 :]):
                above[_CHILD] = builder.owners[(entry >> 32) // _EDGE]
                return
            slot += 1
        table[slot & (len(table) - 1)] = kept << 32 | len(own)
        made = registers[_NODES]
        above[_CHILD] = made
        registers[_NODES] += 1
    copy(own, builder.edges[kept:])
    registers[_KEPT] += len(own)
    for edge in range(kept // _EDGE, registers[_KEPT] // _EDGE):
        builder.owners[edge] = made
