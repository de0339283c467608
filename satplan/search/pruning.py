"""Stubborn sets and symmetries together, as A* takes them (Wehrle et al. 2015)."""

from collections.abc import Sequence
from typing import NamedTuple

from satplan.analysis.symmetries import Symmetry
from satplan.rows import Ints
from satplan.runtime.native import jitable
from satplan.search.astar import Pruning
from satplan.search.orbits import Orbits, canonicalize, new_orbits
from satplan.search.stubborn import Stubborn, link, new_stubborn, select
from satplan.task import Task


class Rules(NamedTuple):
    stubborn: Stubborn
    orbits: Orbits


def new_pruning(task: Task, may_reorder: bool, symmetries: Sequence[Symmetry]) -> Pruning:
    stubborn = new_stubborn(link(task), task.goal, task.costs, may_reorder)
    rules = Rules(stubborn, new_orbits(symmetries, task.num_fluents))
    return Pruning(_select, _canonicalize, rules)


@jitable
def _select(rules: Rules, state: Ints, actions: Ints, count: int) -> int:
    return select(rules.stubborn, state, actions, count)


@jitable
def _canonicalize(rules: Rules, state: Ints) -> None:
    canonicalize(rules.orbits, state)
