"""Cost restated as a bound plus slack, so that a formula need only count the little that is left.

A plan pays a constraint's dual when it exceeds it: a landmark is used again, or a condition is
produced in vain or lost unused. Slack is only ever underestimated, so no plan is excluded wrongly.
"""

import numpy as np

from satplan import tuning
from satplan.encoding.literals import rows_in_state
from satplan.rows import Ints, Rows
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.pseudo_boolean import new_sum
from satplan.strategies.operator_counting.program import Constraint
from satplan.strategies.operator_counting.steps import Steps


class SlackBudget:
    """Keeps the slack of a run of forall-steps within `most`. No reduced cost may exceed that."""

    def __init__(
        self, steps: Steps, reduced_costs: Ints, priced: list[tuple[Constraint, int]], most: int
    ) -> None:
        self._steps, solver = steps, steps.solver
        amounts = np.append(reduced_costs, np.array([dual for _, dual in priced], np.int64))
        unit = max(1, int(np.gcd.reduce(amounts[amounts <= most])))
        unit = unit if most // unit <= tuning.SLACK_UNITS else most // tuning.SLACK_UNITS
        self._most = most // unit
        units = np.where(amounts <= most, amounts // unit, self._most + 1)
        costs, duals = np.split(units, [len(reduced_costs)])
        rows = [row for (row, _), dual in zip(priced, duals, strict=True) if dual]
        duals = duals[duals > 0]
        self._affordable = duals <= self._most

        # A step has at most one action of each exclusive group, so a row needs one literal a group.
        exclusive = steps.unrolling.exclusive_groups()
        group_of = np.zeros(len(costs), np.int64)
        group_of[exclusive.items] = exclusive.owners
        plus = Rows.of(row.plus.tolist() for row in rows)
        row_and_group = plus.owners.astype(np.int64) << 32 | group_of[plus.items]
        keys, part = np.unique(row_and_group, return_inverse=True)
        self._parts = Rows.grouped(part, plus.items, len(keys))
        self._parts_of_row = Rows.grouped(keys >> 32, np.arange(len(keys)), len(rows))
        self._minus = Rows.of(row.minus.tolist() for row in rows)
        self._clauses = Rows.of(clause for row in rows for clause in row.balanced)
        sizes = np.array([len(row.balanced) for row in rows], np.int32)
        self._clauses_of_row = Rows.sized(sizes, np.arange(self._clauses.height))
        self._is_landmark = sizes == 0

        alone = len(costs) + np.arange(len(rows))
        groups = Rows.stacked(exclusive, Rows.sized(np.ones_like(alone), alone))
        self._sum = new_sum(solver, np.append(costs, duals * self._affordable), self._most, groups)
        self._holds = self._watch(np.full(len(rows), FALSE, np.int32))
        self._owed = np.array([row.is_owed(steps.strips.initial) for row in rows], bool)
        self._left_over = np.where(self._owed, TRUE, self._events())
        self._count(np.full(len(costs), FALSE), np.where(self._owed, FALSE, self._left_over))

    def add_step(self, actions: Ints) -> None:
        solver, before = self._steps.solver, self._holds
        parts = solver.any_of(self._parts.with_items(actions[self._parts.items]))
        parts_of_row = self._parts_of_row.with_items(parts[self._parts_of_row.items])
        plus = solver.any_of(parts_of_row)
        minus = solver.any_of(self._minus.with_items(actions[self._minus.items]))
        hit = np.where(self._is_landmark[:, None], np.column_stack([before, plus]), FALSE)
        is_hit = solver.any_of(Rows.sized(np.full(len(hit), 2), hit.ravel()))
        after = self._holds = self._watch(is_hit)

        # The surplus is plus - minus + before - after, and is never negative.
        exceeded = self._events()
        solver.add_columns(exceeded, -plus, -before, after)
        solver.add_columns(exceeded, -plus, minus, -before)
        solver.add_columns(exceeded, -plus, minus, after)
        solver.add_columns(exceeded, minus, -before, after)
        solver.add_columns(-after, before, plus)
        is_split = (parts_of_row.sizes > 1)[parts_of_row.owners]
        shared = parts_of_row.where(is_split & (parts_of_row.items != FALSE))
        unexcused = np.column_stack([shared.items, -exceeded[shared.owners]]).ravel()
        pairs = Rows.sized(np.full(len(shared.items), 2), unexcused)
        solver.add_at_most_one(shared.with_items(solver.all_of(pairs)))
        self._count(actions, exceeded)

    def end_here(self, when: int) -> None:
        """What else holds if the plan ends in the current state."""
        self._steps.solver.add_columns(-when, -self._holds, self._left_over)
        self._steps.solver.add_columns(-when, self._holds[self._owed])

    def _events(self) -> Ints:
        events = np.full(len(self._affordable), FALSE, np.int32)
        events[self._affordable] = self._steps.solver.new_vars(self._affordable.sum())
        return events

    def _count(self, actions: Ints, events: Ints) -> None:
        self._sum.add(np.append(actions, events))
        self._steps.solver.add_clause([self._sum.at_most(self._most)])

    def _watch(self, hit: Ints) -> Ints:
        """Whether each constraint's condition holds now. That of a landmark is to have been hit."""
        solver, state = self._steps.solver, self._steps.unrolling.states[-1]
        clauses = solver.any_of(rows_in_state(state, self._clauses))
        holds = solver.all_of(self._clauses_of_row.with_items(clauses))
        return np.where(self._is_landmark, hit, holds)
