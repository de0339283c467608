"""The planner's operator-counting constraints, as witnesses from which the checker derives them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from satplan.analysis.mutexes import find_mutexes
from satplan.analysis.relaxation import Relaxation, RelaxedPlanningGraph, relax
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.scheduler import Work
from satplan.strategies.operator_counting.cycles import losable
from satplan.strategies.operator_counting.program import Constraint
from satplan.task import Task
from satplan.transforms.strips import Strips
from satplan.verify.checker.counting.constraints import Constraints


def place(constraint: Constraint) -> int:
    """Sorted by this, constraints are in the order of the checker's rows."""
    return 0 if constraint.balanced else 2 if constraint.links else 1


class Witnesses:
    """The checker's rows are at least as strong as the planner's if it knows as many mutexes, and
    if no action has stages.
    """

    def __init__(self, task: Task, strips: Strips) -> None:
        self._task, self._strips = task, strips
        # The checker has one new fact. It is true once the goal is met, when no action may start.
        ended, literals = 2 * task.num_facts, strips.literals
        self._literals = np.where(literals < ended, literals, -1)
        self._literals[literals == ended] = ended ^ 1
        self._literals[(literals > ended) & strips.is_goal] = ended

    @property
    def split(self) -> Ints:
        """The goal, and the actions that have cases but no stages."""
        task, strips = self._task, self._strips
        staged = strips.origins[strips.adds.owners[self._literals[strips.adds.items] < 0]]
        derived = task.preconditions.owners[task.preconditions.items >= 2 * task.num_fluents]
        actions = np.setdiff1d(np.append(derived, task.conditional.actions), staged)
        return np.append(actions, task.num_actions)

    def of(self, constraints: Iterable[Constraint]) -> Work[Constraints]:
        """One that the checker cannot follow is left out."""
        balances, zones, pairs, cycles = [], [], [], []
        for each in constraints:
            if each.balanced:
                signed = np.concatenate(each.balanced)
                if (literals := self._literals[signed >> 1]).min() >= 0:
                    balances.append((literals ^ signed & 1).tolist())
            elif each.links:
                if (literals := self._literals[[*each.links]]).min() >= 0:
                    cycles.append(literals.tolist())
            elif zone := self._zone(each.plus):
                zones.append(self._literals[zone[0]].tolist())
                pairs.append(self._literals[zone[1]].ravel().tolist())
                yield
        starts = self._literals[losable(self._strips) if cycles else []]
        tables = map(Rows.of, (balances, zones, pairs, cycles))
        return Constraints._make([*tables, starts[starts >= 0]])

    def _zone(self, landmark: Ints) -> tuple[Ints, Ints] | None:
        """The atoms, and if need be the pairs, that the other actions cannot reach."""
        strips, matters = self._strips, self._matters
        graph = RelaxedPlanningGraph(self._relaxation, strips.initial, without=landmark.tolist())
        never = matters & ~graph.is_reached[: 2 * strips.num_atoms : 2]
        if never[strips.goal].any():
            return np.flatnonzero(never), np.zeros((0, 2), int)
        others = strips.only(np.setdiff1d(np.arange(strips.num_actions), landmark))
        if (mutexes := find_mutexes(others.as_task())) is None:
            return None
        apart = ~mutexes.matrix() & matters & matters[:, None]
        if not apart[np.ix_(strips.goal, strips.goal)].any():
            return None
        never = apart.diagonal()
        pairs = np.argwhere(np.triu(apart & ~strips.mutex & ~never & ~never[:, None]))
        return np.flatnonzero(never), pairs

    @cached_property
    def _relaxation(self) -> Relaxation:
        return relax(self._strips.as_task())

    @cached_property
    def _matters(self) -> Bools:
        return ((self._strips.needed_by.sizes > 0) | self._strips.is_goal) & (self._literals >= 0)
