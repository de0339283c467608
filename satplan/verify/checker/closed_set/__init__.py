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
from satplan.verify.checker.closed_set.stubborn_sets import Graph, keep_stubborn, make_graph
from satplan.verify.checker.closed_set.tables import MAX_ENTRY, Lookup, exceeds, verify_tables
from satplan.verify.checker.closed_set.variables import Variables
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial, require_tree
from satplan.verify.checker.symmetries import fluent_swaps, verify_symmetries

MAX_WORDS = 2**30
"""Of all states together."""

_GOALS, _INSIDE, _OUTSIDE, _POSTPONED = range(4)


class _Members(NamedTuple):
    states: Ints
    """With room for one more, a successor."""
    spent: Ints
    slots: Ints
    num_stubborn: int
    unit: int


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
    never_empty: Ints = np.zeros(0, np.int64)
    """The variables that always have a true fluent."""
    unit: int = 1
    """The weight that an entry of 1 stands for."""
    fact_swaps: Rows = Rows.of([])
    action_swaps: Rows = Rows.of([])
    """By symmetry, the pairs that it exchanges."""
    stubborn: int = 0
    """In so many of the first states, only the actions of a stubborn set are followed."""

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        _verify(denial, self, audit)


def _verify(denial: Denial, proof: ClosedSet, audit: Audit) -> None:
    task, bounds = denial.task, denial.bounds
    require_tree(task, proof.parents, proof.actions)
    invariants = denial.known.with_proved(proof.invariants, audit)
    variables = Variables(invariants, proof.variables, proof.never_empty)
    verify_symmetries(task, proof.fact_swaps, proof.action_swaps, audit)
    kept, swaps = proof.variables.items, fluent_swaps(task, proof.fact_swaps)
    require(_is_whole(task, proof) or not _is_pruned(proof), "a pruned set leaves out a fluent")
    space = st.make_space(task, bounds, kept, swaps, proof.measure, proof.timed)
    require(0 < proof.unit <= MAX_ENTRY, "the unit of the tables is out of range")
    tables = proof.patterns, proof.entries, proof.partitions
    lookup = verify_tables(variables, *tables, space.weights // proof.unit, audit)

    count, width = len(proof.parents) + 1, len(space.start)
    require(count * width <= MAX_WORDS, "the states are over the limit of 8 GB")
    members = _Members(
        np.empty((count + 1) * width, np.int64),
        np.zeros(count, np.int64),
        np.full(2 << count.bit_length(), -1, np.int32),
        proof.stubborn,
        proof.unit,
    )
    members.states[:width] = space.start
    rebuild = _rebuild.bind(space, members, proof.parents, proof.actions)
    work = 50 + len(space.heads) + len(swaps.items)
    require(rebuild.sized(count * work).run(), "a state is over the budget")
    tally = np.zeros(4, np.int64)
    close = _is_closed.bind(space, lookup, make_graph(task, proof.stubborn > 0), members, tally)
    work += 2 * len(space.weights) + len(space.bodies.items) + 10 * len(proof.patterns.items)
    require(close.sized(count * work).run(), "a plan may leave the set of states")

    if tally[_GOALS]:
        require(are_too_few(task, bounds, proof, count), "a state in the set is a goal")
        audit.passed("states, too few for so many moves without a revisit", count)
    else:
        audit.passed("states, the start among them, in which no plan ends", count)
    audit.passed("moves that stay in the set, at no less than the recorded cost", tally[_INSIDE])
    audit.passed("moves out of the set that break a bound", tally[_OUTSIDE])
    audit.passed("moves outside a stubborn set, which can wait", tally[_POSTPONED])


def _is_whole(task: Task, proof: ClosedSet) -> bool:
    return len(set(proof.variables.items.tolist())) == task.num_fluents


def _is_pruned(proof: ClosedSet) -> bool:
    return proof.fact_swaps.height > 0 or proof.stubborn > 0


def are_too_few(task: Task, bounds: Bounds, proof: ClosedSet, count: int) -> bool:
    """Whether a plan needs more distinct states than `count`."""
    is_too_short = bounds.no_revisit and count <= bounds.min_length
    return is_too_short and _is_whole(task, proof) and not _is_pruned(proof)


@Kernel
def _rebuild(space: st.Space, members: _Members, parents: Ints, actions: Ints) -> int:
    """Any states would do as members, so the actions that describe them need not apply."""
    states, spent, slots, _, _ = members
    width = len(space.start)
    slots[st.find(slots, states, space.start)] = 0
    for i in range(len(parents)):
        spent[i + 1] = spent[parents[i]] + space.weights[actions[i]]
        if spent[i + 1] > space.budget:
            return 0
        parent, state = states[parents[i] * width :][:width], states[(i + 1) * width :][:width]
        if i == 0 or parents[i] != parents[i - 1]:
            st.inspect(space, parent)
        st.apply(space, parent, actions[i], state)
        slots[st.find(slots, states, state)] = i + 1
    return 1


@Kernel
def _is_closed(
    space: st.Space, lookup: Lookup, graph: Graph, members: _Members, tally: Ints
) -> int:
    states, spent, slots, num_stubborn, unit = members
    width = len(space.start)
    successor = states[len(spent) * width :]
    for node in range(len(spent)):
        state = states[node * width :][:width]
        st.inspect(space, state)
        tally[_GOALS] += st.is_goal(space, state)
        count = st.list_applicable(space)
        followed = keep_stubborn(graph, space, count) if node < num_stubborn else count
        tally[_POSTPONED] += count - followed
        for action in space.applicable[:followed]:
            st.apply(space, state, action, successor)
            total = spent[node] + space.weights[action]
            member = slots[st.find(slots, states, successor)]
            if member >= 0 and spent[member] <= total:
                tally[_INSIDE] += 1
            elif (
                total > space.budget
                or st.clock(space, successor) > space.latest
                or exceeds(lookup, successor, (space.budget - total) // unit)
            ):
                tally[_OUTSIDE] += 1
            else:
                return 0
    return 1
