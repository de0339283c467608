"""Stubborn sets and symmetries together, as A* takes them (Wehrle et al. 2015)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import Kernel, bit, jitable
from satplan.search.astar import Pruning
from satplan.search.pruning.stubborn import Stubborn, link, new_stubborn, select
from satplan.search.space import StateSpace, apply, copy_words, derive
from satplan.task.features import ANY_QUESTION, CLASSICAL, Feature, supports
from satplan.task.question import Question

STUBBORN_SETS = CLASSICAL | Feature.UPPER_BOUNDS | Feature.NO_OBJECTIVE
"""They need a monotone question, and a reordering may take more parallel steps."""

SYMMETRIES = STUBBORN_SETS | Feature.EXACT_LENGTH
"""Mirror images of a path have its length and cost, but a state and its image are not one visit."""


class _Methods(NamedTuple):
    stubborn: Stubborn
    orbits: "Orbits"


class Pruner:
    """Each method is on only if it supports the task and the question."""

    @supports(CLASSICAL | ANY_QUESTION)
    def __init__(self, structure: Structure, question: Question) -> None:
        task, used = structure.task, structure.features | question.features
        self._symmetries = structure.symmetries if used in SYMMETRIES else []
        self._orbits = new_orbits(self._symmetries, task.num_fluents)
        stubborn = new_stubborn(link(task), task.goal, task.costs, used in STUBBORN_SETS)
        self.pruning = Pruning(_select, _canonicalize, _Methods(stubborn, self._orbits))

    def plan_back(self, space: StateSpace, path: list[int]) -> list[int]:
        return real_plan(space, self._orbits, self._symmetries, path)


@jitable
def _select(methods: _Methods, state: Ints, actions: Ints, count: int) -> int:
    return select(methods.stubborn, state, actions, count)


@jitable
def _canonicalize(methods: _Methods, state: Ints) -> None:
    canonicalize(methods.orbits, state)


class Orbits(NamedTuple):
    """One state stands for its mirror images (Domshlak, Katz and Shleyfman 2015)."""

    swaps: Rows
    """By symmetry: the pairs of fluents that it exchanges, in order."""
    log: Ints
    """How many symmetries the last `canonicalize` applied, and then which."""


def new_orbits(symmetries: Sequence[Symmetry], num_fluents: int) -> Orbits:
    swaps = []
    for symmetry in symmetries:
        lower = np.flatnonzero(symmetry.facts[:num_fluents] > np.arange(num_fluents))
        swaps.append(np.column_stack([lower, symmetry.facts[lower]]).ravel().tolist())
    return Orbits(Rows.of(swaps), np.zeros(tuning.SWAPS + 1, np.int32))


@jitable
def canonicalize(orbits: Orbits, state: Ints) -> None:
    """Apply symmetries for as long as one moves the true fluents forward."""
    starts, pairs = orbits.swaps.starts, orbits.swaps.items
    count = len(starts) - 1
    applied = unchanged = symmetry = 0
    while unchanged < count and applied < tuning.SWAPS:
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
