"""A set of states, described by a tree of moves, and a hash table to find them."""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.native import Kernel, copy, jitable, reserve
from satplan.verify.checker.audit import require
from satplan.verify.checker.numeric.machine import (
    Arithmetic,
    Machine,
    Numbers,
    TooLarge,
    fits,
    holds,
    inspect,
    take,
)

MAX_WORDS = 2**28
"""Of all states of a set: 2 GB. Exact numbers are larger, and get a sixty-fourth of that."""

_LOW = 2**30 - 1
_BUILT, _ILLEGAL, _TOO_LARGE = range(3)


class Members(NamedTuple):
    states: Numbers
    """With room for one more, a successor."""
    signs: Ints
    """By word: 1 if more is better, -1 if less is, and 0 if it must be the same."""
    latest: Ints
    earlier: Ints
    """Lists of the states with one hash, from the latest back. An item is a number plus 1."""


def capacity_for(machine: Machine) -> int:
    return MAX_WORDS // len(machine.start) // (64 if machine.start.dtype == object else 1)


def new_members(like: Numbers, signs: Ints, count: int) -> Members:
    size = (count + 1) * len(signs)
    states = np.empty(size, object) if like.dtype == object else reserve(size, np.int64)
    latest = reserve(1 << min(count.bit_length(), 21), np.int32)
    return Members(states, signs, latest, reserve(count, np.int32))


def rebuilt(machine: Machine, signs: Ints, parents: Ints, moves: Ints) -> Members:
    """From a tree whose indices are in range. Raises `TooLarge` unless all states fit."""
    require(len(parents) < capacity_for(machine), "the states are over the limit of 2 GB")
    members = new_members(machine.start, signs, len(parents) + 1)
    tree = parents.astype(np.int32), moves.astype(np.int32)
    outcome = machine.run(_rebuild, members, *tree, work=len(parents) * 10 * len(machine.truth))
    require(outcome != _ILLEGAL, "a state is described by an action that does not apply")
    if outcome == _TOO_LARGE:
        raise TooLarge
    return members


@Kernel
def _rebuild(machine: Machine, members: Members, parents: Ints, moves: Ints) -> int:
    copy(machine.start, members.states)
    enter(machine.arithmetic, members, 0)
    for i in range(len(parents)):
        parent, state = state_of(members, parents[i]), state_of(members, i + 1)
        if i == 0 or parents[i] != parents[i - 1]:
            inspect(machine, parent)
        if not holds(machine, machine.needs.row(moves[i])):
            return _ILLEGAL
        take(machine, parent, moves[i], state)
        if not fits(machine, state):
            return _TOO_LARGE
        enter(machine.arithmetic, members, i + 1)
    return _BUILT


@jitable
def state_of(members: Members, member: int) -> Numbers:
    return members.states[member * len(members.signs) :][: len(members.signs)]


@jitable
def list_of(arithmetic: Arithmetic, members: Members, state: Numbers) -> int:
    total = 0
    for word in range(len(state)):
        if not members.signs[word]:
            bits = arithmetic.digest(state[word])
            total = (total + (bits >> 30) & _LOW) * 0x2C1B3C6D + (bits & _LOW) * 0x297A2D39
            total ^= total >> 29
    return total & (len(members.latest) - 1)


@jitable
def enter(arithmetic: Arithmetic, members: Members, member: int) -> None:
    at = list_of(arithmetic, members, state_of(members, member))
    members.earlier[member], members.latest[at] = members.latest[at], member + 1


@jitable
def find(arithmetic: Arithmetic, members: Members, state: Numbers) -> int:
    """The latest member that is as good as this state, or -1."""
    member = members.latest[list_of(arithmetic, members, state)] - 1
    while member >= 0 and not is_as_good(members.signs, state_of(members, member), state):
        member = members.earlier[member] - 1
    return int(member)


@jitable
def is_as_good(signs: Ints, state: Numbers, other: Numbers) -> bool:
    for word in range(len(signs)):
        if state[word] != other[word] and signs[word] != 2 * (state[word] > other[word]) - 1:
            return False
    return True
