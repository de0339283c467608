import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.frontends.load import load_problem
from satplan.options import Encoding, Engine, Objective, Settings
from satplan.portfolio.settle import solve_task
from satplan.runtime.scheduler import finish
from satplan.solvers import new_solver
from satplan.strategies.goal_agenda.strategy import FactLandmarks, goal_by_goal, goal_depths
from satplan.strategies.horizons import geometric_horizons
from satplan.strategies.job import Job
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_task
from tests.support.running import run_alone

ANY = Question(objective=Objective.NONE)


def test_a_pattern_step_takes_the_subsequences_that_are_legal():
    for seed in range(80):
        task, solver = random_task(seed), new_solver("sat")
        pattern = np.random.default_rng(seed).integers(0, task.num_actions, 5)
        num_derived = task.num_facts - task.num_fluents
        before = np.append(constants(task.initial), solver.new_vars(num_derived))
        state_template(task, None).copy_into(solver, before)
        places, after = add_pattern(solver, task, derived_supports(task), before, pattern)
        for taken in map(np.array, itertools.product([False, True], repeat=5)):
            states = task.trajectory(pattern[taken].tolist())
            is_legal = len(states) > taken.sum()
            if solver.solve(np.where(taken, places, -places)):
                assert is_legal
                assert task.world(states[-1]) == set(np.flatnonzero(solver.values(after)))
            elif is_legal:  # only a derived fact may keep a legal action waiting
                assert num_derived
                assert taken.sum() > 1


@pytest.mark.parametrize("encoding", Encoding)
def test_agrees_with_the_brute_force(encoding):
    for seed in range(60 if encoding is Encoding.AUTO else 20):
        gap = solve_task(random_task(seed), ANY, Settings(Engine.SAT, encoding))
        brute_force.assert_settled_rightly(gap)


def test_goal_by_goal_finds_a_plan_for_small_solvable_tasks():
    for seed in range(200, 280):
        task = random_task(seed)
        if brute_force.best_value(task, ANY) is not None:
            brute_force.assert_is_plan(task, ANY, finish(goal_by_goal(Job.of(task, ANY))))


def test_a_first_plan_is_only_an_upper_bound():
    task = make_task([False, False], [0], [([], [0], 9), ([], [2], 1), ([2], [0], 1)])
    gap = run_alone(geometric_horizons, Job.of(task, Question()))
    assert gap.incumbent.value in (2, 9)
    assert not gap.is_settled


def test_a_goal_that_ruins_another_is_put_off():
    uses_up_the_fuel = ([0], [1, 2], 1)
    task = make_task(
        [True, False, False, False], [2, 6], [uses_up_the_fuel, ([0], [4], 1), ([0, 4], [6], 1)]
    )
    assert finish(goal_by_goal(Job.of(task, ANY))) == [1, 2, 0]


def test_landmarks_follow_a_one_way_road():
    road = [([2 * i], [2 * i + 1, 2 * i + 2], 1) for i in range(3)]
    task = make_task([True, False, False, False], [6], road)
    holds = np.column_stack([task.initial, ~task.initial]).ravel()
    assert FactLandmarks(task).next_toward(6, holds) == 2
    two_way = make_task(task.initial, [6], [*road, ([4], [5, 2], 1)])
    assert FactLandmarks(two_way).next_toward(6, holds) == 6


def test_a_tower_is_built_from_the_bottom():
    task = load_problem([Path(__file__).parents[2] / "encodings" / "sussman.toml"]).task
    names = list(task.fact_names)
    goal = np.array([2 * names.index(name) for name in ("(on a b)", "(on b c)")], np.int32)
    task = replace(task, goal=goal)
    assert goal_depths(task, Structure(task).mutexes).tolist() == [1, 0]
