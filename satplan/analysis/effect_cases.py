"""Conditional effects that move a value, such as "when p: not p, q", grouped by their condition.

Invariants over such effects need to know what fires together. For other conditional effects it is
as good, and far cheaper, to assume that any of them may fire.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task

_LONGEST_CONDITION = 8


class Cases(NamedTuple):
    """Case i of action `actions[i]` sets row i of `effects` if row i of `conditions` held.

    Sorted by action. An action has all its conditional effects here, or none.
    """

    actions: Ints
    conditions: Rows
    effects: Rows

    def ends_its_condition(self) -> Bools:
        """For each item of `effects`: whether its opposite is all that it needs."""
        only = np.append(self.conditions.items, -1)[self.conditions.starts[:-1]]
        only = np.where(self.conditions.sizes == 1, only, -1)
        return np.asarray(self.effects.items ^ 1 == only[self.effects.owners])


def effect_cases(task: Task) -> Cases:
    owners, conditions, literals = task.conditional
    is_chosen = np.zeros(task.num_actions, bool)
    is_chosen[owners[conditions.owners[conditions.items ^ 1 == literals[conditions.owners]]]] = True
    is_chosen[owners[conditions.sizes > _LONGEST_CONDITION]] = False
    counts = task.conditional_by_action.sizes.astype(np.int64)
    if (counts[is_chosen] ** 2).sum() > tuning.EFFECT_PAIRS:
        is_chosen[:] = False
    chosen = np.flatnonzero(is_chosen[owners])
    conditions = conditions.take(chosen).distinct()

    keys = np.full((conditions.sizes.max(initial=0) + 1, len(chosen)), -1, np.int32)
    places = np.arange(len(conditions.items)) - conditions.starts[conditions.owners]
    keys[places, conditions.owners], keys[-1] = conditions.items, owners[chosen]
    order = np.lexsort(keys)
    firsts = np.flatnonzero(np.diff(keys[:, order], prepend=-2).any(axis=0))
    effects = Rows.sized(np.diff(firsts, append=len(order)), literals[chosen[order]])
    return Cases(owners[chosen[order[firsts]]], conditions.take(order[firsts]), effects)
