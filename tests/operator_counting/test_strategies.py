"""Both strategies against the brute force."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from satplan.options import Objective
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.counting import operator_counting
from satplan.strategies.operator_counting.deepening import cost_deepening
from satplan.strategies.operator_counting.program import Constraint, Program
from satplan.task.question import Question
from tests.operator_counting.tasks import (
    delivery,
    finish,
    named_task,
    optimum,
    random_towers,
    varied_task,
)
from tests.support.brute_force import assert_is_plan
from tests.support.random_tasks import random_question


def run(strategy, task, question, turns=200):
    job = Job.of(task, question)
    for _ in islice(strategy(job), turns):
        if job.gap.is_settled:
            break
    return job.gap


def assert_true_so_far(gap):
    task, question = gap.task, gap.question
    best = optimum(task, question)
    assert best is None or gap.lower_bound <= best
    if gap.incumbent:
        assert_is_plan(task, question, gap.incumbent.plan)
    if gap.bound.unsolvable:
        assert optimum(task, Question()) is None


def monotone_question(seed):
    question = replace(random_question(seed), min_length=0, no_revisit=False)
    return replace(question, objective=[Objective.COST, Objective.LENGTH][seed % 5 == 0])


@pytest.mark.parametrize(
    ("strategy", "least_settled"), [(operator_counting, 0.7), (cost_deepening, 0.8)]
)
def test_bounds_and_plans_are_true(strategy, least_settled):
    seeds = range(180)
    settled = 0
    for seed in seeds:
        task, question = varied_task(seed), monotone_question(seed)
        gap = run(strategy, task, question)
        assert_true_so_far(gap)
        settled += gap.is_settled
    assert settled >= least_settled * len(seeds)


def two_rooms(balls):
    return delivery([(0, 1)] * balls, [(0, 1), (1, 0)], hands=2)


@pytest.mark.parametrize("strategy", [operator_counting, cost_deepening])
def test_a_carrier_with_two_hands_is_counted_exactly(strategy):
    gap = run(strategy, two_rooms(6), Question(), turns=5000)
    assert gap.is_settled
    assert gap.incumbent.value == 17


@pytest.mark.parametrize(
    "question",
    [
        Question(max_length=16),
        Question(max_length=16, objective=Objective.LENGTH),
        Question(max_cost=16, objective=Objective.LENGTH),
    ],
)
def test_a_bound_in_either_unit_below_the_optimum_is_refuted(question):
    gap = run(operator_counting, two_rooms(6), question, turns=5000)
    assert gap.is_settled
    assert gap.incumbent is None


def test_a_length_bound_can_force_a_dearer_plan():
    walk = [([place], [place + 1], [place], 1) for place in range(3)]
    task = named_task([0], [3], [*walk, ([0], [3], [0], 9)])
    gap = run(cost_deepening, task, Question(max_length=2), turns=5000)
    assert gap.is_settled
    assert gap.incumbent.value == 9


def test_counting_alone_settles_many_blocks():
    gap = run(operator_counting, random_towers(1, size=14), Question(), turns=5000)
    assert gap.is_settled
    assert_is_plan(gap.task, gap.question, gap.incumbent.plan)


def test_too_few_tokens_are_found_unsolvable():
    spend = [([coin], [ware], [coin], 1) for coin in range(2) for ware in "abc"]
    gap = run(operator_counting, named_task([0, 1], ["a", "b", "c"], spend), Question())
    assert gap.bound.unsolvable


def test_an_unreachable_goal_is_found_unsolvable():
    gap = run(operator_counting, named_task([0], [2], [([0], [1], [0], 1)]), Question())
    assert gap.bound.unsolvable


def test_whole_counts_can_exceed_fractional_ones():
    program = Program(np.array([2, 2, 2]))
    program.add(Constraint(np.array(pair)) for pair in ([0, 1], [1, 2], [0, 2]))
    finish(program.relaxation.optimise())
    duals = program.relaxation.duals()
    assert duals.bound == 3
    bound, counts, is_open = finish(program.solve_in_integers(duals, 3, 10, effort=1, seed=0))
    assert (bound, counts.sum(), is_open) == (4, 2, False)
    assert finish(program.solve_in_integers(duals, 3, 3, effort=1, seed=0)) == (4, None, False)
