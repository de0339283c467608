"""The plans of at most a given value, as forall-steps in normal form with little room for waste."""

from collections.abc import Generator

import numpy as np

from satplan.analysis.symmetries import Symmetry
from satplan.options import Encoding
from satplan.rows import Ints
from satplan.solvers.formula import FALSE
from satplan.solvers.pseudo_boolean import Tally
from satplan.strategies.gap import INFINITY
from satplan.strategies.operator_counting.linear import Prices
from satplan.strategies.operator_counting.normal_form import LeastImage, earliest_template
from satplan.strategies.operator_counting.steps import Steps
from satplan.strategies.operator_counting.waste import Waste
from satplan.transforms.strips import Strips

MAX_CLAUSES = 3_000_000
CONFLICTS_PER_HORIZON = 2000
"""Spent on a horizon that is not known to be long enough for every plan."""

Limit = tuple[Ints, int]
"""An amount for each action, and what a plan's amounts may add up to."""


class TooLarge(Exception):
    """The formula has outgrown its memory."""


class FrugalPlans:
    """The first limit is on the value. A plan must keep to all of them."""

    def __init__(
        self, strips: Strips, prices: Prices, limits: list[Limit], symmetries: list[Symmetry]
    ) -> None:
        room = prices.room(limits[0][1])
        kept = np.all([prices.extras <= room, *(each <= most for each, most in limits)], axis=0)
        self._limits = [(each[kept], most) for each, most in limits]
        self._steps = steps = Steps(strips.only(np.flatnonzero(kept)), Encoding.FORALL)
        self._waste = Waste(steps, prices.among(kept), room)
        self._earliest = earliest_template(steps.strips)
        self._least_image = LeastImage(steps.solver, symmetries)
        self._tallies: list[tuple[Tally, int]] = []
        # No step is idle, and no state need come twice.
        self._longest = min(
            2**strips.num_atoms,
            *(most // int(each.min(initial=INFINITY)) for each, most in self._limits if each.all()),
            INFINITY,
        )

    def find(self) -> Generator[None, None, list[int] | None]:
        """A plan of the original task, or None if there is provably none."""
        steps, solver, unrolling = self._steps, self._steps.solver, self._steps.unrolling
        while True:
            horizon = min(steps.horizon * 4 // 3 + 1, self._longest)
            while steps.horizon < horizon:
                self._extend()
                yield
            ends = solver.new_var()
            solver.add_columns(-ends, np.array(unrolling.goal(), np.int32))
            self._waste.end_here(ends)
            is_last = horizon == self._longest
            while found := (
                yield from steps.solve([ends], INFINITY if is_last else CONFLICTS_PER_HORIZON)
            ):
                if not self._enforce_a_broken_limit():
                    return steps.plan()
            goes_on = FALSE if is_last else unrolling.busy(horizon - 1)
            if found is False:
                solver.add_clause([-ends])
                solver.add_clause([goes_on])
            if (yield from steps.solve([goes_on], CONFLICTS_PER_HORIZON)) is False:
                if found is False:
                    return None
                self._longest = horizon

    def _extend(self) -> None:
        steps, solver, unrolling = self._steps, self._steps.solver, self._steps.unrolling
        if solver.num_clauses > MAX_CLAUSES:
            raise TooLarge
        actions, adds = steps.extend(), steps.strips.adds
        self._waste.add_step(actions)
        self._least_image.add_state(unrolling.states[-1])
        solver.add_headed(-actions, adds.with_items(-unrolling.states[-2][adds.items]))
        if (last := steps.horizon - 1) > 0:
            self._earliest.copy_into(solver, unrolling.states[-3], unrolling.actions[-2], actions)
            solver.add_clause([-unrolling.busy(last), unrolling.busy(last - 1)])
        for tally, most in self._tallies:
            tally.add(actions)
            solver.add_clause([tally.at_most(most)])

    def _enforce_a_broken_limit(self) -> bool:
        """Full sums are large, and the waste mostly does their job. So they wait until needed."""
        solver, unrolling = self._steps.solver, self._steps.unrolling
        plan = unrolling.plan(solver.values)
        for each, most in self._limits:
            if each[plan].sum() > most:
                tally = solver.tally(each, most, unrolling.exclusive_groups())
                for actions in unrolling.actions:
                    tally.add(actions)
                solver.add_clause([tally.at_most(most)])
                self._tallies.append((tally, most))
                return True
        return False
