"""The plans that keep to a question's bounds, as a formula that grows by steps."""

from collections.abc import Hashable, Sequence
from math import ceil

import numpy as np

from satplan.analysis.factoring import Factoring
from satplan.analysis.structure import Structure
from satplan.encoding.literals import in_state
from satplan.encoding.parallel import num_interfering
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding, Objective
from satplan.rows import Ints
from satplan.solvers.formula import FALSE, TRUE, Formula
from satplan.solvers.pseudo_boolean import PseudoBooleanSum, new_sum
from satplan.solvers.solver import Solver
from satplan.task import Task
from satplan.task.features import ANY_QUESTION, CLASSICAL, NUMERIC, supports
from satplan.task.interference import relied_on, written
from satplan.task.polynomials import Number
from satplan.task.question import Question


class BoundedPlans:
    """Runs of `unrolling.horizon` steps. Their sums are bounded by assumptions.

    No-revisit needs the sequential encoding, and is stated by `forbid_revisit`.
    """

    @supports(CLASSICAL | NUMERIC | ANY_QUESTION)
    def __init__(
        self,
        formula: Formula,
        task: Task,
        structure: Structure | None,
        question: Question,
        encoding: Encoding = Encoding.SEQUENTIAL,
        factoring: Factoring | None = None,
    ) -> None:
        self.unrolling = Unrolling(formula, task, structure, encoding, factoring=factoring)
        self._costs = task.costs
        self.question = question
        self._sums: dict[Objective, PseudoBooleanSum] = {}
        self._counted: dict[Objective, int] = {}
        self._boundaries: _StepBoundaries | None = None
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

    def within_bounds(self, below: Number | None = None) -> list[int]:
        """Assumptions for the question's upper bounds, which hold of a plan's prefixes too.

        The objective must also stay under `below`, which may only fall from call to call.
        """
        question = self.question
        bounds = {Objective.LENGTH: question.max_length, Objective.COST: question.whole_cost}
        if below is not None and question.objective is not Objective.NONE:
            given, most = bounds.get(question.objective), ceil(below) - 1
            bounds[question.objective] = most if given is None else min(given, most)
        assumptions = []
        if self.unrolling.numbers:
            del bounds[Objective.COST]
            if not self.unrolling.task.numbers.cost_may_fall:
                assumptions = self._within_numeric_cost(below)
        return assumptions + [self._at_most(*pair) for pair in bounds.items()]

    def _within_numeric_cost(self, below: Number | None) -> list[int]:
        numbers, question = self.unrolling.numbers, self.question
        assert numbers
        limits = (
            (question.max_cost, False),
            (below if question.objective is Objective.COST else None, True),
        )
        return [numbers.cost_at_most(most, strict) for most, strict in limits if most is not None]

    def is_plan(self, below: Number | None = None) -> list[int]:
        """Assumptions that make the run a plan within the bounds, revisits aside."""
        assumptions = [*self.within_bounds(below), *self.unrolling.goal()]
        if self.unrolling.task.numbers.cost_may_fall:
            assumptions += self._within_numeric_cost(below)
        least = self.question.min_length
        if least > self._busy_steps:
            assumptions.append(self._sum(Objective.LENGTH, least).at_least(least))
        return assumptions

    def forbid_revisit(self, earlier: int, later: int) -> None:
        unless = FALSE if later <= self._busy_steps else -self.unrolling.busy(later - 1)
        if numbers := self.unrolling.numbers:
            unless = numbers.arithmetic.any_of([unless, -numbers.are_equal(earlier, later)])
        require_difference(self.unrolling.formula, self._visit(earlier), self._visit(later), unless)

    def _visit(self, time: int) -> Ints:
        """Monitors tell states apart, unless the question itself rules out revisits."""
        task, state = self.unrolling.task, self.unrolling.states[time]
        return world(task, state) if self.question.no_revisit else state[: task.num_fluents]

    def refine(self, solver: Solver) -> bool:
        """Forbid the revisits of the solver's model, and say whether it had any."""
        numbers, states = self.unrolling.numbers, self.unrolling.states
        last_seen: dict[Hashable, int] = {}
        for time in range(len(states)):
            values = map(numbers.arithmetic.value, numbers.values[time]) if numbers else ()
            key = np.packbits(solver.values(self._visit(time))).tobytes(), *values
            if key in last_seen:
                self.forbid_revisit(last_seen[key], time)
            last_seen[key] = time
        return len(last_seen) < len(states)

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
        return self._sum(measure, bound).at_most(bound)

    def _sum(self, measure: Objective, limit: int) -> PseudoBooleanSum:
        """The sum over all steps so far. It is encoded only once a bound needs it."""
        unrolling, formula = self.unrolling, self.unrolling.formula
        if measure not in self._sums:
            costs = self._costs
            if measure is Objective.STEPS:
                self._sums[measure] = new_sum(formula, np.ones(1, np.int64), limit)
            else:
                weights = costs if measure is Objective.COST else np.ones_like(costs)
                weights = unrolling.weights(weights)
                self._sums[measure] = new_sum(formula, weights, limit, unrolling.exclusive_groups())
        for step in range(self._counted.get(measure, 0), unrolling.horizon):
            terms = unrolling.actions[step]
            if measure is Objective.STEPS:
                self._boundaries = self._boundaries or _StepBoundaries(unrolling)
                terms = np.array([self._boundaries.before(step)])
            self._sums[measure].add(terms)
        self._counted[measure] = unrolling.horizon
        return self._sums[measure]


class _StepBoundaries:
    """Parallel steps along a sequential plan. Between two boundaries, no actions interfere."""

    def __init__(self, unrolling: Unrolling) -> None:
        task = unrolling.task
        self._unrolling = unrolling
        self._effects = written(task)
        self._needs = relied_on(task).beside(self._effects)
        self._opening_state = unrolling.states[0]
        self._memory = np.full(2 * num_interfering(task) + task.num_actions, FALSE, np.int32)
        """The literals needed, the literals set and the actions used since the last boundary."""

    def before(self, step: int) -> int:
        """The literal that opens a parallel step here. Call this for each step in turn."""
        unrolling, needs = self._unrolling, self._needs
        formula, task, actions = unrolling.formula, unrolling.task, unrolling.actions[step]
        effects, preconditions = self._effects, task.preconditions
        opens = formula.new_var() if step else TRUE

        opening = formula.new_vars(task.num_facts)
        for sign in (1, -1):
            formula.add_columns(-opens, sign * unrolling.states[step], -sign * opening)
            formula.add_columns(opens, sign * self._opening_state, -sign * opening)
        formula.add_columns(-actions[preconditions.owners], in_state(opening, preconditions.items))

        parts = [num_interfering(task), 2 * num_interfering(task)]
        needed, touched, used = np.split(self._memory, parts)
        formula.add_columns(opens, -actions[effects.owners], -needed[effects.items ^ 1])
        formula.add_columns(opens, -actions[needs.owners], -touched[needs.items ^ 1])
        formula.add_columns(opens, -actions, -used)

        memory = formula.new_vars(len(self._memory))
        needed, touched, used = np.split(memory, parts)
        formula.add_columns(opens, -self._memory, memory)
        formula.add_columns(-actions[needs.owners], needed[needs.items])
        formula.add_columns(-actions[effects.owners], touched[effects.items])
        formula.add_columns(-actions, used)
        self._opening_state, self._memory = opening, memory
        return opens


def world(task: Task, state: Ints) -> Ints:
    """The part of a state's literals that tells visited states apart."""
    return state[: task.num_fluents - task.num_monitors]


def require_difference(formula: Formula, one: Ints, other: Ints, unless: int = FALSE) -> None:
    """Make two arrays of literals differ somewhere."""
    may_differ = one != other
    one, other = one[may_differ], other[may_differ]
    differs = formula.new_vars(len(one))
    formula.add_columns(-differs, one, other)
    formula.add_columns(-differs, -one, -other)
    formula.add_clause(np.append(differs, unless))


def is_free_of_revisits(task: Task, plan: Sequence[int]) -> bool:
    return len(set(map(task.world, task.trajectory(plan)))) > len(plan)
