from functools import partial

import numpy as np
import pytest

from satplan.enumeration.usage import find_usage
from satplan.options import Engine, Settings
from satplan.solving import any_plan
from tests.questions.cases import all_plans, is_small, random_case
from tests.support.brute_force import best_value
from tests.support.running import narrow


def assert_usage(task, question, engine, used, always):
    series = list(
        find_usage(task, question, partial(any_plan, Settings(engine)), engine is Engine.ASTAR)
    )
    if used is None:
        assert not series
        return
    usage = series[-1]
    assert set(np.flatnonzero(usage.used)) == used
    assert set(np.flatnonzero(usage.always)) == always
    assert (usage.never != usage.used).all() and (usage.avoidable != usage.always).all()


def assert_bounded_usage(seed, engine):
    task, question = random_case(seed)
    plans = [set(plan) for plan in all_plans(task, question)]
    expected = (set.union(*plans), set.intersection(*plans)) if plans else (None, None)
    assert_usage(task, question, engine, *expected)


def test_usage_read_from_the_graph(exploration):
    for seed in exploration[::2]:
        assert_bounded_usage(seed, Engine.ASTAR)


def test_usage_asked_of_the_solver():
    for seed in range(40):
        assert_bounded_usage(seed, Engine.SAT)


@pytest.mark.parametrize(("engine", "seeds"), [(Engine.ASTAR, 120), (Engine.SAT, 25)])
def test_usage_without_a_length_bound(engine, seeds):
    for seed in range(seeds):
        task, question = random_case(seed, bounded=False)
        if not is_small(task):
            continue

        def has_plan(required, forbidden, task=task, question=question):
            narrowed = narrow(task, required, forbidden)
            if question.no_revisit:
                return bool(all_plans(narrowed, question))
            return best_value(narrowed, question) is not None

        names = list(enumerate(task.action_names))
        used = {action for action, name in names if has_plan([name], [])}
        always = {action for action, name in names if not has_plan([], [name])}
        assert_usage(task, question, engine, used if has_plan([], []) else None, always)
