from dataclasses import replace
from functools import partial

import pytest

from satplan.enumeration.totals import Total, count_models, count_over_states
from satplan.options import Engine, Objective, Settings
from satplan.results import CountStatus
from satplan.solving import any_plan
from tests.questions.cases import all_plans, is_infinite, is_small, random_case


def assert_counts_rightly(method, task, question, how):
    *lower_bounds, last = method(task, replace(question, objective=Objective.NONE), how)
    if is_infinite(task, question):
        assert last.status is CountStatus.INFINITE
    else:
        assert last == Total(len(all_plans(task, question)), CountStatus.EXACT)
        assert all(total.plans <= last.plans for total in lower_bounds)
    assert all(total.status is CountStatus.UNKNOWN for total in lower_bounds)
    return last


def test_counts_over_states_agree_with_brute_force(exploration):
    totals = [
        assert_counts_rightly(count_over_states, *random_case(seed), partial(any_plan, Settings()))
        for seed in exploration
    ]
    assert sum(total.plans > 1 for total in totals) > len(totals) // 5


def test_counts_without_a_length_bound(exploration):
    cases = [random_case(seed, bounded=False) for seed in exploration]
    totals = [
        assert_counts_rightly(count_over_states, task, question, partial(any_plan, Settings()))
        for task, question in cases
        if is_small(task)
    ]
    assert {total.status for total in totals} == {CountStatus.EXACT, CountStatus.INFINITE}


@pytest.mark.parametrize(("engine", "seeds"), [(Engine.SAT, 150), (Engine.CPSAT, 12)])
def test_counts_of_models_agree_with_brute_force(engine, seeds):
    for seed in range(seeds):
        task, question = random_case(seed)
        if len(all_plans(task, question)) < (300 if engine is Engine.SAT else 10):
            assert_counts_rightly(count_models, task, question, engine)


def test_models_without_a_length_bound():
    for seed in range(80):
        task, question = random_case(seed, bounded=False)
        if is_small(task):
            assert_counts_rightly(count_models, task, question, Engine.SAT)
