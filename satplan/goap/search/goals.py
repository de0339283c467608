"""A goal that changes from call to call, and the literals and actions that bear on it.

A goal record is a mask and its values, a word of each for every word of a state, and then two
words for each integer: the least level and the least headroom that the goal allows. Where that
test is no conjunction of fluents, it is marked TESTED. One fluent, `in_range`, follows all such
tests, and the mask asks for it.
"""

from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import bit, fill, jitable, lowest_bit
from satplan.search.pruning.stubborn import Stubborn, add_achievers, add_setters, begin, close
from satplan.search.space import holds

TESTED, NEGATED = 1 << 40, 1 << 41
"""Flags beside the least level."""

_NEEDED, _AT_RISK = 1, 2


class Target(NamedTuple):
    record: Ints
    width: int
    in_range: int
    integers: Ints
    """For each integer, its first fluent, the one after its last, and its highest level."""
    literals: Ints
    """Their number, then the literals of the mask other than `in_range`."""


class GoalPruning(NamedTuple):
    """Relevance and stubborn sets for such a goal."""

    target: Target
    wants: Rows
    stubborn: Stubborn
    marks: Ints
    """By subgoal."""
    stack: Ints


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
def keep_relevant(pruning: GoalPruning, start: Ints, prices: Ints, weights: Ints) -> None:
    """Copy the prices of the actions that may serve the goal to `weights`; switch off the rest.

    A literal that holds at the start needs no action until a kept one may undo it.
    """
    target, wants, stubborn, marks, stack = pruning
    literals = len(stubborn.literal_marks)
    fill(weights, -1)
    for subgoal in range(len(marks)):
        marks[subgoal] = 0 if subgoal < literals and holds(start, subgoal) else _AT_RISK
    size = 0
    for lit in target.literals[1 : target.literals[0] + 1]:
        size = _mark(lit, _NEEDED, marks, stack, size)
    for i in range(len(marks) - literals):
        at = 2 * target.width + i
        if target.record[at] & ~TESTED or target.record[at ^ 1] & NEGATED:
            size = _mark(literals + i, _NEEDED, marks, stack, size)
    while size:
        size -= 1
        for action in stubborn.links.set_by.row(stack[size]):
            if weights[action] < 0 <= prices[action]:
                weights[action] = prices[action]
                for subgoal in wants.row(action):
                    size = _mark(subgoal, _NEEDED, marks, stack, size)
                for lit in stubborn.links.may_set.row(action):
                    size = _mark(lit ^ 1, _AT_RISK, marks, stack, size)


@jitable
def _mark(subgoal: int, flag: int, marks: Ints, stack: Ints, size: int) -> int:
    """A subgoal is stacked when it becomes both needed and at risk. Returns the stack's size."""
    old = marks[subgoal]
    marks[subgoal] = old | flag
    stack[size] = subgoal
    return size + int(old == (_NEEDED | _AT_RISK) ^ flag)


@jitable
def select(pruning: GoalPruning, state: Ints, actions: Ints, count: int) -> int:
    target, stubborn = pruning.target, pruning.stubborn
    if not begin(stubborn):
        return count
    if not add_achievers(stubborn, target.literals[1 : target.literals[0] + 1], state):
        at = 3 * out_of_range(target, state)
        for lit in range(2 * target.integers[at], 2 * target.integers[at + 1]):
            add_setters(stubborn, lit)
    return close(stubborn, state, actions, count)
