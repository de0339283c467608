"""The linear program of a case, in floating point, and exact multiples from its duals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import gcd, inf
from typing import Any, NamedTuple

import numpy as np

from satplan.runtime.scheduler import Work
from satplan.solvers.glop import CAREFUL, QUICK, SCALE, solve_in_turns
from satplan.solvers.solver import Floats
from satplan.verify.checker.branching import Inequality, combine
from satplan.verify.provers.branching.derivation import Refuted, Sum

TOLERANCE = 1e-6
BUDGET = 0
"""The budget's place in the pool."""


class Point(NamedTuple):
    cost: float
    values: Floats
    """By column."""


def _unit(row: Inequality) -> int:
    """The solver's tolerances are absolute, so it gets each row in a unit that keeps it small."""
    return 1 << max(max(map(abs, row.weights.values()), default=0).bit_length() - 14, 0)


class Relaxation:
    """Minimises what the budget limits, subject to those rows of the pool that are in force.

    One more variable, at a price well over the budget, meets every row by itself. So there is
    always a solution, and its duals refute a case that is infeasible like one that is too dear.
    """

    def __init__(self, budget: Inequality) -> None:
        from ortools.linear_solver import linear_solver_pb2, pywraplp

        self.pool = [budget]
        self.columns: dict[int, int] = {}
        """For each count that has occurred."""
        self.in_force: dict[int, Any] = {}
        self._limit = -budget.least / _unit(budget)
        self._solver = pywraplp.Solver.CreateSolver("GLOP")
        self._response = linear_solver_pb2.MPSolutionResponse()
        self._escape = self._solver.NumVar(0, inf, "")
        self._solver.Objective().SetCoefficient(self._escape, 2 * self._limit + 16)
        self._variables: list[Any] = []
        self._cost_unit = _unit(budget)
        self._spare: list[Any] = []
        self._size = 0

    def column(self, count: int) -> int:
        if count not in self.columns:
            self.columns[count] = len(self._variables)
            self._variables.append(variable := self._solver.NumVar(0, inf, ""))
            cost = -self.pool[BUDGET].weights.get(count, 0)
            self._solver.Objective().SetCoefficient(variable, cost / self._cost_unit)
        return self.columns[count]

    def name(self, row: Inequality) -> int:
        """Its new place in the pool."""
        self.pool.append(row)
        return len(self.pool) - 1

    def result_of(self, step: Sum) -> Inequality:
        return combine(((self.pool[r], factor) for r, factor in step.factors.items()), step.divisor)

    def enforce(self, rows: Iterable[int]) -> None:
        for row in rows:
            constraint = self._spare.pop() if self._spare else self._solver.Constraint(-inf, inf)
            (weights, least), put = self.pool[row], constraint.SetCoefficient
            unit = _unit(self.pool[row])
            for count, weight in weights.items():
                put(self._variables[self.column(count)], weight / unit)
            put(self._escape, least / unit)
            constraint.SetLb(least / unit)
            self._size += len(weights)
            self.in_force[row] = constraint

    def basis(self) -> tuple[list[int], list[int]]:
        """Of the last solution: the rows that it rests on, and the counts that they determine."""
        basic, counts = self._solver.BASIC, zip(self.columns, self._variables, strict=True)
        rows = [row for row, each in self.in_force.items() if each.basis_status() != basic]
        return rows, [count for count, variable in counts if variable.basis_status() == basic]

    def drop(self, rows: Iterable[int]) -> None:
        for row in rows:
            self._spare.append(constraint := self.in_force.pop(row))
            constraint.Clear()
            constraint.SetLb(-inf)
            self._size -= len(self.pool[row].weights)

    def solve(self) -> Work[Point | None]:
        """None if the solver fails. A basis that outlived its rows sometimes misleads it."""
        for way in (QUICK, CAREFUL):
            if (yield from solve_in_turns(self._solver, len(self._variables), self._size, way)):
                break
        else:
            return None
        self._solver.FillSolutionResponseProto(self._response)
        values = np.array(self._response.variable_value)[1:]
        return Point(self._response.objective_value, values)

    def progress(self, before: Point, after: Point) -> float:
        """The share of the way to the budget."""
        way = max(self._limit - before.cost, 0) + TOLERANCE
        return min(max(after.cost - before.cost - TOLERANCE, 0) / way, 1)

    def refutation(self, point: Point) -> Refuted | None:
        """From the duals of the last solution, if that is over the budget."""
        if point.cost <= self._limit + TOLERANCE / self._cost_unit:
            return None
        every = list(self._response.dual_value)
        duals = {
            row: dual * self._cost_unit / _unit(self.pool[row])
            for row, constraint in self.in_force.items()
            if (dual := every[constraint.index()]) > 1e-11
        }
        rounded = {row: round(dual * SCALE) for row, dual in duals.items()}
        factors = self._with_budget(rounded) or self._with_budget(self._balanced(duals))
        return Refuted(Sum(factors), set(factors)) if factors else None

    def _with_budget(self, factors: dict[int, int]) -> dict[int, int] | None:
        """The budget, taken often enough, makes up for rounding in each count that it limits."""
        if min(factors.values(), default=0) < 0:
            return None
        total, budget = self.result_of(Sum(factors)), self.pool[BUDGET]
        costs = budget.weights
        times = max([0, *(-(w // costs[c]) for c, w in total.weights.items() if costs.get(c))])
        if not combine([(total, 1), (budget, times)]).is_absurd:
            return None
        factors = factors | {BUDGET: times}
        common = gcd(*factors.values())
        return {row: factor // common for row, factor in factors.items() if factor}

    def _balanced(self, duals: Mapping[int, float]) -> dict[int, int]:
        """Nearly in proportion to the duals, but exactly 0 on each free count that is tight."""
        costs, columns = self.pool[BUDGET].weights, defaultdict[int, dict[int, int]](dict)
        for row in duals:
            for count, weight in self.pool[row].weights.items():
                if weight and not costs.get(count):
                    columns[count][row] = weight
        tight = []
        for column in columns.values():
            parts = [weight * duals[row] for row, weight in column.items()]
            if sum(parts) > -1e-8 * max(map(abs, parts)):
                tight.append(column)
        least = min(duals.values(), default=1)
        return solve_homogeneous(tight, {r: round(y / least * 2**50) for r, y in duals.items()})


def solve_homogeneous(equations: list[dict[int, int]], guess: Mapping[int, int]) -> dict[int, int]:
    """Whole numbers that make each sum 0. Those left free are in proportion to the guess."""
    pivots: dict[int, dict[int, int]] = {}
    for equation in sorted(equations, key=len):
        for unknown, other in pivots.items():
            if unknown in equation:
                mine, theirs = equation[unknown], other[unknown]
                equation = {u: w * theirs for u, w in equation.items()}
                for each, weight in other.items():
                    equation[each] = equation.get(each, 0) - mine * weight
                common = gcd(*equation.values())
                equation = {u: w // common for u, w in equation.items() if w}
        if equation:
            pivots[max(equation, key=lambda u: abs(equation[u] * guess[u]))] = equation
    values = dict(guess)
    for unknown, equation in reversed(pivots.items()):
        rest = sum(weight * values[each] for each, weight in equation.items() if each != unknown)
        if (times := abs(equation[unknown]) // gcd(rest, equation[unknown])) > 1:
            values = {each: value * times for each, value in values.items()}
        values[unknown] = -rest * times // equation[unknown]
    return values
