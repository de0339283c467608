import itertools
import random

import numpy as np
import pytest

from satplan import tuning
from satplan.encoding import graphs
from satplan.rows import Rows
from satplan.solvers import BACKENDS, new_solver
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.pseudo_boolean import new_sum
from satplan.solvers.solver import BeyondSolver

every_backend = pytest.mark.parametrize("backend", BACKENDS)


def pigeons(solver, holes):
    seats = solver.new_vars(holes + 1, holes)
    solver.add_clauses(Rows.of(seats.tolist()))
    for one, other in itertools.combinations(seats, 2):
        solver.add_columns(-one, -other)


@every_backend
def test_models_and_cores_outlast_later_clauses(backend):
    solver = new_solver(backend)
    a, b, c, unused = solver.new_vars(4).tolist()
    solver.add_clause([-a, -b])
    assert solver.solve([a, -c])
    solver.add_clause([b, c, a])
    assert solver.values([a, b, -c, TRUE, FALSE]).tolist() == [True, False, True, True, False]
    assert solver.values([unused]) != solver.values([-unused])
    assert solver.solve([c, a, b]) is False
    solver.add_clause([c])
    assert {a, b} <= set(solver.core) <= {a, b, c}
    assert solver.solve([a, FALSE]) is False
    assert FALSE in solver.core
    solver.add_columns(np.array([FALSE]))
    assert solver.solve() is False


@every_backend
def test_a_budget_interrupts_a_search_that_can_go_on(backend):
    solver = new_solver(backend)
    pigeons(solver, 6)
    answers = iter(lambda: solver.solve(conflicts=5), False)
    assert set(answers) == {None}


@pytest.mark.parametrize("size", [0, 1, 2, 8, 9, 10, 83])
def test_at_most_one(size):
    solver = new_solver("sat")
    groups = solver.new_vars(2, size)
    solver.add_at_most_one(Rows.of(groups.tolist()))
    assert solver.solve(-groups.ravel())
    assert all(solver.solve(column) for column in groups.T)
    assert not any(solver.solve(pair) for pair in itertools.combinations(groups[1], 2))


@every_backend
@pytest.mark.parametrize("seed", range(24))
def test_sums_bound_the_true_sum(backend, seed):
    rng = random.Random(seed)
    prices = rng.choice([[1], [0, 1, 2, 3], [0, 6, 9], [1, 999_983, 10**12]])
    weights = np.array(rng.choices(prices, k=rng.randint(1, 7)))
    owners = np.array([rng.randrange(4) for _ in weights])
    groups = Rows.grouped(owners, np.arange(len(weights)), 4)
    limit = rng.choice([None, rng.randint(0, 20)])
    solver = new_solver(backend)
    running = new_sum(solver, weights, limit, groups)
    assumed, total = [], 0
    for _ in range(3):
        chosen = [rng.choice(row) for row in groups.lists() if row and rng.random() < 0.7]
        truth = np.isin(np.arange(len(weights)), chosen)
        literals = solver.new_vars(len(weights)) * rng.choice([1, -1])
        running.add(literals)
        assumed += np.where(truth, literals, -literals).tolist()
        total += int(weights[truth].sum())
        for bound in (total - 1, total, total + 1, 0):
            bound = bound if limit is None else min(bound, limit)
            assert solver.solve([*assumed, running.at_most(bound)]) == (total <= bound)
            assert solver.solve([*assumed, running.at_least(bound)]) == (total >= bound)


@pytest.mark.parametrize("limit", [None, 10**30])
def test_a_sum_in_clauses_goes_past_64_bits(limit):
    solver, weights = new_solver("sat"), np.array([2**62 - 1, 2**62 - 2, 2**62 - 3])
    running, literals = new_sum(solver, weights, limit), solver.new_vars(3, 3)
    for step in literals:
        running.add(step)
    assumed, total = [*literals.ravel()[1:], -literals[0, 0]], 8 * 2**62 - 17
    for bound in (total - 1, total, total + 1, total % 2**64, 10**30):
        assert solver.solve([*assumed, running.at_most(bound)]) == (total <= bound)
        assert solver.solve([*assumed, running.at_least(bound)]) == (total >= bound)


def test_cp_sat_refuses_a_sum_that_it_cannot_hold():
    solver = new_solver("cpsat")
    running = new_sum(solver, np.array([2**60, 1]))
    with pytest.raises(BeyondSolver, match="62 bits"):
        for step in solver.new_vars(8, 2):
            running.add(step)


@pytest.mark.parametrize("shortcuts", [-1, 2, 64], ids=["ranks", "both", "elimination"])
def test_just_the_acyclic_edge_sets_are_allowed(monkeypatch, shortcuts):
    monkeypatch.setattr(tuning, "SHORTCUTS", shortcuts)
    rng = np.random.default_rng(0)
    for _ in range(10):
        sources, targets = rng.integers(0, 6, (2, 18))
        solver = new_solver("sat")
        chosen = solver.new_vars(18)
        graphs.forbid_cycles(solver, sources, targets, chosen)
        for on in rng.random((30, 18)) < 0.3:
            adjacency = np.zeros((6, 6), int)
            adjacency[sources[on], targets[on]] = 1
            assert solver.solve(chosen[on]) == (not np.linalg.matrix_power(adjacency, 6).any())
