"""Checks that every plan pays more than the budget to enter a number of zones."""

import numpy as np

from satplan.rows import Bools, Rows
from satplan.task import Task
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.claim import MAX_BUDGET, Bounds
from satplan.verify.checker.kinds import Landmarks


def verify(task: Task, bounds: Bounds, proof: Landmarks, audit: Audit) -> None:
    unspent, budget = bounds.budget(task, proof.measure)
    require_within(proof.zones.items, 0, 2 * task.num_facts, "a literal of a landmark")
    require_within(proof.shares, 0, MAX_BUDGET + 1, "the share of a landmark")
    require(len(proof.shares) == proof.zones.height, "landmarks and shares do not pair up")
    for literals, share in zip(proof.zones.lists(), proof.shares.tolist(), strict=True):
        zone = np.zeros(2 * task.num_facts, bool)
        zone[literals] = True
        unspent[_entrances(task, zone)] -= share
        require(unspent.min(initial=0) >= 0, "the landmarks charge an action more than its cost")
    require(sum(proof.shares.tolist()) > budget, "the landmarks do not add up to the bound")
    audit.passed("landmarks re-derived, which add up to more than the bound", len(proof.shares))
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
