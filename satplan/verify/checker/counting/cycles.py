"""Landmarks from cycles among forced orderings (Büchner, Keller and Helmert 2021).

An event is the first loss of a literal of the start, or the last gain of a literal of the goal.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import compress
from operator import and_

import numpy as np

from satplan.rows import Bools, Rows
from satplan.verify.checker.audit import require
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.invariants import as_set

MAX_EVENTS = 1024


def detours(cases: Cases, cycles: Rows, starts: list[int]) -> Iterator[set[int]]:
    """For each cycle, the cases that restore a link's start, or gain its goal without that start.

    In a plan with none of them, no link's start is lost before the last gain of its own goal. So
    none of those gains can be the earliest, as each comes after the loss of some link's start.
    """
    lost_before = _forced_order(cases, starts) if cycles.height else {}
    for cycle in cycles.lists():
        require(cycle, "a cycle has no link")
        found, own = set(), as_set(cycle[::2])
        for start, goal in zip(cycle[::2], cycle[1::2], strict=True):
            require(lost_before.get(goal, 0) & own, "the order of a cycle is not forced")
            found.update(_makers(cases, start))
            for case in _makers(cases, goal):
                if not cases.false_before(case) >> (start ^ 1) & 1:
                    found.add(case)
        yield found


def _forced_order(cases: Cases, starts: list[int]) -> dict[int, int]:
    """For each goal, the starts that every plan loses before it last gains that goal.

    An event entails a loss if each of its cases finds that start false, which puts the loss first.
    It entails a gain if each leaves that goal false, which puts the gain later.
    """
    goals = [lit for lit in cases.goal if len(cases.setters.row(lit))]
    require(len(starts) + len(goals) <= MAX_EVENTS, "there are too many events to order")
    require(not as_set(starts) & ~cases.start, "a literal does not hold at the start")
    events = [*(lit ^ 1 for lit in starts), *goals]
    losses, gains = slice(len(starts)), slice(len(starts), None)
    entails = np.zeros((len(events), len(events)), bool)
    for row, event in zip(entails, events, strict=True):
        makers = _makers(cases, event)
        found = reduce(and_, map(cases.false_before, makers), -1)
        left = reduce(and_, (cases.outcome(case).false for case in makers), -1)
        row[:] = [found >> lit & 1 for lit in starts] + [left >> lit & 1 for lit in goals]

    false_at_goal = cases.false_given(cases.goal)
    given = [false_at_goal >> s & 1 for s in starts] + [~cases.start >> g & 1 for g in goals]
    occurs = np.array(given, bool)
    occurs |= _closure(entails)[occurs].any(axis=0)
    before = np.zeros_like(entails)
    before[losses] = entails[:, losses].T
    before[:, gains] |= entails[:, gains]
    earlier = _closure(before & np.outer(occurs, occurs))[losses, gains].T
    return {goal: as_set(compress(starts, row)) for goal, row in zip(goals, earlier, strict=True)}


def _makers(cases: Cases, lit: int) -> list[int]:
    """The cases that may turn the literal true."""
    return [case for case in cases.setting([lit]) if cases.outcome(case).made >> lit & 1]


def _closure(relation: Bools) -> Bools:
    closed = relation.copy()
    for middle in range(len(closed)):
        closed[closed[:, middle]] |= closed[middle]
    return closed
