"""Sequence operator counts by SAT (Davies et al. 2015). The plan costs no more than the counts."""

from collections.abc import Generator

import numpy as np

from satplan import tuning
from satplan.options import Encoding
from satplan.rows import Ints, Rows
from satplan.solvers.formula import FALSE, TRUE
from satplan.strategies.operator_counting.steps import Steps
from satplan.transforms.strips import Strips


def substitution_classes(strips: Strips) -> Ints:
    """A label that just the actions with the same weight and the same adds share."""
    marks = np.random.default_rng(0).integers(2**40, size=strips.num_atoms)
    sums = np.bincount(strips.adds.owners, marks[strips.adds.items], strips.num_actions)
    weights = np.unique(strips.weights, return_inverse=True)[1]
    sums = np.unique(sums, return_inverse=True)[1]
    return np.unique(sums * strips.num_actions + weights, return_inverse=True)[1]


def sequence(
    strips: Strips, counts: Ints, classes: Ints, conflicts: int
) -> Generator[None, None, list[int] | None]:
    """Any action may be used in place of another of its class. Gives up after `conflicts`."""
    totals = np.bincount(classes, counts).astype(np.int64)
    actions = np.flatnonzero(totals[classes])
    labels, classes = np.unique(classes[actions], return_inverse=True)
    totals = totals[labels]
    length = int(totals.sum())
    if length > tuning.SEQUENCED_LENGTH:
        return None
    members = Rows.grouped(classes, np.arange(len(actions)), len(labels))
    steps = Steps(strips.only(actions), Encoding.EXISTS)
    solver, unrolling = steps.solver, steps.unrolling

    # A sequential counter (Sinz 2005) for each class: digit i says that it has had over i uses.
    counters = Rows.sized(totals, np.arange(length))
    digits = np.full(length, FALSE, np.int32)
    next_try, is_last = 0, False
    while length and not is_last:
        choices = members.with_items(steps.extend()[members.items])
        solver.add_at_most_one(choices.where(choices.items != FALSE))
        used = solver.any_of(choices)
        solver.add_columns(-used, -digits[counters.starts[1:] - 1])
        below = np.roll(digits, 1)
        below[counters.starts[:-1]] = TRUE
        raised = solver.new_vars(length)
        solver.add_columns(-digits, raised)
        solver.add_columns(-below, -used[counters.owners], raised)
        solver.add_columns(-raised, digits, used[counters.owners])
        solver.add_columns(-raised, below)
        digits = raised
        yield
        goal = unrolling.goal()
        if not next_try and FALSE not in goal:
            next_try = unrolling.horizon * 3 // 2
        is_last = unrolling.horizon == length or solver.num_clauses > tuning.SEQUENCING_CLAUSES
        if is_last or unrolling.horizon == next_try:
            next_try *= 2
            if (yield from solver.attempt([*goal, *digits], conflicts)):
                return steps.plan()
    return None
