"""A number that does not fit may end a strategy, but never gives a false bound."""

from itertools import islice

import numpy as np
import pytest

from satplan.options import Objective
from satplan.solvers.glop import SCALE, Duals
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.counting import operator_counting
from satplan.strategies.operator_counting.cutting_planes import CuttingPlanes
from satplan.strategies.operator_counting.deepening import cost_deepening
from satplan.strategies.operator_counting.program import Constraint, Program
from satplan.task.question import Question
from tests.operator_counting.tasks import finish, named_task
from tests.support.running import strips_of

DEAR = 10**8


def counter(bits, cost):
    """Its only plan counts to the top in binary, then takes one action that costs 1."""
    ones, zeros = ([(bit, value) for bit in range(bits)] for value in (1, 0))
    steps = [
        ([*ones[:i], zeros[i]], [*zeros[:i], ones[i]], [*ones[:i], zeros[i]], cost)
        for i in range(bits)
    ]
    return named_task(zeros, ["done"], [*steps, (ones, ["done"], [], 1)])


def planes_of(task, question):
    job = Job.of(task, question)
    return CuttingPlanes(strips_of(job), job.gap)


def in_integers(program, weights, least, most):
    return finish(program.solve_in_integers(Duals(0, weights * SCALE, {}), least, most, 1, 0))


def test_the_slack_limits_no_count_too_tightly():
    weights = np.array([DEAR])
    program = Program(weights)
    program.add([Constraint(np.array([0]), least=5000)])
    bound, counts, _ = in_integers(program, weights, 0, 6000 * DEAR)
    assert (bound, counts.tolist()) == (5000 * DEAR, [5000])


@pytest.mark.parametrize("weight", [0, 1])
def test_a_guessed_limit_on_uses_proves_nothing(weight):
    weights = np.array([weight, 1])
    program = Program(weights)
    program.add([Constraint(np.array([0]), least=2**40)])
    assert in_integers(program, weights, 0, 2**41)[0] <= weight * 2**40


def test_a_free_action_is_limited_by_what_it_consumes():
    weights = np.array([0, 0, 3])
    program = Program(weights)
    supplies = [Constraint(np.array([i + 1]), np.array([i]), 0) for i in (0, 1)]
    program.add([*supplies, Constraint(np.array([0]), least=2)])
    assert in_integers(program, weights, 0, 9)[0] == 6


@pytest.mark.parametrize("strategy", [operator_counting, cost_deepening])
@pytest.mark.parametrize(("bits", "cost"), [(12, DEAR), (31, 0), (34, 1), (40, DEAR), (70, 0)])
def test_the_bound_of_a_long_count_stays_true(strategy, bits, cost):
    optimum = (2**bits - 1) * cost + 1
    job = Job.of(counter(bits, cost), Question(max_cost=10**25))
    for _ in islice(strategy(job), 40):
        assert not job.gap.is_settled
    assert not job.gap.is_settled
    assert job.gap.lower_bound <= optimum


def test_deepening_gives_up_on_a_slack_that_it_cannot_hold():
    planes = planes_of(counter(2, DEAR), Question())
    with pytest.raises(BeyondSolver):
        finish(planes.duals_for(1000 * DEAR))


@pytest.mark.parametrize("question", [Question(), Question(max_cost=10**25)])
def test_a_huge_bound_is_not_taken_for_no_plan(question):
    planes = planes_of(counter(2, DEAR), question)
    with pytest.raises(BeyondSolver):
        planes.raise_bound(2**62 + 1)
    assert not planes.gap.is_settled


def test_a_cost_bound_limits_the_length_exactly():
    task = named_task([0], [1], [([0], [1], [0], 10**12)])
    planes = planes_of(task, Question(max_cost=10**21, objective=Objective.LENGTH))
    planes.raise_bound(10**9)
    assert not planes.gap.is_settled
    planes.raise_bound(10**9 + 1)
    assert planes.gap.is_settled
