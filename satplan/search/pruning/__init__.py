"""Stubborn sets and symmetries together, as A* takes them (Wehrle et al. 2015)."""

from typing import NamedTuple

from satplan.analysis.structure import Structure
from satplan.rows import Ints
from satplan.runtime.native import jitable
from satplan.search.astar import Pruning
from satplan.search.pruning.orbits import Orbits, canonicalize, new_orbits, real_plan
from satplan.search.space import StateSpace
from satplan.search.stubborn import Stubborn, link, new_stubborn, select
from satplan.task.features import ANY_QUESTION, CLASSICAL, Feature, supports
from satplan.task.question import Question

STUBBORN_SETS = CLASSICAL | Feature.UPPER_BOUNDS | Feature.NO_OBJECTIVE
"""They need a monotone question, and a reordering may take more parallel steps."""

SYMMETRIES = STUBBORN_SETS | Feature.EXACT_LENGTH
"""Mirror images of a path have its length and cost, but a state and its image are not one visit."""


class _Methods(NamedTuple):
    stubborn: Stubborn
    orbits: Orbits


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
