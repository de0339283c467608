"""Turns the landmarks of LM-cut into zones, if they add up to more than the budget."""

import numpy as np

from satplan.analysis.lmcut import landmarks
from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.verify.checker.kinds import Landmarks
from satplan.verify.provers.obligation import Obligation


def add_up_landmarks(obligation: Obligation) -> Landmarks | None:
    task = obligation.task
    weights, budget = obligation.bounds.budget(task, obligation.measure)
    cuts, shares = landmarks(task, weights) or (Rows.of([[]]), np.array([budget + 1]))
    if sum(shares.tolist()) <= budget:
        return None
    zones = [_unreached_without(task, cuts.row(cut)) for cut in range(cuts.height)]
    if not all(zone[task.goal].any() for zone in zones):
        return None
    rows = Rows.of(np.flatnonzero(zone).tolist() for zone in zones)
    return Landmarks(obligation.measure, rows, shares)


def _unreached_without(task: Task, actions: Ints) -> Bools:
    """The literals that the other actions cannot reach, even if nothing is ever undone."""
    zone = np.ones(2 * task.num_facts, bool)
    zone[2 * np.arange(task.num_fluents) + ~task.initial] = False
    zone[2 * task.num_fluents + 1 :: 2] = False

    def hold(rows: Rows) -> Bools:
        return np.asarray(rows.count_where(zone[rows.items]) == 0)

    effects, conditional, rules = task.effects, task.conditional, task.rules
    owners = effects.owners
    while True:
        size, applies = zone.sum(), hold(task.preconditions)
        applies[actions] = False
        zone[effects.items[applies[owners]]] = False
        fires = applies[conditional.actions] & hold(conditional.conditions)
        zone[conditional.literals[fires]] = False
        zone[2 * rules.heads[hold(rules.bodies)]] = False
        if zone.sum() == size:
            return zone
