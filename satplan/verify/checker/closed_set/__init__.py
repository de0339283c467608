"""Checks that no plan within the bounds can leave a set of states, and that none ends in it."""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.closed_set import states as st
from satplan.verify.checker.closed_set.projections import Projector, verify_tables
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial, require_tree

MAX_WORDS = 2**30
"""Of all states together."""

_GOALS, _INSIDE, _OUTSIDE = range(3)


class _Members(NamedTuple):
    states: Ints
    """With room for one more, a successor."""
    spent: Ints
    slots: Ints


class ClosedSet(NamedTuple):
    """States, none a goal, that a plan cannot leave without going over the budget."""

    measure: int
    timed: int
    """If not zero, the number of moves made so far is a part of each state."""
    invariants: Rows
    variables: Rows
    """Groups of fluents with at most one true. States leave out every other fluent."""
    patterns: Rows
    """The variables of each table."""
    entries: Ints
    """The tables, end to end: lower bounds on the remaining weight."""
    partitions: Ints
    """How many consecutive tables each sum has."""
    parents: Ints
    actions: Ints
    """State 0 is the start, and `actions[i]` leads from state `parents[i]` to state i + 1."""

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        _verify(denial, self, audit)


def _verify(denial: Denial, proof: ClosedSet, audit: Audit) -> None:
    task, bounds = denial.task, denial.bounds
    require_tree(task, proof.parents, proof.actions)
    invariants = denial.known.with_proved(proof.invariants, audit)
    projector = Projector(task, invariants, proof.variables)
    space = st.make_space(task, bounds, proof.variables, proof.measure, proof.timed)
    verify_tables(projector, proof, space.weights, audit)

    count, width = len(proof.parents) + 1, len(space.start)
    require(count * width <= MAX_WORDS, "the states are over the limit of 8 GB")
    members = _Members(
        np.empty((count + 1) * width, np.int64),
        np.zeros(count, np.int64),
        np.full(2 << count.bit_length(), -1, np.int32),
    )
    members.states[:width] = space.start
    rebuild = _rebuild.bind(space, members, proof.parents, proof.actions)
    require(rebuild.sized(count * 10 * len(space.values)).run(), "a state is over the budget")
    tally = np.zeros(3, np.int64)
    close = _is_closed.bind(space, st.make_tables(proof), members, tally)
    work = 100 + 2 * len(space.weights) + len(space.bodies.items) + 10 * len(proof.patterns.items)
    require(close.sized(count * work).run(), "a plan may leave the set of states")

    if tally[_GOALS]:
        require(are_too_few(task, bounds, proof, count), "a state in the set is a goal")
        audit.passed("states, too few for so many moves without a revisit", count)
    else:
        audit.passed("states, the start among them, in which no plan ends", count)
    audit.passed("moves that stay in the set, at no less than the recorded cost", tally[_INSIDE])
    audit.passed("moves out of the set that break a bound", tally[_OUTSIDE])


def are_too_few(task: Task, bounds: Bounds, proof: ClosedSet, count: int) -> bool:
    """Whether a plan needs more distinct states than `count`."""
    forgets_nothing = len(proof.variables.items) == task.num_fluents
    return bounds.no_revisit and forgets_nothing and count <= bounds.min_length


@Kernel
def _rebuild(space: st.Space, members: _Members, parents: Ints, actions: Ints) -> int:
    """Any states would do as members, so the actions that describe them need not apply."""
    states, spent, slots = members
    width = len(space.start)
    slots[st.find(slots, states, space.start)] = 0
    for i in range(len(parents)):
        spent[i + 1] = spent[parents[i]] + space.weights[actions[i]]
        if spent[i + 1] > space.budget:
            return 0
        parent, state = states[parents[i] * width :][:width], states[(i + 1) * width :][:width]
        st.inspect(space, parent)
        st.apply(space, parent, actions[i], state)
        slots[st.find(slots, states, state)] = i + 1
    return 1


@Kernel
def _is_closed(space: st.Space, tables: st.Tables, members: _Members, tally: Ints) -> int:
    states, spent, slots = members
    width = len(space.start)
    successor = states[len(spent) * width :]
    for node in range(len(spent)):
        state = states[node * width :][:width]
        st.inspect(space, state)
        tally[_GOALS] += st.is_goal(space, state)
        for action in space.applicable[: st.list_applicable(space)]:
            st.apply(space, state, action, successor)
            total = spent[node] + space.weights[action]
            member = slots[st.find(slots, states, successor)]
            if member >= 0 and spent[member] <= total:
                tally[_INSIDE] += 1
            elif st.is_out_of_bounds(space, tables, successor, total):
                tally[_OUTSIDE] += 1
            else:
                return 0
    return 1
