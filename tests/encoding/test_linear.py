"""Integers, linear constraints and proved bounds, against enumeration."""

import random
from itertools import product
from math import inf

import numpy as np
import pytest

from satplan.runtime import counters
from satplan.runtime.scheduler import finish
from satplan.solvers.cpsat import CpSat
from satplan.solvers.glop import Glop, verified_duals
from satplan.solvers.solver import BeyondSolver


def pose(solver, seed, lowest, costs):
    """A random program in three variables. Returns them, their costs and all solutions."""
    rng = random.Random(seed)
    least = [rng.randint(lowest, 1) for _ in range(3)]
    variables = solver.new_integers(least, [5] * 3)
    points = np.array(list(product(*(range(low, 6) for low in least))))
    for _ in range(3):
        weights = np.array(rng.choices(range(-2, 5), k=3))
        low = rng.choice([-inf, -(10**30), *range(9)])
        high = rng.choice([inf, 10**30, *range(6, 20, 2)])
        solver.add_linear(variables, weights, low, high)
        points = points[[low <= total <= high for total in (points @ weights).tolist()]]
    costs = np.array(rng.choices(costs, k=3))
    solver.minimise(variables, costs)
    return variables, costs, points


@pytest.mark.parametrize("costs", [range(-4, 5), [2**56, 2**56 + 1, -(2**56) - 3]])
def test_cp_sat_proves_the_optimum(costs):
    for seed in range(60):
        solver = CpSat()
        variables, weights, points = pose(solver, seed, -3, costs)
        values = finish(solver.optimise())
        assert solver.proved_bound() == min((points @ weights).tolist(), default=inf), seed
        assert (values is not None) == bool(len(points))
        if values is not None:
            assert values[variables].tolist() in points.tolist()
            assert values[variables] @ weights == solver.proved_bound()


@pytest.mark.parametrize(
    "options",
    [
        {"max_deterministic_time": 0},
        {"stop_after_first_solution": True},
        {"stop_after_first_solution": True, "cp_model_presolve": True},
    ],
)
def test_an_unfinished_search_gives_a_true_bound(options):
    for seed in range(40):
        solver = CpSat(**options)
        _, weights, points = pose(solver, seed, -3, range(-12, 13, 3))
        finish(solver.optimise())
        assert solver.proved_bound() <= min((points @ weights).tolist(), default=inf), seed


def test_the_relaxation_bounds_and_refutes_truly():
    exact = refuted = 0
    for seed in range(150):
        solver = Glop()
        _, weights, points = pose(solver, seed, 0, range(5))
        best = min((points @ weights).tolist(), default=inf)
        if finish(solver.optimise()) is not None:
            assert solver.proved_bound() <= best, seed
            exact += solver.proved_bound() == best > 0
        if finish(solver.refute()):
            assert best == inf, seed
            refuted += 1
    assert min(exact, refuted) >= 10


@pytest.mark.parametrize("backend", [CpSat, Glop])
def test_what_does_not_fit_is_refused(backend):
    solver = backend()
    variables = solver.new_integers([0], [2**40])
    with pytest.raises(BeyondSolver):
        solver.minimise(variables, np.array([2**40]))
    with pytest.raises(BeyondSolver):
        solver.new_integers([-(2**63)], [inf])


@pytest.mark.parametrize("backend", [CpSat, Glop])
def test_a_program_is_counted_once(backend):
    before, solver = counters.copy(), backend()
    pose(solver, 0, 0, [1])
    for _ in range(2):
        finish(solver.optimise())
        assert (counters - before)["variables"] == solver.num_vars >= 3
        assert (counters - before)["clauses"] == solver.num_clauses >= 3


@pytest.mark.parametrize("dual", [np.nan, np.inf, 1e30, 1e10, -1.0])
def test_broken_duals_give_no_bound(dual):
    rows = [(np.array([0]), np.array([2**40]), 2**40)]
    assert verified_duals(rows, np.array([dual]), np.array([3])).bound == 0


def test_an_overpaying_dual_is_scaled_down():
    rows = [(np.array([0, 1]), np.array([1, 1]), 1)]
    assert verified_duals(rows, np.array([3.001]), np.array([3, 5])).bound == 3


def test_a_comparison_of_large_values_is_true_or_false():
    """With its defaults, CP-SAT 9.15 refutes this."""
    solver = CpSat()
    both = [solver.new_integer(-51, 152), solver.new_integer(-1186056000000, 3534912000000)]
    holds = solver.new_var()
    solver.add_sum(both, [3_000_000, -1], 1, inf, holds)
    solver.add_sum(both, [3_000_000, -1], -inf, 0, -holds)
    assert solver.solve()
