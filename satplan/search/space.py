"""A task's states as packed bits, and its conditions and effects as masks over their words.

A stored state holds the fluents, and then a word for each numeric variable. A working state is
wider: after `derive`, further words hold the derived facts. Comparisons that only preconditions
read are left out of these, and tested when an action's other preconditions hold.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit, pack, words_for
from satplan.runtime.native import bit, copy, fill, jitable, lowest_bit
from satplan.search.packed_numbers import NumericPart, condition_numbers, numeric_part
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports


class Masks(NamedTuple):
    """Row i is triples from `starts[i]` up to `starts[i + 1]`: word, bits concerned, values."""

    starts: Ints
    triples: Ints


class Derivation(NamedTuple):
    strata: Ints
    """Where each stratum's rules start, and the last one's end."""
    heads: Ints
    outside: Masks
    """The part of each body that is settled before its stratum starts."""
    inside: Ints
    """How many facts of its own stratum each body needs."""
    waiting_on: Rows
    waiting: Ints
    stack: Ints


class StateSpace(NamedTuple):
    width: int
    """Words in a stored state."""
    first_value: int
    """The word of the first numeric variable."""
    start: Ints
    """A working state. Like `goal`, it may be overwritten between searches."""
    goal: Masks
    """One row, with a triple for every word."""
    preconditions: Masks
    """Without the comparisons: see `is_applicable`."""
    effects: Masks
    watchers: Rows
    """By bit, the groups of actions to test when it is set. The last row is tested always. An item
    is a further bit that its group needs, or -1."""
    groups: Rows
    """By item of `watchers`."""
    conditional: Ints
    """Where each action's conditional effects start."""
    conditions: Masks
    conditional_literals: Ints
    derivation: Derivation
    numbers: NumericPart


@supports(CLASSICAL | NUMERIC)
def state_space(task: Task) -> StateSpace:
    first_value = max(1, words_for(task.num_fluents))
    width = first_value + len(task.numbers.variables)
    num_derived = task.num_facts - task.num_fluents
    bits = 64 * (width + words_for(num_derived))
    place = np.append(np.arange(task.num_fluents), 64 * width + np.arange(num_derived))
    placed_literals = np.column_stack([2 * place, 2 * place + 1]).ravel().astype(np.int32)

    def placed(rows: Rows) -> Rows:
        return rows.with_items(placed_literals.take(rows.items)) if num_derived else rows

    goal = np.zeros((3, bits // 64), np.int64)
    goal[0] = np.arange(bits // 64)
    stated = _masks(placed(Rows.sized([len(task.goal)], task.goal))).triples.reshape(-1, 3)
    goal[:, stated[:, 0]] = stated.T
    preconditions = task.preconditions
    if task.numbers:
        preconditions = preconditions.where(condition_numbers(task)[preconditions.items >> 1] < 0)
    preconditions = placed(preconditions)
    start = pack(np.append(task.initial, np.zeros(bits - task.num_fluents, bool)))
    numbers, start[first_value:width] = numeric_part(task, first_value, place)
    return StateSpace(
        width,
        first_value,
        start,
        Masks(np.array([0, goal.size], np.int32), goal.T.flatten()),
        _masks(preconditions),
        _masks(task.effects),
        *_watchers(preconditions, bits),
        task.conditional_by_action.starts,
        _masks(placed(task.conditional.conditions)),
        np.ascontiguousarray(task.conditional.literals, np.int32),
        _derivation(task, placed(task.rules.bodies), place[task.rules.heads], bits),
        numbers,
    )


def is_exact(space: StateSpace) -> bool:
    """Whether no number has been too large or rounded so far. If one has, nothing is proved."""
    return not (space.numbers.data and space.numbers.data.inexact[0])


def actions_read_derived(task: Task, space: StateSpace) -> bool:
    """If not, a run of actions needs no `derive` until the goal is tested."""
    reads = [masks.triples[::3] for masks in (space.preconditions, space.conditions)]
    return bool((np.concatenate(reads) >= space.width).any()) or any(
        effect.condition for each in task.numbers.effects for effect in each
    )


def world_mask(task: Task) -> Ints:
    """The bits of a stored state that tell one visit from another: all but the monitors."""
    mask = pack(np.arange(max(1, task.num_fluents)) < task.num_fluents - task.num_monitors)
    return np.append(mask, np.full(len(task.numbers.variables), -1))


def _masks(rows: Rows) -> Masks:
    rows = rows.distinct()
    words, places = rows.items >> 7, rows.items & 127
    is_first = rows.firsts_or(words[1:] != words[:-1])
    by_word = rows.with_items(words).where(is_first)
    triples = np.empty((len(by_word.items), 3), np.int64)
    triples[:, 0] = by_word.items
    # A bit that must be both is left out of the mask but not of the values, so nothing matches.
    bits, lasts = np.int64(1) << np.arange(64).repeat(2), np.flatnonzero(np.roll(is_first, -1))
    for column, table in (1, bits), (2, bits * (1 - np.arange(128) % 2)):
        running = table.take(places)
        running = np.bitwise_xor.accumulate(running, out=running).take(lasts)
        triples[:, column] = running
        triples[1:, column] ^= running[:-1]
    return Masks(3 * by_word.starts, triples.ravel())


def _watchers(preconditions: Rows, bits: int) -> tuple[Rows, Rows]:
    """Each action watches the positive precondition that the fewest other actions share. Where
    that is still many, they are grouped by their second rarest."""
    positive = preconditions.where(preconditions.items & 1 == 0)
    facts, owners, actions = positive.items >> 1, positive.owners, np.arange(positive.height)
    counts = np.bincount(facts)
    by_rank = np.append(counts.argsort(kind="stable"), bits)
    ranks = by_rank.argsort(kind="stable").astype(np.int32).take(facts)
    first, second = np.full((2, len(actions)), len(counts), np.int32)
    np.minimum.at(first, owners, ranks)
    is_crowded = np.bincount(first).take(first) > tuning.CROWDED_WATCH
    if is_crowded.any():
        ranks[ranks == first.repeat(positive.sizes)] = len(counts)
        np.minimum.at(second, owners, ranks)
    second = np.where(is_crowded, second, len(counts))
    by_second = Rows.grouped(second, actions, len(by_rank)).items
    watching = Rows.grouped(by_rank.take(first.take(by_second)), by_second, bits + 1)
    seconds = np.append(by_rank[:-1], -1).take(second.take(watching.items))
    is_first = watching.firsts_or(seconds[1:] != seconds[:-1])
    starts = np.flatnonzero(np.append(is_first, True)).astype(np.int32)
    return watching.with_items(seconds).where(is_first), Rows(starts, watching.items)


def _derivation(task: Task, bodies: Rows, heads: Ints, bits: int) -> Derivation:
    strata = task.rules.strata
    stratum_of = np.full(bits, -1)
    stratum_of[heads] = strata
    is_inside = stratum_of[bodies.items >> 1] == strata[bodies.owners]
    inside = bodies.where(is_inside)
    return Derivation(
        np.append(np.flatnonzero(np.diff(strata, prepend=-1)), len(strata)),
        heads,
        _masks(bodies.where(~is_inside)),
        inside.sizes,
        inside.with_items(inside.items >> 1).transposed(bits),
        np.zeros(len(heads), np.int32),
        np.zeros(len(heads), np.int32),
    )


@jitable
def holds(state: Ints, fluent_literal: int) -> int:
    return has_bit(state, fluent_literal >> 1) ^ (fluent_literal & 1)


@jitable
def matches(masks: Masks, row: int, state: Ints) -> bool:
    triples = masks.triples
    at, end = masks.starts[row], masks.starts[row + 1]
    while at < end and state[triples[at]] & triples[at + 1] == triples[at + 2]:
        at += 3
    return bool(at == end)


@jitable
def derive(space: StateSpace, state: Ints) -> None:
    """Bring the derived facts of a working state up to date."""
    strata, heads, outside, inside, waiting_on, waiting, stack = space.derivation
    fill(state[space.width :], 0)
    space.numbers.compare(space.numbers.data, state)
    for stratum in range(len(strata) - 1):
        size = 0
        for rule in range(strata[stratum], strata[stratum + 1]):
            waiting[rule] = inside[rule]
            if inside[rule] == 0:
                stack[size] = rule
                size += 1
        while size:
            size -= 1
            head = heads[stack[size]]
            if has_bit(state, head) or not matches(outside, stack[size], state):
                continue
            state[head >> 6] |= bit(head)
            for rule in waiting_on.row(head):
                waiting[rule] -= 1
                if waiting[rule] == 0:
                    stack[size] = rule
                    size += 1


@jitable
def is_applicable(space: StateSpace, action: int, state: Ints) -> bool:
    numbers = space.numbers
    return matches(space.preconditions, action, state) and numbers.admits(
        numbers.data, action, state
    )


@jitable
def extra_cost(space: StateSpace, action: int, state: Ints) -> int:
    """What the action costs in a working state beyond `task.costs`, within 2^61 of 0."""
    return space.numbers.price(space.numbers.data, action, state)


@jitable
def list_applicable(space: StateSpace, state: Ints, actions: Ints) -> int:
    """Write the actions that apply in a working state to `actions`, and return their number."""
    count, (starts, seconds) = 0, space.watchers
    for word in range(len(state) + 1):
        if space.first_value <= word < space.width:
            continue
        unvisited = state[word] if word < len(state) else 1
        while unvisited:
            watched = 64 * word + lowest_bit(unvisited)
            unvisited ^= bit(watched)
            for group in range(starts[watched], starts[watched + 1]):
                if seconds[group] >= 0 and not has_bit(state, seconds[group]):
                    continue
                for action in space.groups.row(group):
                    if is_applicable(space, action, state):
                        actions[count] = action
                        count += 1
    return count


@jitable
def apply(space: StateSpace, action: int, state: Ints, successor: Ints) -> None:
    """Write the stored state that follows from a working state to `successor`, another array."""
    copy(state[: space.width], successor)
    _apply_conditional(space, action, 1, state, successor)
    triples = space.effects.triples
    for at in range(space.effects.starts[action], space.effects.starts[action + 1], 3):
        successor[triples[at]] = successor[triples[at]] & ~triples[at + 1] | triples[at + 2]
    _apply_conditional(space, action, 0, state, successor)
    space.numbers.change(space.numbers.data, action, state, successor)


@jitable
def _apply_conditional(
    space: StateSpace, action: int, deletes: int, state: Ints, successor: Ints
) -> None:
    for effect in range(space.conditional[action], space.conditional[action + 1]):
        lit = space.conditional_literals[effect]
        if lit & 1 == deletes and matches(space.conditions, effect, state):
            mask = bit(lit >> 1)
            successor[lit >> 7] = successor[lit >> 7] & ~mask | (0 if deletes else mask)
