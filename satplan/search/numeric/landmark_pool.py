"""LM-cut and the numeric state equation, computed for a few states and reused for all the others.

Each cut parts the atoms of the subgoaling relaxation into those before it and a zone beyond it.
Every state that has no atom of the zone has yet to use an action of the cut, so the cut's cost
counts. The cuts of one state thus give an admissible estimate for any state, at the price of a few
mask tests. The heuristic is the highest estimate among the last such collections that improved it.

The state equation counts what the relaxation cannot: five logs take five chops. A landmark is a set
of actions that every plan uses some number of times: a cut, or the producers of a resource that
falls short. What all the actions of a landmark consume is demanded of a resource, and a shortfall
must be produced. The resource's constraint takes its duals from the producers' costs, and the cuts
get the reduced costs. Where recipes compete, a collection may first put prices on the resources.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.lmcut import BEFORE_CUT, CutSpace, cut_once, cut_space_for, h_max
from satplan.analysis.relaxation import DEAD_END
from satplan.rows import Ints
from satplan.runtime.bits import words_for
from satplan.runtime.native import Kernel, bit, copy, fill, jitable
from satplan.search.numeric.ff import NumericPlanner, new_numeric_planner
from satplan.search.numeric.state_equation import (
    ACTION,
    FLOW_SIZE,
    GAIN,
    NEED,
    UNBOUNDED,
    USE,
    StateEquation,
    find_prices,
    held,
    products_first,
    reduce_costs,
    state_equation,
    worth_of_missing,
)
from satplan.search.packed_numbers import PackedNumbers, evaluate
from satplan.search.space import state_space
from satplan.task import Task
from satplan.task.ranges import Interval

_COLLECTIONS = 8
"""Room for one more is kept, where the next is drafted."""

KEPT, _DRAFT, _INPUTS, _FIRST_COMPARED, _GRAIN, _SCALE = range(6)
"""Every weight is a multiple of _GRAIN. Collections count in weights times _SCALE."""

_CONSTRAINTS, _CUTS = 10, 52
_LANDMARKS = _CONSTRAINTS + _CUTS
"""Those of one collection. Constraints come first. A set of landmarks fits in a word."""

_RESOURCE, _PER_UNIT, _PER_ACTION, _MOST_GAINED, _DEMANDS = range(5)
_CONSTRAINT_SIZE = _DEMANDS + 2 * _LANDMARKS
"""A constraint's items. The demands are what each landmark consumes, and needs at hand."""

_MAX_COUNTED, _MAX_DUAL = 2**20, 2**55
"""Caps that keep the sums below `DEAD_END`. They only lower an estimate, which stays admissible."""


class LandmarkPool(NamedTuple):
    space: CutSpace
    weights: Ints
    """By action, and shared with the caller. An action of negative weight is switched off."""
    arithmetic: PackedNumbers
    rows: Ints
    """By fact: its polynomial, or -1."""
    num_fluents: int
    truth: Ints
    """The fluents and comparisons that hold in the state in hand, as bits."""
    equation: StateEquation
    order: Ints
    unclaimed: Ints
    """By flow: the part of its use that no landmark has demanded."""
    registers: Ints
    sizes: Ints
    """By collection: its number of cuts, and of constraints."""
    cuts: Ints
    """Each is its share and then, for every word, the zone's true and its false literals."""
    constraints: Ints
    prices: Ints
    times: Ints
    """By landmark: how often the state in hand has yet to use it."""
    members: Ints
    """By landmark: how many actions it has."""
    landmarks_of: Ints
    """By action."""


def new_pool(
    planner: NumericPlanner, equation: StateEquation, num_fluents: int, weights: Ints
) -> LandmarkPool:
    """It shares the planner's relaxation and comparisons, and estimates 0 until `focus`."""
    relaxation = planner.subgoaling.relaxation
    relaxation = relaxation._replace(
        makes=relaxation.makes.beside(planner.subgoaling.gains.atoms),
        inputs=np.zeros(relaxation.goal, np.int64),
    )
    room, words = _COLLECTIONS + 1, words_for(len(planner.rows))
    return LandmarkPool(
        cut_space_for(relaxation, len(weights), weights.copy()),
        weights,
        planner.arithmetic,
        planner.rows,
        num_fluents,
        np.zeros(words, np.int64),
        equation,
        products_first(equation, _CONSTRAINTS),
        unclaimed=np.zeros(len(equation.flows) // FLOW_SIZE, np.int64),
        registers=np.zeros(6, np.int64),
        sizes=np.zeros(2 * room, np.int64),
        cuts=np.zeros(room * _CUTS * (1 + 2 * words), np.int64),
        constraints=np.zeros(room * _CONSTRAINTS * _CONSTRAINT_SIZE, np.int64),
        prices=np.zeros(room * len(equation.wanted), np.int64),
        times=np.zeros(_LANDMARKS, np.int64),
        members=np.zeros(_LANDMARKS, np.int64),
        landmarks_of=np.zeros(len(weights), np.int64),
    )


def pool_for(task: Task, ranges: Sequence[Interval], weights: Ints) -> LandmarkPool:
    space = state_space(task)
    planner = new_numeric_planner(task, space, np.ones_like(weights), minds_stocks=False)
    equation = state_equation(task, ranges, space.first_value)
    return new_pool(planner, equation, task.num_fluents, np.array(weights, np.int64))


@Kernel
def refined_estimate(pool: LandmarkPool, state: Ints) -> int:
    """For a pool whose weights and goal never change."""
    if not pool.registers[_SCALE]:
        focus(pool)
    refine(pool, state, True)
    return estimate(pool, state)


@jitable
def focus(pool: LandmarkPool) -> None:
    """Start afresh on the present weights and goal, with only the atoms that these need."""
    relaxation, registers, marks = pool.space.relaxation, pool.registers, pool.space.zone
    fill(marks, 0)
    for operator in range(len(relaxation.action_of)):
        action = relaxation.action_of[operator]
        if action == len(pool.weights) or pool.weights[action] >= 0:
            for atom in relaxation.needs.row(operator):
                marks[atom] = 1
    fill(registers, 0)
    fill(relaxation.inputs, relaxation.always)  # which is no fact, so it never holds as an input
    for atom in range(relaxation.always):
        if marks[atom] and (atom < 2 * pool.num_fluents or pool.rows[atom >> 1] >= 0):
            relaxation.inputs[registers[_INPUTS]] = atom
            registers[_INPUTS] += 1
            registers[_FIRST_COMPARED] += atom < 2 * pool.num_fluents
    grain, heaviest = 0, 1
    for weight in pool.weights:
        heaviest, rest = max(heaviest, weight), weight
        while rest > 0 and rest != grain:
            grain, rest = rest, grain % rest
    registers[_GRAIN], registers[_SCALE] = max(grain, 1), max(1, 2**20 // heaviest)


@jitable
def drop_unreachable(pool: LandmarkPool, start: Ints) -> None:
    """After `focus`, switch off the actions that no path from the start can take."""
    _best_estimate(pool, start)
    for action in range(len(pool.weights)):
        pool.space.weights[action] = min(pool.weights[action], 0)
    h_max(pool.space, pool.truth)
    for action in range(len(pool.weights)):
        pool.weights[action] = pool.weights[action] if pool.space.supporter[action] >= 0 else -1


@jitable
def estimate(pool: LandmarkPool, state: Ints) -> int:
    if not pool.registers[KEPT]:
        return 0
    best, grain = _best_estimate(pool, state), pool.registers[_GRAIN]
    if pool.arithmetic.inexact[0]:
        return 0
    return best if best >= DEAD_END else int(-(-best // (grain * pool.registers[_SCALE])) * grain)


@jitable
def _best_estimate(pool: LandmarkPool, state: Ints) -> int:
    registers, truth = pool.registers, pool.truth
    fill(truth, 0)
    copy(state[: pool.equation.first_value], truth)
    for atom in pool.space.relaxation.inputs[registers[_FIRST_COMPARED] : registers[_INPUTS]]:
        if evaluate(pool.arithmetic, pool.rows[atom >> 1], state) >= 0:
            truth[atom >> 7] |= bit(atom >> 1)
    best = 0
    for collection in range(registers[KEPT] + (registers[_DRAFT] < registers[KEPT])):
        if collection != registers[_DRAFT]:
            best = max(best, _estimate_by(pool, collection, state))
    return best


@jitable
def _estimate_by(pool: LandmarkPool, collection: int, state: Ints) -> int:
    cuts, truth, size = pool.cuts, pool.truth, pool.sizes[2 * collection]
    total = 0
    for cut in range(size):
        at = (collection * _CUTS + cut) * (1 + 2 * len(truth))
        inside = 0
        for word in range(len(truth)):
            true, false = cuts[at + 1 + 2 * word], cuts[at + 2 + 2 * word]
            inside |= truth[word] & true | ~truth[word] & false
        pool.times[_CONSTRAINTS + cut] = inside == 0
        total += 0 if inside else cuts[at]
    for constraint in range(pool.sizes[2 * collection + 1]):
        total = min(total + _dual_value(pool, collection, constraint, state), DEAD_END)
    if total >= DEAD_END:
        return DEAD_END
    return total + worth_of_missing(pool.equation, _prices_of(pool, collection), state)


@jitable
def _prices_of(pool: LandmarkPool, collection: int) -> Ints:
    return pool.prices[collection * len(pool.order) :][: len(pool.order)]


@jitable
def refine(pool: LandmarkPool, state: Ints, may_price: bool) -> bool:
    """Compute collections for a state, and keep those that raise its estimate."""
    registers, weights, equation = pool.registers, pool.space.weights, pool.equation
    before = best = _best_estimate(pool, state)
    for action in range(len(weights)):
        weights[action] = pool.weights[action] * registers[_SCALE]
    for is_priced in range(1 + may_price):
        prices = _prices_of(pool, registers[_DRAFT])
        fill(prices, 0)
        if is_priced and (best >= DEAD_END or not _set_prices(pool, state, prices)):
            break
        fill(pool.times, 0)
        total = _draft_cuts(pool)
        if total < DEAD_END and len(pool.order):
            total = _draft_constraints(pool, state, total)
        total += worth_of_missing(equation, prices, state)
        if total > best:  # The first collection stays. The others take turns to go.
            best, registers[KEPT] = total, min(registers[KEPT] + 1, _COLLECTIONS)
            registers[_DRAFT] = registers[_DRAFT] % _COLLECTIONS + 1
    return best > before


@jitable
def _set_prices(pool: LandmarkPool, state: Ints, prices: Ints) -> bool:
    """For the last draft's landmarks. Where rounding lets an action pay, all are lowered a bit."""
    equation, weights = pool.equation, pool.space.weights
    if find_prices(equation, weights, pool.landmarks_of, pool.times, state, prices):
        for shift in range(14, 0, -4):
            if reduce_costs(equation, prices, weights):
                return True
            for resource in range(len(prices)):
                prices[resource] -= prices[resource] >> shift
    return False


@jitable
def _draft_cuts(pool: LandmarkPool) -> int:
    space, draft = pool.space, pool.registers[_DRAFT]
    stride = 1 + 2 * len(pool.truth)
    fill(pool.landmarks_of, 0)
    pool.sizes[2 * draft] = pool.sizes[2 * draft + 1] = 0
    is_dead_end = h_max(space, pool.truth) == DEAD_END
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
            share = cut_once(space, pool.truth)
            if share == 0:
                break
        at = (draft * _CUTS + size) * stride
        for i in range(stride):
            pool.cuts[at + i] = 0 if i else share
        for lit in space.relaxation.inputs[: pool.registers[_INPUTS]]:
            if space.zone[lit] != BEFORE_CUT:
                pool.cuts[at + 1 + 2 * (lit >> 7) + (lit & 1)] |= bit(lit >> 1)
        pool.members[_CONSTRAINTS + size], pool.times[_CONSTRAINTS + size] = space.cut[0], 1
        for action in space.cut[1 : space.cut[0] + 1]:
            pool.landmarks_of[action] |= 1 << (_CONSTRAINTS + size)
        size, total = size + 1, total + share
    pool.sizes[2 * draft] = size
    return total


@jitable
def _draft_constraints(pool: LandmarkPool, state: Ints, without: int) -> int:
    """Add constraints to the draft, if its estimate is then at least what it is `without` them."""
    reduced, draft, shares = pool.space.left, pool.registers[_DRAFT], pool.members[_CONSTRAINTS:]
    size, stride = pool.sizes[2 * draft], 1 + 2 * len(pool.truth)
    copy(pool.space.weights, reduced)
    constraints = total = 0
    for resource in pool.order:
        if constraints < _CONSTRAINTS and total < DEAD_END:
            _draft_constraint(pool, constraints, resource)
            value = _dual_value(pool, draft, constraints, state)
            if value or pool.times[constraints]:
                _add_constraint(pool, constraints)
                constraints, total = constraints + 1, total + value
    if constraints == 0:
        return without
    for cut in range(size):
        share = pool.cuts[(draft * _CUTS + cut) * stride]
        for action in range(len(pool.landmarks_of)):
            is_member = pool.landmarks_of[action] >> _CONSTRAINTS + cut & 1
            share = min(share, reduced[action]) if is_member else share
        for action in range(len(pool.landmarks_of)):
            reduced[action] -= share * (pool.landmarks_of[action] >> _CONSTRAINTS + cut & 1)
        shares[cut] = share  # put aside until the draft is known to be better
        total += share
    if total < without:
        return without
    for cut in range(size):
        pool.cuts[(draft * _CUTS + cut) * stride] = shares[cut]
    pool.sizes[2 * draft + 1] = constraints
    return total


@jitable
def _dual_value(pool: LandmarkPool, collection: int, number: int, state: Ints) -> int:
    """What a constraint adds to the estimate, given `times` for the cuts and those before it."""
    constraints, at = pool.constraints, (collection * _CONSTRAINTS + number) * _CONSTRAINT_SIZE
    resource = constraints[at + _RESOURCE]
    wanted, peak = pool.equation.wanted[resource], -UNBOUNDED
    for i in range(number + pool.sizes[2 * collection]):
        landmark = i if i < number else i - number + _CONSTRAINTS
        demand = at + _DEMANDS + 2 * landmark
        wanted += pool.times[landmark] * constraints[demand]
        peak = max(peak, constraints[demand + 1] if pool.times[landmark] else peak)
    short = min(max(wanted, peak) - held(pool.equation, resource, state), _MAX_COUNTED)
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
    flows, reduced, draft = pool.equation.flows, pool.space.left, pool.registers[_DRAFT]
    constraints, at = pool.constraints, (draft * _CONSTRAINTS + number) * _CONSTRAINT_SIZE
    first, end = pool.equation.starts[resource], pool.equation.starts[resource + 1]
    per_unit = per_action = 2**62 // _MAX_COUNTED
    most_gained = shared = 0
    for flow in range(first, end, FLOW_SIZE):
        pool.unclaimed[flow // FLOW_SIZE] = flows[flow + USE]
        cost, gain = reduced[flows[flow + ACTION]], flows[flow + GAIN]
        if flows[flow + USE] or flows[flow + NEED] > pool.equation.floors[resource]:
            shared |= pool.landmarks_of[flows[flow + ACTION]]
        if cost >= 0 and gain:
            per_unit, per_action = min(per_unit, cost // gain), min(per_action, cost)
            most_gained = max(most_gained, gain)
    constraints[at + _RESOURCE], constraints[at + _MOST_GAINED] = resource, most_gained
    constraints[at + _PER_UNIT], constraints[at + _PER_ACTION] = per_unit, per_action

    for landmark in range(_CONSTRAINTS + pool.sizes[2 * draft]):
        count, use, need = 0, UNBOUNDED, UNBOUNDED
        for flow in range(first, end if shared >> landmark & 1 else first, FLOW_SIZE):
            if pool.landmarks_of[flows[flow + ACTION]] >> landmark & 1:
                count += 1
                use = min(use, pool.unclaimed[flow // FLOW_SIZE])
                need = min(need, flows[flow + NEED])
        if count == 0 or count < pool.members[landmark]:
            use, need = 0, -UNBOUNDED
        demand = at + _DEMANDS + 2 * landmark
        constraints[demand], constraints[demand + 1] = use, need
        for flow in range(first, end if use else first, FLOW_SIZE):
            if pool.landmarks_of[flows[flow + ACTION]] >> landmark & 1:
                pool.unclaimed[flow // FLOW_SIZE] -= use


@jitable
def _add_constraint(pool: LandmarkPool, number: int) -> None:
    """Take a drafted constraint's duals out of the costs, and make its producers a landmark."""
    equation, reduced, draft = pool.equation, pool.space.left, pool.registers[_DRAFT]
    constraints, at = pool.constraints, (draft * _CONSTRAINTS + number) * _CONSTRAINT_SIZE
    per_unit, per_action = constraints[at + _PER_UNIT], constraints[at + _PER_ACTION]
    resource = constraints[at + _RESOURCE]
    pool.members[number] = 0
    for flow in range(equation.starts[resource], equation.starts[resource + 1], FLOW_SIZE):
        action, gain = equation.flows[flow + ACTION], equation.flows[flow + GAIN]
        if reduced[action] >= 0 and gain:
            reduced[action] -= max(gain * per_unit, per_action)
            pool.landmarks_of[action] |= 1 << number
            pool.members[number] += 1
