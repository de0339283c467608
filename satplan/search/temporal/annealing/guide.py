"""Relaxed plans for a few literals. They mind durations and waiting, and vary from move to move."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from satplan.analysis.numeric.subgoaling import relax_by_subgoals
from satplan.analysis.relaxation import Relaxation
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import copy, fill, jitable
from satplan.search.packed_numbers import Floats, Polynomials, evaluate, in_words, tabulated
from satplan.search.space import holds
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports

TARGETS, ASSUMED, EFFORT = range(3)
"""Registers: how many targets there are, how many atoms in `stack` count as true, and how many
more relaxed plans this move may ask for."""
NOISE, HASTE, UNIT, SALT = range(4)
"""Dials: by how much weights vary, what waiting weighs, the weight of an average action, and a
whole number that is new in every move."""

_FAR, _LARGEST_KEY, _KEY_UNIT = 2**60, 1e17, 1024
_BAN = 50.0
"""What a banned action weighs more, in average actions."""


class Weights(NamedTuple):
    """By action. The last item is for rules."""

    own: Floats
    durations: Floats
    floors: Floats
    banned: Floats
    """The salt of the last move that has banned it."""
    dials: Floats


class _Comparisons(NamedTuple):
    """As much of `PackedNumbers` as `evaluate` needs, and the fact of each polynomial."""

    polynomials: Polynomials
    inexact: Ints
    facts: Ints


class _GuideLabels(NamedTuple):
    """By atom, but for the last."""

    key: Ints
    supporter: Ints
    level: Ints
    """How deeply the conditions nest that its supporters need and do not use up."""
    work: Floats
    time: Floats
    persists: Bools
    """By need of an operator: whether it still holds afterwards."""


class Guide(NamedTuple):
    relaxation: Relaxation
    """Its operators also make the comparisons that they help."""
    comparisons: Any
    weights: Weights
    labels: _GuideLabels
    since: Floats
    """By atom: when the plan so far has last made or needed it."""
    demand: Ints
    """By atom: how many steps of the relaxed plan need it."""
    is_marked: Bools
    fresh: Ints
    waiting: Ints
    targets: Ints
    """Fluent literals, or the goal's atom."""
    stack: Ints
    heap: Ints
    steps: Ints
    """The operators of the relaxed plan."""
    registers: Ints


@supports(CLASSICAL | NUMERIC)
def new_guide(task: Task, first_value: int, weights: Weights) -> Guide:
    subgoaling, conditions = relax_by_subgoals(replace(task, numbers=in_words(task)))
    relaxation = subgoaling.relaxation
    relaxation = relaxation._replace(makes=relaxation.makes.beside(subgoaling.gains.atoms))
    atoms, needed = relaxation.goal + 1, relaxation.needed_by.sizes
    conditions = [c for c in conditions if needed[2 * c.fact] or needed[2 * c.fact + 1]]
    effects = task.possible_effects
    undone = Rows.stacked(effects.with_items(effects.items ^ 1), Rows.of([[]]))
    persists = ~relaxation.needs.within(undone.take(relaxation.action_of))
    return Guide(
        relaxation,
        _Comparisons(
            tabulated([each.polynomial for each in conditions], first_value),
            np.zeros(1, np.int64),
            np.array([each.fact for each in conditions], np.int32),
        ),
        weights,
        _GuideLabels._make([*np.zeros((3, atoms), np.int64), *np.zeros((2, atoms)), persists]),
        since=np.zeros(atoms),
        demand=np.zeros(atoms, np.int32),
        is_marked=np.zeros(atoms, bool),
        fresh=relaxation.needs.sizes.astype(np.int32),
        waiting=np.zeros(relaxation.needs.height, np.int32),
        targets=np.zeros(atoms, np.int32),
        stack=np.zeros(2 * atoms, np.int32),
        heap=new_heap(atoms + len(relaxation.makes.items)),
        steps=np.zeros(atoms, np.int32),
        registers=np.zeros(EFFORT + 1, np.int64),
    )


@jitable
def relaxed_plan(guide: Guide, state: Ints) -> int:
    """For the targets, from a working state. Its length, or -1.

    Steps come depth first. A need that nests deeper comes sooner, as it may undo the others.
    """
    if not _explore(guide, state):
        return -1
    relaxation, labels, stack = guide.relaxation, guide.labels, guide.stack
    fill(guide.demand, 0)
    fill(guide.is_marked, 0)
    size = length = 0
    while True:
        operator = labels.supporter[stack[size - 1]] if size else -1
        needs = (
            relaxation.needs.row(operator) if size else guide.targets[: guide.registers[TARGETS]]
        )
        best, best_rank = -1, -_FAR
        for atom in needs:
            rank = (labels.level[atom] << 44) - min(labels.key[atom], 2**43)
            if labels.key[atom] and not guide.is_marked[atom] and rank > best_rank:
                best, best_rank = atom, rank
        if best >= 0:
            guide.is_marked[best] = 1
            stack[size] = best
            size += 1
            continue
        if size and guide.waiting[operator]:
            size -= 1
            continue
        for atom in needs:
            guide.demand[atom] += 1
        if not size:
            return length
        size -= 1
        guide.waiting[operator] = 1  # so that it is listed once
        guide.steps[length] = operator
        length += relaxation.action_of[operator] + 1 < len(guide.weights.own)


@jitable
def _explore(guide: Guide, state: Ints) -> bool:
    """An atom's key is the additive heuristic plus a part of the time at which it could hold."""
    relaxation, labels, heap, stack = guide.relaxation, guide.labels, guide.heap, guide.stack
    keys, waiting, targets = labels.key, guide.waiting, guide.targets
    copy(guide.fresh, waiting)
    fill(keys, _FAR)
    size = guide.registers[ASSUMED]
    stack[size] = relaxation.always
    size += 1
    for lit in relaxation.inputs:
        stack[size] = lit
        size += holds(state, lit)
    for row in range(len(guide.comparisons.facts)):
        fails = evaluate(guide.comparisons, row, state) < 0
        stack[size] = 2 * guide.comparisons.facts[row] + fails
        size += 1
    true = heap[0] = 0
    for atom in stack[:size]:
        stack[true] = atom
        true += keys[atom] != 0
        keys[atom] = labels.level[atom] = 0
        labels.work[atom], labels.time[atom] = 0.0, guide.since[atom]
    left, own = guide.registers[TARGETS], guide.weights.own
    scale = _KEY_UNIT / guide.weights.dials[UNIT]
    while true or heap[0]:
        if true:
            true -= 1
            key, atom = 0, stack[true]
        else:
            key, atom = top_key(heap), top_payload(heap)
            while left and keys[targets[left - 1]] <= key:
                left -= 1
            if not left:
                break
            pop(heap)
            if key > keys[atom]:
                continue
        for operator in relaxation.needed_by.row(atom):
            waiting[operator] -= 1
            if waiting[operator]:
                continue
            least = key + int(min(scale * own[relaxation.action_of[operator]], _LARGEST_KEY))
            may_help = False
            for made in relaxation.makes.row(operator):
                may_help |= least < keys[made]
            if may_help:
                _fire(relaxation, labels, guide.weights, heap, operator)
    while left and keys[targets[left - 1]] < _FAR:
        left -= 1
    return bool(left == 0)


@jitable
def _fire(
    relaxation: Relaxation, labels: _GuideLabels, weights: Weights, heap: Ints, operator: int
) -> None:
    needs, action, dials = relaxation.needs, relaxation.action_of[operator], weights.dials
    work, time, level = 0.0, weights.floors[action], 0
    for at in range(needs.starts[operator], needs.starts[operator + 1]):
        atom = needs.items[at]
        work += labels.work[atom]
        time = max(time, labels.time[atom])
        level = max(level, labels.level[atom] + labels.persists[at])
    work += weights.own[action] * (1 + dials[NOISE] * jitter(int(dials[SALT]), action))
    work += _BAN * dials[UNIT] * (weights.banned[action] == dials[SALT])
    time += weights.durations[action]
    key = 1 + int(min(_KEY_UNIT * (work + dials[HASTE] * time) / dials[UNIT], _LARGEST_KEY))
    for made in relaxation.makes.row(operator):
        if key < labels.key[made]:
            labels.key[made], labels.supporter[made], labels.level[made] = key, operator, level
            labels.work[made], labels.time[made] = work, time
            push(heap, key, made)


@jitable
def jitter(salt: int, action: int) -> float:
    """From 0 to 1."""
    mixed = ((action + salt) & 0xFFFFFFF) * 0x9E3779B1 & 0x7FFFFFFF
    return float(((mixed ^ mixed >> 15) * 0x2C1B3C6D >> 14 & 1023) / 1024)
