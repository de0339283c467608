from pathlib import Path

import pytest

from satplan import tuning
from satplan.frontends.load import load_problem
from satplan.options import Engine, Settings
from satplan.portfolio.settle import solve_task
from satplan.task.question import Question
from tests.support.brute_force import assert_settled_rightly
from tests.support.random_tasks import make_task, random_question, random_task


@pytest.mark.parametrize(
    ("engine", "seeds"), [("auto", 300), ("astar", 300), ("sat", 200), ("cpsat", 40)]
)
def test_every_engine_agrees_with_the_brute_force(engine, seeds):
    for seed in range(seeds):
        gap = solve_task(random_task(seed), random_question(seed), Settings(Engine(engine)))
        assert_settled_rightly(gap)


def test_pattern_databases_and_pruning_keep_every_answer(monkeypatch):
    monkeypatch.setattr(tuning, "BLIND_NODES", 0)
    for seed in range(1000, 1300):
        gap = solve_task(random_task(seed), random_question(seed), Settings(Engine.ASTAR))
        assert_settled_rightly(gap)


def test_two_workers_share_one_answer(monkeypatch):
    monkeypatch.setattr(tuning, "SOLO_SECONDS", -1)
    for seed in range(10):
        assert_settled_rightly(solve_task(random_task(seed), Question(), Settings(jobs=2)))


@pytest.mark.parametrize(
    ("engine", "length"), [("auto", 501), ("astar", 10**9), ("sat", 10**9), ("cpsat", 10**9)]
)
def test_a_plan_without_revisits_cannot_outlast_the_states(engine, length):
    tower = Path(__file__).parents[2] / "encodings" / "blocks-world.toml"  # it has 501 states
    question = Question(length, length, no_revisit=True)
    assert (
        solve_task(load_problem([tower]).task, question, Settings(Engine(engine))).incumbent is None
    )


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_a_plan_without_revisits_may_visit_every_state(engine):
    ring = [([2 * i], [2 * i + 1, 2 * ((i + 1) % 4)], 1) for i in range(4)]
    task = make_task([1, 0, 0, 0], [6], [*ring, ([0], [1, 6], 1)])
    gap = solve_task(task, Question(3, 3, no_revisit=True), Settings(Engine(engine)))
    assert gap.incumbent.plan == (0, 1, 2)
