"""Collects the states within some limits, lightest first, by the checker's own moves.

A state that is reached more cheaply becomes a new node, so a parent always precedes its child.
"""

import random
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.heap import pop, push, top_payload
from satplan.runtime.native import Kernel, copy, jitable, reserve
from satplan.runtime.scheduler import Work
from satplan.verify.checker.numeric import machine as mc
from satplan.verify.checker.numeric import members as mb
from satplan.verify.checker.numeric.closed_set import Limits, is_out_of_bounds, is_trapped, may_end
from satplan.verify.checker.numeric.tables import Lookup

CLOSED, FULL, _TOO_LARGE, _PAUSED = -1, -2, -3, -4
_COUNT, _BUDGET = range(2)


class _Nodes(NamedTuple):
    members: mb.Members
    rivals: mb.Members
    """The same states, in lists of those that differ only in their resources."""
    parents: Ints
    moves: Ints
    covers: Ints
    heap: mc.Numbers
    registers: Ints


class Collector:
    def __init__(
        self, machine: mc.Machine, limits: Limits, lookup: Lookup, signs: Ints, most: int
    ) -> None:
        self._machine, self._lookup = machine, lookup
        self.limits = limits
        """They may get tighter between two slices."""
        self._is_exact, plain_signs = machine.start.dtype == object, signs.copy()
        plain_signs[:-2] = 0
        members = mb.new_members(machine.start, plain_signs, most)
        lists = (reserve(len(each), np.int32) for each in (members.latest, members.earlier))
        self._nodes = _Nodes(
            members,
            mb.Members(members.states, signs, *lists),
            reserve(most, np.int32),
            reserve(most, np.int32),
            reserve(most, np.int32),
            np.zeros(2 * most + 4, object) if self._is_exact else reserve(2 * most + 4, np.int64),
            np.zeros(2, np.int64),
        )

    def run(self) -> Work[int]:
        """Returns `CLOSED`, `FULL`, or a node in which a plan may end. Raises `TooLarge`."""
        moves, most = 64, tuning.EXACT_MOVES if self._is_exact else tuning.CLOSING_MOVES
        while True:
            self._nodes.registers[_BUDGET] = moves = min(4 * moves, most)
            data = self.limits, self._lookup, self._nodes
            outcome = self._machine.run(_advance, *data, work=100 * moves)
            if outcome == _TOO_LARGE:
                raise mc.TooLarge
            if outcome != _PAUSED:
                return outcome
            yield

    def waiting(self, rng: random.Random) -> int:
        """Any node that is yet to be expanded, or else the start."""
        heap = self._nodes.heap
        return int(heap[2 * rng.randint(1, heap[0]) + 1]) if heap[0] else 0

    def tree(self) -> tuple[Ints, Ints]:
        count = self._nodes.registers[_COUNT]
        return self._nodes.parents[1:count], self._nodes.moves[1:count]

    def path_to(self, node: int) -> list[int]:
        path = []
        while node:
            path.append(int(self._nodes.moves[node]))
            node = self._nodes.parents[node]
        return path[::-1]

    def covers(self) -> Ints:
        covers = self._nodes.covers[: self._nodes.registers[_COUNT]]
        while (covers[covers] != covers).any():
            covers = covers[covers]
        return covers


@Kernel
def _advance(machine: mc.Machine, limits: Limits, lookup: Lookup, found: _Nodes) -> int:
    members, _, parents, moves, covers, heap, registers = found
    order = len(machine.start) - 2 + limits.weighs_cost
    if not registers[_COUNT]:
        copy(machine.start, members.states)
        _add(machine, found, 0)
    while heap[0]:
        if registers[_BUDGET] <= 0:
            return _PAUSED
        node = top_payload(heap)
        pop(heap)
        if covers[node] != node:
            continue
        state = mb.state_of(members, node)
        mc.inspect(machine, state)
        if may_end(machine, limits, state):
            return node
        registers[_BUDGET] -= 1 + len(machine.costs) // 16
        for move in range(0 if is_trapped(machine, limits) else len(machine.costs)):
            if not mc.holds(machine, machine.needs.row(move)):
                continue
            registers[_BUDGET] -= 1
            child = registers[_COUNT]
            successor = mb.state_of(members, child)
            mc.take(machine, state, move, successor)
            is_known = mb.find(machine.arithmetic, members, successor) >= 0
            if is_known or is_out_of_bounds(machine, limits, lookup, successor):
                continue
            if child == len(covers):
                return FULL
            if not mc.fits(machine, successor):
                return _TOO_LARGE
            parents[child], moves[child] = node, move
            _add(machine, found, successor[order])
    return CLOSED


@jitable
def _add(machine: mc.Machine, found: _Nodes, key: int) -> None:
    """Enter the next state. It covers its latest rivals that are no better, or one covers it."""
    rivals, covers, node = found.rivals, found.covers, found.registers[_COUNT]
    found.registers[_COUNT] += 1
    mb.enter(machine.arithmetic, found.members, node)
    state, covers[node] = mb.state_of(rivals, node), node
    rival = rivals.latest[mb.list_of(machine.arithmetic, rivals, state)] - 1
    for _ in range(tuning.CLOSING_RIVALS):
        if rival < 0:
            break
        if covers[rival] == rival:
            if mb.is_as_good(rivals.signs, mb.state_of(rivals, rival), state):
                covers[node] = rival
                return
            if mb.is_as_good(rivals.signs, state, mb.state_of(rivals, rival)):
                covers[rival] = node
        rival = rivals.earlier[rival] - 1
    mb.enter(machine.arithmetic, rivals, node)
    push(found.heap, key, node)
