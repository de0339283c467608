"""The linear relaxation of an integer program, solved by GLOP.

Nothing rests on floating point: the solver's duals are rounded, and the bound that they give is
worked out anew in integers.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from fractions import Fraction
from itertools import repeat
from math import inf
from typing import Any, NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime import clock
from satplan.runtime.scheduler import Work
from satplan.solvers.solver import BeyondSolver, Floats, LinearSolver

SCALE = 72_072_000
"""Duals are multiples of its inverse. Every number up to 16 divides it."""
MAX_SCALED = 2**61
"""A few numbers of this size can be added in 64 bits."""
_DISCOUNT = 5040 / SCALE
"""Ties are broken by small multiples of this, which keep most duals exact."""

Inequality = tuple[Ints, Ints, int]
"""Variables, their weights, and the least that the sum may be."""


class Duals(NamedTuple):
    """A solution's objective times `SCALE` is at least `base` plus its slack.

    The slack is the reduced cost of each unit of a variable, and a row's dual for each unit by
    which its inequality is exceeded. None of these is negative.
    """

    base: int
    reduced_costs: Ints
    by_row: dict[int, int]

    @property
    def bound(self) -> int:
        return -(-self.base // SCALE)

    def slack(self, value: int) -> int:
        """The most that a solution of at most this value has. Exact, so it may exceed 64 bits."""
        return value * SCALE - self.base


def verified_duals(rows: Sequence[Inequality], guess: Floats, costs: Ints) -> Duals:
    """Weak duality: non-negative multiples of the rows give a bound, if no variable overpays."""
    nothing = Duals(0, costs * SCALE, {})
    used = np.flatnonzero(guess > 0.5 / SCALE).tolist()
    if not used or guess[used].max() > MAX_SCALED / SCALE:
        return nothing
    duals = np.rint(guess[used] * SCALE).astype(np.int64)
    terms, weights = (np.concatenate([rows[row][part] for row in used]) for part in (0, 1))
    factors = np.repeat(duals, [len(rows[row][0]) for row in used])
    if np.bincount(terms, np.abs(weights, dtype=float) * factors).max(initial=0) > MAX_SCALED:
        return nothing
    reduced = costs * SCALE
    np.subtract.at(reduced, terms, weights * factors)
    by_row = dict(zip(used, duals.tolist(), strict=True))
    base, over = sum(dual * rows[row][2] for row, dual in by_row.items()), reduced < 0
    if base <= 0 or (costs[over] == 0).any():
        return nothing
    # Rounding may make a variable overpay a little. Then all duals shrink by that share.
    if excess := int((-(reduced[over] // costs[over])).max(initial=0)):
        reduced = (costs.astype(object) * excess + reduced) * SCALE // (SCALE + excess)
        by_row = {row: dual * SCALE // (SCALE + excess) for row, dual in by_row.items()}
    return Duals(base * SCALE // (SCALE + excess), reduced.astype(np.int64), by_row)


QUICK = "use_preprocessing:false use_dual_simplex:true use_scaling:false"
"""This goes on from the last basis."""
CAREFUL = "use_preprocessing:true use_dual_simplex:false use_scaling:true"


def solve_in_turns(solver: Any, num_vars: int, num_entries: int, way: str = QUICK) -> Work[bool]:
    """Whether GLOP finds an optimum."""
    size = num_vars + num_entries // 10 + 1
    pivots = max(300, tuning.LP_WORK_PER_TURN // size)
    while True:
        solver.SetSolverSpecificParametersAsString(f"{way} max_number_of_iterations:{pivots}")
        status = solver.Solve()
        clock.spend(tuning.PIVOT_SECONDS * size * (solver.iterations() + 300))
        yield
        if status in (solver.OPTIMAL, solver.INFEASIBLE) or solver.iterations() < pivots:
            return bool(status == solver.OPTIMAL)
        pivots += pivots // 4


class Glop(LinearSolver):
    """Variables count from 0 and take fractional values. They and their costs are not negative."""

    def __init__(self) -> None:
        from ortools.linear_solver import linear_solver_pb2, pywraplp

        self.rows: list[Inequality] = []
        """One for each finite limit of a constraint, in the order given."""
        self.num_vars = self.num_entries = 0
        self._solver = pywraplp.Solver.CreateSolver("GLOP")
        self._response = linear_solver_pb2.MPSolutionResponse()
        self._variables: list[Any] = []
        self._costs = np.zeros(0, np.int64)

    def new_integers(self, least: Sequence[int], most: Sequence[float]) -> Ints:
        if min(least, default=0) < 0:
            raise BeyondSolver("a linear program takes no negative variable")
        self._variables += map(self._solver.NumVar, least, most, repeat(""))
        self._costs = np.append(self._costs, np.zeros(len(least), np.int64))
        self.num_vars = len(self._variables)
        return np.arange(self.num_vars - len(least), self.num_vars)

    def add_linear(self, terms: Ints, weights: Ints, least: float, most: float = inf) -> None:
        variables = [self._variables[term] for term in terms.tolist()]
        for signed, limit in ((weights, least), (-weights, -most)):
            if limit > -inf:
                self.rows.append((terms, signed, int(limit)))
                self.num_clauses += 1
                self.num_entries += len(terms)
                put = self._solver.Constraint(float(limit), inf).SetCoefficient
                deque(map(put, variables, signed.tolist()), maxlen=0)

    def minimise(self, terms: Ints, weights: Ints) -> None:
        if ((weights < 0) | (weights > MAX_SCALED // SCALE)).any():
            raise BeyondSolver(f"a linear program takes costs from 0 to {MAX_SCALED // SCALE:,}")
        self._costs[:] = 0
        self._costs[terms] = weights
        self.break_ties(0)

    def break_ties(self, preference: Ints | int) -> None:
        """Among equally good solutions, lean to the variables of more preference, from 0 to 16."""
        costs = self._costs - _DISCOUNT * preference * (self._costs > 0)
        deque(map(self._solver.Objective().SetCoefficient, self._variables, costs.tolist()), 0)

    def confine(self, variable: int, least: float = 0, most: float = inf) -> None:
        """Steer the solutions. Proofs take no account of a variable's range."""
        self._variables[variable].SetBounds(least, most)

    def optimise(self) -> Work[Floats | None]:
        self._count(0)
        if not (yield from solve_in_turns(self._solver, self.num_vars, self.num_entries)):
            return None
        self._solver.FillSolutionResponseProto(self._response)
        values: Floats = np.maximum(np.array(self._response.variable_value), 0)
        return values

    def duals(self) -> Duals:
        """From the last solution."""
        return verified_duals(self.rows, np.array(self._response.dual_value), self._costs)

    def proved_bound(self) -> int:
        return self.duals().bound

    def refute(self) -> Work[bool]:
        """Whether the rows provably have no solution: they need an artificial variable."""
        other = Glop()
        artificial = other.new_integers([0] * (self.num_vars + 1), [inf] * (self.num_vars + 1))[-1:]
        other.minimise(artificial, np.ones(1, np.int64))
        for terms, weights, least in self.rows:
            if least > 0:
                terms, weights = np.append(terms, artificial), np.append(weights, 1)
            other.add_linear(terms, weights, least)
        if (yield from other.optimise()) is None:
            return False
        guess = np.array(other._response.dual_value)
        return other.proved_bound() > 0 or _is_contradiction(self.rows, guess)


def _is_contradiction(rows: Sequence[Inequality], guess: Floats) -> bool:
    """Farkas' lemma, for multiples that are exact only as fractions of other denominators."""
    total, least = defaultdict[int, Fraction](Fraction), Fraction(0)
    for row in np.flatnonzero(guess > 0).tolist():
        factor = Fraction(guess[row] / guess.max()).limit_denominator(10**6)
        terms, weights, limit = rows[row]
        least += factor * limit
        for term, weight in zip(terms.tolist(), weights.tolist(), strict=True):
            total[term] += factor * weight
    return least > 0 >= max(total.values(), default=0)
