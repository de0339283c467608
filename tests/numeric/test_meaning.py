"""The reader, the replay and the ground task all agree with a brute force over fractions."""

from fractions import Fraction
from itertools import product

import pytest

from satplan.task.features import Feature
from satplan.task.numbers import values_in
from satplan.task.ranges import ranges_of
from tests.support.random_numeric import Sample, random_problem

LONGEST = 3


def runs_of(task):
    runs = [((), task.initial_state())]
    for plan, state in runs:
        for action in range(task.num_actions) if len(plan) < LONGEST else ():
            if task.is_applicable(action, state):
                runs.append(((*plan, action), task.successor(action, state)))
    return runs


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_ground_task_has_the_same_runs_plans_and_costs(first):
    for seed in range(first, first + 50):
        sample = random_problem(seed)
        task, expected = sample.problem.task, dict(sample.runs(LONGEST))
        runs, ranges = runs_of(task), ranges_of(task)
        assert len(runs) == len(expected), seed
        for plan, state in runs:
            end = expected[tuple(task.action_names[action] for action in plan)]
            assert task.is_goal(state) == sample.is_goal(end), seed
            cost = task.plan_cost(plan)
            assert Fraction(task.written_cost(cost)) == sample.cost(end, len(plan)), seed
            assert task.numbers.cost_may_fall or cost >= task.plan_cost(plan[:-1]), seed
            assert Feature.FRACTIONS in task.features or type(cost) is int, seed
            for name, value in sample.problem.values_in(state).items():
                assert dict(end[1])[name[1:-1]] == Fraction(value), seed
            for variable, value, (low, high) in zip(
                task.numbers.variables, values_in(state), ranges, strict=True
            ):
                assert low <= value <= high, seed
                assert type(value) is int or not variable.is_whole, seed


@pytest.mark.parametrize("first", range(0, 100, 50))
def test_replay_accepts_just_the_plans(first):
    for seed in range(first, first + 50):
        sample = random_problem(seed)
        plans, replayer = sample.plans(LONGEST), sample.problem.replayer()
        for plan in product([f"({name})" for name in sample.actions], repeat=LONGEST):
            replayed = sample.problem.replay(plan)
            assert replayed.valid == (plan in plans), seed
            assert replayer(plan) == (replayed.cost if replayed.valid else None), seed
            assert not replayed.valid or Fraction(replayed.cost) == plans[plan], seed


def test_a_counter_that_goes_up_and_down_keeps_both_ends():
    actions = {
        "up": (("<", ("x",), Fraction(100)), ("and", ("increase", ("x",), Fraction(1)))),
        "down": ((">", ("x",), Fraction(-50)), ("and", ("decrease", ("x",), Fraction(1)))),
    }
    sample = Sample(["p"], ["x"], (frozenset(), frozenset({("x", Fraction(0))})), actions)
    assert ranges_of(sample.problem.task) == [(-50, 100)]
