"""The numbers along a plan: which steps move them, and in whose favour."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from satplan.explanation import Supply
from satplan.results import Cost, as_written
from satplan.task import State, Task
from satplan.task.numbers import COST, values_in
from satplan.task.polynomials import Polynomial

MAX_LINKS = 8
"""Of the supplies of one number, and of the later steps that one supply enables."""

Trend = tuple[int, bool]
"""A variable, and whether more of it is wanted, or else less."""


def trends(polynomial: Polynomial, is_more: bool) -> list[Trend]:
    """Those that may raise the polynomial, or else lower it."""
    if polynomial.degree > 1:
        return [(v, more) for v in sorted(polynomial.variables) for more in (True, False)]
    return [(v, (factor > 0) == is_more) for v, factor in polynomial.coefficients.items()]


class Amounts:
    """State t comes after step t."""

    def __init__(self, task: Task, plan: Sequence[int], states: list[State]) -> None:
        self._task, self._plan, self._states = task, plan, states
        self._runs: defaultdict[Trend, list[list[int]]] = defaultdict(list)
        """The first and last step of each run of one action that follows the trend."""
        self._assigned: defaultdict[int, list[int]] = defaultdict(list)
        for step in range(1, len(states) if task.numbers else 0):
            for trend, sources in self.supplied(step - 1).items():
                runs = self._runs[trend]
                if all(variable != trend[0] for variable, _ in sources):
                    self._assigned[trend[0]].append(step)
                elif runs and runs[-1][1] == step - 1 and plan[step - 2] == plan[step - 1]:
                    runs[-1][1] = step
                    continue
                runs.append([step, step])

    def supplied(self, time: int) -> dict[Trend, list[Trend]]:
        """The trends that the action in this state may serve, each with those that it rests on."""
        after: dict[int, Polynomial] = {}
        divided: defaultdict[int, list[Trend]] = defaultdict(list)
        for variable, amount, _, divisor in self._task.fired_changes(
            self._plan[time], self._states[time]
        ):
            if variable != COST:
                after[variable] = after.get(variable, Polynomial.variable(variable)) + amount
                for read in divisor.variables and {variable} | amount.variables | divisor.variables:
                    divided[variable] += [(read, True), (read, False)]
        found = {}
        for variable, value in after.items():
            change = value - Polynomial.variable(variable)
            for is_more in (True, False):
                if change.variables or divided[variable] or (change.constant > 0) == is_more:
                    found[variable, is_more] = trends(value, is_more) + divided[variable]
        return found

    def wanted_by(self, lit: int) -> list[Trend]:
        """Nothing, unless the literal is a comparison."""
        condition = self._task.numbers.by_fact.get(lit >> 1)
        return [] if condition is None else trends(condition.polynomial, not lit & 1)

    def value(self, variable: int, time: int) -> Cost:
        unit = self._task.numbers.variables[variable].unit
        return as_written(values_in(self._states[time])[variable] * unit)

    def supplies(self, trend: Trend, time: int) -> list[Supply]:
        (variable, is_more), runs = trend, self._runs[trend]
        name, _, unit, _ = self._task.numbers.variables[variable]
        assigned, end = self._assigned[variable], bisect_right(runs, [time + 1])
        earlier = bisect_right(assigned, time)
        found = []
        for first, last in runs[max(0, end - MAX_LINKS) : end]:
            old, new = (values_in(self._states[t])[variable] for t in (first - 1, min(last, time)))
            is_kept = not earlier or last >= assigned[earlier - 1]
            if is_kept and new != old and (new > old) == is_more:
                found.append(Supply(name, first, min(last, time), as_written((new - old) * unit)))
        return found
