from itertools import islice

import numpy as np

from satplan.analysis.lmcut import landmarks
from satplan.analysis.relaxation import UNREACHED, RelaxedPlanningGraph, earliest_steps, relax
from satplan.analysis.structure import Structure
from satplan.task import holds, literal
from satplan.task.question import Question
from satplan.transforms import needed_for
from satplan.transforms.simplification import simplify
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_question, random_task


def some_plans(task):
    return list(islice(brute_force.plans(task, Question(max_length=4)), 200))


def test_invariants_hold_in_every_reachable_state():
    pairs = groups = 0
    for seed in range(300):
        task = random_task(seed)
        structure = Structure(task)
        assert sorted(structure.variables.items) == list(range(task.num_fluents))
        for state in brute_force.states(task):
            assert not any(holds(pair, state) for pair in structure.mutex_pairs.tolist())
            assert all(len(state.intersection(g)) <= 1 for g in structure.mutex_groups.lists())
            for facts, whole in zip(
                structure.variables.lists(), structure.exactly_one, strict=True
            ):
                assert whole <= len(state.intersection(facts)) <= 1
        pairs += len(structure.mutex_pairs)
        groups += structure.mutex_groups.height
    assert pairs > 100
    assert groups > 100


def test_no_plan_meets_a_dead_end_or_uses_a_dead_action():
    dead_ends = 0
    for seed in range(300):
        task = random_task(seed)
        structure = Structure(task)
        dead_ends += len(structure.dead_end_pairs)
        for plan in some_plans(task):
            assert structure.along_plans.goal_possible
            assert structure.along_plans.alive[list(plan)].all()
            for state in task.trajectory(plan):
                assert not any(holds(pair, state) for pair in structure.dead_end_pairs.tolist())
    assert dead_ends > 100


def test_every_plan_hits_every_landmark_and_shares_fit_the_costs():
    for seed in range(300):
        task = random_task(seed)
        found = landmarks(task, task.costs)
        for plan in some_plans(task):
            assert all(set(plan) & set(landmark) for landmark in found.actions.lists())
        if found:
            charged = np.bincount(
                found.actions.items, found.shares[found.actions.owners], task.num_actions
            )
            assert (charged <= task.costs).all()


def test_no_action_of_a_plan_comes_before_its_layer_or_can_be_left_out_of_the_relaxation():
    late = indispensable = 0
    for seed in range(200):
        task = random_task(seed)
        earliest, plans = earliest_steps(task), some_plans(task)
        assert all(earliest[action] <= step for plan in plans for step, action in enumerate(plan))
        late += ((earliest > 0) & (earliest < UNREACHED)).sum()
        for action in range(task.num_actions if plans else 0):
            if RelaxedPlanningGraph(relax(task), task.initial, without=[action]).is_dead_end:
                assert all(action in plan for plan in plans)
                indispensable += 1
    assert min(late, indispensable) > 50


def test_simplifying_keeps_the_answer():
    for seed in range(600):
        task, question = random_task(seed), random_question(seed)
        answer = brute_force.best_value(simplify(task, needed_for(question)).task, question)
        assert answer == brute_force.best_value(task, question)


def test_symmetries_swap_equal_lamps_only():
    lamps = [literal(lamp) for lamp in range(4)]
    switches = [([lit ^ 1], [lit], cost) for lit, cost in zip(lamps, [1, 1, 1, 2], strict=True)]
    symmetries = Structure(make_task([False] * 4, lamps, switches)).symmetries
    assert [s.facts.tolist() for s in symmetries] == [[1, 0, 2, 3], [0, 2, 1, 3]]
    assert all((s.facts == s.actions).all() for s in symmetries)
