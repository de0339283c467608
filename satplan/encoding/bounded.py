"""The plans that keep to a question's bounds, as a formula that grows by steps."""

import numpy as np

from satplan.analysis.structure import Structure
from satplan.encoding.cuts import Cuts
from satplan.encoding.revisits import require_difference, revisits, world
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding, Objective
from satplan.solvers.formula import FALSE, TRUE, Formula
from satplan.solvers.pseudo_boolean import Tally
from satplan.solvers.solver import Solver
from satplan.task import Task
from satplan.task.question import Question


class BoundedPlans:
    """Runs of `unrolling.horizon` steps. Their sums are bounded by assumptions.

    No-revisit needs the sequential encoding, and is stated by `forbid_revisit`.
    """

    def __init__(
        self,
        formula: Formula,
        task: Task,
        structure: Structure | None,
        question: Question,
        encoding: Encoding = Encoding.SEQUENTIAL,
    ) -> None:
        self.unrolling = Unrolling(formula, task, structure, encoding)
        self.question = question
        self._tallies: dict[Objective, Tally] = {}
        self._counted: dict[Objective, int] = {}
        self._cuts: Cuts | None = None
        self._busy_steps = 0

    def extend(self, may_idle: bool = False) -> None:
        """Add a step. Those that may idle must come last, and all after an idle one are idle."""
        unrolling = self.unrolling
        unrolling.extend()
        step = unrolling.horizon - 1
        if not may_idle:
            self._busy_steps += 1
            unrolling.formula.add_clause(unrolling.actions[step])
        elif step > self._busy_steps:
            unrolling.formula.add_clause([-unrolling.busy(step), unrolling.busy(step - 1)])

    def within_bounds(self, below: int | None = None) -> list[int]:
        """Assumptions for the question's upper bounds, which hold of a plan's prefixes too.

        The objective must also stay under `below`, which may only fall from call to call.
        """
        question = self.question
        bounds = {Objective.LENGTH: question.max_length, Objective.COST: question.max_cost}
        if below is not None and question.objective is not Objective.NONE:
            given = bounds.get(question.objective)
            bounds[question.objective] = below - 1 if given is None else min(given, below - 1)
        return [self._at_most(*pair) for pair in bounds.items()]

    def is_plan(self, below: int | None = None) -> list[int]:
        """Assumptions that make the run a plan within the bounds, revisits aside."""
        assumptions = [*self.within_bounds(below), *self.unrolling.goal()]
        least = self.question.min_length
        if least > self._busy_steps:
            assumptions.append(self._tally(Objective.LENGTH, least).at_least(least))
        return assumptions

    def forbid_revisit(self, earlier: int, later: int) -> None:
        task, states = self.unrolling.task, self.unrolling.states
        idle = FALSE if later <= self._busy_steps else -self.unrolling.busy(later - 1)
        worlds = world(task, states[earlier]), world(task, states[later])
        require_difference(self.unrolling.formula, *worlds, unless=idle)

    def refine(self, solver: Solver) -> bool:
        """Forbid the revisits of the solver's model, and say whether it had any."""
        task, states = self.unrolling.task, self.unrolling.states
        found = revisits([solver.values(world(task, state)) for state in states])
        for earlier, later in found:
            self.forbid_revisit(earlier, later)
        return bool(found)

    def _at_most(self, measure: Objective, bound: int | None) -> int:
        unrolling, costs = self.unrolling, self.unrolling.task.costs
        sequential = unrolling.encoding is Encoding.SEQUENTIAL
        most = unrolling.horizon * (1 if sequential or measure is Objective.STEPS else len(costs))
        if measure is Objective.COST:
            most *= int(costs.max(initial=0))
        if bound is None or most <= bound:
            return TRUE
        if measure is (Objective.LENGTH if sequential else Objective.STEPS):
            assert self._busy_steps > bound
            return FALSE
        return self._tally(measure, bound).at_most(bound)

    def _tally(self, measure: Objective, limit: int) -> Tally:
        """The sum over all steps so far. It is encoded only once a bound needs it."""
        unrolling, formula = self.unrolling, self.unrolling.formula
        if measure not in self._tallies:
            costs = unrolling.task.costs
            if measure is Objective.STEPS:
                self._tallies[measure] = formula.tally(np.ones(1, np.int64), limit)
            else:
                weights = costs if measure is Objective.COST else np.ones_like(costs)
                self._tallies[measure] = formula.tally(weights, limit, unrolling.exclusive_groups())
        for step in range(self._counted.get(measure, 0), unrolling.horizon):
            terms = unrolling.actions[step]
            if measure is Objective.STEPS:
                self._cuts = self._cuts or Cuts(unrolling)
                terms = np.array([self._cuts.cut_before(step)])
            self._tallies[measure].add(terms)
        self._counted[measure] = unrolling.horizon
        return self._tallies[measure]
