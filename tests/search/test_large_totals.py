"""With costs near the limit of a total, an answer is right or refused, and refused only for cause.

Multiplying every cost and the cost bound by one factor changes no answer, so the brute force can
work on the small numbers.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest

from satplan.analysis.lmcut import landmarks
from satplan.analysis.relaxation import DEAD_END
from satplan.analysis.structure import Structure
from satplan.enumeration.listing import Selection, list_distinct
from satplan.enumeration.totals import Total, count_over_states
from satplan.enumeration.usage import find_usage
from satplan.errors import InputError
from satplan.options import Objective
from satplan.results import CountStatus
from satplan.runtime.bits import pack
from satplan.search.heuristics.pattern_databases import Collection
from satplan.strategies.job import Job
from satplan.strategies.search import astar
from satplan.task import MAX_TOTAL
from satplan.task.question import Question
from tests.questions.cases import all_plans, random_case
from tests.search.test_driver import binary_counter
from tests.search.test_guided import LOOK_UP
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_question, random_task
from tests.support.running import run_alone

FACTOR = MAX_TOTAL // 8 + 1
"""A total of 8 is past the limit. The dearest random action costs 7."""


def scaled(task, question):
    most = None if question.max_cost is None else question.max_cost * FACTOR
    return replace(task, costs=task.costs * FACTOR), replace(question, max_cost=most)


def road(costs):
    actions = [([2 * i], [2 * i + 1, 2 * i + 2], cost) for i, cost in enumerate(costs)]
    return make_task([True] + [False] * len(costs), [2 * len(costs)], actions)


def any_plan(task, question):
    return next(brute_force.plans(task, question), None)


def test_astar_is_right_or_refuses():
    outcomes = Counter()
    for seed in range(500):
        task, question = random_task(seed), random_question(seed)
        task = replace(task, costs=np.minimum(3 * task.costs, 7))
        if question.min_length:  # such a question is refused when it is posed
            continue
        if question.max_cost is not None:
            question = replace(question, max_cost=2 * question.max_cost)
        best = brute_force.best_value(task, question)
        try:
            gap = run_alone(astar, Job.of(*scaled(task, question)))
        except InputError:
            outcomes["refused"] += 1
            if question.objective is Objective.COST:
                assert best is None or best >= 8
            else:
                assert question.max_cost >= 8
            continue
        outcomes["answered"] += 1
        assert gap.is_settled
        factor = FACTOR if question.objective is Objective.COST else 1
        assert (gap.incumbent and gap.incumbent.value) == (best and best * factor)
    assert outcomes["refused"] > 5
    assert outcomes["answered"] > 300


def counted(task, question):
    *_, total = count_over_states(task, question, any_plan)
    return total


def used(task, question):
    usages = list(find_usage(task, question, any_plan, may_search=True))
    return [(usage.used.tolist(), usage.always.tolist()) for usage in usages[-1:]]


def listed(best, task, question):
    plans = list_distinct(task, question, best, Selection())
    return sorted(plan for plan in plans if plan is not None)


def test_questions_about_all_plans_are_right_or_refused():
    outcomes = Counter()
    for seed in range(250):
        task, question = random_case(seed)
        if question.max_cost is not None:
            question = replace(question, max_cost=question.max_cost + 4)
        plans = all_plans(task, question)
        value = task.plan_cost if question.objective is Objective.COST else len
        methods = [counted, used] + ([partial(listed, min(plans, key=value))] if plans else [])
        for method in methods:
            try:
                assert method(*scaled(task, question)) == method(task, question)
                outcomes[any(task.plan_cost(plan) >= 8 for plan in plans)] += 1
            except InputError:
                outcomes["refused"] += 1
                assert question.max_cost is None or question.max_cost >= 8
                assert question.max_length * task.costs.max() >= 8
    assert min(outcomes[key] for key in ("refused", True, False)) > 5


@pytest.mark.parametrize("objective", [o for o in Objective if o != "makespan"])
def test_a_huge_bound_changes_nothing_while_totals_stay_small(objective):
    task, question = road([10**12, 1, 2]), Question(max_cost=10**20, objective=objective)
    assert run_alone(astar, Job.of(task, question)).incumbent.plan == (0, 1, 2)
    assert counted(task, question) == Total(1, CountStatus.EXACT)


@pytest.mark.parametrize("costs", [(1, 1), (1, 2)])
def test_counting_round_a_cycle_up_to_a_huge_bound_is_refused_at_once(costs):
    task = make_task([False], [0], [([1], [0], costs[0]), ([0], [1], costs[1])])
    with pytest.raises(InputError, match=r"limit of 2\^61"):
        list(islice(count_over_states(task, Question(max_cost=10**20), any_plan), 100))


def test_landmarks_see_no_dead_end_in_a_long_way():
    task = road([MAX_TOTAL // 3] * 5)
    assert MAX_TOTAL // 3 <= sum(landmarks(task, task.costs).shares.tolist()) < DEAD_END


def test_a_projection_sees_no_dead_end_in_a_long_way():
    """Costs that other projections give back can make each step of a counter this dear."""
    task = binary_counter(12)
    collection = Collection(task, Structure(task), task.costs)
    assert collection.try_pattern(tuple(range(len(collection.domain_sizes))))
    collection.keep_candidate()
    collection.weights = np.full_like(task.costs, 2**29)
    collection.partition_for(pack(task.initial))
    assert 0 < LOOK_UP.bind(collection.heuristic().data, pack(task.initial)).interpret() < DEAD_END
