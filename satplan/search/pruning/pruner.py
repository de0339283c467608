"""Stubborn sets and symmetries together, as A* takes them (Wehrle et al. 2015)."""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit, words_for
from satplan.runtime.native import Kernel, bit, copy, jitable
from satplan.search.astar import NO_PRUNING
from satplan.search.pruning.stubborn import link, new_stubborn, select
from satplan.search.space import StateSpace, apply, derive
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, Feature, supports
from satplan.task.question import Question

STUBBORN_SETS = CLASSICAL | Feature.UPPER_BOUNDS | Feature.NO_OBJECTIVE
"""They need a monotone question, and a reordering may take more parallel steps."""

SYMMETRIES = STUBBORN_SETS | NUMERIC | Feature.EXACT_LENGTH
"""Mirror images of a path have its length and cost, but a state and its image are not one visit."""


class Orbits(NamedTuple):
    """One state stands for its mirror images (Domshlak, Katz and Shleyfman 2015)."""

    swaps: Rows
    """By symmetry: the pairs of fluents that it exchanges, in order."""
    value_swaps: Rows
    """Likewise, the words of numeric variables."""
    log: Ints
    """How many symmetries the last `canonicalize` applied, and then which."""


class Pruner:
    """Each method is on only if it supports the task and the question."""

    @supports(CLASSICAL | NUMERIC | ANY_QUESTION)
    def __init__(self, structure: Structure, question: Question) -> None:
        task, used = structure.task, structure.features | question.features
        self._symmetries = structure.symmetries if used in SYMMETRIES else []
        images, first_value = [s.facts for s in self._symmetries], words_for(task.num_fluents or 1)
        self._orbits = Orbits(
            Rows.of(swapped_pairs(image[: task.num_fluents]) for image in images),
            Rows.of(
                swapped_pairs(i[task.num_facts :] - task.num_facts, first_value) for i in images
            ),
            np.zeros(tuning.SWAPS + 1, np.int32),
        )
        self.pruning = NO_PRUNING._replace(canonicalize=canonicalize, equivalence=self._orbits)
        if not task.numbers:
            stubborn = new_stubborn(link(task), task.goal, task.costs, used in STUBBORN_SETS)
            self.pruning = self.pruning._replace(select=select, data=stubborn)

    def plan_back(self, space: StateSpace, path: list[int]) -> list[int]:
        """The plan that a path through canonical states stands for."""
        if not self._symmetries or not path:
            return path
        action, log = np.zeros(1, np.int64), self._orbits.log
        step = _step.bind(space, self._orbits, action, space.start.copy(), space.start.copy())
        real = np.arange(len(self._symmetries[0].actions))
        plan = []
        for action[0] in path:
            plan.append(int(real[action[0]]))
            step.run()
            for symmetry in log[1 : 1 + log[0]].tolist():
                real = real[self._symmetries[symmetry].actions]
        return plan


def swapped_pairs(image: Ints, offset: int = 0) -> list[int]:
    lower = np.flatnonzero(image > np.arange(len(image)))
    pairs: list[int] = (offset + np.column_stack([lower, image[lower]])).ravel().tolist()
    return pairs


@jitable
def canonicalize(orbits: Orbits, state: Ints) -> None:
    """Apply symmetries for as long as one moves the true fluents, or else high values, forward."""
    starts, pairs = orbits.swaps.starts, orbits.swaps.items
    count = len(starts) - 1
    applied = unchanged = symmetry = 0
    while unchanged < count and applied < tuning.SWAPS:
        at, end = starts[symmetry], starts[symmetry + 1]
        while at < end and has_bit(state, pairs[at]) == has_bit(state, pairs[at + 1]):
            at += 2
        unchanged += 1
        gain = 2 * has_bit(state, pairs[at + 1]) - 1 if at < end else 0
        if gain >= 0 and len(orbits.value_swaps.items):
            gain = _swap_values(orbits.value_swaps.row(symmetry), state, gain)
        if gain > 0:
            for i in range(at, end, 2):
                if has_bit(state, pairs[i]) != has_bit(state, pairs[i + 1]):
                    state[pairs[i] >> 6] ^= bit(pairs[i])
                    state[pairs[i + 1] >> 6] ^= bit(pairs[i + 1])
            applied += 1
            orbits.log[applied] = symmetry
            unchanged = 1
        symmetry = symmetry + 1 if symmetry + 1 < count else 0
    orbits.log[0] = applied


@jitable
def _swap_values(words: Ints, state: Ints, gain: int) -> int:
    """If the fluents tie, the first values that differ decide. Returns the gain."""
    for i in range(0, len(words), 2):
        one, other = state[words[i]], state[words[i + 1]]
        if gain == 0 and one != other:
            gain = 1 if one < other else -1
        if gain > 0:
            state[words[i]], state[words[i + 1]] = other, one
    return gain


@Kernel
def _step(space: StateSpace, orbits: Orbits, action: Ints, state: Ints, successor: Ints) -> int:
    derive(space, state)
    apply(space, action[0], state, successor)
    canonicalize(orbits, successor)
    copy(successor[: space.width], state)
    return 0
