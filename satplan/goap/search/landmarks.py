"""LM-cut, computed for a few states and reused for all the others.

Each cut parts the literals into those before it and a zone beyond it. Every state that has no
literal of the zone has yet to use an action of the cut, so the cut's cost counts. The cuts of
one state thus give an admissible estimate for any state, at the price of a few mask tests. The
heuristic is the highest estimate among the last such collections that were an improvement. A
collection also has constraints of the `state_equation`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.analysis.lmcut import BEFORE_CUT, CutSpace, cut_once, cut_space, h_max
from satplan.analysis.relaxation import DEAD_END
from satplan.goap.search.goals import Target
from satplan.goap.search.state_equation import (
    CONSTRAINTS,
    CUTS,
    Flows,
    StateEquation,
    add_constraint,
    draft_constraint,
    dual_value,
    new_equation,
)
from satplan.rows import Ints, Rows
from satplan.runtime.native import bit, jitable
from satplan.task import Task

_COLLECTIONS = 8
"""Room for one more is kept, where the next is drafted."""

KEPT, _DRAFT, _INPUTS = range(3)


class LandmarkPool(NamedTuple):
    space: CutSpace
    target: Target
    equation: StateEquation
    never: int
    """A fluent that is always false."""
    registers: Ints
    """How many collections are KEPT, which is the _DRAFT, and how many _INPUTS are in use."""
    sizes: Ints
    """By collection: its number of cuts, and of constraints."""
    cuts: Ints
    """Each is its share and then, for every word, the zone's true and its false literals."""


def new_pool(task: Task, weights: Ints, target: Target, flows: Flows, never: int) -> LandmarkPool:
    """The task's last action must always be switched off."""
    # A goal of every literal leaves room in the relaxation for whichever goal comes.
    space = cut_space(replace(task, goal=np.arange(2 * task.num_fluents, dtype=np.int32)), weights)
    room = _COLLECTIONS + 1
    sizes = 3, 2 * room, room * CUTS * (1 + 2 * target.width)
    equation = new_equation(flows, room, task.num_actions)
    return LandmarkPool(
        space, target, equation, never, *(np.zeros(size, np.int64) for size in sizes)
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
    for i in range(1, target.literals[0] + 1):
        marks[target.literals[i]] = 1
    for action in range(idle_operator):
        if pool.space.weights[action] >= 0:
            for i in range(relies_on.starts[action], relies_on.starts[action + 1]):
                marks[relies_on.items[i]] = 1
    count = 0
    for lit in range(len(inputs)):
        needed_by.items[needed_by.starts[lit + 1] - 1] = idle_operator
        if marks[lit]:
            inputs[count] = lit
            count += 1
    pool.registers[_INPUTS], pool.registers[_DRAFT] = count, 0
    for i in range(count, len(inputs)):
        inputs[i] = always ^ 1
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
        at = (collection * CUTS + cut) * (1 + 2 * width)
        inside = 0
        for word in range(width):
            true, false = cuts[at + 1 + 2 * word], cuts[at + 2 + 2 * word]
            inside |= state[word] & true | ~state[word] & false
        pool.equation.times[CONSTRAINTS + cut] = inside == 0
        total += 0 if inside else cuts[at]
    for constraint in range(pool.sizes[2 * collection + 1]):
        total += dual_value(pool.equation, pool.target, collection, constraint, size, state)
        total = min(total, DEAD_END)
    return total


@jitable
def refine(pool: LandmarkPool, state: Ints) -> bool:
    """Compute a collection for a state, and keep it if it raises that state's estimate."""
    registers, draft = pool.registers, pool.registers[_DRAFT]
    best = estimate(pool, state)
    total = _draft_cuts(pool, state)
    if total < DEAD_END and len(pool.equation.flows.order):
        total = _draft_constraints(pool, state, total)
    if total <= best:
        return False
    # The first collection, which is the start's, stays. The others take turns to go.
    registers[KEPT] = min(registers[KEPT] + 1, _COLLECTIONS)
    registers[_DRAFT] = draft % _COLLECTIONS + 1
    return True


@jitable
def _draft_cuts(pool: LandmarkPool, state: Ints) -> int:
    space, equation, draft = pool.space, pool.equation, pool.registers[_DRAFT]
    stride = 1 + 2 * pool.target.width
    for action in range(len(equation.landmarks_of)):
        equation.landmarks_of[action] = 0
    is_dead_end = h_max(space, state) == DEAD_END
    for atom in range(len(space.distance) if is_dead_end else 0):
        if (
            DEAD_END // 2 <= space.distance[atom] < DEAD_END
        ):  # the goal may only be too far to count
            return 0
    size = total = 0
    while size < CUTS and total < DEAD_END:
        if is_dead_end:  # the empty cut, whose zone is all that is out of reach
            share, space.cut[0] = DEAD_END, 0
            for atom in range(len(space.zone)):
                space.zone[atom] = BEFORE_CUT * (space.distance[atom] < DEAD_END)
        else:
            share = cut_once(space, state)
            if share == 0:
                break
        at = (draft * CUTS + size) * stride
        for i in range(stride):
            pool.cuts[at + i] = 0 if i else share
        for i in range(pool.registers[_INPUTS]):
            lit = space.relaxation.inputs[i]
            if space.zone[lit] != BEFORE_CUT:
                pool.cuts[at + 1 + 2 * (lit >> 7) + (lit & 1)] |= bit(lit >> 1)
        equation.sizes[CONSTRAINTS + size], equation.times[CONSTRAINTS + size] = space.cut[0], 1
        for i in range(1, space.cut[0] + 1):
            equation.landmarks_of[space.cut[i]] |= 1 << (CONSTRAINTS + size)
        size, total = size + 1, total + share
    pool.sizes[2 * draft], pool.sizes[2 * draft + 1] = size, 0
    return total


@jitable
def _draft_constraints(pool: LandmarkPool, state: Ints, without: int) -> int:
    """Add constraints to the draft, if its estimate is then at least what it is `without` them."""
    equation, reduced, draft = pool.equation, pool.space.left, pool.registers[_DRAFT]
    size, stride = pool.sizes[2 * draft], 1 + 2 * pool.target.width
    for action in range(len(pool.space.weights)):
        reduced[action] = pool.space.weights[action]
    constraints = total = 0
    for i in range(len(equation.flows.order)):
        if constraints < CONSTRAINTS and total < DEAD_END:
            draft_constraint(equation, draft, constraints, size, equation.flows.order[i], reduced)
            value = dual_value(equation, pool.target, draft, constraints, size, state)
            if value or equation.times[constraints]:
                add_constraint(equation, draft, constraints, reduced)
                constraints, total = constraints + 1, total + value
    if constraints == 0:
        return without
    for landmark in range(CONSTRAINTS, CONSTRAINTS + size):
        share = pool.cuts[(draft * CUTS + landmark - CONSTRAINTS) * stride]
        for action in range(len(equation.landmarks_of)):
            share = (
                min(share, reduced[action])
                if equation.landmarks_of[action] >> landmark & 1
                else share
            )
        for action in range(len(equation.landmarks_of)):
            reduced[action] -= share * (equation.landmarks_of[action] >> landmark & 1)
        equation.times[landmark] = share  # put aside until the draft is known to be better
        total += share
    if total < without:
        return without
    for cut in range(size):
        pool.cuts[(draft * CUTS + cut) * stride] = equation.times[CONSTRAINTS + cut]
    pool.sizes[2 * draft + 1] = constraints
    return total
