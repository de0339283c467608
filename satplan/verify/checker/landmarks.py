"""A proof by landmarks: every plan must pay more than the budget to enter some zones."""

from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.task.features import Feature
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.bounds import MAX_BUDGET
from satplan.verify.checker.denial import BOOLEAN_TASKS, Denial


class Landmarks(NamedTuple):
    """Zones that every plan must enter, at a total price that is over the budget."""

    measure: int
    zones: Rows
    """Literals, all false at the start, of which the goal needs one."""
    shares: Ints

    @property
    def supports(self) -> Feature:
        return BOOLEAN_TASKS

    def verify(self, denial: Denial, audit: Audit) -> None:
        task, bounds = denial.task, denial.bounds
        unspent, budget = bounds.budget(task, self.measure)
        require_within(self.zones.items, 0, 2 * task.num_facts, "a literal of a landmark")
        require_within(self.shares, 0, MAX_BUDGET + 1, "the share of a landmark")
        require(len(self.shares) == self.zones.height, "landmarks and shares do not pair up")
        for literals, share in zip(self.zones.lists(), self.shares.tolist(), strict=True):
            zone = np.zeros(2 * task.num_facts, bool)
            zone[literals] = True
            unspent[_entrances(task, zone)] -= share
            require(
                unspent.min(initial=0) >= 0, "the landmarks charge an action more than its cost"
            )
        require(sum(self.shares.tolist()) > budget, "the landmarks do not add up to the bound")
        audit.passed("landmarks re-derived, which add up to more than the bound", len(self.shares))
        audit.passed("actions charged no more than their cost", task.num_actions)


def _entrances(task: Task, zone: Bools) -> Bools:
    """The actions that can make the first literal of the zone true. Every plan has one of them."""

    def touches(rows: Rows) -> Bools:
        return rows.count_where(zone[rows.items]) > 0

    rules, conditional = task.rules, task.conditional
    true_at_start = 2 * np.arange(task.num_fluents) + ~task.initial
    require(zone[task.goal].any(), "the goal does not need a landmark")
    require(not zone[true_at_start].any(), "a landmark holds at the start")
    negates_derived = zone[2 * task.num_fluents + 1 :: 2].any()
    needs_zone = touches(rules.bodies)[zone[2 * rules.heads]]
    require(not negates_derived and needs_zone.all(), "a landmark can be reached by rules alone")
    enters = touches(task.effects)
    from_outside = zone[conditional.literals] & ~touches(conditional.conditions)
    enters[conditional.actions[from_outside]] = True
    return enters & ~touches(task.preconditions)
