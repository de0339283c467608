"""A task's states and steps in one formula, to which steps are added one at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from satplan.analysis.factoring import Factoring
from satplan.analysis.relaxation import earliest_steps
from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants, in_state, true_literals
from satplan.encoding.numeric.steps import NumericSteps
from satplan.encoding.parallel import disabling_order, exclusive_groups
from satplan.encoding.templates import state_template, step_template
from satplan.options import Encoding
from satplan.rows import Bools, Ints, Rows
from satplan.solvers.formula import FALSE, Formula
from satplan.solvers.solver import IntegerSolver
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, require_support, supports
from satplan.task.numbers import Numbers


class Unrolling:
    """Step t leads from `states[t]` to `states[t + 1]` by the true ones among `actions[t]`.

    Both hold a literal for each fact or action, which is a constant where reachability decides it.
    A step may be idle. The actions determine the states, but not all auxiliary variables.
    """

    @supports(CLASSICAL | NUMERIC)
    def __init__(
        self,
        formula: Formula,
        task: Task,
        structure: Structure | None,
        encoding: Encoding = Encoding.SEQUENTIAL,
        from_anywhere: bool = False,
        along_plans: bool = False,
        factoring: Factoring | None = None,
    ) -> None:
        """With `from_anywhere`, the first state is any that keeps the invariants.

        With `along_plans`, runs that cannot go on to the goal may be left out. A task with
        numbers needs an `IntegerSolver` and a structure, and starts from its initial state.

        With a `factoring`, `self.task` is the factored one. Its exists-steps are forall-steps.
        """
        self.factoring = factoring
        if factoring:
            task = factoring.task
            encoding = Encoding.FORALL if encoding is Encoding.EXISTS else encoding
        assert encoding is not Encoding.AUTO
        self.formula = formula
        self.task = task
        self.encoding = encoding
        self.order: Ints = (
            disabling_order(task) if encoding is Encoding.EXISTS else np.arange(task.num_actions)
        )
        """The order in which the actions of a step run."""
        self._state = state_template(task, structure, along_plans)
        self._step = step_template(task, encoding, self.order, factoring)
        self._busy: dict[int, int] = {}
        self.numbers: NumericSteps | None = None
        if task.numbers and isinstance(formula, IntegerSolver) and structure and not from_anywhere:
            is_sequential = encoding is Encoding.SEQUENTIAL
            self.numbers = NumericSteps(formula, task, structure.ranges, is_sequential)
            task = replace(task, numbers=Numbers())
        require_support("this Unrolling", CLASSICAL, task.features)

        self._earliest = np.zeros_like(task.costs) if from_anywhere else earliest_steps(task)
        self._reached = np.full(2 * task.num_facts, from_anywhere)
        self._reached[true_literals(task.initial)] = True
        self._reached[2 * task.num_fluents :] = True
        self.states = [self._new_state()]
        self.actions: list[Ints] = []

    @property
    def horizon(self) -> int:
        return len(self.actions)

    def extend(self) -> None:
        effects, possible = self.task.possible_effects, self._earliest <= self.horizon
        self._reached[effects.items[possible[effects.owners]]] = True
        actions = np.full(len(possible), FALSE, np.int32)
        actions[possible] = self.formula.new_vars(possible.sum())
        if self.numbers:
            self.numbers.extend(self.states[-1], actions)
        before, after = self.states[-1], self._new_state()
        self._step.copy_into(self.formula, before, actions, after[: self.task.num_fluents])
        self.actions.append(actions)
        self.states.append(after)

    def extend_to(self, horizon: int) -> None:
        while self.horizon < horizon:
            self.extend()

    def holds(self, literals: Ints, time: int = -1) -> Ints:
        """The formula's literals for the task's `literals` in state `time`."""
        return in_state(self.states[time], literals)

    def goal(self) -> list[int]:
        """Assumptions for the goal in the last state, parallel to `task.goal`."""
        return list(self.holds(self.task.goal).tolist())

    def busy(self, step: int) -> int:
        """A literal that says that the step has an action."""
        if step not in self._busy:
            actions = self.actions[step]
            self._busy[step] = int(self.formula.any_of(Rows.sized([len(actions)], actions))[0])
        return self._busy[step]

    def exclusive_groups(self) -> Rows:
        """A partition of the actions into rows of which a step has at most one, for sums."""
        if self.encoding is Encoding.SEQUENTIAL:
            return Rows.sized([len(self.order)], self.order)
        return exclusive_groups(self.task, self.factoring.spent if self.factoring else None)

    def weights(self, by_action: Ints) -> Ints:
        """For the literals of a step, given the costs of the original actions or all ones."""
        return self.factoring.weights(by_action) if self.factoring else by_action

    def plan(self, values: Callable[[Ints], Bools], horizon: int | None = None) -> list[int]:
        """The actions of the first `horizon` steps in a model, such as `solver.values`."""
        if factoring := self.factoring:
            return [a for step in self.actions[:horizon] for a in factoring.actions(values(step))]
        steps = (self.order[values(step[self.order])] for step in self.actions[:horizon])
        return [action for step in steps for action in step.tolist()]

    def _new_state(self) -> Ints:
        may_hold, may_fail = self._reached[::2], self._reached[1::2]
        state, undecided = constants(may_hold), may_hold & may_fail
        if self.numbers:
            self.numbers.set_comparisons(state)
            undecided[list(self.task.numbers.by_fact)] = False
        state[undecided] = self.formula.new_vars(undecided.sum())
        self._state.copy_into(self.formula, state)
        return state
