"""A goal that changes from call to call, and the literals and actions that bear on it.

A goal record is a mask and its values, a word of each for every word of a state, and then two
words for each integer: the least level and the least headroom that the goal allows. Where that
test is no conjunction of fluents, it is marked TESTED. One fluent, `in_range`, follows all such
tests, and the mask asks for it.
"""

from typing import NamedTuple

from satplan.bits import has_bit
from satplan.native import bit, jitable, lowest_bit
from satplan.rows import Ints, Rows

TESTED, NEGATED = 1 << 40, 1 << 41
"""Flags beside the least level."""

NEEDED, _AT_RISK = 1, 2


class Target(NamedTuple):
    record: Ints
    width: int
    in_range: int
    integers: Ints
    """For each integer, its first fluent, the one after its last, and its highest level."""
    literals: Ints
    """Their number, then the literals of the mask other than `in_range`."""


class Links(NamedTuple):
    """How actions and fluent literals depend on each other."""

    preconditions: Rows
    relies_on: Rows
    may_set: Rows
    relied_on_by: Rows
    set_by: Rows
    is_conditional: Ints


@jitable
def holds(state: Ints, lit: int) -> int:
    return has_bit(state, lit >> 1) ^ (lit & 1)


@jitable
def list_literals(target: Target) -> None:
    count = 0
    for word in range(target.width):
        unlisted = target.record[word]
        while unlisted:
            fact = 64 * word + lowest_bit(unlisted)
            unlisted ^= bit(fact)
            if fact != target.in_range:
                count += 1
                value = has_bit(target.record, 64 * target.width + fact)
                target.literals[count] = 2 * fact + 1 - value
    target.literals[0] = count


@jitable
def level(target: Target, integer: int, state: Ints) -> int:
    """How far an integer is above its minimum."""
    first, end = target.integers[3 * integer], target.integers[3 * integer + 1]
    is_binary = end - first < target.integers[3 * integer + 2]
    total = 0
    for fact in range(first, end):
        total += has_bit(state, fact) << (fact - first) * is_binary
    return total


@jitable
def out_of_range(target: Target, state: Ints) -> int:
    """The first integer that fails its test, or -1."""
    for integer in range(len(target.integers) // 3):
        at = 2 * (target.width + integer)
        if target.record[at] & TESTED:
            high = target.integers[3 * integer + 2] - target.record[at + 1]
            is_within = target.record[at] & (TESTED - 1) <= level(target, integer, state) <= high
            if is_within == (target.record[at] >= NEGATED):
                return integer
    return -1


@jitable
def update_in_range(target: Target, state: Ints) -> None:
    if has_bit(target.record, target.in_range):
        word, flag = target.in_range >> 6, bit(target.in_range)
        state[word] = state[word] & ~flag | (flag if out_of_range(target, state) < 0 else 0)


@jitable
def keep_relevant(
    target: Target, links: Links, start: Ints, prices: Ints, weights: Ints, marks: Ints, stack: Ints
) -> None:
    """Copy the prices of the actions that may serve the goal to `weights`; switch off the rest.

    A literal that holds at the start needs no action until a kept one may undo it. `marks` is
    left saying which literals are needed.
    """
    for action in range(len(weights)):
        weights[action] = -1
    for lit in range(len(marks)):
        marks[lit] = 0
    size = 0
    for i in range(1, target.literals[0] + 1):
        size = _need(target.literals[i], start, marks, stack, size)
    for i in range(len(target.integers) // 3):
        if target.record[2 * (target.width + i)] & TESTED:
            for lit in range(2 * target.integers[3 * i], 2 * target.integers[3 * i + 1]):
                size = _need(lit, start, marks, stack, size)
    set_by, relies_on, may_set = links.set_by, links.relies_on, links.may_set
    while size:
        size -= 1
        wanted = stack[size]
        for i in range(set_by.starts[wanted], set_by.starts[wanted + 1]):
            action = set_by.items[i]
            if weights[action] < 0 <= prices[action]:
                weights[action] = prices[action]
                for j in range(relies_on.starts[action], relies_on.starts[action + 1]):
                    size = _need(relies_on.items[j], start, marks, stack, size)
                for j in range(may_set.starts[action], may_set.starts[action + 1]):
                    size = _mark(may_set.items[j] ^ 1, _AT_RISK, marks, stack, size)


@jitable
def _need(lit: int, start: Ints, marks: Ints, stack: Ints, size: int) -> int:
    return _mark(lit, NEEDED | _AT_RISK * holds(start, lit ^ 1), marks, stack, size)


@jitable
def _mark(lit: int, flags: int, marks: Ints, stack: Ints, size: int) -> int:
    """A literal is stacked when it becomes both needed and at risk. Returns the stack's size."""
    old = marks[lit]
    marks[lit] = old | flags
    stack[size] = lit
    return size + int((old != NEEDED | _AT_RISK) & (old | flags == NEEDED | _AT_RISK))
