"""Close the gap above the counting bound by asking for plans of one value after another."""

from collections.abc import Iterator

import numpy as np

from satplan import tuning
from satplan.analysis.symmetries import Symmetry, find_symmetries
from satplan.options import Objective
from satplan.rows import Ints
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE
from satplan.solvers.glop import Duals
from satplan.solvers.pseudo_boolean import PseudoBooleanSum, new_sum
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.attempts import recorded
from satplan.strategies.gap import INFINITY
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes, with_cutting_planes
from satplan.strategies.operator_counting.slack import SlackBudget
from satplan.strategies.operator_counting.steps import LexLeader, Steps, earliest_template
from satplan.task.features import CLASSICAL, Feature, supports

Limit = tuple[Ints, int]
"""An amount for each action, and what a plan's amounts may add up to."""


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def cost_deepening(job: Job) -> Iterator[None]:
    """Best where the optimum lies a little above the counting bound, or order matters much."""
    return with_cutting_planes(job, _deepen)


def _deepen(planes: CuttingPlanes) -> Iterator[None]:
    gap, strips = planes.gap, planes.strips
    if not (yield from planes.tighten(15)):
        return
    others = _limits_in_other_units(planes)
    # A symmetry keeps the weights. It keeps the amounts of other limits if they are proportional.
    is_uniform = 0 < gap.task.costs.min() == gap.task.costs.max()
    symmetries = find_symmetries(strips.as_task()) if is_uniform or not others else []
    while not gap.is_settled:
        planes.raise_bound(int(gap.lower_bound))
        value = planes.bound
        if strips.weights.max() > planes.unit:  # values are many, so take ever longer strides
            value += (value - planes.duals.bound) // 3
        value = min(value, int(gap.upper_bound) - 1)
        if not gap.is_settled:
            yield from _ask(planes, [(strips.weights, value), *others], symmetries)
        yield from planes.tighten(4)


def _ask(planes: CuttingPlanes, limits: list[Limit], symmetries: list[Symmetry]) -> Iterator[None]:
    """Post a plan within the limits or a bound above them, unless the gap gets there first."""
    gap, value = planes.gap, limits[0][1]
    duals = yield from planes.duals_for(value)
    search = CostBoundedPlans(planes, duals, limits, symmetries).find()
    try:
        while gap.lower_bound <= value < gap.upper_bound:
            yield next(search)
    except StopIteration as outcome:
        if outcome.value is None:
            planes.raise_bound(value + 1)
        else:
            gap.offer_plan(outcome.value)
    yield


def _limits_in_other_units(planes: CuttingPlanes) -> list[Limit]:
    question, costs, origins = planes.gap.question, planes.gap.task.costs, planes.strips.origins
    if question.objective is Objective.COST:
        each, most = np.ones_like(costs), question.max_length
    else:
        each, most = costs, question.whole_cost
    return [] if most is None else [(np.append(each, 0)[origins], most)]


class CostBoundedPlans:
    """Forall-steps within all the limits, of which the first is on the value that has duals."""

    def __init__(
        self, planes: CuttingPlanes, duals: Duals, limits: list[Limit], symmetries: list[Symmetry]
    ) -> None:
        strips, slack = planes.strips, duals.slack(limits[0][1])
        amounts = [(duals.reduced_costs, slack), *limits]
        kept = np.all([each <= most for each, most in amounts], axis=0)
        numbers, rows = np.cumsum(kept) - 1, planes.program.constraints
        priced = [(rows[row].among(kept, numbers), dual) for row, dual in duals.by_row.items()]
        self._limits = [(each[kept], most) for each, most in limits]
        self._steps = steps = Steps(strips.only(np.flatnonzero(kept)), planes.engine)
        self._slack = SlackBudget(steps, duals.reduced_costs[kept], priced, slack)
        self._earliest = earliest_template(steps.strips)
        self._lex_leader = LexLeader(steps.solver, symmetries)
        self._sums: list[tuple[PseudoBooleanSum, int]] = []
        # No step is idle, and no state need come twice.
        self._longest: int = 2**strips.num_atoms
        for each, most in self._limits:
            if least := int(each.min(initial=INFINITY)):
                self._longest = min(self._longest, most // least)

    def find(self) -> Work[list[int] | None]:
        """A plan of the original task, or None if there is provably none."""
        steps, solver, unrolling = self._steps, self._steps.solver, self._steps.unrolling
        while True:
            horizon = min(unrolling.horizon * 4 // 3 + 1, self._longest)
            while unrolling.horizon < horizon:
                self._extend()
                yield
            ends = solver.new_var()
            solver.add_columns(-ends, np.array(unrolling.goal(), np.int32))
            self._slack.end_here(ends)
            is_last = horizon == self._longest
            conflicts = INFINITY if is_last else tuning.HORIZON_CONFLICTS
            while found := (
                yield from recorded(solver.attempt([ends], conflicts), solver, horizon, "priced")
            ):
                if not self._enforce_a_broken_limit():
                    return steps.plan()
            goes_on = FALSE if is_last else unrolling.busy(horizon - 1)
            if found is False:
                solver.add_clause([-ends])
                solver.add_clause([goes_on])
            if (yield from solver.attempt([goes_on], tuning.HORIZON_CONFLICTS)) is False:
                if found is False:
                    return None
                self._longest = horizon

    def _extend(self) -> None:
        steps, solver, unrolling = self._steps, self._steps.solver, self._steps.unrolling
        if solver.num_clauses > tuning.DEEPENING_CLAUSES:
            raise BeyondSolver("the formula has outgrown its memory")
        actions, adds = steps.extend(), steps.strips.adds
        self._slack.add_step(actions)
        self._lex_leader.add_state(unrolling.states[-1])
        solver.add_headed(-actions, adds.with_items(-unrolling.states[-2][adds.items]))
        if (last := unrolling.horizon - 1) > 0:
            self._earliest.copy_into(solver, unrolling.states[-3], unrolling.actions[-2], actions)
            solver.add_clause([-unrolling.busy(last), unrolling.busy(last - 1)])
        for total, most in self._sums:
            total.add(actions)
            solver.add_clause([total.at_most(most)])

    def _enforce_a_broken_limit(self) -> bool:
        """Full sums are large, and the slack mostly does their job. So they wait until needed."""
        solver, unrolling = self._steps.solver, self._steps.unrolling
        plan = unrolling.plan(solver.values)
        for each, most in self._limits:
            if sum(each[plan].tolist()) > most:
                total = new_sum(solver, each, most, unrolling.exclusive_groups())
                for actions in unrolling.actions:
                    total.add(actions)
                solver.add_clause([total.at_most(most)])
                self._sums.append((total, most))
                return True
        return False
