import random
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from pathlib import Path

import pytest

from satplan import InternalError, load_problem
from satplan.options import Query
from satplan.runtime.scheduler import finish
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.verify.reference import Reference
from tests.support import brute_force
from tests.support.bare_problem import bare_problem
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_question, random_task
from tests.support.running import narrow


def random_case(seed, task=None):
    """The reference, and for the brute force the narrowed task and its question."""
    rng, task, question = random.Random(seed), task or random_task(seed), random_question(seed)
    if task.numbers:
        question = replace(question, max_length=min(question.max_length or 4, 4))
        question = replace(question, min_length=question.min_length and question.max_length)
        if not isinstance(task.written_cost(question.max_cost or 0), int | Decimal):
            question = replace(question, max_cost=None)
    most = question.max_cost
    question = replace(question, no_revisit=rng.random() < 0.3)
    names = list(task.action_names) or ["(none)"]
    require, forbid = (rng.sample(names, rng.choice([0, 0, 1])) for _ in range(2))
    query = Query(
        exactly=question.min_length or None,
        at_most=question.max_length,
        max_cost=None if most is None else abs(Decimal(task.written_cost(most))),
        no_revisit=question.no_revisit,
        require=require,
        forbid=forbid,
        objective=question.objective,
    )
    if most is not None:
        question = replace(question, max_cost=task.cost_in_units(query.max_cost))
    reference = Reference(bare_problem(task), query)
    return reference, task, narrow(task, require, forbid), question


def test_the_optimum_is_that_of_the_brute_force():
    solvable = 0
    for seed in range(1000):
        reference, _, narrowed, question = random_case(seed)
        finish(reference.steps)
        assert reference.value == brute_force.best_value(narrowed, question), seed
        solvable += reference.value is not None
    assert solvable > 300


def named(task, plans):
    return sorted([task.action_names[a] for a in plan] for plan in plans if plan is not None)


def test_the_plans_are_those_of_the_brute_force():
    listed = 0
    for seed in range(500):
        reference, task, narrowed, question = random_case(seed)
        if question.max_length is not None and question.max_length <= 4:
            plans = named(task, reference.plans())
            assert plans == named(narrowed, brute_force.plans(narrowed, question)), seed
            listed += len(plans) > 1
    assert listed > 20


def test_loose_bounds_do_not_keep_it_going():
    for seed in range(50):
        task = random_task(seed)
        problem = bare_problem(task)
        loose = Reference(problem, Query(at_most=10**9, max_cost=Decimal(10**25)))
        free = Reference(problem, Query())
        finish(loose.steps), finish(free.steps)
        assert loose.value == free.value


def test_numeric_optima_and_plans_are_those_of_the_brute_force():
    solvable = 0
    for seed, task in random_numeric_tasks(250, CLASSICAL | NUMERIC):
        for variant in (seed, seed + 1000):
            reference, _, narrowed, question = random_case(variant, task)
            finish(reference.steps)
            assert reference.value == brute_force.best_value(narrowed, question), seed
            plans = named(task, reference.plans())
            assert plans == named(narrowed, brute_force.plans(narrowed, question)), seed
            solvable += len(plans) > 1
    assert solvable > 50


def numeric_case(name):
    return load_problem(sorted((Path(__file__).parents[1] / "numeric/cases" / name).glob("*.pddl")))


def test_plans_come_from_among_endlessly_many_states():
    problem = numeric_case("strict-at-equality")
    plans = (plan for plan in Reference(problem, Query()).plans() if plan is not None)
    assert [len(plan) for plan in islice(plans, 11)] == [2, 3, 3, 3, *[4] * 7]
    assert len(named(problem.task, Reference(problem, Query(max_cost=4)).plans())) == 11


def test_a_goal_that_contradicts_itself_ends_the_search():
    reference = Reference(numeric_case("even-never-odd"), Query())
    assert (list(islice(reference.steps, 3)), reference.value) == ([], None)


def test_a_cost_that_falls_against_the_word_of_the_task_is_reported():
    task = numeric_case("fare-by-load").task
    variables = [variable._replace(initial=-1) for variable in task.numbers.variables]
    task = replace(task, numbers=replace(task.numbers, variables=variables), goal=task.goal[:0])
    with pytest.raises(InternalError, match="can cost less"):
        list(Reference(bare_problem(task), Query(at_most=2)).plans())
