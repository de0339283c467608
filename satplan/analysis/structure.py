"""A task's invariants and symmetries, each computed when first asked for."""

from functools import cached_property
from math import prod

import numpy as np

from satplan import tuning
from satplan.analysis.factoring import Factoring, factor
from satplan.analysis.mutexes import Mutexes, always_one_true, find_mutexes, mutex_groups, partition
from satplan.analysis.numeric.boolean_part import BooleanPart, boolean_part
from satplan.analysis.symmetries import Symmetry, find_symmetries
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.ranges import Interval, ranges_of


class Structure:
    """All but `along_plans` and `dead_end_pairs` hold in every reachable state.

    A numeric task has `ranges`, and gets the rest from the structure of its `boolean` part.
    """

    features = Feature.NONE

    @supports(CLASSICAL | NUMERIC)
    def __init__(self, task: Task) -> None:
        self.task, self.features = task, task.features

    @cached_property
    def ranges(self) -> list[Interval]:
        return ranges_of(self.task)

    @cached_property
    def boolean(self) -> BooleanPart:
        return boolean_part(self.task)

    @cached_property
    def boolean_structure(self) -> "Structure":
        return Structure(self.boolean.task)

    @cached_property
    def mutexes(self) -> Mutexes | None:
        return find_mutexes(self.task)

    @cached_property
    def along_plans(self) -> Mutexes | None:
        """The stronger mutexes that hold in every state of every plan."""
        return find_mutexes(self.task, along_plans=True)

    @cached_property
    def mutex_groups(self) -> Rows:
        """Sets of two or more fluents of which at most one is true. They may overlap."""
        if self.mutexes is None:
            return Rows.of([])
        fluents = self.task.num_fluents
        together = self.mutexes.matrix()[:fluents, :fluents]
        possible = together.diagonal()
        return mutex_groups(self.task, ~together & possible & possible[:, None])

    @cached_property
    def mutex_pairs(self) -> Ints:
        """Rows of two literals that never hold together, but for those inside a mutex group.

        A literal that never holds is paired with itself alone.
        """
        if self.mutexes is None:
            return np.zeros((0, 2), np.int32)
        apart = ~self.mutexes.matrix()
        for group in self.mutex_groups.lists():
            apart[np.ix_(group, group)] = False
        return _pairs(self.mutexes.literals, apart)

    @cached_property
    def dead_end_pairs(self) -> Ints:
        """Further pairs, in the same form, that may be reachable but occur along no plan."""
        if self.mutexes is None or self.along_plans is None:
            return np.zeros((0, 2), np.int32)
        return _pairs(self.mutexes.literals, self.mutexes.matrix() & ~self.along_plans.matrix())

    @cached_property
    def variables(self) -> Rows:
        """A partition of the fluents into sets of which at most one is true."""
        return partition(self.task, self.mutex_groups)

    @cached_property
    def exactly_one(self) -> Bools:
        """The variables that always have a true member."""
        return always_one_true(self.task, self.variables)

    @cached_property
    def factoring(self) -> Factoring | None:
        """The actions as boxes and options, if those are far fewer."""
        task, gain = self.task, tuning.FACTORING_GAIN
        if task.num_actions < max(tuning.FACTORED_ACTIONS, 2 * gain * task.num_fluents):
            return None
        factoring = factor(task, self.variables)
        return factoring if gain * factoring.task.num_actions <= task.num_actions else None

    @cached_property
    def symmetries(self) -> list[Symmetry]:
        return find_symmetries(self.task)


@supports(CLASSICAL)  # only such tasks have finitely many states
def count_states(structure: Structure) -> int:
    """An upper bound on the reachable states. Some proofs of "no plan" rest on it."""
    return int(prod((structure.variables.sizes + ~structure.exactly_one).tolist()))


def _pairs(literals: Ints, apart: Bools) -> Ints:
    never = apart.diagonal()
    one, other = np.nonzero(apart)
    keep = (one == other) | ((one < other) & ~never[one] & ~never[other])
    pairs = np.stack([literals[one[keep]], literals[other[keep]]], axis=1).astype(np.int32)
    return np.asarray(pairs[pairs[:, 0] != pairs[:, 1] ^ 1])
