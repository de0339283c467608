"""A goal and a set of actions that change from call to call, in tables that were made once.

A goal record has a mask and its values for every word of fluents. Two words for each integer
follow: how far above its minimum it must be, and how far below its maximum. The last word is one
more than the number of an action that stands for the goal, or 0.
"""

from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import bit, copy, fill, jitable, lowest_bit
from satplan.search.numeric.ff import NumericPlanner
from satplan.search.numeric.state_equation import StateEquation
from satplan.search.packed_numbers import NumericPart
from satplan.search.pruning.stubborn import Stubborn, add_achievers, add_setters, begin, close
from satplan.search.space import StateSpace, holds

NEGATED = 1 << 40
"""Beside the first word of an integer, which must then be outside that range."""

NEEDED, AT_RISK = 1, 2


class Target(NamedTuple):
    record: Ints
    first_value: int
    in_range: int
    """The bit of a working state that says that every integer passes its test."""
    first_end: int
    """From this fact on, each integer has two comparisons for the ends of the goal's range."""
    never: int
    floors: Ints
    """By resource."""
    literals: Ints
    integers: Ints
    """These two have a count, and then those that the goal tests."""


class _Gate(NamedTuple):
    inner: NumericPart
    target: Target
    weights: Ints


class GoalPruning(NamedTuple):
    """Relevance and stubborn sets. The subgoals are the fluent literals, and then the resources."""

    target: Target
    wants: Rows
    served_by: Rows
    may_set: Rows
    stubborn: Stubborn
    marks: Ints
    """By subgoal."""
    stack: Ints


def gated(space: StateSpace, target: Target, weights: Ints) -> StateSpace:
    """With the target's test of the integers, and without the actions of negative weight."""
    gate = _Gate(space.numbers, target, weights)
    return space._replace(numbers=NumericPart(_compare, _admits, _change, _price, gate))


@jitable
def _compare(gate: _Gate, state: Ints) -> None:
    gate.inner.compare(gate.inner.data, state)
    if _out_of_range(gate.target, state) < 0:
        state[gate.target.in_range >> 6] |= bit(gate.target.in_range)


@jitable
def _admits(gate: _Gate, action: int, state: Ints) -> bool:
    return bool(gate.weights[action] >= 0) and gate.inner.admits(gate.inner.data, action, state)


@jitable
def _change(gate: _Gate, action: int, state: Ints, successor: Ints) -> None:
    gate.inner.change(gate.inner.data, action, state, successor)


@jitable
def _price(gate: _Gate, action: int, state: Ints) -> int:
    return 0


@jitable
def set_target(target: Target, record: Ints, space: StateSpace) -> None:
    copy(record[: len(target.record)], target.record)
    first_value, count = target.first_value, 0
    for word in range(first_value):
        unlisted = space.goal.triples[3 * word + 1] = record[word]
        space.goal.triples[3 * word + 2] = record[first_value + word]
        while unlisted:
            fact = 64 * word + lowest_bit(unlisted)
            unlisted ^= bit(fact)
            count += 1
            target.literals[count] = 2 * fact + 1 - has_bit(record, 64 * first_value + fact)
    target.literals[0], count = count, 0
    for integer in range(len(target.floors) // 2):
        if record[2 * (first_value + integer)] or record[2 * (first_value + integer) + 1]:
            count += 1
            target.integers[count] = integer
    target.integers[0] = count


@jitable
def _out_of_range(target: Target, state: Ints) -> int:
    """The first integer that fails its test, or -1."""
    for integer in target.integers[1 : target.integers[0] + 1]:
        low = target.record[2 * (target.first_value + integer)]
        high = target.record[2 * (target.first_value + integer) + 1]
        value = state[target.first_value + integer]
        is_above = value >= target.floors[2 * integer] + (low & NEGATED - 1)
        if (is_above and -value >= target.floors[2 * integer + 1] + high) == (low >= NEGATED):
            return int(integer)
    return -1


@jitable
def relax_target(target: Target, planner: NumericPlanner, equation: StateEquation) -> Ints:
    """Make it the goal of the relaxation and of the state equation, and return its atoms.

    The atoms that are no part of it feed the idle action in place of the goal.
    """
    needs, needed_by = planner.subgoaling.relaxation.needs, planner.subgoaling.relaxation.needed_by
    goal_operator, idle_operator = len(needs.starts) - 2, len(equation.columns) - 1
    atoms = needs.items[needs.starts[goal_operator] :]
    for atom in atoms[: needs.starts[goal_operator + 1] - needs.starts[goal_operator]]:
        needed_by.items[needed_by.starts[atom + 1] - 1] = idle_operator
    count = target.literals[0]
    copy(target.literals[1 : count + 1], atoms)
    for resource in range(len(target.floors)):
        at = 2 * target.first_value + resource
        margin = 0 if target.record[at & ~1] & NEGATED else target.record[at]
        equation.wanted[resource] = least = target.floors[resource] + margin
        if margin:
            fact, is_upper = target.first_end + resource, resource & 1
            constants = planner.arithmetic.polynomials.constants
            constants[planner.rows[fact]] = least - 1 if is_upper else -least
            atoms[count] = 2 * fact + is_upper
            count += 1
    if not count:
        atoms[0], count = 2 * target.never + 1, 1
    for atom in atoms[:count]:
        needed_by.items[needed_by.starts[atom + 1] - 1] = goal_operator
    needs.starts[goal_operator + 1] = needs.starts[goal_operator] + count
    return atoms[:count]


@jitable
def keep_relevant(pruning: GoalPruning, start: Ints, prices: Ints, weights: Ints) -> None:
    """Copy the prices of the actions that may serve the goal to `weights`; switch off the rest.

    A literal that holds at the start needs no action until a kept one may undo it.
    """
    target, wants, served_by, may_set, _, marks, stack = pruning
    literals = len(marks) - len(target.floors)
    fill(weights, -1)
    for subgoal in range(len(marks)):
        marks[subgoal] = 0 if subgoal < literals and holds(start, subgoal) else AT_RISK
    size = 0
    for lit in target.literals[1 : target.literals[0] + 1]:
        size = _mark(lit, NEEDED, marks, stack, size)
    for resource in range(len(target.floors)):
        at = 2 * target.first_value + resource
        if target.record[at] or target.record[at ^ 1] & NEGATED:
            size = _mark(literals + resource, NEEDED, marks, stack, size)
    while size:
        size -= 1
        for action in served_by.row(stack[size]):
            if weights[action] < 0 <= prices[action]:
                weights[action] = prices[action]
                for subgoal in wants.row(action):
                    size = _mark(subgoal, NEEDED, marks, stack, size)
                for lit in may_set.row(action):
                    size = _mark(lit ^ 1, AT_RISK, marks, stack, size)


@jitable
def _mark(subgoal: int, flag: int, marks: Ints, stack: Ints, size: int) -> int:
    """A subgoal is stacked when it becomes both needed and at risk. Returns the stack's size."""
    old = marks[subgoal]
    marks[subgoal] = old | flag
    stack[size] = subgoal
    return size + int(old == (NEEDED | AT_RISK) ^ flag)


@jitable
def select(pruning: GoalPruning, state: Ints, actions: Ints, count: int) -> int:
    target, stubborn = pruning.target, pruning.stubborn
    if not begin(stubborn):
        return count
    if not add_achievers(stubborn, target.literals[1 : target.literals[0] + 1], state):
        first = len(stubborn.literal_marks) - len(target.floors)
        add_setters(stubborn, first + 2 * _out_of_range(target, state))
    return close(stubborn, state, actions, count)
