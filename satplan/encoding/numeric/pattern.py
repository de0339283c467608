"""Runs that take each action of a list any number of times, in the order of the list.

This is the pattern encoding of Cardellini, Giunchiglia and Maratea (2024). The list is executed
symbolically, so an action reads the facts and values at its own place. Every model is a legal run.
The list and the limits on repeats leave out others, so a formula without a model proves nothing.
"""

from collections.abc import Iterable, Mapping

from satplan import tuning
from satplan.encoding.numeric.actions import NumericActions, PatternAction
from satplan.encoding.numeric.terms import (
    Linear,
    Terms,
    constant,
    is_constant,
    plus,
    weighted_sum,
)
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.solver import IntegerSolver
from satplan.task import State
from satplan.task.numbers import COST, values_in
from satplan.task.polynomials import Number
from satplan.task.ranges import Interval


class PatternRun:
    def __init__(
        self, solver: IntegerSolver, actions: NumericActions, start: State | None = None
    ) -> None:
        self.arithmetic, self._solver, self._actions = Terms(solver), solver, actions
        self._task = task = actions.task
        start = task.initial_state() if start is None else start
        self._fluents = [[TRUE if f in start else FALSE] for f in range(task.num_fluents)]
        """For each, the literals of which one must hold for it to be as `_signs` says."""
        self._signs = [1] * task.num_fluents
        self._derived: dict[int, int] = {}
        self.values = [constant(value) for value in values_in(start)]
        """Of the variables, at the end of the run so far."""
        self.counts: list[tuple[int, Linear]] = []
        """The action at each place, and how often it runs there."""
        self._prices: list[tuple[Linear, Number]] = []

    @property
    def length(self) -> Linear:
        return weighted_sum((count, 1) for _, count in self.counts)

    @property
    def cost(self) -> Linear:
        costs = self._task.costs.tolist()
        return weighted_sum([*((count, costs[a]) for a, count in self.counts), *self._prices])

    def at_most(self, value: Linear, most: Number) -> None:
        self.arithmetic.require(plus(constant(most), value, -1))

    def bound_counts(self, most: Mapping[int, int]) -> None:
        """How often each of these actions may run in all."""
        places: dict[int, list[tuple[Linear, Number]]] = {action: [] for action in most}
        for action, count in self.counts:
            places.get(action, []).append((count, 1))
        for action, counts in places.items():
            self.at_most(weighted_sum(counts), most[action])

    def require(self, literals: Iterable[int], when: int = TRUE) -> None:
        """That the task's literals hold at the end of the run so far."""
        for lit in literals:
            if comparison := self._actions.comparison(lit):
                value = self.arithmetic.evaluated(comparison.polynomial, self.values)
                self.arithmetic.require(value, when, comparison.is_strict)
            else:
                self._solver.add_clause([-when, self.holds(lit)])

    def plan(self) -> list[int]:
        """In the solver's last model."""
        value = self.arithmetic.value
        return [action for action, count in self.counts for _ in range(int(value(count)))]

    def end(self) -> State:
        """The state after that plan."""
        truth = self._solver.values
        true = [
            fact
            for fact, causes in enumerate(self._fluents)
            if truth(causes).any() == (self._signs[fact] > 0)
        ]
        return self._task.derive(true, list(map(self.arithmetic.value, self.values)))

    def holds(self, literal: int) -> int:
        """The formula's literal for the task's, at the end of the run so far."""
        fact, sign = literal >> 1, 1 - 2 * (literal & 1)
        if fact < len(self._fluents):
            if len(causes := self._fluents[fact]) > 1:
                causes[:] = [self.arithmetic.any_of(causes)]
            return sign * self._signs[fact] * causes[0]
        if fact not in self._derived:
            for group in self._actions.derivation(fact):
                if group[0] >= len(self._fluents) and group[0] not in self._derived:
                    self._derive(group)
        return sign * self._derived[fact]

    def _derive(self, group: list[int]) -> None:
        """The least fixpoint takes at most a round for each fact."""
        if condition := self._task.numbers.by_fact.get(group[0]):
            self._derived[group[0]] = self.arithmetic.holds(condition, self.values)
            return
        self._derived |= dict.fromkeys(group, FALSE)
        for fact in group * len(group):
            bodies = self._actions.bodies.get(fact, ())
            self._derived[fact] = self.arithmetic.any_of(map(self._all_hold, bodies))

    def _all_hold(self, literals: Iterable[int], also: int = TRUE) -> int:
        return self.arithmetic.all_of([also, *map(self.holds, literals)]) if literals else also

    def append(self, number: int, most: int) -> None:
        """Let the action run next, up to `most` times if it may repeat, and otherwise once."""
        action, arithmetic = self._actions.action(number), self.arithmetic
        needs = {self.holds(lit) for lit in action.needs} - {TRUE}
        if FALSE in needs or most < 1:
            return
        most = most if action.may_repeat else 1
        tests = []
        for polynomial, is_strict, drift in action.comparisons:
            value, step = (arithmetic.evaluated(p, self.values) for p in (polynomial, drift))
            if arithmetic.decided(value, is_strict) == FALSE:
                return
            slowest = arithmetic.bounds(step)[1]
            if slowest < 0:
                most = min(most, arithmetic.bounds(value)[1] // -slowest + 1)
            tests.append((polynomial, is_strict, value, step))

        count: Linear = {self._solver.new_integer(0, most): 1}
        self.counts.append((number, count))
        for need in needs:
            self._solver.add_clause([-self._runs(count), need])
        self._apply(action, count, self._runs(count) if most == 1 else None)
        for polynomial, is_strict, value, step in tests:
            low, high = arithmetic.bounds(step) if most > 1 else (0, 0)
            ends = [value] if high > 0 or low == 0 else []
            if low < 0:
                ends.append(plus(arithmetic.evaluated(polynomial, self.values), step, -1))
            for end in ends:
                if arithmetic.decided(end, is_strict) != TRUE:
                    arithmetic.require(end, self._runs(count), is_strict)

    def _runs(self, count: Linear) -> int:
        return self.arithmetic.is_not_negative(count, is_strict=True)

    def _apply(self, action: PatternAction, count: Linear, once: int | None) -> None:
        """`once` is the literal that the action runs, if it cannot run more often."""
        arithmetic = self.arithmetic
        fired = [
            (lit, self._all_hold(condition, self._runs(count))) for lit, condition in action.effects
        ]
        after = {}
        for variable, effects in action.changes.items():
            amount = weighted_sum(
                (
                    arithmetic.gated(
                        self._all_hold(e.condition), arithmetic.change(e, self.values)
                    ),
                    1,
                )
                for e in effects
            )
            old = {} if variable == COST else self.values[variable]
            within = Interval() if variable == COST else self._actions.ranges[variable]
            if once is not None and not is_constant(amount):
                new = arithmetic.choice([(once, plus(old, amount)), (-once, old)], within)
            else:
                new = plus(old, arithmetic.product(count, amount))
                low, high = arithmetic.bounds(new)
                if low < within.low or high > within.high or len(new) > tuning.LONGEST_VALUE:
                    new = arithmetic.named(new, within)
            after[variable] = new
        if COST in after:
            self._prices.append((after.pop(COST), 1))
        for variable, new in after.items():
            self.values[variable] = new
        for lit, cause in fired:
            fact, sign = lit >> 1, 1 - 2 * (lit & 1)
            if self._signs[fact] != sign:
                self._fluents[fact], self._signs[fact] = [self.holds(lit)], sign
            self._fluents[fact].append(cause)
        self._derived.clear()
