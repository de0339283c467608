from dataclasses import replace
from itertools import islice

import pytest

from satplan.enumeration.listing import Selection, another_plan, list_distinct
from satplan.errors import InputError
from satplan.options import Engine, Objective
from satplan.task import literal
from satplan.task.question import Question
from tests.questions.cases import all_plans, is_infinite, is_small, random_case
from tests.support import brute_force
from tests.support.random_tasks import make_task


def listed(listing, most=None):
    return list(islice((plan for plan in listing if plan is not None), most))


def assert_lists_rightly(engine, task, question, unordered):
    def value(plan):
        return brute_force.value(task, question, plan)

    def key(plan):
        return tuple(sorted(plan)) if unordered else plan

    expected = all_plans(task, question)
    if not expected:
        return
    best = min(reversed(expected), key=value)
    plans = listed(list_distinct(task, question, best, Selection(unordered, True, engine=engine)))
    assert set(plans) <= set(expected)
    assert sorted(map(key, plans)) == sorted(set(map(key, expected)))
    assert list(map(value, plans)) == sorted(map(value, plans))


@pytest.mark.parametrize("unordered", [False, True])
def test_every_plan_is_listed_once_and_in_order(exploration, unordered):
    for seed in exploration:
        task, question = random_case(seed, bounded=seed % 3 > 0)
        if question.max_length is not None or (is_small(task) and not is_infinite(task, question)):
            assert_lists_rightly(Engine.ASTAR, task, question, unordered)


def test_models_are_listed_once_and_in_order():
    for seed in range(80):
        assert_lists_rightly(Engine.SAT, *random_case(seed), seed % 2 == 0)


def test_an_endless_listing_skips_no_better_plan(exploration):
    endless = 0
    for seed in exploration:
        task, question = random_case(seed, bounded=False)
        if not (is_small(task) and is_infinite(task, question)):
            continue
        endless += 1

        def value(plan, task=task, question=question):
            return brute_force.value(task, question, plan)

        best = min(brute_force.plans(task, question), key=value)
        plans = listed(list_distinct(task, question, best, Selection()), 30)
        assert len(set(plans)) == 30
        assert list(map(value, plans)) == sorted(map(value, plans))
        for plan in plans:
            brute_force.assert_is_plan(task, question, plan)
        for plan in brute_force.plans(task, replace(question, max_length=3)):
            assert plan in plans or value(plan) >= value(plans[-1])
        with pytest.raises(InputError, match="infinitely many"):
            listed(list_distinct(task, question, best, Selection(must_end=True)))
    assert endless > 5


def test_another_plan_is_found_just_when_there_is_one(exploration):
    for seed in exploration:
        task, question = random_case(seed)
        if plans := all_plans(task, question):
            other = another_plan(task, question, plans[-1])
            assert other in plans[:-1] if len(plans) > 1 else other is None


def test_reorderings_are_not_walked_one_by_one():
    switches = 40
    actions = [([literal(i, False)], [literal(i)], 1) for i in range(switches)]
    actions.append(([literal(0, False)], [literal(0)], 2))
    task = make_task([False] * switches, [literal(i) for i in range(switches)], actions)
    listing = list_distinct(task, Question(), tuple(range(switches)), Selection(unordered=True))
    assert [task.plan_cost(plan) for plan in listed(listing)] == [switches, switches + 1]


def test_solvers_refuse_to_rank_free_actions_without_end():
    task = make_task([False], [literal(0)], [([], [literal(0)], 1), ([], [], 0)])
    with pytest.raises(InputError, match="free"):
        next(
            list_distinct(
                task, Question(objective=Objective.COST), (0,), Selection(engine=Engine.SAT)
            )
        )
