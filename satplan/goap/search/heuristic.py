"""LM-cut and the numeric state equation, computed for a few states and reused for all the others.

Each cut parts the literals into those before it and a zone beyond it. Every state that has no
literal of the zone has yet to use an action of the cut, so the cut's cost counts. The cuts of
one state thus give an admissible estimate for any state, at the price of a few mask tests. The
heuristic is the highest estimate among the last such collections that were an improvement.

The state equation counts what the delete relaxation cannot: five logs take five chops. Each
integer is two resources: its level, and the headroom above it. A landmark is a set of actions
that every plan uses some number of times: a cut, or the producers of a resource that falls short.
What all the actions of a landmark consume is demanded of a resource, and a shortfall must be
produced. The resource's constraint takes its duals from the producers' costs, and the cuts get the
reduced costs. This is a greedy, whole-numbered solution to the equation's dual (Bonet 2013).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.analysis.lmcut import BEFORE_CUT, CutSpace, cut_once, cut_space, h_max
from satplan.analysis.relaxation import DEAD_END
from satplan.goap.search.goals import NEGATED, TESTED, Target, level
from satplan.rows import Ints, Rows
from satplan.runtime.native import bit, copy, fill, jitable
from satplan.task import Task

_COLLECTIONS = 8
"""Room for one more is kept, where the next is drafted."""

KEPT, _DRAFT, _INPUTS = range(3)

CONSTRAINTS, _CUTS = 10, 52
_LANDMARKS = CONSTRAINTS + _CUTS
"""Those of one collection. Constraints come first. A set of landmarks fits in a word."""

_RESOURCE, _PER_UNIT, _PER_ACTION, _MOST_GAINED, _DEMANDS = range(5)
_CONSTRAINT_SIZE = _DEMANDS + 2 * _LANDMARKS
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


class LandmarkPool(NamedTuple):
    space: CutSpace
    target: Target
    flows: Flows
    never: int
    """A fluent that is always false."""
    registers: Ints
    """How many collections are KEPT, which is the _DRAFT, and how many _INPUTS are in use."""
    sizes: Ints
    """By collection: its number of cuts, and of constraints."""
    cuts: Ints
    """Each is its share and then, for every word, the zone's true and its false literals."""
    constraints: Ints
    times: Ints
    """By landmark: how often the state in hand has yet to use it."""
    members: Ints
    """By landmark: how many actions it has."""
    landmarks_of: Ints
    """By action."""


def new_pool(task: Task, weights: Ints, target: Target, flows: Flows, never: int) -> LandmarkPool:
    """The task's last action must always be switched off."""
    # A goal of every literal leaves room in the relaxation for whichever goal comes.
    space = cut_space(replace(task, goal=np.arange(2 * task.num_fluents, dtype=np.int32)), weights)
    room = _COLLECTIONS + 1
    return LandmarkPool(
        space,
        target,
        flows._replace(entries=flows.entries.copy()),
        never,
        registers=np.zeros(3, np.int64),
        sizes=np.zeros(2 * room, np.int64),
        cuts=np.zeros(room * _CUTS * (1 + 2 * target.width), np.int64),
        constraints=np.zeros(room * CONSTRAINTS * _CONSTRAINT_SIZE, np.int64),
        times=np.zeros(_LANDMARKS, np.int64),
        members=np.zeros(_LANDMARKS, np.int64),
        landmarks_of=np.zeros(task.num_actions, np.int64),
    )


@jitable
def set_goal(pool: LandmarkPool, relies_on: Rows, marks: Ints) -> None:
    """Give the relaxation this goal, and as its inputs only the literals that are read."""
    relaxation, target = pool.space.relaxation, pool.target
    needs, needed_by, inputs = relaxation.needs, relaxation.needed_by, relaxation.inputs
    goal_operator, idle_operator = len(needs.starts) - 2, len(pool.space.weights) - 1
    always = 2 * pool.never + 1
    for lit in range(len(inputs)):
        marks[lit] = lit == always
    for lit in target.literals[1 : target.literals[0] + 1]:
        marks[lit] = 1
    for action in range(idle_operator):
        if pool.space.weights[action] >= 0:
            for lit in relies_on.row(action):
                marks[lit] = 1
    count = 0
    for lit in range(len(inputs)):
        needed_by.items[needed_by.starts[lit + 1] - 1] = idle_operator
        if marks[lit]:
            inputs[count] = lit
            count += 1
    pool.registers[_INPUTS], pool.registers[_DRAFT] = count, 0
    fill(inputs[count:], always ^ 1)
    first = needs.starts[goal_operator]
    for i in range(target.literals[0] + 1):
        lit = target.literals[i] if i else always
        needs.items[first + i] = lit
        needed_by.items[needed_by.starts[lit + 1] - 1] = goal_operator
    needs.starts[goal_operator + 1] = first + target.literals[0] + 1


@jitable
def estimate(pool: LandmarkPool, state: Ints) -> int:
    best = 0
    for collection in range(pool.registers[KEPT] + (pool.registers[_DRAFT] < pool.registers[KEPT])):
        if collection != pool.registers[_DRAFT]:
            best = max(best, _estimate_by(pool, collection, state))
    return best


@jitable
def _estimate_by(pool: LandmarkPool, collection: int, state: Ints) -> int:
    cuts, width, size = pool.cuts, pool.target.width, pool.sizes[2 * collection]
    total = 0
    for cut in range(size):
        at = (collection * _CUTS + cut) * (1 + 2 * width)
        inside = 0
        for word in range(width):
            true, false = cuts[at + 1 + 2 * word], cuts[at + 2 + 2 * word]
            inside |= state[word] & true | ~state[word] & false
        pool.times[CONSTRAINTS + cut] = inside == 0
        total += 0 if inside else cuts[at]
    for constraint in range(pool.sizes[2 * collection + 1]):
        total += _dual_value(pool, collection, constraint, state)
        total = min(total, DEAD_END)
    return total


@jitable
def refine(pool: LandmarkPool, state: Ints) -> bool:
    """Compute a collection for a state, and keep it if it raises that state's estimate."""
    registers, draft = pool.registers, pool.registers[_DRAFT]
    best = estimate(pool, state)
    total = _draft_cuts(pool, state)
    if total < DEAD_END and len(pool.flows.order):
        total = _draft_constraints(pool, state, total)
    if total <= best:
        return False
    # The first collection, which is the start's, stays. The others take turns to go.
    registers[KEPT] = min(registers[KEPT] + 1, _COLLECTIONS)
    registers[_DRAFT] = draft % _COLLECTIONS + 1
    return True


@jitable
def _draft_cuts(pool: LandmarkPool, state: Ints) -> int:
    space, draft = pool.space, pool.registers[_DRAFT]
    stride = 1 + 2 * pool.target.width
    fill(pool.landmarks_of, 0)
    is_dead_end = h_max(space, state) == DEAD_END
    for atom in range(len(space.distance) if is_dead_end else 0):
        if DEAD_END // 2 <= space.distance[atom] < DEAD_END:
            return 0  # the goal may only be too far to count
    size = total = 0
    while size < _CUTS and total < DEAD_END:
        if is_dead_end:  # the empty cut, whose zone is all that is out of reach
            share, space.cut[0] = DEAD_END, 0
            for atom in range(len(space.zone)):
                space.zone[atom] = BEFORE_CUT * (space.distance[atom] < DEAD_END)
        else:
            share = cut_once(space, state)
            if share == 0:
                break
        at = (draft * _CUTS + size) * stride
        for i in range(stride):
            pool.cuts[at + i] = 0 if i else share
        for lit in space.relaxation.inputs[: pool.registers[_INPUTS]]:
            if space.zone[lit] != BEFORE_CUT:
                pool.cuts[at + 1 + 2 * (lit >> 7) + (lit & 1)] |= bit(lit >> 1)
        pool.members[CONSTRAINTS + size], pool.times[CONSTRAINTS + size] = space.cut[0], 1
        for action in space.cut[1 : space.cut[0] + 1]:
            pool.landmarks_of[action] |= 1 << (CONSTRAINTS + size)
        size, total = size + 1, total + share
    pool.sizes[2 * draft], pool.sizes[2 * draft + 1] = size, 0
    return total


@jitable
def _draft_constraints(pool: LandmarkPool, state: Ints, without: int) -> int:
    """Add constraints to the draft, if its estimate is then at least what it is `without` them."""
    reduced, draft = pool.space.left, pool.registers[_DRAFT]
    size, stride = pool.sizes[2 * draft], 1 + 2 * pool.target.width
    copy(pool.space.weights, reduced)
    constraints = total = 0
    for resource in pool.flows.order:
        if constraints < CONSTRAINTS and total < DEAD_END:
            _draft_constraint(pool, constraints, resource)
            value = _dual_value(pool, draft, constraints, state)
            if value or pool.times[constraints]:
                _add_constraint(pool, constraints)
                constraints, total = constraints + 1, total + value
    if constraints == 0:
        return without
    for landmark in range(CONSTRAINTS, CONSTRAINTS + size):
        share = pool.cuts[(draft * _CUTS + landmark - CONSTRAINTS) * stride]
        for action in range(len(pool.landmarks_of)):
            is_member = pool.landmarks_of[action] >> landmark & 1
            share = min(share, reduced[action]) if is_member else share
        for action in range(len(pool.landmarks_of)):
            reduced[action] -= share * (pool.landmarks_of[action] >> landmark & 1)
        pool.times[landmark] = share  # put aside until the draft is known to be better
        total += share
    if total < without:
        return without
    for cut in range(size):
        pool.cuts[(draft * _CUTS + cut) * stride] = pool.times[CONSTRAINTS + cut]
    pool.sizes[2 * draft + 1] = constraints
    return total


@jitable
def _dual_value(pool: LandmarkPool, collection: int, number: int, state: Ints) -> int:
    """What a constraint adds to the estimate, given `times` for the cuts and those before it."""
    constraints, at = pool.constraints, (collection * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    target, resource = pool.target, constraints[at + _RESOURCE]
    held, test = level(target, resource >> 1, state), 2 * target.width + resource
    if resource & 1:
        held = target.integers[3 * (resource >> 1) + 2] - held
    wanted = 0 if target.record[test & ~1] & NEGATED else target.record[test] & (TESTED - 1)
    peak = 0
    for i in range(number + pool.sizes[2 * collection]):
        landmark = i if i < number else i - number + CONSTRAINTS
        demand = at + _DEMANDS + 2 * landmark
        wanted += pool.times[landmark] * constraints[demand]
        peak = max(peak, constraints[demand + 1] if pool.times[landmark] else 0)
    short = min(max(wanted, peak) - held, _MAX_COUNTED)
    pool.times[number] = 0
    if short <= 0:
        return 0
    if constraints[at + _MOST_GAINED] == 0:
        return DEAD_END
    pool.times[number] = times = (short - 1) // constraints[at + _MOST_GAINED] + 1
    value = max(short * constraints[at + _PER_UNIT], times * constraints[at + _PER_ACTION])
    return int(min(value, _MAX_DUAL))


@jitable
def _draft_constraint(pool: LandmarkPool, number: int, resource: int) -> None:
    """Write what the landmarks demand of a resource, and the duals that the reduced costs allow."""
    entries, reduced, draft = pool.flows.entries, pool.space.left, pool.registers[_DRAFT]
    constraints, at = pool.constraints, (draft * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    first, end = pool.flows.starts[resource], pool.flows.starts[resource + 1]
    per_unit, per_action, most_gained = _MAX_DUAL, _MAX_DUAL, 0
    shared = 0
    for entry in range(first, end, ENTRY_SIZE):
        entries[entry + _UNCLAIMED] = entries[entry + _USE]
        cost, gain = reduced[entries[entry + _ACTION]], entries[entry + _GAIN]
        if entries[entry + _NEED]:
            shared |= pool.landmarks_of[entries[entry + _ACTION]]
        if cost >= 0 and gain:
            per_unit, per_action = min(per_unit, cost // gain), min(per_action, cost)
            most_gained = max(most_gained, gain)
    constraints[at + _RESOURCE], constraints[at + _MOST_GAINED] = resource, most_gained
    constraints[at + _PER_UNIT], constraints[at + _PER_ACTION] = per_unit, per_action

    for landmark in range(CONSTRAINTS + pool.sizes[2 * draft]):
        count, use, need = 0, _MAX_DUAL, _MAX_DUAL
        for entry in range(first, end if shared >> landmark & 1 else first, ENTRY_SIZE):
            if pool.landmarks_of[entries[entry + _ACTION]] >> landmark & 1:
                count += 1
                use, need = min(use, entries[entry + _UNCLAIMED]), min(need, entries[entry + _NEED])
        if count == 0 or count < pool.members[landmark]:
            use = need = 0
        demand = at + _DEMANDS + 2 * landmark
        constraints[demand], constraints[demand + 1] = use, need
        for entry in range(first, end if use else first, ENTRY_SIZE):
            if pool.landmarks_of[entries[entry + _ACTION]] >> landmark & 1:
                entries[entry + _UNCLAIMED] -= use


@jitable
def _add_constraint(pool: LandmarkPool, number: int) -> None:
    """Take a drafted constraint's duals out of the costs, and make its producers a landmark."""
    flows, reduced, draft = pool.flows, pool.space.left, pool.registers[_DRAFT]
    constraints, at = pool.constraints, (draft * CONSTRAINTS + number) * _CONSTRAINT_SIZE
    per_unit, per_action = constraints[at + _PER_UNIT], constraints[at + _PER_ACTION]
    resource = constraints[at + _RESOURCE]
    pool.members[number] = 0
    for entry in range(flows.starts[resource], flows.starts[resource + 1], ENTRY_SIZE):
        action, gain = flows.entries[entry + _ACTION], flows.entries[entry + _GAIN]
        if reduced[action] >= 0 and gain:
            reduced[action] -= max(gain * per_unit, per_action)
            pool.landmarks_of[action] |= 1 << number
            pool.members[number] += 1
