"""The delete relaxation, in which a literal that has held once holds for ever.

Its atoms are the task's literals and two more, one always true and one for the goal. Its operators
are the actions, then the conditional effects, the rules and the goal. A negated derived fact is
taken to hold, which keeps every estimate admissible.
"""

from typing import NamedTuple

import numpy as np

from satplan.errors import InputError
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import jitable
from satplan.task import MAX_TOTAL, Task

DEAD_END = MAX_TOTAL
"""An estimate or a distance this high says that the goal is out of reach."""

SATURATED = DEAD_END - 1
"""Sums stop here, so that none wraps or passes for a dead end. It means "this much or more"."""


def total_too_high() -> InputError:
    """For an answer that depends on how much more than `SATURATED` a sum is."""
    return InputError(
        f"action costs add up to the limit of 2^61 ({MAX_TOTAL:,}) units, "
        "where a unit is the last decimal place that a cost uses"
    )


class Relaxation(NamedTuple):
    needs: Rows
    """By operator; never empty."""
    makes: Rows
    """By operator; only atoms that something needs."""
    needed_by: Rows
    action_of: Ints
    """By operator. Rules and the goal belong to one extra, free action."""
    inputs: Ints
    """The fluent literals that something needs."""
    always: int
    goal: int


def relax(task: Task) -> Relaxation:
    always, goal = 2 * task.num_facts, 2 * task.num_facts + 1
    actions, conditions, literals = task.conditional
    singles = np.concatenate([literals, 2 * task.rules.heads, [goal]])
    makes = Rows.stacked(task.effects, Rows.sized(np.ones(len(singles)), singles))
    needs = Rows.stacked(
        task.preconditions,
        task.preconditions.take(actions).beside(conditions).distinct(),
        task.rules.bodies,
        Rows.sized([len(task.goal)], task.goal),
    )
    needs = needs.where((needs.items < 2 * task.num_fluents) | (needs.items & 1 == 0))
    if (empty := needs.sizes == 0).any():
        needs = needs.beside(Rows.marked(empty, always))
    needed_by = needs.transposed(goal + 1)
    wanted = np.append(needed_by.sizes[:-1] > 0, True)
    free = np.full(len(task.rules.heads) + 1, task.num_actions)
    return Relaxation(
        needs,
        makes.where(wanted[makes.items]),
        needed_by,
        np.concatenate([np.arange(task.num_actions), actions, free]).astype(np.int32),
        np.flatnonzero(wanted[: 2 * task.num_fluents]),
        always,
        goal,
    )


@jitable
def list_true_atoms(relaxation: Relaxation, state: Ints, atoms: Ints) -> int:
    """Write the atoms that hold in a packed state to `atoms`, and return their number."""
    atoms[0] = relaxation.always
    count = 1
    for i in range(len(relaxation.inputs)):
        lit = relaxation.inputs[i]
        atoms[count] = lit
        count += has_bit(state, lit >> 1) ^ (lit & 1)
    return count
