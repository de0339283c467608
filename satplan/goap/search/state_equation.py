"""The numeric state equation counts what the delete relaxation cannot: five logs take five chops.

Each integer is two resources: its level, and the headroom above it. A landmark is a set of actions
that every plan uses some number of times: a cut, or the producers of a resource that falls short.
What all the actions of a landmark consume is demanded of a resource, and a shortfall must be
produced. The resource's constraint takes its duals from the producers' costs, and the cuts get the
reduced costs. This is a greedy, whole-numbered solution to the equation's dual (Bonet 2013).
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import DEAD_END
from satplan.goap.search.goals import NEGATED, TESTED, Target, level
from satplan.rows import Ints
from satplan.runtime.native import jitable

CONSTRAINTS, CUTS = 10, 52
LANDMARKS = CONSTRAINTS + CUTS
"""Constraints come first. A set of landmarks fits in a word."""

_RESOURCE, _PER_UNIT, _PER_ACTION, _MOST_GAINED, _DEMANDS = range(5)
_CONSTRAINT_SIZE = _DEMANDS + 2 * LANDMARKS
"""A constraint's items. The demands are what each landmark consumes, and needs at hand."""

_ACTION, _GAIN, _USE, _NEED, _UNCLAIMED, ENTRY_SIZE = range(6)
_MAX_COUNTED, _MAX_DUAL = 2**20, 2**56
"""Caps that keep the sums below `DEAD_END`. They only lower an estimate, which stays admissible."""


class Flows(NamedTuple):
    """What actions do to resources: 2i is the level of integer i, and 2i + 1 its headroom."""

    order: Ints
    """Products before their ingredients."""
    starts: Ints
    entries: Ints


class StateEquation(NamedTuple):
    flows: Flows
    constraints: Ints
    times: Ints
    """By landmark: how often the state in hand has yet to use it."""
    sizes: Ints
    """By landmark: how many actions it has."""
    landmarks_of: Ints
    """By action."""


def new_equation(flows: Flows, collections: int, actions: int) -> StateEquation:
    sizes = collections * CONSTRAINTS * _CONSTRAINT_SIZE, LANDMARKS, LANDMARKS, actions
    return StateEquation(
        flows._replace(entries=flows.entries.copy()), *(np.zeros(n, np.int64) for n in sizes)
    )


@jitable
def dual_value(
    equation: StateEquation, target: Target, collection: int, number: int, cuts: int, state: Ints
) -> int:
    """What a constraint adds to the estimate, given `times` for the cuts and those before it."""
    constraints, at = equation.constraints, (collection * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    resource = constraints[at + _RESOURCE]
    held, wanted = level(target, resource >> 1, state), target.record[2 * target.width + resource]
    if resource & 1:
        held = target.integers[3 * (resource >> 1) + 2] - held
    wanted = (
        0 if target.record[2 * target.width + (resource & ~1)] & NEGATED else wanted & (TESTED - 1)
    )
    peak = 0
    for i in range(number + cuts):
        landmark = i if i < number else i - number + CONSTRAINTS
        wanted += equation.times[landmark] * constraints[at + _DEMANDS + 2 * landmark]
        peak = max(
            peak, constraints[at + _DEMANDS + 2 * landmark + 1] if equation.times[landmark] else 0
        )
    short = min(max(wanted, peak) - held, _MAX_COUNTED)
    equation.times[number] = 0
    if short <= 0:
        return 0
    if constraints[at + _MOST_GAINED] == 0:
        return DEAD_END
    times = (short - 1) // constraints[at + _MOST_GAINED] + 1
    equation.times[number] = times
    value = max(short * constraints[at + _PER_UNIT], times * constraints[at + _PER_ACTION])
    return int(min(value, _MAX_DUAL))


@jitable
def draft_constraint(
    equation: StateEquation, collection: int, number: int, cuts: int, resource: int, reduced: Ints
) -> None:
    """Write what the landmarks demand of a resource, and the duals that `reduced` costs allow."""
    constraints, at = equation.constraints, (collection * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    entries, first, end = (
        equation.flows.entries,
        equation.flows.starts[resource],
        equation.flows.starts[resource + 1],
    )
    per_unit, per_action, most_gained = _MAX_DUAL, _MAX_DUAL, 0
    shared = 0
    for entry in range(first, end, ENTRY_SIZE):
        entries[entry + _UNCLAIMED] = entries[entry + _USE]
        cost, gain = reduced[entries[entry + _ACTION]], entries[entry + _GAIN]
        if entries[entry + _NEED]:
            shared |= equation.landmarks_of[entries[entry + _ACTION]]
        if cost >= 0 and gain:
            per_unit, per_action = min(per_unit, cost // gain), min(per_action, cost)
            most_gained = max(most_gained, gain)
    constraints[at + _RESOURCE], constraints[at + _MOST_GAINED] = resource, most_gained
    constraints[at + _PER_UNIT], constraints[at + _PER_ACTION] = per_unit, per_action

    for landmark in range(CONSTRAINTS + cuts):
        count, use, need = 0, _MAX_DUAL, _MAX_DUAL
        for entry in range(first, end if shared >> landmark & 1 else first, ENTRY_SIZE):
            if equation.landmarks_of[entries[entry + _ACTION]] >> landmark & 1:
                count += 1
                use, need = min(use, entries[entry + _UNCLAIMED]), min(need, entries[entry + _NEED])
        if count == 0 or count < equation.sizes[landmark]:
            use = need = 0
        constraints[at + _DEMANDS + 2 * landmark], constraints[at + _DEMANDS + 2 * landmark + 1] = (
            use,
            need,
        )
        for entry in range(first, end if use else first, ENTRY_SIZE):
            if equation.landmarks_of[entries[entry + _ACTION]] >> landmark & 1:
                entries[entry + _UNCLAIMED] -= use


@jitable
def add_constraint(equation: StateEquation, collection: int, number: int, reduced: Ints) -> None:
    """Take a drafted constraint's duals out of `reduced`, and make its producers a landmark."""
    constraints, at = equation.constraints, (collection * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    entries, resource = equation.flows.entries, constraints[at + _RESOURCE]
    equation.sizes[number] = 0
    for entry in range(
        equation.flows.starts[resource], equation.flows.starts[resource + 1], ENTRY_SIZE
    ):
        action, gain = entries[entry + _ACTION], entries[entry + _GAIN]
        if reduced[action] >= 0 and gain:
            reduced[action] -= max(
                gain * constraints[at + _PER_UNIT], constraints[at + _PER_ACTION]
            )
            equation.landmarks_of[action] |= 1 << number
            equation.sizes[number] += 1
