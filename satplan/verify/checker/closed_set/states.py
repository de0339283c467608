"""States as packed fluents, and what actions do to them.

A fluent may be forgotten, and so are the preconditions and goals that need it. That only admits
more plans. A state's last word is its clock, if it has one.
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import bit, copy, equal, jitable, lowest_bit
from satplan.task import Task
from satplan.verify.checker.audit import require
from satplan.verify.checker.bounds import MAX_BUDGET, Bounds
from satplan.verify.checker.symmetries import choose_image

_LOW = 2**30 - 1


class Space(NamedTuple):
    start: Ints
    goal: Ints
    preconditions: Rows
    candidates: Rows
    """By fluent, actions that need it. The last row has those that are always tried."""
    effects: Rows
    """By action, with the deletes first, so that an add wins."""
    conditions: Rows
    """For each item of `effects`."""
    heads: Ints
    bodies: Rows
    strata: Ints
    """Where each stratum's rules start, and the last one's end."""
    swaps: Rows
    """By symmetry, the pairs of fluents that it exchanges."""
    weights: Ints
    budget: int
    tick: int
    """1 if states have a clock, and else 0."""
    earliest: int
    latest: int
    """Clock readings between which a plan may end."""
    fluents: Ints
    holds: Bools
    """By literal."""
    applicable: Ints
    """These three describe the state that was last given to `inspect`."""


def all_effects(task: Task) -> tuple[Ints, Rows, Ints]:
    """The action, the condition and the literal of each, the unconditional ones last."""
    plain, (actions, conditions, literals) = task.effects, task.conditional
    conditions = Rows.stacked(conditions, Rows.sized(0 * plain.items, []))
    return np.append(actions, plain.owners), conditions, np.append(literals, plain.items)


def make_space(
    task: Task, bounds: Bounds, kept: Ints, swaps: Rows, measure: int, timed: int
) -> Space:
    """All fluents but the `kept` ones are forgotten."""
    is_kept = np.arange(task.num_facts) >= task.num_fluents
    is_kept[kept] = True
    is_known, words, tick = is_kept.repeat(2), task.num_fluents // 64 + 1, int(timed != 0)
    start = np.zeros(64 * (words + tick), bool)
    start[kept] = task.initial[kept]

    actions, conditions, literals = all_effects(task)
    order = np.argsort(2 * actions.astype(np.int64) + (~literals & 1), kind="stable")
    order = order[is_known[literals[order]]]
    effects = Rows.sized(np.bincount(actions[order], minlength=task.num_actions), literals[order])
    conditions, rules = conditions.take(order), task.rules
    read = np.append(conditions.items, rules.bodies.items)
    require(is_known[read].all(), "the states leave out a fluent that a rule or an effect reads")

    earliest = bounds.min_length if timed else 0
    # The clock counts listed states at most, so it never reaches `MAX_BUDGET`.
    latest = min(MAX_BUDGET if bounds.max_length is None else bounds.max_length, MAX_BUDGET)
    preconditions = task.preconditions.where(is_known[task.preconditions.items])
    # An action that changes nothing known matters only where it helps to fill a length.
    matter = np.flatnonzero((effects.sizes > 0) | (earliest > 0))
    return Space(
        np.packbits(start, bitorder="little").view("<i8"),
        np.asarray(task.goal[is_known[task.goal]], np.int32),
        preconditions,
        Rows.grouped(_keys(task, preconditions)[matter], matter, task.num_fluents + 1),
        effects,
        conditions,
        np.asarray(rules.heads, np.int32),
        rules.bodies,
        np.append(np.flatnonzero(np.diff(rules.strata, prepend=-1)), len(rules.strata)),
        swaps,
        *bounds.budget(task, measure),
        tick,
        earliest,
        latest,
        np.zeros(words, np.int64),
        np.tile([False, True], task.num_facts),
        np.zeros(task.num_actions, np.int32),
    )


def _keys(task: Task, preconditions: Rows) -> Ints:
    """For each action the least common fluent that it needs, or else the number of fluents."""
    items = preconditions.items
    needs = preconditions.where((items & 1 == 0) & (items < 2 * task.num_fluents))
    keys = np.full(task.num_actions, 2**62 | task.num_fluents)
    ranks = np.bincount(needs.items)[needs.items] << 32 | needs.items >> 1
    np.minimum.at(keys, needs.owners, ranks)
    return np.asarray(keys & 0xFFFFFFFF)


@jitable
def _all_hold(space: Space, conditions: Rows, row: int) -> bool:
    at, end = conditions.starts[row], conditions.starts[row + 1]
    while at < end and space.holds[conditions.items[at]]:
        at += 1
    return bool(at == end)


@jitable
def _assign(space: Space, fact: int, is_true: bool) -> None:
    space.holds[2 * fact], space.holds[2 * fact + 1] = is_true, not is_true


@jitable
def inspect(space: Space, state: Ints) -> None:
    """Make this the current state, and derive its facts."""
    for word in range(len(space.fluents)):
        while state[word] != space.fluents[word]:
            fluent = 64 * word + lowest_bit(state[word] ^ space.fluents[word])
            space.fluents[word] ^= bit(fluent)
            _assign(space, fluent, not space.holds[2 * fluent])
    for head in space.heads:
        _assign(space, head, False)
    for stratum in range(len(space.strata) - 1):
        has_grown = True
        while has_grown:
            has_grown = False
            for rule in range(space.strata[stratum], space.strata[stratum + 1]):
                if not space.holds[2 * space.heads[rule]] and _all_hold(space, space.bodies, rule):
                    _assign(space, space.heads[rule], True)
                    has_grown = True


@jitable
def clock(space: Space, state: Ints) -> int:
    return int(state[len(state) - 1]) if space.tick else 0


@jitable
def is_goal(space: Space, state: Ints) -> bool:
    """Whether a plan may end in `state`, which is the current one."""
    for lit in space.goal:
        if not space.holds[lit]:
            return False
    return clock(space, state) >= space.earliest


@jitable
def list_applicable(space: Space) -> int:
    """Fill `space.applicable` for the current state, and return the number of actions."""
    count = _add_applicable(space, len(space.candidates.starts) - 2, 0)
    for word in range(len(space.fluents)):
        true = space.fluents[word]
        while true:
            count = _add_applicable(space, 64 * word + lowest_bit(true), count)
            true ^= bit(lowest_bit(true))
    return count


@jitable
def _add_applicable(space: Space, key: int, count: int) -> int:
    for action in space.candidates.row(key):
        if _all_hold(space, space.preconditions, action):
            space.applicable[count] = action
            count += 1
    return count


@jitable
def apply(space: Space, state: Ints, action: int, successor: Ints) -> None:
    """Write a mirror image of the successor of `state`, which is the current one."""
    copy(state, successor)
    successor[len(state) - 1] += space.tick
    for effect in range(space.effects.starts[action], space.effects.starts[action + 1]):
        if _all_hold(space, space.conditions, effect):
            lit = space.effects.items[effect]
            word, mask = lit >> 7, bit(lit >> 1)
            successor[word] = successor[word] & ~mask | (0 if lit & 1 else mask)
    choose_image(space.swaps, successor)


@jitable
def find(slots: Ints, states: Ints, state: Ints) -> int:
    """The slot with this state's number, or the free one (-1) where it belongs."""
    slot = 0
    for bits in state:
        slot = (slot & _LOW) * 0x2C1B3C6D + (bits & _LOW) * 0x297A2D39 + (bits >> 30) * 0x0B873593
        slot ^= slot >> 29
    while True:
        slot &= len(slots) - 1
        if slots[slot] < 0 or equal(state, states[slots[slot] * len(state) :]):
            return slot
        slot += 1
