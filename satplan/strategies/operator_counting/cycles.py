"""Landmarks from cycles among forced orderings, after Büchner, Keller and Helmert (2021).

An event is the first deletion of an initial atom or the last addition of a goal, and mutexes force
some events to come before others. A shortcut is an action that consumes an initial atom and adds a
goal. It makes those two events one, unless the plan takes a detour: it adds that goal some other
way or restores that atom. Where shortcuts would close a cycle, every plan takes one of the detours.
"""

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints, Rows
from satplan.strategies.operator_counting.program import TOLERANCE, Constraint, Point
from satplan.transforms.strips import Strips


def losable(strips: Strips) -> Ints:
    """The initial atoms that some action deletes."""
    return np.flatnonzero(strips.initial & (strips.deleted_by.sizes > 0))


class CyclicLandmarks:
    def __init__(self, strips: Strips) -> None:
        self._strips = strips
        self._starts = losable(strips)
        self._goals = strips.goal
        deletions = strips.deleted_by.take(self._starts)
        events = Rows.stacked(deletions, strips.added_by.take(self._goals))
        cells = len(events.items) * events.height
        small = events.height <= tuning.CYCLE_EVENTS and cells <= tuning.CYCLE_TABLE
        self._precedes = self._forced_order(events) if small else None

    def _forced_order(self, events: Rows) -> Bools:
        """Whether every plan deletes each initial atom before it last adds each goal."""
        strips, starts, goals = self._strips, self._starts, self._goals
        false_before = strips.false_before(events.items, starts)
        false_after = strips.false_after(events.items, goals)
        before = np.zeros((events.height, events.height), bool)
        entails = before.copy()
        for event in np.flatnonzero(events.sizes):
            actions = slice(events.starts[event], events.starts[event + 1])
            deleted = false_before[actions].all(axis=0)
            before[: len(starts), event] = deleted
            entails[event] = np.append(deleted, false_after[actions].all(axis=0))
        before[:, len(starts) :] |= entails[:, len(starts) :]
        given = np.append(strips.mutex[goals][:, starts].any(axis=0), ~strips.initial[goals])
        occurs = given | _closure(entails)[given].any(axis=0)
        return _closure(before & np.outer(occurs, occurs))[: len(starts), len(starts) :]

    def __call__(self, point: Point) -> list[Constraint]:
        """For each shortcut in use, the cycle through it whose detours are used least."""
        if self._precedes is None:
            return []
        strips, counts = self._strips, point.counts
        used = np.flatnonzero(counts > TOLERANCE)
        consumed = strips.table(strips.consumes, used, self._starts).astype(np.float32)
        added = strips.table(strips.adds, used, self._goals).astype(np.float32)
        ordered = np.outer(self._precedes.any(axis=1), self._precedes.any(axis=0))
        is_shortcut = (consumed.T @ added > 0) & ~strips.initial[self._goals]
        starts, goals = np.nonzero(is_shortcut & ordered)
        starts, goals = starts[: tuning.CYCLE_EVENTS], goals[: tuning.CYCLE_EVENTS]
        detours = list(map(self._detours, self._starts[starts], self._goals[goals]))
        lengths = np.array([counts[actions].sum() + TOLERANCE for actions in detours])
        distance = np.where(self._precedes[starts][:, goals], lengths, np.inf)
        following = np.tile(np.arange(len(starts)), (len(starts), 1))
        for middle in range(len(starts)):
            through = distance[:, middle, None] + distance[middle]
            following = np.where(through < distance, following[:, middle, None], following)
            distance = np.minimum(distance, through)
        constraints = []
        for first in np.flatnonzero(distance.diagonal() < 0.99):
            cycle = [following[first, first]]
            while cycle[-1] != first:
                cycle.append(following[cycle[-1], first])
            actions = np.concatenate([detours[link] for link in cycle])
            links = np.column_stack([self._starts[starts[cycle]], self._goals[goals[cycle]]])
            constraints.append(Constraint(np.unique(actions), links=tuple(links.ravel().tolist())))
        return constraints

    def _detours(self, start: int, goal: int) -> Ints:
        strips = self._strips
        indirect = np.setdiff1d(strips.added_by.row(goal), strips.consumed_by.row(start), True)
        return np.append(indirect, strips.added_by.row(start))


def _closure(relation: Bools) -> Bools:
    closed = relation.copy()
    for middle in range(len(closed)):
        closed[closed[:, middle]] |= closed[middle]
    return closed
