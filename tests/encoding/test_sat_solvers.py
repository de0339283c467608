"""Every solver that `--solver` offers."""

import itertools
import random
from pathlib import Path

import pytest

import satplan
from satplan.options import Engine, SatSolver, Settings, Strategy
from satplan.portfolio.settle import solve_task
from satplan.rows import Rows
from satplan.runtime.choices import Choices, choosing
from satplan.runtime.workers.supervise import run_limited
from satplan.solvers import new_solver
from satplan.task.question import Question
from tests.encoding.test_backends import pigeons
from tests.support import brute_force
from tests.support.random_tasks import random_question, random_task

TOWER = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"


@pytest.fixture(params=list(SatSolver))
def chosen(request):
    with choosing(Choices(request.param.value)):
        yield request.param


@pytest.mark.parametrize("seed", range(6))
def test_answers_models_and_cores_as_clauses_and_variables_are_added(chosen, seed):
    rng, solver, clauses = random.Random(seed), new_solver("sat"), []
    variables = solver.new_vars(2).tolist()

    def some(most):
        return [rng.choice([-1, 1]) * rng.choice(variables) for _ in range(rng.randint(1, most))]

    def is_satisfiable(assumed):
        rows = [*clauses, *([lit] for lit in assumed)]
        worlds = itertools.product(*((v, -v) for v in variables))
        return any(all({*world} & {*row} for row in rows) for world in worlds)

    for _ in range(6):
        variables.append(solver.new_var())
        clauses += (more := [some(4) for _ in range(2)])
        solver.add_clauses(Rows.of(more))
        for assumed in (some(3), some(3), []):
            assert solver.solve(assumed, 1000) is is_satisfiable(assumed)
            if is_satisfiable(assumed):
                assert all(solver.values(row).any() for row in clauses)
                assert solver.values(assumed).all()
            else:
                assert {*solver.core} <= {*assumed} and not is_satisfiable(solver.core)


def test_a_budget_interrupts_a_search_that_can_go_on(chosen):
    solver = new_solver("sat")
    pigeons(solver, 7)
    assert set(iter(lambda: solver.solve(conflicts=50), False)) == {None}


def test_optima_agree_with_the_brute_force(chosen):
    for seed in range(12):
        task = random_task(seed)
        gap = solve_task(task, random_question(seed), Settings(Engine.SAT))
        brute_force.assert_settled_rightly(gap)
        gap = solve_task(task, Question(), Settings(strategy=Strategy.PDR))
        brute_force.assert_settled_rightly(gap)


def solver_in_use(depth, report):
    if depth:
        return run_limited(f"{__name__}:solver_in_use", [depth - 1]).value
    return type(new_solver("sat")).__name__


def test_the_workers_of_a_worker_inherit_the_choice():
    with choosing(Choices("kissat404")):
        assert solver_in_use(2, None) == "Kissat"
    assert solver_in_use(2, None) == "Cadical"


def test_the_option_reaches_the_formula():
    results = [
        satplan.solve(TOWER, strategy="horizons", encoding="sequential", solver=name, jobs=1)
        for name in ("minisat22", "kissat404")
    ]
    assert [result.length for result in results] == [5, 5]
    assert results[0].statistics.conflicts > results[1].statistics.conflicts == 0
    assert satplan.count(TOWER, at_most=6, engine="sat", solver="glucose3").count == (
        satplan.count(TOWER, at_most=6).count
    )
    with pytest.raises(satplan.InputError, match="solver must be one of cadical195"):
        satplan.solve(TOWER, solver="zchaff")
