"""Inequalities on how often every plan uses each case, each derived from a short witness."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.verify.checker.audit import Audit, require
from satplan.verify.checker.branching import Inequality
from satplan.verify.checker.counting.cases import Cases
from satplan.verify.checker.counting.cycles import detours
from satplan.verify.checker.invariants import as_set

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
        zones = zip(self.zones.lists(), self.pairs.lists(), strict=True)
        landmarks = [_entrances(cases, *zone) for zone in zones]
        landmarks += detours(cases, self.cycles, self.starts.tolist())
        rows += [Inequality(dict.fromkeys(landmark, 1), 1) for landmark in landmarks]
        audit.passed("conditions that are made as often as they are used up", self.balances.height)
        audit.passed("zones of states that every plan must enter", self.zones.height)
        audit.passed("cycles of forced orderings that every plan must break", self.cycles.height)
        return rows


def _balance(cases: Cases, literals: list[int]) -> Inequality:
    """A weight is the most by which the case raises the condition's truth value, 0 or 1."""
    first, others = 1 << literals[0], as_set(literals[1:] or literals)

    def holds(true: int) -> bool:
        return bool(first & true and others & true)

    weights = {}
    for case in cases.setting([*literals, *(lit ^ 1 for lit in literals)]):
        made, false_after = cases.outcome(case)
        weight = holds(~false_after) - holds(cases.opposites(cases.false_before(case)))
        if weight < 0 or (weight and made & (first | others)):
            weights[case] = weight
    at_goal = cases.opposites(cases.false_given(cases.goal))
    return Inequality(weights, holds(at_goal) - holds(cases.start))


def _entrances(cases: Cases, literals: list[int], pairs: list[int]) -> set[int]:
    """The cases that may lead into the zone from outside."""
    zone, paired, rivals = as_set(literals), as_set(pairs), dict.fromkeys(pairs, 0)
    for place, lit in enumerate(pairs):
        rivals[lit] |= 1 << pairs[place ^ 1]

    def false_outside(true: list[int]) -> int:
        return reduce(or_, (rivals.get(lit, 0) for lit in true), zone)

    at_start = false_outside([*_members(cases.start & paired)])
    require(not at_start & cases.start, "the start lies in a zone")
    at_goal = cases.false_given(cases.goal) | false_outside(cases.goal)
    require(cases.is_impossible(at_goal), "the goal may lie outside a zone")
    entrances = set()
    for case in cases.setting([*literals, *pairs], needing_none_of=literals):
        false = cases.false_before(case) | false_outside(cases.needs[case])
        if not cases.is_impossible(false):
            made, false_after = cases.outcome_given(case, false)
            if made & zone or any(rivals[lit] & ~false_after for lit in _members(made & paired)):
                entrances.add(case)
    return entrances


def _members(literals: int) -> Iterator[int]:
    while literals:
        yield (last := literals.bit_length() - 1)
        literals ^= 1 << last
