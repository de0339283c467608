import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from satplan.analysis.relaxation import RelaxedPlanningGraph, relax
from satplan.analysis.structure import Structure
from satplan.encoding.literals import constants
from satplan.encoding.pattern import add_pattern, derived_supports
from satplan.encoding.templates import state_template
from satplan.frontends.load import load_problem
from satplan.options import Encoding, Engine, Objective, Settings
from satplan.portfolio.settle import solve_task
from satplan.runtime.scheduler import finish
from satplan.solvers import new_solver
from satplan.strategies.goal_agenda.patterns import Selector
from satplan.strategies.goal_agenda.strategy import FactLandmarks, goal_by_goal, goal_depths, nogood
from satplan.strategies.goal_agenda.subplans import Request, SubplanFinder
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


def _subplan(task, aims, **request):
    graph = RelaxedPlanningGraph(relax(task), task.initial)
    aims = np.array(aims, np.int32)
    pattern = Selector(task, relax(task)).pattern(graph, aims, 0)
    asked = Request(aims[:0], aims, 0, any_will_do=False, may_stop_short=False)._replace(**request)
    return finish(SubplanFinder(Job.of(task, ANY)).find(task.initial, pattern, asked))


def test_a_subplan_stops_at_the_furthest_waypoint_in_reach():
    # The relaxed plan overlooks that the second move needs the ticket that the first one uses up.
    moves = [([0], [1, 2], 1), ([0, 2], [4], 1), ([4], [6], 1)]
    task = make_task([True, False, False, False], [6], moves)
    assert _subplan(task, [6]) is None
    assert _subplan(task, [6], may_stop_short=True).actions == [0]


def test_a_subplan_settles_for_some_of_its_aims():
    task = make_task([True, False, False], [2, 4], [([0], [1, 2], 1), ([0], [1, 4], 1)])
    assert _subplan(task, [2, 4]).reached.tolist() == [2]
    assert _subplan(task, [4, 2]).reached.tolist() == [4]
    assert len(_subplan(task, [2, 4], any_will_do=True).reached) == 1


def test_a_nogood_holds_wherever_the_goal_is_in_reach():
    learnt = 0
    for seed in range(150):
        task = random_task(seed)
        states = itertools.product([False, True], repeat=task.num_fluents)
        graphs = [(s, RelaxedPlanningGraph(relax(task), np.array(s))) for s in states]
        alive = [state for state, graph in graphs if not graph.is_dead_end]
        for dead_end, graph in [each for each in graphs if each[1].is_dead_end][:3]:
            clause = nogood(task, relax(task), graph)
            assert not any(dead_end[lit >> 1] != lit & 1 for lit in clause)
            assert all(any(state[lit >> 1] != lit & 1 for lit in clause) for state in alive)
            learnt += bool(alive)
    assert learnt > 30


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
