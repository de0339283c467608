"""Both strategies against the brute force."""

from dataclasses import replace
from itertools import islice

import pytest

from satplan.engines.job import Job
from satplan.engines.optimal.strategies import by_counting, by_deepening
from satplan.query import Objective, Question
from tests.optimal.tasks import optimum, varied_task
from tests.support.brute_force import assert_is_plan
from tests.support.random_tasks import random_question


def run(strategy, task, question, turns=150):
    job = Job.of(task, question)
    for _ in islice(strategy(job), turns):
        if job.board.is_settled:
            break
    return job.board


def assert_true_so_far(board):
    task, question = board.task, board.question
    best = optimum(task, question)
    assert best is None or board.lower_bound <= best
    if board.best:
        assert_is_plan(task, question, board.best.plan)
    if board.bound.unsolvable:
        assert optimum(task, Question()) is None


def monotone_question(seed):
    question = replace(random_question(seed), min_length=0, no_revisit=False)
    return replace(question, objective=[Objective.COST, Objective.LENGTH][seed % 5 == 0])


@pytest.mark.parametrize(("strategy", "least_settled"), [(by_counting, 0.7), (by_deepening, 0.8)])
def test_bounds_and_plans_are_true(strategy, least_settled):
    seeds = range(240)
    settled = 0
    for seed in seeds:
        task, question = varied_task(seed), monotone_question(seed)
        board = run(strategy, task, question)
        assert_true_so_far(board)
        settled += board.is_settled
    assert settled >= least_settled * len(seeds)
