"""The numbers of an `Unrolling`: each variable's value at each time, and the cost so far.

Nothing is guessed. A value's range and unit follow from those of the step before, and from the
ranges that hold in every state. When they outgrow the solver, `BeyondSolver` is raised.
"""

from collections import defaultdict
from functools import reduce

from satplan.encoding.numeric.terms import Linear, Terms, constant, plus, weighted_sum
from satplan.rows import Ints
from satplan.solvers.formula import FALSE
from satplan.solvers.solver import IntegerSolver
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.numbers import COST
from satplan.task.polynomials import Number
from satplan.task.ranges import Interval


class NumericSteps:
    @supports(CLASSICAL | NUMERIC)
    def __init__(
        self, solver: IntegerSolver, task: Task, ranges: list[Interval], is_sequential: bool
    ) -> None:
        self.arithmetic = Terms(solver)
        self._task, self._ranges, self._is_sequential = task, ranges, is_sequential
        self.values = [[constant(variable.initial) for variable in task.numbers.variables]]
        self._uncounted: list[tuple[Ints, Ints, list[Linear]]] = []
        """The steps whose cost no bound has needed yet."""
        self._cost: Linear = {}

    def set_comparisons(self, state: Ints) -> None:
        """Put the literal of each comparison at the last time into the state."""
        for condition in self._task.numbers.conditions:
            state[condition.fact] = self.arithmetic.holds(condition, self.values[-1])

    def extend(self, state: Ints, actions: Ints) -> None:
        """All actions of a step read the values before it, and their changes add up."""
        before = self.values[-1]
        after = list(before)
        for variable, changes in self._changes(state, actions, before, False).items():
            after[variable] = self._changed(before[variable], changes, self._ranges[variable])
        self.values.append(after)
        self._uncounted.append((state, actions, before))

    def cost_at_most(self, most: Number, is_strict: bool = False) -> int:
        """A literal that says so of all steps so far."""
        for state, actions, values in self._uncounted:
            extra = dict(self._changes(state, actions, values, True)[COST])
            changes = [
                (runs, plus(extra.get(runs, {}), constant(cost)))
                for runs, cost in zip(actions.tolist(), self._task.costs.tolist(), strict=True)
                if runs != FALSE
            ]
            self._cost = self._changed(self._cost, changes, Interval())
        self._uncounted.clear()
        return self.arithmetic.is_not_negative(plus(constant(most), self._cost, -1), is_strict)

    def are_equal(self, earlier: int, later: int) -> int:
        pairs = zip(self.values[earlier], self.values[later], strict=True)
        return self.arithmetic.all_of(self.arithmetic.is_zero(plus(*pair, -1)) for pair in pairs)

    def _changes(
        self, state: Ints, actions: Ints, values: list[Linear], of_cost: bool
    ) -> dict[int, list[tuple[int, Linear]]]:
        """For each variable, the literal of each action that changes it, and the amount."""
        arithmetic, facts, changes = self.arithmetic, state.tolist(), defaultdict(list)
        for runs, effects in zip(actions.tolist(), self._task.numbers.effects, strict=False):
            amounts = defaultdict[int, Linear](dict)
            for effect in effects if runs != FALSE else ():
                if (effect.variable == COST) == of_cost:
                    fires = arithmetic.all_of(
                        facts[c >> 1] * (1 - 2 * (c & 1)) for c in effect.condition
                    )
                    amount = arithmetic.gated(fires, arithmetic.change(effect, values))
                    amounts[effect.variable] = plus(amounts[effect.variable], amount)
            for variable, amount in amounts.items():
                changes[variable].append((runs, amount))
        return changes

    def _changed(self, old: Linear, changes: list[tuple[int, Linear]], within: Interval) -> Linear:
        arithmetic = self.arithmetic
        if self._is_sequential:
            ends = [old, *(plus(old, amount) for _, amount in changes)]
            hull = reduce(Interval.hull, (Interval(*arithmetic.bounds(end)) for end in ends))
            within = within.meet(hull)
        added = weighted_sum((arithmetic.gated(*change), 1) for change in changes)
        return arithmetic.named(plus(old, added), within)
