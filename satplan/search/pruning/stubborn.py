"""Stubborn sets (Valmari 1989; for planning, Alkhazraji et al. 2012), computed over literals.

Of the many orders in which independent actions can run, few are searched. The set starts from
the actions that can meet one unmet goal. It takes in what could enable a member that does not
apply, and what an applicable member could disable or contradict. The first member in any plan
can then move to its front. So some reordering of every plan survives, which preserves existence
and every optimum, but not revisits or steps.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import fill, jitable
from satplan.search.space import holds
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports
from satplan.task.interference import relied_on

_IS_ON, _OFFERED, _DROPPED, _SIZE = range(4)
_APPLIES, _MEMBER = 1, 2
_SETTERS_IN, _USERS_IN = 1, 2


class Links(NamedTuple):
    """How actions and fluent literals depend on each other."""

    preconditions: Rows
    relies_on: Rows
    may_set: Rows
    relied_on_by: Rows
    set_by: Rows
    is_conditional: Bools


class Stubborn(NamedTuple):
    links: Links
    goal: Ints
    weights: Ints
    """An action of negative weight is switched off."""
    registers: Ints
    action_marks: Ints
    literal_marks: Ints
    members: Ints


@supports(CLASSICAL)
def link(task: Task) -> Links:
    relies_on, may_set, literals = relied_on(task), task.possible_effects, 2 * task.num_fluents
    return Links(
        task.preconditions,
        relies_on,
        may_set,
        relies_on.transposed(literals),
        may_set.transposed(literals),
        task.conditional_by_action.sizes > 0,
    )


def new_stubborn(links: Links, goal: Ints, weights: Ints, is_on: bool) -> Stubborn:
    return Stubborn(
        links,
        np.ascontiguousarray(goal, np.int32),
        weights,
        registers=np.array([is_on, 0, 0, 0], np.int64),
        action_marks=np.zeros(len(weights), np.int8),
        literal_marks=np.zeros(links.relied_on_by.height, np.int8),
        members=np.zeros(len(weights), np.int32),
    )


@jitable
def switch(stubborn: Stubborn, is_on: int) -> None:
    """Turn the pruning off, or on for a fresh trial."""
    stubborn.registers[_IS_ON] = is_on
    stubborn.registers[_OFFERED] = stubborn.registers[_DROPPED] = 0


@jitable
def select(stubborn: Stubborn, state: Ints, actions: Ints, count: int) -> int:
    """Keep the applicable actions that are in a stubborn set of this state."""
    if begin(stubborn) and add_achievers(stubborn, stubborn.goal, state):
        return close(stubborn, state, actions, count)
    return count


@jitable
def begin(stubborn: Stubborn) -> bool:
    """Empty the set. False if the pruning is off."""
    if not stubborn.registers[_IS_ON]:
        return False
    stubborn.registers[_SIZE] = 0
    fill(stubborn.action_marks, 0)
    fill(stubborn.literal_marks, 0)
    return True


@jitable
def close(stubborn: Stubborn, state: Ints, actions: Ints, count: int) -> int:
    """Grow the set until it is stubborn, and keep only its members among the applicable actions."""
    registers, marks, links = stubborn.registers, stubborn.action_marks, stubborn.links
    offered = 0
    for action in actions[:count]:
        marks[action] |= _APPLIES
        offered += stubborn.weights[action] >= 0
    done = kept = 0
    while done < registers[_SIZE] and kept < offered:
        action = stubborn.members[done]
        done += 1
        if marks[action] & _APPLIES:
            actions[kept] = action
            kept += 1
            _add_disturbed(stubborn, action)
        elif not add_achievers(stubborn, links.preconditions.row(action), state):
            for lit in links.relies_on.row(action):
                add_setters(stubborn, lit)  # a derived fact is in the way
    registers[_OFFERED] += offered
    registers[_DROPPED] += offered - kept
    registers[_IS_ON] = is_worthwhile(registers[_OFFERED], registers[_DROPPED])
    return kept


@jitable
def is_worthwhile(offered: int, dropped: int) -> bool:
    """Whether to go on pruning, given how many actions it has seen and dropped."""
    return offered < max(tuning.STUBBORN_TRIAL, 5 * dropped)


@jitable
def add_achievers(stubborn: Stubborn, literals: Ints, state: Ints) -> bool:
    """Add the setters of one false fluent literal, if possible one whose setters are in already."""
    chosen = -1
    for lit in literals:
        if lit < len(stubborn.literal_marks) and not holds(state, lit):
            if stubborn.literal_marks[lit] & _SETTERS_IN:
                return True
            chosen = lit if chosen < 0 else min(chosen, lit)
    if chosen >= 0:
        add_setters(stubborn, chosen)
    return chosen >= 0


@jitable
def add_setters(stubborn: Stubborn, lit: int) -> None:
    _add_row(stubborn, stubborn.links.set_by, lit, _SETTERS_IN)


@jitable
def _add_disturbed(stubborn: Stubborn, action: int) -> None:
    links = stubborn.links
    for lit in links.may_set.row(action):
        add_setters(stubborn, lit ^ 1)
        _add_row(stubborn, links.relied_on_by, lit ^ 1, _USERS_IN)
    if links.is_conditional[action]:  # it must do at the front what it did in its old place
        for lit in links.relies_on.row(action):
            add_setters(stubborn, lit ^ 1)


@jitable
def _add_row(stubborn: Stubborn, rows: Rows, lit: int, flag: int) -> None:
    if stubborn.literal_marks[lit] & flag:
        return
    stubborn.literal_marks[lit] |= flag
    for action in rows.row(lit):
        if stubborn.weights[action] >= 0 and not stubborn.action_marks[action] & _MEMBER:
            stubborn.action_marks[action] |= _MEMBER
            stubborn.members[stubborn.registers[_SIZE]] = action
            stubborn.registers[_SIZE] += 1
