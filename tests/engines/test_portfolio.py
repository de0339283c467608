import pytest

from satplan.answers.solve import solve_task
from satplan.engines import lanes, searches
from satplan.query import Engine, Question, Settings
from tests.support.brute_force import assert_settled_rightly
from tests.support.random_tasks import random_question, random_task


@pytest.mark.parametrize(
    ("engine", "seeds"), [("auto", 300), ("astar", 300), ("sat", 200), ("cpsat", 40)]
)
def test_every_engine_agrees_with_the_brute_force(engine, seeds):
    for seed in range(seeds):
        board = solve_task(random_task(seed), random_question(seed), Settings(Engine(engine)))
        assert_settled_rightly(board)


def test_pattern_databases_and_pruning_keep_every_answer(monkeypatch):
    monkeypatch.setattr(searches, "_FIRST_TRY", 0)
    for seed in range(1000, 1300):
        board = solve_task(random_task(seed), random_question(seed), Settings(Engine.ASTAR))
        assert_settled_rightly(board)


def test_two_lanes_share_one_answer(monkeypatch):
    monkeypatch.setattr(lanes, "_SOLO_SECONDS", -1)
    for seed in range(10):
        assert_settled_rightly(solve_task(random_task(seed), Question(), Settings(jobs=2)))
