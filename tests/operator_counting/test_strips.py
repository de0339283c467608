"""The plain form of a task."""

import random

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.counting import operator_counting
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.strips import to_strips
from tests.operator_counting.tasks import optimum, reachable
from tests.support.brute_force import assert_is_plan
from tests.support.random_tasks import make_task, random_task
from tests.support.running import run_alone, strips_of


def test_the_plain_form_has_the_same_moves_and_optimum():
    checked = 0
    for seed in range(150):
        task = random_task(seed, adl=True)
        if not (strips := strips_of(Job.of(task, Question()))):
            continue
        plain = strips.as_task()
        assert optimum(plain, Question()) == optimum(task, Question())
        states, *edges = reachable(plain)
        original = {0: task.initial_state()}
        for source, action, target in zip(*edges, strict=True):
            for step in Transformed(strips.as_task(), strips.origins).plan_back([action]):
                assert task.is_applicable(step, original[source])
                after = task.successor(step, original[source])
                assert original.setdefault(target, after) == after
        assert set(original.values()) == set(reachable(task)[0])
        checked += len(states) > 1
    assert checked >= 50


def test_stages_keep_the_optimum(monkeypatch):
    monkeypatch.setattr(tuning, "CASES_OF_A_STAGE", 1)
    staged = 0
    for task in [*(random_task(seed, adl=True) for seed in range(60)), *map(counters, range(12))]:
        if not (strips := to_strips(task, Structure(task), task.costs, in_stages=True)):
            continue
        assert optimum(strips.as_task(), Question()) == optimum(task, Question())
        gap = run_alone(operator_counting, Job.of(task, Question()))
        assert gap.lower_bound <= (optimum(task, Question()) or gap.lower_bound)
        if gap.incumbent:
            assert_is_plan(task, Question(), gap.incumbent.plan)
        staged += (
            (strips.origins < 0) & (strips.adds.count_where(~strips.is_goal[strips.adds.items]) > 0)
        ).any()
    assert staged >= 10


def test_an_effect_that_reads_what_another_writes_shares_its_stage(monkeypatch):
    monkeypatch.setattr(tuning, "CASES_OF_A_STAGE", 1)
    toggle_and_copy = [(0, [0], 1), (0, [1], 0), (0, [0, 5], 2)]
    task = make_task([False, False, False], [2], [([], [], 1)], toggle_and_copy)
    strips = to_strips(task, Structure(task), task.costs, in_stages=True)
    assert optimum(strips.as_task(), Question()) == 2


def counters(seed, size=3, levels=3):
    """Each action turns two or three counters, by an effect for each level."""
    rng = random.Random(seed)

    def turn(counter, by):
        ends = [[2 * (levels * counter + (v + d) % levels) for d in (0, by)] for v in range(levels)]
        return [([old], lit) for old, new in ends for lit in (old + 1, new)]

    actions, effects = [], []
    for action in range(4):
        for counter in rng.sample(range(size), rng.randint(2, size)):
            effects += [(action, *effect) for effect in turn(counter, rng.randrange(1, levels))]
        actions.append(([2 * rng.randrange(size * levels) + 1], [], rng.randint(1, 3)))
    goal = [2 * (levels * counter + rng.randrange(levels)) for counter in range(size)]
    return make_task([v == 0 for _ in range(size) for v in range(levels)], goal, actions, effects)


def test_cases_follow_the_values_of_variables_and_add_up_in_stages():
    task = counters(0, size=4, levels=9)
    strips = to_strips(task, Structure(task), task.costs, in_stages=True)
    assert (strips.origins < 0).any()
    assert strips.num_actions <= 4 * 4 * 9


def test_recursive_rules_have_no_plain_form():
    rules = [(1, [0], 0), (1, [4], 0), (2, [2], 0)]
    task = make_task([False], [4], [([], [0], 1)], rules=rules, num_derived=2)
    assert strips_of(Job.of(task, Question())) is None
