import random
from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

from satplan.options import Query
from satplan.runtime.scheduler import finish
from satplan.verify.reference import Reference
from tests.support import brute_force
from tests.support.random_tasks import random_question, random_task
from tests.support.running import narrow


def random_case(seed):
    """The reference, and for the brute force the narrowed task and its question."""
    rng, task, question = random.Random(seed), random_task(seed), random_question(seed)
    question = replace(question, no_revisit=rng.random() < 0.3)
    require, forbid = (rng.sample(task.action_names, rng.choice([0, 0, 1])) for _ in range(2))
    query = Query(
        exactly=question.min_length or None,
        at_most=question.max_length,
        max_cost=None if question.max_cost is None else Decimal(question.max_cost),
        no_revisit=question.no_revisit,
        require=require,
        forbid=forbid,
        objective=question.objective,
    )
    reference = Reference(SimpleNamespace(task=task, resolve_action=str), query)
    return reference, task, narrow(task, require, forbid), question


def test_the_optimum_is_that_of_the_brute_force():
    solvable = 0
    for seed in range(1000):
        reference, _, narrowed, question = random_case(seed)
        finish(reference.steps)
        assert reference.value == brute_force.best_value(narrowed, question), seed
        solvable += reference.value is not None
    assert solvable > 300


def test_the_plans_are_those_of_the_brute_force():
    def named(task, plans):
        return sorted([task.action_names[a] for a in plan] for plan in plans if plan is not None)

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
        problem = SimpleNamespace(task=task, resolve_action=str)
        loose = Reference(problem, Query(at_most=10**9, max_cost=Decimal(10**25)))
        free = Reference(problem, Query())
        finish(loose.steps), finish(free.steps)
        assert loose.value == free.value
