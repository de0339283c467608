"""States as the values of variables, packed into words, and what actions do to them.

Fluents outside the variables are forgotten, and so are the preconditions and goals that need
them. That only admits more plans. A state's last word is its clock, which stays 0 if untimed.
"""

from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import copy, equal, fill, jitable
from satplan.task import Task
from satplan.verify.checker.audit import require
from satplan.verify.checker.bounds import MAX_BUDGET, Bounds
from satplan.verify.checker.closed_set.projections import initial_value
from satplan.verify.checker.closed_set.tables import Sums

_BITS_IN_WORD = 60
_LOW = 2**30 - 1


class Layout(NamedTuple):
    """The first three are by variable, and the others by fact."""

    words: Ints
    shifts: Ints
    masks: Ints
    variable_of: Ints
    """Each derived fact has a variable of its own, after the stored ones. -1 if forgotten."""
    value_of: Ints


class Space(NamedTuple):
    start: Ints
    layout: Layout
    goal: Rows
    preconditions: Rows
    candidates: Rows
    """By fluent, actions that need it. The last row has those that are always tried."""
    variables: Rows
    effects: Rows
    """By action, with the deletes first, so that an add wins."""
    conditions: Rows
    """For each item of `effects`."""
    heads: Ints
    bodies: Rows
    strata: Ints
    """Where each stratum's rules start, and the last one's end."""
    weights: Ints
    budget: int
    tick: int
    earliest: int
    latest: int
    """Clock readings between which a plan may end."""
    values: Ints
    applicable: Ints
    """These two describe the state that was last given to `inspect`."""


class Tables(NamedTuple):
    sums: Ints
    """Where each sum's tables start, and the last one's end."""
    patterns: Rows
    strides: Ints
    offsets: Ints
    entries: Ints
    favourite: Ints
    """The sum that succeeded last, which is tried first."""
    values: Ints


def make_space(task: Task, bounds: Bounds, variables: Rows, measure: int, timed: int) -> Space:
    layout = _make_layout(task, variables)
    start = np.zeros(layout.words.max(initial=0) + 2, np.int64)
    for variable, (word, shift) in enumerate(zip(layout.words, layout.shifts, strict=True)):
        start[word] |= initial_value(task, variables.row(variable)) << shift

    def known(literals: Ints) -> Bools:
        return np.asarray(layout.variable_of[literals >> 1] >= 0)

    plain, conditional, rules = task.effects, task.conditional, task.rules
    actions = np.concatenate([plain.owners, conditional.actions])
    literals = np.concatenate([plain.items, conditional.literals])
    conditions = Rows.stacked(Rows.sized(0 * plain.items, []), conditional.conditions)
    order = np.lexsort((~literals & 1, actions))
    order = order[known(literals[order])]
    effects = Rows.grouped(actions[order], literals[order], task.num_actions)
    conditions = conditions.take(order)
    read = np.append(conditions.items, rules.bodies.items)
    require(known(read).all(), "the states leave out a fluent that a rule or an effect reads")

    earliest = bounds.min_length if timed else 0
    # The clock counts listed states at most, so it never reaches `MAX_BUDGET`.
    latest = min(MAX_BUDGET if bounds.max_length is None else bounds.max_length, MAX_BUDGET)
    preconditions = task.preconditions.where(known(task.preconditions.items))
    # An action that changes nothing known matters only where it helps to fill a length.
    matter = np.flatnonzero((effects.sizes > 0) | (earliest > 0))
    goal = task.goal[known(task.goal)]
    return Space(
        start,
        layout,
        Rows.sized([len(goal)], goal),
        preconditions,
        Rows.grouped(_keys(task, preconditions)[matter], matter, task.num_fluents + 1),
        variables,
        effects,
        conditions,
        np.asarray(rules.heads, np.int32),
        rules.bodies,
        np.append(np.flatnonzero(np.diff(rules.strata, prepend=-1)), len(rules.strata)),
        *bounds.budget(task, measure),
        int(timed != 0),
        earliest,
        latest,
        np.zeros(variables.height + task.num_facts - task.num_fluents, np.int32),
        np.zeros(task.num_actions, np.int32),
    )


def _make_layout(task: Task, variables: Rows) -> Layout:
    sizes, num_derived = variables.sizes.tolist(), task.num_facts - task.num_fluents
    fields, word, shift = [], 0, 0
    for size in sizes:
        if shift + size.bit_length() > _BITS_IN_WORD:
            word, shift = word + 1, 0
        fields.append((word, shift, 2 ** size.bit_length() - 1))
        shift += size.bit_length()
    words, shifts, masks = np.array(fields, np.int64).reshape(-1, 3).T.copy()
    variable_of = np.full(task.num_facts, -1, np.int32)
    variable_of[variables.items] = variables.owners
    variable_of[task.num_fluents :] = variables.height + np.arange(num_derived)
    value_of = np.ones(task.num_facts, np.int32)
    value_of[variables.items] = [value for size in sizes for value in range(1, size + 1)]
    return Layout(words, shifts, masks, variable_of, value_of)


def _keys(task: Task, preconditions: Rows) -> Ints:
    """For each action the least common fluent that it needs, or else the number of fluents."""
    items = preconditions.items
    needs = preconditions.where((items & 1 == 0) & (items < 2 * task.num_fluents))
    keys = np.full(task.num_actions, 2**62 | task.num_fluents)
    ranks = np.bincount(needs.items)[needs.items] << 32 | needs.items >> 1
    np.minimum.at(keys, needs.owners, ranks)
    return np.asarray(keys & 0xFFFFFFFF)


def make_tables(proof: Sums) -> Tables:
    sizes, strides, offsets = (proof.variables.sizes + 1).tolist(), [], [0]
    for pattern in proof.patterns.lists():
        *steps, size = accumulate((sizes[variable] for variable in pattern), mul, initial=1)
        strides += steps
        offsets.append(offsets[-1] + size)
    return Tables(
        np.append(0, np.cumsum(proof.partitions)),
        proof.patterns,
        np.array(strides, np.int32),
        np.array(offsets, np.int32),
        proof.entries,
        np.zeros(1, np.int64),
        np.zeros(len(sizes), np.int32),
    )


@jitable
def _unpack(layout: Layout, state: Ints, values: Ints) -> None:
    for v in range(len(layout.words)):
        values[v] = state[layout.words[v]] >> layout.shifts[v] & layout.masks[v]


@jitable
def _holds(space: Space, literals: Ints) -> bool:
    for lit in literals:
        fact = lit >> 1
        is_true = space.values[space.layout.variable_of[fact]] == space.layout.value_of[fact]
        if is_true == lit & 1:
            return False
    return True


@jitable
def inspect(space: Space, state: Ints) -> None:
    """Make this the current state, and derive its facts."""
    values, variable_of = space.values, space.layout.variable_of
    _unpack(space.layout, state, values)
    fill(values[len(space.layout.words) :], 0)
    for stratum in range(len(space.strata) - 1):
        changed = True
        while changed:
            changed = False
            for rule in range(space.strata[stratum], space.strata[stratum + 1]):
                head = variable_of[space.heads[rule]]
                if not values[head] and _holds(space, space.bodies.row(rule)):
                    values[head] = 1
                    changed = True


@jitable
def is_goal(space: Space, state: Ints) -> bool:
    """Whether a plan may end in `state`, which is the current one."""
    return bool(state[len(state) - 1] >= space.earliest) and _holds(space, space.goal.items)


@jitable
def list_applicable(space: Space) -> int:
    """Fill `space.applicable` for the current state, and return the number of actions."""
    candidates, variables, count = space.candidates, space.variables, 0
    for variable in range(len(space.layout.words) + 1):
        key = len(candidates.starts) - 2
        if variable < len(space.layout.words):
            if not space.values[variable]:
                continue
            key = variables.row(variable)[space.values[variable] - 1]
        for action in candidates.row(key):
            if _holds(space, space.preconditions.row(action)):
                space.applicable[count] = action
                count += 1
    return count


@jitable
def apply(space: Space, state: Ints, action: int, successor: Ints) -> None:
    """Write the successor of `state`, which is the current one."""
    layout = space.layout
    copy(state, successor)
    successor[len(state) - 1] += space.tick
    for effect in range(space.effects.starts[action], space.effects.starts[action + 1]):
        if _holds(space, space.conditions.row(effect)):
            lit = space.effects.items[effect]
            variable, value = layout.variable_of[lit >> 1], layout.value_of[lit >> 1]
            word, shift = layout.words[variable], layout.shifts[variable]
            old = successor[word] >> shift & layout.masks[variable]
            if not lit & 1:
                successor[word] ^= (old ^ value) << shift
            elif old == value:
                successor[word] ^= old << shift


@jitable
def find(slots: Ints, states: Ints, state: Ints) -> int:
    """The slot with this state's number, or the free one (-1) where it belongs."""
    slot = 0
    for bits in state:
        slot = (slot & _LOW) * 0x2C1B3C6D + (bits & _LOW) * 0x297A2D39 + (bits >> 30) * 0x1B873593
        slot ^= slot >> 29
    while True:
        slot &= len(slots) - 1
        if slots[slot] < 0 or equal(state, states[slots[slot] * len(state) :]):
            return slot
        slot += 1


@jitable
def is_out_of_bounds(space: Space, tables: Tables, state: Ints, spent: int) -> bool:
    """Whether no plan within the bounds passes through this state, having spent this much."""
    if spent > space.budget or state[len(state) - 1] > space.latest:
        return True
    _unpack(space.layout, state, tables.values)
    patterns, num_sums = tables.patterns, len(tables.sums) - 1
    for turn in range(num_sums):
        which = (tables.favourite[0] + turn) % num_sums
        total = spent
        for table in range(tables.sums[which], tables.sums[which + 1]):
            index = tables.offsets[table]
            for i in range(patterns.starts[table], patterns.starts[table + 1]):
                index += tables.strides[i] * tables.values[patterns.items[i]]
            total += tables.entries[index]
        if total > space.budget:
            tables.favourite[0] = which
            return True
    return False
