"""Inequalities on how often every plan uses each case, each derived from a short witness."""

from collections.abc import Iterator
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.branching import Inequality
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.invariants import as_set

MAX_EVENTS = 1024

_NONE = Rows.of([])


class Constraints(NamedTuple):
    """They read only fluents, so they hold of tasks with numbers too."""

    balances: Rows = _NONE
    """Each a condition: the first literal holds and, if there are others, one of those."""
    zones: Rows = _NONE
    """Each the states that have one of these literals..."""
    pairs: Rows = _NONE
    """...or both of a pair. A zone's pairs are listed end to end."""
    cycles: Rows = _NONE
    """Each of links, end to end: a literal of the start, then one of the goal."""
    starts: Ints = np.zeros(0, np.int64)
    """The literals of the start whose loss helps to put the links in order."""

    def rows(self, cases: Cases, audit: Audit) -> list[Inequality]:
        """One for each balance, then for each zone, then for each cycle."""
        for table in (self.balances, self.zones, self.pairs, self.cycles):
            cases.require_fluents(table.items)
        cases.require_fluents(self.starts)
        require(self.balances.sizes.all(), "a balance has no literal")
        require(self.zones.height == self.pairs.height, "zones and their pairs do not match")
        require(not any(np.append(self.pairs.sizes, self.cycles.sizes) % 2), "a pair is incomplete")
        rows = [_balance(cases, condition) for condition in self.balances.lists()]
        for entrances in _entrances(cases, self.zones, self.pairs):
            rows.append(Inequality(dict.fromkeys(entrances, 1), 1))
        for detours in _detours(cases, self.cycles, self.starts.tolist()):
            rows.append(Inequality(dict.fromkeys(detours, 1), 1))
        audit.passed("conditions that are made as often as they are used up", self.balances.height)
        audit.passed("zones of states that every plan must enter", self.zones.height)
        audit.passed("cycles of forced orderings that every plan must break", self.cycles.height)
        return rows


def _balance(cases: Cases, literals: list[int]) -> Inequality:
    """A factor is the most by which the case raises the condition's truth value, 0 or 1."""
    first, others = 1 << literals[0], as_set(literals[1:] or literals)

    def holds(true: int) -> bool:
        return bool(first & true and others & true)

    factors = {}
    changers = cases.setters.take(np.array([*literals, *(lit ^ 1 for lit in literals)]))
    for case in set(changers.items.tolist()):
        if not cases.is_impossible(false := cases.false_before(case)):
            made, false_after = cases.outcome(case)
            factor = holds(~false_after) - holds(cases.opposites(false))
            if factor < 0 or (factor and made & (first | others)):
                factors[case] = factor
    at_goal = cases.opposites(cases.false_given(cases.goal))
    return Inequality(factors, holds(at_goal) - holds(cases.start))


def _entrances(cases: Cases, zones: Rows, pairs: Rows) -> Iterator[list[int]]:
    """For each zone, the cases that may lead into it from outside."""
    needs = Rows.of(cases.needs if zones.height else [])
    for literals, paired in zip(zones.lists(), pairs.lists(), strict=True):
        zone, rivals = as_set(literals), dict.fromkeys(paired, 0)
        for place, lit in enumerate(paired):
            rivals[lit] |= 1 << paired[place ^ 1]
        in_pairs = as_set(paired)

        def false_outside(
            true: list[int], zone: int = zone, rivals: dict[int, int] = rivals
        ) -> int:
            for lit in true:
                zone |= rivals.get(lit, 0)
            return zone

        at_start = false_outside([lit for lit in rivals if cases.start >> lit & 1])
        require(not at_start & cases.start, "the start lies in a zone")
        at_goal = cases.false_given(cases.goal) | false_outside(cases.goal)
        require(cases.is_impossible(at_goal), "the goal may lie outside a zone")
        setters = np.unique(cases.setters.take(np.array([*literals, *rivals], int)).items)
        theirs = needs.take(setters)
        entrances = []
        for case in setters[theirs.count_where(np.isin(theirs.items, literals)) == 0].tolist():
            false = cases.false_before(case) | false_outside(cases.needs[case])
            if not cases.is_impossible(false):
                made, false_after = cases.outcome_given(case, false)
                if made & zone or any(rivals[m] & ~false_after for m in _members(made & in_pairs)):
                    entrances.append(case)
        yield entrances


def _members(literals: int) -> Iterator[int]:
    while literals:
        yield (last := literals.bit_length() - 1)
        literals ^= 1 << last


def _detours(cases: Cases, cycles: Rows, starts: list[int]) -> Iterator[list[int]]:
    """Without a detour, one move both first loses a link's start and last gains its goal.

    Of those moves, none can be the earliest if each comes after the loss of some link's start.
    """
    precedes = _forced_order(cases, starts) if cycles.height else set()
    for cycle in cycles.lists():
        links = list(zip(cycle[::2], cycle[1::2], strict=True))
        require(links, "a cycle has no link")
        detours = []
        for start, goal in links:
            is_late = any((other, goal) in precedes for other in cycle[::2])
            require(is_late, "the order of a cycle is not forced")
            detours += _makers(cases, start)
            for case in _makers(cases, goal):
                if (
                    not (cases.opposites(cases.false_before(case)) & cases.outcome(case)[1])
                    >> start
                    & 1
                ):
                    detours.append(case)
        yield detours


def _forced_order(cases: Cases, starts: list[int]) -> set[tuple[int, int]]:
    """The pairs such that every plan first loses the start before it last gains the goal.

    Those are the events. One entails another if each of its cases finds the other's start lost, or
    leaves the other's goal false.
    """
    goals = [lit for lit in cases.goal if len(cases.setters.row(lit))]
    require(len(starts) + len(goals) <= MAX_EVENTS, "there are too many events to order")
    require(not as_set(starts) & ~cases.start, "a literal does not hold at the start")
    events = [*(lit ^ 1 for lit in starts), *goals]
    entails = np.zeros((len(events), len(events)), bool)
    for row, event in zip(entails, events, strict=True):
        makers = _makers(cases, event)
        lost = reduce(and_, map(cases.false_before, makers), -1)
        missing = reduce(and_, (cases.outcome(case)[1] for case in makers), -1)
        row[:] = [lost >> lit & 1 for lit in starts] + [missing >> lit & 1 for lit in goals]
    false_at_goal = cases.false_given(cases.goal)
    given = [false_at_goal >> s & 1 for s in starts] + [~cases.start >> g & 1 for g in goals]
    occurs = np.array(given, bool)
    occurs |= _closure(entails)[occurs].any(axis=0)
    before = np.zeros_like(entails)
    before[: len(starts)] = entails[:, : len(starts)].T
    before[:, len(starts) :] |= entails[:, len(starts) :]
    before = _closure(before & np.outer(occurs, occurs))[: len(starts), len(starts) :]
    return {(starts[start], goals[goal]) for start, goal in np.argwhere(before).tolist()}


def _makers(cases: Cases, lit: int) -> list[int]:
    setters = cases.setters.row(lit).tolist()
    possible = (case for case in setters if not cases.is_impossible(cases.false_before(case)))
    return [case for case in possible if cases.outcome(case)[0] >> lit & 1]


def _closure(relation: Bools) -> Bools:
    closed = relation.copy()
    for middle in range(len(closed)):
        closed[closed[:, middle]] |= closed[middle]
    return closed
