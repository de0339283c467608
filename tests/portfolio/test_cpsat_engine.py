"""`--engine cpsat` answers by CP-SAT alone, and each of its workers uses one core."""

import threading
from itertools import count, islice, product
from math import inf
from time import sleep

import numpy as np
import pytest

from satplan import tuning
from satplan.options import Engine, Objective, Settings, Strategy
from satplan.portfolio.schedules import schedule_for
from satplan.portfolio.schedules.cores import spread
from satplan.portfolio.settle import settle, solve_task
from satplan.rows import Rows
from satplan.runtime.background import Background
from satplan.runtime.scheduler import Turn, finish, take_turns, within
from satplan.solvers import cpsat, new_solver, pysat
from satplan.solvers.scheduling import SchedulingSolver
from satplan.strategies import engines_of
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.task.question import Question
from tests.encoding.test_backends import pigeons
from tests.operator_counting.tasks import delivery, optimum, random_delivery, random_towers
from tests.support.brute_force import assert_is_plan, assert_settled_rightly
from tests.support.random_tasks import random_question, random_task


@pytest.fixture
def no_cadical(monkeypatch):
    monkeypatch.setattr(pysat, "pysolvers", None)


@pytest.fixture
def impatient(monkeypatch):
    """A strategy yields as soon as its search has started, and has no time to spare."""
    monkeypatch.setattr(tuning, "SLICE", 1e-6)
    monkeypatch.setattr(tuning, "SECONDS_PER_CONFLICT", 1e-7)
    monkeypatch.setattr(tuning, "LEAD_SECONDS", 1e-4)


def searches():
    return [thread for thread in threading.enumerate() if isinstance(thread, Background)]


def crowded(holes):
    solver = new_solver("cpsat")
    pigeons(solver, holes)
    return solver


def asking_again(solver):
    while solver.solve((), solver.turn) is None:
        yield


def test_every_slot_is_on_cp_sat():
    for seed, shorter, jobs in product(range(60), (None, []), (1, 2)):
        job = Job.of(random_task(seed), random_question(seed), shorter_plan=shorter)
        first, second = schedule_for(job, Settings(Engine.CPSAT, jobs=jobs))
        for slot in first + second:
            assert slot.engine is Engine.CPSAT
            assert Engine.CPSAT in engines_of(slot.strategy)


@pytest.mark.parametrize("cores", [2, 4])
def test_each_core_gets_work(cores):
    job = Job.of(random_towers(0), Question())
    shifts = spread(schedule_for(job, Settings(Engine.CPSAT, jobs=cores)), cores)
    assert len(shifts) == cores
    assert all(min(slot.delay for slot in slots) < inf for slots in shifts)


def test_no_question_needs_cadical(no_cadical):
    for seed in range(100, 125):
        gap = solve_task(random_task(seed), random_question(seed), Settings(Engine.CPSAT))
        assert_settled_rightly(gap)
        assert gap.settled_by.engine == "cpsat"


@pytest.mark.parametrize(
    ("strategy", "objective"),
    [
        (Strategy.OPERATOR_COUNTING, Objective.LENGTH),
        (Strategy.COST_DEEPENING, Objective.LENGTH),
        (Strategy.GOAL_AGENDA, Objective.NONE),
        (Strategy.GEOMETRIC_HORIZONS, Objective.NONE),
    ],
)
def test_each_strategy_runs_on_cp_sat(no_cadical, strategy, objective):
    question = Question(objective=objective)
    for task in [*map(random_towers, range(4)), delivery([(0, 1)] * 3, [(0, 1), (1, 0)], 2)]:
        settle(gap := Gap(task, question), Settings(Engine.CPSAT, strategy=strategy))
        assert_is_plan(task, question, gap.incumbent.plan)
        assert objective is Objective.NONE or gap.lower_bound == optimum(task, question)
        assert gap.settled_by == (strategy, "cpsat")


def test_costs_stay_right_when_searches_are_interrupted(impatient, no_cadical):
    for task in map(random_delivery, range(5)):
        found = solve_task(task, Question(), Settings(Engine.CPSAT)).incumbent
        assert (found and found.value) == optimum(task, Question())


def test_a_search_runs_only_in_the_turn_of_its_strategy(impatient):
    """No solver refutes these formulas, so each search ends by an interruption."""
    seen = set()

    def watched(work):
        for _ in work:
            seen.update(searches())
            assert len(searches()) <= 1
            yield

    def bystander():
        while len(seen) < 7:
            assert not searches()
            yield
        return True

    nested = take_turns([Turn(crowded(20).decide()), Turn(crowded(20).optimise())])
    pigeons(scheduling := SchedulingSolver(), 20)
    works = [asking_again(crowded(20)), crowded(20).optimise(1e6), scheduling.search(1e6), nested]
    assert finish(take_turns([*(Turn(watched(work)) for work in works), Turn(bystander())]))
    assert not searches()


def test_a_search_ends_with_its_time(impatient):
    solver = crowded(20)
    assert finish(within(0.01, asking_again(solver))) is None
    assert not searches()


def test_a_lone_strategy_is_never_interrupted(impatient):
    seen = set()
    for _ in islice(take_turns([Turn(crowded(20).decide())]), 50):
        seen.update(searches())
    assert len(seen) == 1


def test_an_interrupted_search_starts_again(monkeypatch):
    """Two searches in three wait to be stopped, and so have nothing to say."""
    run, starts = cpsat._Solving.run, count(1)

    def stalling(search):
        search.stalls = next(starts) % 3
        while search.stalls and not search.is_stopped:
            sleep(0.001)
        run(search)

    def interrupted(work):
        try:
            while True:
                next(work)
                if any(getattr(search, "stalls", 0) for search in searches()):
                    Background.interrupt()
        except StopIteration as end:
            return end.value

    monkeypatch.setattr(cpsat._Solving, "run", stalling)
    assert interrupted(crowded(6).attempt((), 10**9)) is False
    solver = cpsat.CpSat()
    seats = solver.new_vars(3, 4)
    solver.add_at_most_one(Rows.of([*seats.tolist(), *seats.T.tolist()]))
    solver.minimise(seats.ravel(), np.full(seats.size, -1))
    assert interrupted(solver.optimise())[seats].sum() == -solver.proved_bound() == 3


def test_a_stopped_search_refutes_nothing(monkeypatch):
    run = cpsat._Solving.run

    def lingering(search):
        run(search)
        is_solved.set()
        while not search.is_stopped:
            sleep(0.001)

    is_solved, solver = threading.Event(), crowded(2)
    with monkeypatch.context() as patch:
        patch.setattr(cpsat._Solving, "run", lingering)
        assert solver.solve((), 0) is None
    is_solved.wait()
    Background.interrupt()
    assert solver.solve((), 0) is None
    assert solver.proved_bound() == -inf
    assert finish(solver.attempt((), inf)) is False


@pytest.mark.parametrize("presolve", [False, True])
def test_a_core_is_some_of_the_assumptions_and_suffices(presolve):
    solver = cpsat.CpSat(cp_model_presolve=presolve)
    a, _, b, c, _, d, e = solver.new_vars(7).tolist()
    clauses = [[c, -b], [-a, e], [b], [e, d], [b, d], [-c, -a], [c, a], [d, -a], [-d, a]]
    solver.add_clauses(Rows.of(clauses))
    assert solver.solve([b, -e, d]) is False
    assert set(solver.core) <= {b, -e, d}
    assert solver.solve(solver.core) is False


def test_a_budget_of_conflicts_ends_an_attempt():
    assert finish(crowded(20).attempt((), 50)) is None
