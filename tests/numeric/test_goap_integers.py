"""GOAP models with wide integers are solved as numeric tasks, and certified as bits."""

import random

import pytest

import satplan
from satplan.goap import ActionPlanner
from satplan.grounding.integers import with_numeric_integers
from satplan.options import Query, Settings
from satplan.solving import solve_problem
from satplan.task.numbers import values_in
from tests.goap.models import random_model

MINER = {
    "kind": "goap",
    "variables": {"coins": {"min": 0, "max": 10**6}},
    "initial": {"coins": 0},
    "goal": {"coins": ">= 1000"},
    "actions": {
        "work": {"effects": {"coins": "+= 1"}},
        "buy": {"effects": {"coins": "-= 20", "tool": True}},
        "mine": {"requires": {"tool": True}, "effects": {"coins": "+= 30"}},
    },
}


def test_both_forms_have_the_same_runs():
    for seed in range(40):
        variables, actions, start, goal_near = random_model(seed)
        problem = ActionPlanner(actions, variables).problem(start, goal_near(start))
        tasks, rng = (problem.task, with_numeric_integers(problem.model)), random.Random(seed)
        states = [task.initial_state() for task in tasks]
        for _ in range(30):
            bits, numbers = (
                (
                    task.is_goal(state),
                    [a for a in range(len(actions)) if task.is_applicable(a, state)],
                )
                for task, state in zip(tasks, states, strict=True)
            )
            assert bits == numbers, seed
            for variable, value in zip(
                tasks[1].numbers.variables, values_in(states[1]), strict=True
            ):
                assert f"{variable.name[1:-1]} = {value}" in problem.describe_state(states[0])
            if bits[1]:
                action = rng.choice(bits[1])
                states = [t.successor(action, s) for t, s in zip(tasks, states, strict=True)]


@pytest.mark.parametrize(("forbid", "cost"), [((), 55), ("buy", 1000)])
def test_earning_a_thousand_coins(forbid, cost):
    settings = Settings(jobs=1, cross_check=True)
    result = solve_problem(satplan.load_problem(MINER), Query(forbid=forbid), settings)
    assert (result.status, result.cost, result.cross_check) == ("optimal", cost, "agrees")
    assert any(line.startswith("coins = 10") for line in result.final_state)


def test_the_answer_is_certified_in_bits(tmp_path):
    result = satplan.solve(MINER, certificate=tmp_path / "proof", jobs=1)
    assert satplan.check(MINER, certificate=result.certificate).verdict == "checked"
