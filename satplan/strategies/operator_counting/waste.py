"""Cost restated as a bound plus waste, so that a formula need only count the little that is left.

A cut with a price is wasted when a plan overshoots it: a landmark is used again, or a condition is
produced in vain or lost unused. Waste is only ever underestimated, so no plan is excluded wrongly.
"""

import numpy as np

from satplan.encoding.literals import rows_in_state
from satplan.rows import Ints, Rows
from satplan.solvers.formula import FALSE, TRUE
from satplan.strategies.operator_counting.linear import Prices
from satplan.strategies.operator_counting.steps import Steps

MAX_UNITS = 12
"""Prices are rounded down until the room is at most this many units."""


class Waste:
    """Keeps a run of forall-steps within `room`. No single action's extra may exceed that."""

    def __init__(self, steps: Steps, prices: Prices, room: int) -> None:
        self._steps = steps
        solver, cuts = steps.solver, [cut for cut, _ in prices.cuts]
        amounts = np.append(prices.extras, np.array([price for _, price in prices.cuts], np.int64))
        fitting = amounts[amounts <= room]
        unit = max(1, int(np.gcd.reduce(fitting)))
        unit = unit if room // unit <= MAX_UNITS else room // MAX_UNITS
        self._room = room // unit
        units = np.where(amounts <= room, amounts // unit, self._room + 1)
        extras, cut_units = np.split(units, [len(prices.extras)])
        cuts = [cut for cut, price in zip(cuts, cut_units, strict=True) if price]
        cut_units = cut_units[cut_units > 0]
        self._affordable = cut_units <= self._room

        # A step has at most one action of each exclusive group, so a cut needs one literal a group.
        exclusive = steps.unrolling.exclusive_groups()
        group_of = np.zeros(len(extras), np.int64)
        group_of[exclusive.items] = exclusive.owners
        plus = Rows.of(cut.plus.tolist() for cut in cuts)
        keys, part = np.unique(
            plus.owners.astype(np.int64) << 32 | group_of[plus.items], return_inverse=True
        )
        self._parts = Rows.grouped(part, plus.items, len(keys))
        self._parts_of_cut = Rows.grouped(keys >> 32, np.arange(len(keys)), len(cuts))
        self._minus = Rows.of(cut.minus.tolist() for cut in cuts)
        self._clauses = Rows.of(clause for cut in cuts for clause in cut.watched)
        sizes = np.array([len(cut.watched) for cut in cuts], np.int32)
        self._clauses_of_cut = Rows.sized(sizes, np.arange(self._clauses.height))
        self._is_landmark = sizes == 0

        alone = len(extras) + np.arange(len(cuts))
        self._tally = solver.tally(
            np.append(extras, cut_units * self._affordable),
            self._room,
            Rows.stacked(exclusive, Rows.sized(np.ones_like(alone), alone)),
        )
        self._holds = self._watch(np.full(len(cuts), FALSE, np.int32))
        self._owed = np.array([cut.is_owed(steps.strips.initial) for cut in cuts], bool)
        self._left_over = np.where(self._owed, TRUE, self._events())
        self._count(np.full(len(extras), FALSE), np.where(self._owed, FALSE, self._left_over))

    def add_step(self, actions: Ints) -> None:
        solver, before = self._steps.solver, self._holds
        parts = solver.any_of(self._parts.with_items(actions[self._parts.items]))
        parts_of_cut = self._parts_of_cut.with_items(parts[self._parts_of_cut.items])
        plus = solver.any_of(parts_of_cut)
        minus = solver.any_of(self._minus.with_items(actions[self._minus.items]))
        hit = np.where(self._is_landmark[:, None], np.column_stack([before, plus]), FALSE)
        after = self._holds = self._watch(
            solver.any_of(Rows.sized(np.full(len(hit), 2), hit.ravel()))
        )

        # The overshoot is plus - minus + before - after, and is never negative.
        wasted = self._events()
        solver.add_columns(wasted, -plus, -before, after)
        solver.add_columns(wasted, -plus, minus, -before)
        solver.add_columns(wasted, -plus, minus, after)
        solver.add_columns(wasted, minus, -before, after)
        solver.add_columns(-after, before, plus)
        shared = parts_of_cut.where(
            (parts_of_cut.sizes > 1)[parts_of_cut.owners] & (parts_of_cut.items != FALSE)
        )
        unexcused = np.column_stack([shared.items, -wasted[shared.owners]]).ravel()
        pairs = Rows.sized(np.full(len(shared.items), 2), unexcused)
        solver.add_at_most_one(shared.with_items(solver.all_of(pairs)))
        self._count(actions, wasted)

    def end_here(self, when: int) -> None:
        """What else holds if the plan ends in the current state."""
        self._steps.solver.add_columns(-when, -self._holds, self._left_over)
        self._steps.solver.add_columns(-when, self._holds[self._owed])

    def _events(self) -> Ints:
        events = np.full(len(self._affordable), FALSE, np.int32)
        events[self._affordable] = self._steps.solver.new_vars(self._affordable.sum())
        return events

    def _count(self, actions: Ints, events: Ints) -> None:
        self._tally.add(np.append(actions, events))
        self._steps.solver.add_clause([self._tally.at_most(self._room)])

    def _watch(self, hit: Ints) -> Ints:
        """Whether each cut's condition holds now. That of a landmark is to have been hit."""
        solver, state = self._steps.solver, self._steps.unrolling.states[-1]
        clauses = solver.any_of(rows_in_state(state, self._clauses))
        holds = solver.all_of(self._clauses_of_cut.with_items(clauses))
        return np.where(self._is_landmark, hit, holds)
