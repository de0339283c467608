"""Stubborn sets (Valmari 1989; for planning, Alkhazraji and others 2012).

Of the many orders in which independent actions can run, few are searched. The set starts from
the actions that can meet one unmet goal. It takes in what could enable a member that does not
apply, and what an applicable member could disable or contradict. The first member in any plan
can then move to its front, so expanding only members keeps a cheapest plan.
"""

from typing import NamedTuple

import numpy as np

from satplan.goap.search.goals import Links, Target, holds, out_of_range, update_in_range
from satplan.native import jitable
from satplan.rows import Ints, Rows

IS_ON, OFFERED, DROPPED, _SIZE = range(4)

_TRIAL = 400
"""After this many actions were offered, pruning goes on only while it drops a tenth of them."""

_APPLIES, _MEMBER = 1, 2
_SETTERS_IN, _USERS_IN = 1, 2


class Stubborn(NamedTuple):
    target: Target
    links: Links
    weights: Ints
    dials: Ints
    action_marks: Ints
    literal_marks: Ints
    members: Ints


def new_stubborn(target: Target, links: Links, weights: Ints) -> Stubborn:
    return Stubborn(
        target,
        links,
        weights,
        dials=np.zeros(4, np.int64),
        action_marks=np.zeros(len(weights), np.int8),
        literal_marks=np.zeros(links.relied_on_by.height, np.int8),
        members=np.zeros(len(weights), np.int32),
    )


@jitable
def canonicalize(stubborn: Stubborn, state: Ints) -> None:
    update_in_range(stubborn.target, state)


@jitable
def select(stubborn: Stubborn, state: Ints, actions: Ints, count: int) -> int:
    dials, marks = stubborn.dials, stubborn.action_marks
    if not dials[IS_ON]:
        return count
    for action in range(len(marks)):
        marks[action] = 0
    for lit in range(len(stubborn.literal_marks)):
        stubborn.literal_marks[lit] = 0
    offered = 0
    for i in range(count):
        marks[actions[i]] = _APPLIES
        offered += stubborn.weights[actions[i]] >= 0

    dials[_SIZE] = 0
    _add_goal_setters(stubborn, state)
    done = kept = 0
    while done < dials[_SIZE] and kept < offered:
        action = stubborn.members[done]
        done += 1
        if marks[action] & _APPLIES:
            actions[kept] = action
            kept += 1
            _add_disturbed(stubborn, action)
        else:
            _add_enablers(stubborn, action, state)
    dials[OFFERED] += offered
    dials[DROPPED] += offered - kept
    dials[IS_ON] = dials[OFFERED] < max(_TRIAL, 10 * dials[DROPPED])
    return kept


@jitable
def _add_goal_setters(stubborn: Stubborn, state: Ints) -> None:
    target = stubborn.target
    for i in range(1, target.literals[0] + 1):
        if not holds(state, target.literals[i]):
            _add_setters(stubborn, target.literals[i])
            return
    at = 3 * out_of_range(target, state)
    for lit in range(2 * target.integers[at], 2 * target.integers[at + 1]):
        _add_setters(stubborn, lit)


@jitable
def _add_enablers(stubborn: Stubborn, action: int, state: Ints) -> None:
    """The setters of one false precondition, if possible one whose setters are in already."""
    preconditions, relies_on = stubborn.links.preconditions, stubborn.links.relies_on
    chosen = -1
    for i in range(preconditions.starts[action], preconditions.starts[action + 1]):
        lit = preconditions.items[i]
        if lit < len(stubborn.literal_marks) and not holds(state, lit):
            if stubborn.literal_marks[lit] & _SETTERS_IN:
                return
            chosen = lit if chosen < 0 else chosen
    if chosen >= 0:
        _add_setters(stubborn, chosen)
    else:  # a derived fact is in the way
        for i in range(relies_on.starts[action], relies_on.starts[action + 1]):
            _add_setters(stubborn, relies_on.items[i])


@jitable
def _add_disturbed(stubborn: Stubborn, action: int) -> None:
    links = stubborn.links
    for i in range(links.may_set.starts[action], links.may_set.starts[action + 1]):
        undone = links.may_set.items[i] ^ 1
        _add_setters(stubborn, undone)
        _add_row(stubborn, links.relied_on_by, undone, _USERS_IN)
    if links.is_conditional[action]:  # it must do at the front what it did in its old place
        for i in range(links.relies_on.starts[action], links.relies_on.starts[action + 1]):
            _add_setters(stubborn, links.relies_on.items[i] ^ 1)


@jitable
def _add_setters(stubborn: Stubborn, lit: int) -> None:
    _add_row(stubborn, stubborn.links.set_by, lit, _SETTERS_IN)


@jitable
def _add_row(stubborn: Stubborn, rows: Rows, lit: int, flag: int) -> None:
    if stubborn.literal_marks[lit] & flag:
        return
    stubborn.literal_marks[lit] |= flag
    for i in range(rows.starts[lit], rows.starts[lit + 1]):
        action = rows.items[i]
        if stubborn.weights[action] >= 0 and not stubborn.action_marks[action] & _MEMBER:
            stubborn.action_marks[action] |= _MEMBER
            stubborn.members[stubborn.dials[_SIZE]] = action
            stubborn.dials[_SIZE] += 1
