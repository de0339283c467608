"""Stubborn sets for a goal that changes from call to call and may ask for ranges of integers."""

from typing import NamedTuple

from satplan.goap.search.goals import Target, out_of_range, update_in_range
from satplan.rows import Ints, Rows
from satplan.runtime.native import jitable
from satplan.search.stubborn import Stubborn, add_achievers, add_setters, begin, close


class Focus(NamedTuple):
    target: Target
    wants: Rows
    stubborn: Stubborn


@jitable
def canonicalize(focus: Focus, state: Ints) -> None:
    update_in_range(focus.target, state)


@jitable
def select(focus: Focus, state: Ints, actions: Ints, count: int) -> int:
    target, stubborn = focus.target, focus.stubborn
    if not begin(stubborn):
        return count
    if not add_achievers(stubborn, target.literals, 1, target.literals[0] + 1, state):
        at = 3 * out_of_range(target, state)
        for lit in range(2 * target.integers[at], 2 * target.integers[at + 1]):
            add_setters(stubborn, lit)
    return close(stubborn, state, actions, count)
