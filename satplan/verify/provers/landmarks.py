"""Turns the landmarks of LM-cut into zones, if they add up to more than the budget."""

import numpy as np

from satplan.analysis.lmcut import landmarks
from satplan.analysis.relaxation import RelaxedPlanningGraph, relax
from satplan.rows import Rows
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.kinds import Landmarks
from satplan.verify.provers.obligation import Obligation


@supports(CLASSICAL)
def add_up_landmarks(obligation: Obligation) -> Landmarks | None:
    task = obligation.task
    weights, budget = obligation.bounds.budget(task, obligation.measure)
    cuts, shares = landmarks(task, weights) or (Rows.of([[]]), np.array([budget + 1]))
    if sum(shares.tolist()) <= budget:
        return None
    # A zone is what the other actions cannot reach, even if nothing is ever undone.
    relaxation = relax(task)
    graphs = (RelaxedPlanningGraph(relaxation, task.initial, without=cut) for cut in cuts.lists())
    zones = [(relaxation.needed_by.sizes > 0) & ~graph.is_reached for graph in graphs]
    if not all(zone[task.goal].any() for zone in zones):
        return None
    rows = Rows.of(np.flatnonzero(zone).tolist() for zone in zones)
    return Landmarks(obligation.measure, rows, shares)
