"""Disjunctive action landmarks that given counts miss.

A set of actions grows for as long as a target stays out of its reach. Every plan needs one of the
actions left over (Haslum, Slaney and Thiébaux 2012). Reach is judged either on single atoms,
ignoring deletes, or on pairs (h2).
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.lmcut import landmarks
from satplan.analysis.mutexes import all_together, change_atoms, keep_compatible
from satplan.rows import Ints, Rows
from satplan.runtime.bits import pack
from satplan.runtime.clock import spend
from satplan.runtime.native import Call, Kernel, bit, copy, fill, jitable, lowest_bit
from satplan.strategies.operator_counting.program import Constraint, Point
from satplan.transforms.strips import Strips

FULL_USE = 1000
"""Counts are passed in thousandths."""


def lm_cut(strips: Strips) -> Callable[[Point], list[Constraint]]:
    """If even the relaxation has no plan, the empty set is a landmark."""
    found = landmarks(strips.as_task(), strips.weights)
    rows = Rows.of([[]]) if found is None else found.actions
    return lambda _: [Constraint(rows.row(i)) for i in range(rows.height)]


def _scratch(*sizes: int) -> list[Ints]:
    return [np.zeros(size, np.int32) for size in sizes]


class _Finder:
    def __init__(self, strips: Strips) -> None:
        initial = np.flatnonzero(strips.initial).astype(np.int32)
        self._actions = _StripsRows(
            strips.needs, strips.adds, strips.deletes, strips.needed_by, initial
        )
        self._growth = _Growth._make([*_scratch(*[strips.num_actions] * 4), np.zeros(1, np.int64)])
        self._open_goals = strips.goal[~strips.initial[strips.goal]]
        self._target = np.zeros(1, np.int32)

    def _each_goal(self, point: Point, call: Call) -> Iterator[Call]:
        for goal in point.random.permutation(self._open_goals):
            self._target[0] = goal
            yield call

    def _round(self, point: Point, calls: Iterator[Call]) -> list[Constraint]:
        """Cheap actions are tried first, which leaves the dear ones to the landmark."""
        growth, (counts, reduced_costs, random) = self._growth, point
        growth.uses[:] = np.minimum(counts, 1) * FULL_USE * 1.02
        growth.order[:] = np.lexsort((random.random(len(counts)), reduced_costs, -growth.uses))
        growth.work[0] = 0
        found = []
        for call in calls:
            if (size := call.run()) >= 0:
                found.append(Constraint(np.sort(growth.landmark[:size])))
            if growth.work[0] > tuning.LANDMARK_ROUND * (1 if found else 5):
                break
        spend(tuning.INNER_STEP_SECONDS * int(growth.work[0]))
        return found


class Relaxed(_Finder):
    def __init__(self, strips: Strips) -> None:
        super().__init__(strips)
        atoms, actions = strips.num_atoms, strips.num_actions
        singles = _Singles(*_scratch(atoms, atoms, actions, atoms))
        self._call = _grow_by_singles.bind(self._actions, self._growth, singles, self._target)
        self._call.sized(100 * len(strips.goal) * actions)

    def __call__(self, point: Point) -> list[Constraint]:
        return self._round(point, self._each_goal(point, self._call))


class ByPairs(_Finder):
    def __init__(self, strips: Strips) -> None:
        super().__init__(strips)
        atoms, actions, start = strips.num_atoms, strips.num_actions, pack(strips.initial)
        table = np.outer(strips.initial, start).ravel()
        scratch = _scratch(atoms, atoms, atoms, atoms, 2, actions, actions)
        pairs = _Pairs._make([table, table.copy(), table.copy(), *scratch, start])
        self._for_one, self._for_all = (
            _grow_by_pairs.bind(self._actions, self._growth, pairs, to).sized(100 * atoms * actions)
            for to in (self._target, strips.goal)
        )

    def __call__(self, point: Point) -> list[Constraint]:
        found = self._round(point, self._each_goal(point, self._for_one))
        if found or not len(self._open_goals):
            return found
        return self._round(point, iter([self._for_all]))


class _StripsRows(NamedTuple):
    needs: Rows
    adds: Rows
    deletes: Rows
    needed_by: Rows
    initial: Ints
    """The atoms that hold at the start."""


class _Growth(NamedTuple):
    """Actions are tried in `order`, and those that are refused are written to `landmark`.

    A kernel returns their number, or -1 once their `uses` show that the counts meet the landmark.
    """

    order: Ints
    uses: Ints
    enabled: Ints
    landmark: Ints
    work: Ints
    """One number, to which the kernels add their effort."""


class _Singles(NamedTuple):
    reached: Ints
    fatal: Ints
    """Atoms known to lead to the target."""
    missing: Ints
    """For each action, how many of its needs are not reached."""
    trail: Ints


@jitable
def _reach_adds(actions: _StripsRows, singles: _Singles, action: int, end: int) -> int:
    for atom in actions.adds.row(action):
        if not singles.reached[atom]:
            singles.reached[atom] = 1
            singles.trail[end] = atom
            end += 1
    return end


@jitable
def _spread(actions: _StripsRows, growth: _Growth, singles: _Singles, end: int) -> bool:
    """Follow the atoms on the trail. If they lead to the target, take all back and say so."""
    users = actions.needed_by
    done = checked = 0
    while done < end:
        while checked < end and not singles.fatal[singles.trail[checked]]:
            checked += 1
        if checked < end:
            break
        atom = singles.trail[done]
        done += 1
        growth.work[0] += len(users.row(atom))
        for action in users.row(atom):
            singles.missing[action] -= 1
            if singles.missing[action] == 0 and growth.enabled[action]:
                end = _reach_adds(actions, singles, action, end)
    if done == end:
        return False
    for atom in singles.trail[:end]:
        singles.reached[atom] = 0
    for atom in singles.trail[:done]:
        for action in users.row(atom):
            singles.missing[action] += 1
    return True


@Kernel
def _grow_by_singles(actions: _StripsRows, growth: _Growth, singles: _Singles, target: Ints) -> int:
    """The target is one atom, false at the start."""
    fill(singles.reached, 0)
    fill(singles.fatal, 0)
    singles.fatal[target[0]] = 1
    for action in range(len(growth.order)):
        growth.enabled[action] = 0
        singles.missing[action] = len(actions.needs.row(action))
    for i in range(len(actions.initial)):
        singles.trail[i] = actions.initial[i]
        singles.reached[actions.initial[i]] = 1
    _spread(actions, growth, singles, len(actions.initial))
    size = uses = 0
    for action in growth.order:
        growth.enabled[action] = 1
        if singles.missing[action] == 0:
            fresh = _reach_adds(actions, singles, action, 0)
            if _spread(actions, growth, singles, fresh):
                if fresh == 1:
                    singles.fatal[singles.trail[0]] = 1
                growth.enabled[action] = 0
                growth.landmark[size] = action
                size += 1
                uses += growth.uses[action]
                if uses >= FULL_USE:
                    return -1
    return size


class _Pairs(NamedTuple):
    """Row p of `table` is the set of atoms reached together with p, in `len(after)` words."""

    table: Ints
    start_table: Ints
    backup: Ints
    """The rows as they were before the current trial, for those on the trail."""
    trail: Ints
    saved: Ints
    changed: Ints
    """A stack of the atoms whose users must be looked at again."""
    is_changed: Ints
    sizes: Ints
    """Those of `trail` and `changed`."""
    pending: Ints
    is_pending: Ints
    after: Ints


@jitable
def _mark(pairs: _Pairs, atom: int, word: int, bits: int) -> None:
    row = atom * len(pairs.after)
    if not pairs.saved[atom]:
        pairs.saved[atom] = 1
        pairs.trail[pairs.sizes[0]] = atom
        pairs.sizes[0] += 1
        copy(pairs.table[row:][: len(pairs.after)], pairs.backup[row:])
    if not pairs.is_changed[atom]:
        pairs.is_changed[atom] = 1
        pairs.changed[pairs.sizes[1]] = atom
        pairs.sizes[1] += 1
    pairs.table[row + word] |= bits


@jitable
def _apply(actions: _StripsRows, pairs: _Pairs, action: int) -> None:
    width = len(pairs.after)
    if not all_together(actions.needs.row(action), pairs.table, width):
        return
    fill(pairs.after, -1)
    keep_compatible(pairs.after, actions.needs.row(action), pairs.table)
    change_atoms(pairs.after, actions.deletes.row(action), actions.adds.row(action))
    for atom in actions.adds.row(action):
        for word in range(width):
            fresh = pairs.after[word] & ~pairs.table[atom * width + word]
            if fresh:
                _mark(pairs, atom, word, fresh)
            while fresh:
                other = 64 * word + lowest_bit(fresh)
                fresh ^= bit(other)
                _mark(pairs, other, atom >> 6, bit(atom))


@jitable
def _settle(
    actions: _StripsRows, growth: _Growth, pairs: _Pairs, target: Ints, pending: int
) -> bool:
    """Apply the pending actions until nothing changes, or undo all on reaching the target."""
    users, width = actions.needed_by, len(pairs.after)
    reached = False
    while pending:
        growth.work[0] += pending * (8 + width)
        for action in pairs.pending[:pending]:
            pairs.is_pending[action] = 0
            _apply(actions, pairs, action)
        pending = 0
        reached = all_together(target, pairs.table, width)
        for atom in pairs.changed[: pairs.sizes[1]]:
            pairs.is_changed[atom] = 0
            if not reached:
                growth.work[0] += len(users.row(atom))
                for action in users.row(atom):
                    if growth.enabled[action] and not pairs.is_pending[action]:
                        pairs.is_pending[action] = 1
                        pairs.pending[pending] = action
                        pending += 1
        pairs.sizes[1] = 0
    for atom in pairs.trail[: pairs.sizes[0]]:
        pairs.saved[atom] = 0
        if reached:
            copy(pairs.backup[atom * width :][:width], pairs.table[atom * width :])
    pairs.sizes[0] = 0
    return reached


@Kernel
def _grow_by_pairs(actions: _StripsRows, growth: _Growth, pairs: _Pairs, target: Ints) -> int:
    """The target is a set of atoms, not all true at the start.

    Actions are tried in batches, which grow after a success and shrink after a failure. Once the
    effort reaches `tuning.LANDMARK_WORK`, every further action that applies is refused untried.
    """
    copy(pairs.start_table, pairs.table)
    fill(growth.enabled, 0)
    total = len(growth.order)
    position = size = uses = 0
    batch = 16
    deadline = growth.work[0] + tuning.LANDMARK_WORK
    while position < total and growth.work[0] < deadline:
        batch = min(batch, total - position)
        for i in range(batch):
            pairs.pending[i] = growth.order[position + i]
            growth.enabled[pairs.pending[i]] = 1
        if not _settle(actions, growth, pairs, target, batch):
            position += batch
            batch *= 2
            continue
        for i in range(batch):
            growth.enabled[growth.order[position + i]] = 0
        if batch == 1:
            growth.landmark[size] = growth.order[position]
            size += 1
            uses += growth.uses[growth.order[position]]
            position += 1
            if uses >= FULL_USE:
                return -1
        batch = max(1, batch // 4)
    for action in growth.order[position:]:
        if all_together(actions.needs.row(action), pairs.table, len(pairs.after)):
            growth.landmark[size] = action
            size += 1
            uses += growth.uses[action]
    return size if uses < FULL_USE else -1
