"""Counts, listings and explanations of numeric problems, against the brute force."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice

from satplan.enumeration.listing import Selection, another_plan, list_distinct
from satplan.enumeration.numeric.repetition import has_repeatable_part
from satplan.enumeration.totals import count_over_states, count_with_steps_of
from satplan.enumeration.usage import find_usage
from satplan.errors import InputError
from satplan.explanation.causes import explain_plan
from satplan.options import Engine, Objective
from satplan.results import CountStatus
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks, random_problem
from tests.support.random_tasks import random_question

TASKS = list(random_numeric_tasks(120, CLASSICAL | NUMERIC))


def questions():
    for seed, task in TASKS:
        question = random_question(seed)
        if question.max_length is None or question.max_length > 4:
            question = replace(question, min_length=min(question.min_length, 4), max_length=4)
        for asked in question, Question(0, 4, Fraction(5, 2), objective=[*Objective][seed % 3]):
            if plans := list(brute_force.plans(task, asked)):
                yield task, asked, plans


def test_counts_usage_and_uniqueness():
    for task, asked, plans in questions():
        question, first = replace(asked, objective=Objective.NONE), lambda *_, p=plans[-1]: p
        *_, total = count_over_states(task, question, first)
        assert total == (len(plans), CountStatus.EXACT)
        assert another_plan(task, question, plans[-1]) in (plans[:-1] or [None])
        *_, usage = find_usage(task, question, first, may_search=True)
        for action in range(task.num_actions):
            assert usage.never[action] == all(action not in plan for plan in plans)
            assert usage.always[action] == all(action in plan for plan in plans)


def test_listings_are_whole_and_in_order():
    for task, question, plans in questions():
        if question.objective is Objective.NONE:
            continue
        value = {plan: brute_force.value(task, question, plan) for plan in plans}
        best = min(plans, key=value.get)
        for unordered, key in (False, tuple), (True, sorted):
            found = list_distinct(task, question, best, Selection(unordered))
            listed = [plan for plan in found if plan is not None]
            assert [value[plan] for plan in listed] == sorted(value[plan] for plan in listed)
            assert sorted(tuple(key(p)) for p in listed) == sorted({tuple(key(p)) for p in plans})
        if question.objective is Objective.STEPS:
            *_, total = count_with_steps_of(task, question, best)
            assert total.plans == [*value.values()].count(value[best])


def test_a_solver_lists_the_same_plans_or_refuses():
    listings = 0
    for task, question, plans in islice(questions(), 60):
        if question.objective in (Objective.COST, Objective.LENGTH):
            best = min(plans, key=partial(brute_force.value, task, question))
            with suppress(InputError):
                found = list_distinct(task, question, best, Selection(engine=Engine.SAT))
                assert sorted(plan for plan in found if plan is not None) == sorted(plans)
                listings += 1
    assert listings > 10


def test_without_a_length_bound_no_better_plan_is_passed_over():
    for _, task in TASKS[:60]:
        question = Question(objective=Objective.LENGTH)
        if plans := sorted(brute_force.plans(task, Question(max_length=3)), key=len):
            found = list_distinct(task, question, plans[0], Selection())
            assert set(islice((p for p in found if p is not None), len(plans))) == set(plans)


def test_a_part_that_is_called_repeatable_can_be_repeated():
    verdicts = []
    for seed, task in TASKS:
        for plan in islice(brute_force.plans(task, Question(max_length=3)), 12):
            verdicts.append(has_repeatable_part(task, plan, is_free := bool(seed % 2)))
            pumped = (
                plan[:i] + plan[i:j] * 40 + plan[j:] for j in range(len(plan) + 1) for i in range(j)
            )
            assert not verdicts[-1] or any(
                len(states := task.trajectory(longer)) > len(longer)
                and task.is_goal(states[-1])
                and (not is_free or task.plan_cost(longer) <= task.plan_cost(plan))
                for longer in pumped
            )
    assert min(verdicts.count(True), verdicts.count(False)) > 50


def test_the_steps_that_serve_a_goal_are_a_plan():
    dropped = 0
    for seed, task in TASKS:
        problem = random_problem(seed).problem
        for plan in islice(brute_force.plans(task, Question(4, 4)), 3):
            explanation = explain_plan(problem, [task.action_names[action] for action in plan])
            kept = [step.action for step in explanation.steps if step.serves]
            dropped += len(kept) < len(plan)
            assert problem.replay(kept).valid, seed
            assert explanation.steps[-1].total == explanation.cost
    assert dropped > 20
