"""Tables of lower bounds over a few variables each, and the proof that they may be added."""

from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import bit, jitable, lowest_bit
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.closed_set.projections import Projection
from satplan.verify.checker.closed_set.variables import Variables

UNREACHABLE, DEAD_END = -1, -2
"""Entries that mark an abstract state as one that no plan enters, or that none leaves."""

MAX_ENTRY = 2**50
"""It marks a dead end as well."""
MAX_TABLES_IN_SUM = 2**12
"""With `MAX_ENTRY`, this keeps every sum within 64 bits."""
MAX_SUMS = 2**8


class Lookup(NamedTuple):
    """The tables of one pattern stand side by side, after a column that is 1 for marked states."""

    entries: Ints
    sums: Rows
    """By pattern, the sum to which each column belongs. Sum 0 counts marks."""
    last_places: Ints
    patterns: Rows
    strides: Ints
    """By fluent: the patterns that see it, and how far it moves their place in `entries`."""
    fluents: Ints
    """The state that was looked up last. The rest describes that state."""
    places: Ints
    added: Ints
    """By pattern, the place whose entries are in `totals`."""
    totals: Ints
    moved: Ints


def verify_tables(
    variables: Variables, patterns: Rows, entries: Ints, sums: Ints, weights: Ints, audit: Audit
) -> Lookup:
    """Afterwards each sum of tables is a lower bound on the weight left, along any plan."""
    require_within(patterns.items, 0, len(variables.sizes), "a variable of a pattern")
    require_within(patterns.sizes, 1, 32, "the length of a pattern")
    require_within(entries, DEAD_END, MAX_ENTRY + 1, "an entry of a table")
    require_within(sums, 1, MAX_TABLES_IN_SUM + 1, "the number of tables in a sum")
    require(len(sums) <= MAX_SUMS, f"there are over {MAX_SUMS} sums")
    require(sums.sum() == patterns.height, "sums and tables do not pair up")
    listed = patterns.lists()
    sizes = [prod(variables.sizes[variable] for variable in pattern) for pattern in listed]
    require(sum(sizes) == len(entries) < 2**31, "the tables have the wrong size")

    tables = np.split(entries, np.cumsum(sizes, dtype=np.int64))
    sum_of, unspent = np.repeat(np.arange(len(sums)), sums), np.tile(weights, (len(sums), 1))
    transitions, blocks = 0, []
    by_pattern = sorted(range(len(listed)), key=listed.__getitem__)
    for pattern, group in groupby(by_pattern, key=listed.__getitem__):
        projection, numbers = Projection(variables, pattern), list(group)
        require(len(numbers) <= MAX_SUMS, f"a pattern has over {MAX_SUMS} tables")
        own = np.array([tables[number] for number in numbers], np.int64)
        own[own == DEAD_END] = MAX_ENTRY
        shares, count = _shares(projection, own)
        for number, by_label in zip(numbers, shares, strict=True):
            unspent[sum_of[number], projection.changers] -= by_label[projection.labels]
        transitions += count
        is_marked = ((own == UNREACHABLE) | (own == MAX_ENTRY)).any(axis=0)
        block = np.column_stack([is_marked, *own])
        blocks.append((pattern, [0, *(1 + sum_of[numbers])], block))
    require((unspent >= 0).all(), "the tables charge an action more than its cost")
    audit.passed("tables of lower bounds that are zero at the goal", len(listed))
    audit.passed("abstract transitions charged what they lower their table by", transitions)
    audit.passed("sums of tables that charge no action more than its cost", len(sums))
    return _make_lookup(variables, blocks, len(sums))


def _shares(projection: Projection, tables: Ints) -> tuple[Ints, int]:
    """By table and label, the most that it lowers the entry, which can be negative. Also how many
    transitions that took."""
    unreachable = "a table calls a state unreachable that may be reached"
    require(UNREACHABLE not in tables[:, projection.starts], unreachable)
    require((tables[:, projection.is_goal] <= 0).all(), "a table is not zero at the goal")
    shares, count = np.full((len(tables), projection.num_labels), -MAX_ENTRY), 0
    for labels, sources, targets in projection.transitions():
        count += len(tables) * len(labels)
        for table, by_label in zip(tables, shares, strict=True):
            before, after = table[sources], table[targets]
            real, dead = before != UNREACHABLE, before == MAX_ENTRY
            require(UNREACHABLE not in after[real], unreachable)
            is_trapped = (after[dead] == MAX_ENTRY).all()
            require(is_trapped, "a table calls a state a dead end that has a way out")
            # No plan makes a transition from an unreachable state or a dead end.
            np.maximum.at(by_label, labels, np.where(real & ~dead, before - after, -MAX_ENTRY))
    return shares, count


def _make_lookup(
    variables: Variables, blocks: list[tuple[list[int], list[int], Ints]], num_sums: int
) -> Lookup:
    """Each block is a pattern, the sums of its columns, and those. No fluent is true at first."""
    totals, digits = np.zeros(1 + num_sums, np.int64), []
    for number, (pattern, sums, block) in enumerate(blocks):
        np.add.at(totals, sums, block[0])
        stride = len(sums)
        for variable in pattern:
            fluents, first = variables.fluents.row(variable), variables.first_values[variable]
            digits += [(f, number, stride * v) for v, f in enumerate(fluents.tolist(), first)]
            stride *= variables.sizes[variable]
    fluents, numbers, strides = np.array(digits, np.int64).reshape(-1, 3).T
    by_fluent = Rows.grouped(fluents, np.arange(len(digits)), variables.task.num_fluents)
    columns = Rows.of(sums for _, sums, _ in blocks)
    starts = np.cumsum([0, *(block.size for *_, block in blocks)], dtype=np.int64)
    return Lookup(
        np.concatenate([totals[:0], *(block.ravel() for *_, block in blocks)]),
        columns,
        starts[1:] - columns.sizes,
        by_fluent.with_items(numbers[by_fluent.items]),
        strides[by_fluent.items],
        np.zeros(variables.task.num_fluents // 64 + 1, np.int64),
        starts[:-1].copy(),
        starts[:-1].copy(),
        totals,
        np.zeros(len(digits), np.int32),
    )


@jitable
def exceeds(lookup: Lookup, state: Ints, most: int) -> bool:
    """Whether a table marks the state, or a sum is over `most`. Only what changed is read anew."""
    patterns, totals, count = lookup.patterns, lookup.totals, 0
    for word in range(len(lookup.fluents)):
        while state[word] != lookup.fluents[word]:
            fluent = 64 * word + lowest_bit(state[word] ^ lookup.fluents[word])
            lookup.fluents[word] ^= bit(fluent)
            sign = 1 if state[word] & bit(fluent) else -1
            for i in range(patterns.starts[fluent], patterns.starts[fluent + 1]):
                lookup.places[patterns.items[i]] += sign * lookup.strides[i]
                lookup.moved[count] = patterns.items[i]
                count += 1
    for pattern in lookup.moved[:count]:
        # Only a state with two values of a variable lies past the table. No plan has such a state.
        new, old = min(lookup.places[pattern], lookup.last_places[pattern]), lookup.added[pattern]
        if new != old:
            lookup.added[pattern] = new
            for column, which in enumerate(lookup.sums.row(pattern)):
                totals[which] += lookup.entries[new + column] - lookup.entries[old + column]
    for total in totals[1:]:
        if total > most:
            return True
    return bool(totals[0] > 0)
