"""Orbit space search (Domshlak, Katz and Shleyfman 2015): one state stands for its mirror images.

It preserves the lengths and costs of plans, but not whether they revisit a state.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import Kernel, bit, jitable
from satplan.search.space import StateSpace, apply, copy_words, derive

_MAX_SWAPS = 1000


class Orbits(NamedTuple):
    swaps: Rows
    """By symmetry: the pairs of fluents that it exchanges, in order."""
    log: Ints
    """How many symmetries the last `canonicalize` applied, and then which."""


def new_orbits(symmetries: Sequence[Symmetry], num_fluents: int) -> Orbits:
    swaps = []
    for symmetry in symmetries:
        lower = np.flatnonzero(symmetry.facts[:num_fluents] > np.arange(num_fluents))
        swaps.append(np.column_stack([lower, symmetry.facts[lower]]).ravel().tolist())
    return Orbits(Rows.of(swaps), np.zeros(_MAX_SWAPS + 1, np.int32))


@jitable
def canonicalize(orbits: Orbits, state: Ints) -> None:
    """Apply symmetries for as long as one moves the true fluents forward."""
    starts, pairs = orbits.swaps.starts, orbits.swaps.items
    count = len(starts) - 1
    applied = unchanged = symmetry = 0
    while unchanged < count and applied < _MAX_SWAPS:
        at, end = starts[symmetry], starts[symmetry + 1]
        while at < end and has_bit(state, pairs[at]) == has_bit(state, pairs[at + 1]):
            at += 2
        unchanged += 1
        if at < end and has_bit(state, pairs[at + 1]):
            for i in range(at, end, 2):
                if has_bit(state, pairs[i]) != has_bit(state, pairs[i + 1]):
                    state[pairs[i] >> 6] ^= bit(pairs[i])
                    state[pairs[i + 1] >> 6] ^= bit(pairs[i + 1])
            applied += 1
            orbits.log[applied] = symmetry
            unchanged = 1
        symmetry = symmetry + 1 if symmetry + 1 < count else 0
    orbits.log[0] = applied


def real_plan(
    space: StateSpace, orbits: Orbits, symmetries: Sequence[Symmetry], path: list[int]
) -> list[int]:
    """The plan that a path through canonical states stands for."""
    if not symmetries or not path:
        return path
    action = np.zeros(1, np.int64)
    step = _step.bind(space, orbits, action, space.start.copy(), space.start.copy())
    real = np.arange(len(symmetries[0].actions))
    plan = []
    for action[0] in path:
        plan.append(int(real[action[0]]))
        step.run()
        for symmetry in orbits.log[1 : 1 + orbits.log[0]].tolist():
            real = real[symmetries[symmetry].actions]
    return plan


@Kernel
def _step(space: StateSpace, orbits: Orbits, action: Ints, state: Ints, successor: Ints) -> int:
    derive(space, state)
    apply(space, action[0], state, successor)
    canonicalize(orbits, successor)
    copy_words(successor, state, space.width)
    return 0
