"""An action as a function: each fluent that it touches becomes a constant or a copy of a literal.

That covers STRIPS, toggles and permutations, whichever conditional effects they were written with.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from satplan.analysis.mutexes import always_one_true
from satplan.analysis.structure import Structure
from satplan.rows import Ints
from satplan.task import Task

TRUE, FALSE = -2, -1
"""Constants in place of a literal. As with literals, `^ 1` gives the opposite."""


def next_values(task: Task, action: int, known: Mapping[int, bool]) -> dict[int, int | None]:
    """For each fluent that the action may set: the literal whose old value it takes, if one does.

    `known` has the value of some facts before the action.
    """
    fired: defaultdict[int, set[int | None]] = defaultdict(set)  # by effect, its conditions
    for lit in task.effects.row(action).tolist():
        fired[lit].add(TRUE)
    for effect in task.conditional_by_action.row(action).tolist():
        condition = {
            value_of(lit, known) for lit in task.conditional.conditions.row(effect).tolist()
        }
        if FALSE not in condition:
            first, *more = condition - {TRUE} or {TRUE}
            fired[int(task.conditional.literals[effect])].add(None if more else first)
    return {
        fluent: _next_value(value_of(2 * fluent, known), fired[2 * fluent], fired[2 * fluent + 1])
        for fluent in sorted({lit >> 1 for lit in fired})
    }


def value_of(lit: int, known: Mapping[int, bool]) -> int:
    """A constant if it is known, else the literal itself."""
    return lit if lit >> 1 not in known else TRUE if known[lit >> 1] != lit & 1 else FALSE


def _next_value(old: int, adds: set[int | None], deletes: set[int | None]) -> int | None:
    """An add wins, so this is: some add fires, or the fluent held and no delete fires."""
    if TRUE in adds or (not deletes and (old == TRUE or old ^ 1 in adds)):
        return TRUE
    if len(adds) > 1 or None in adds:
        return None
    added = next(iter(adds), FALSE)
    assert added is not None
    if old == FALSE or not deletes.isdisjoint({TRUE, old, added ^ 1}):
        return added
    return None


class Implications:
    """What the mutexes tell of a state along a plan, given some of its literals."""

    def __init__(self, structure: Structure) -> None:
        self._num_fluents = fluents = structure.task.num_fluents
        mutexes = structure.along_plans
        self._together = None if mutexes is None else mutexes.matrix()[:fluents, :fluents]
        groups = structure.mutex_groups
        self._whole = groups.take(np.flatnonzero(always_one_true(structure.task, groups)))

    def of(self, literals: Ints) -> dict[int, bool]:
        known = {lit >> 1: not lit & 1 for lit in literals.tolist()}
        if self._together is None:
            return known
        true = [fact for fact, value in known.items() if value and fact < self._num_fluents]
        possible = self._together[true].all(axis=0) & self._together.diagonal()
        possible[[f for f, value in known.items() if not value and f < self._num_fluents]] = False
        left = self._whole.where(possible[self._whole.items])
        implied = dict.fromkeys(np.flatnonzero(~possible).tolist(), False)
        return (
            implied | dict.fromkeys(left.items[left.sizes[left.owners] == 1].tolist(), True) | known
        )
