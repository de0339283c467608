from dataclasses import replace

from satplan.enumeration.listing import Selection, list_distinct
from satplan.enumeration.totals import Total, count_with_steps_of
from satplan.enumeration.usage import usage_with_steps_of
from satplan.options import Objective
from satplan.results import CountStatus
from tests.questions.cases import all_plans, is_infinite, is_small, random_case
from tests.support import brute_force


def cases():
    """Tasks and questions, each with the steps of all its plans and a best one."""
    for seed in range(300):
        task, question = random_case(seed, bounded=seed % 3 > 0)
        question = replace(question, objective=Objective.STEPS)
        if seed % 3 == 0 and (not is_small(task) or is_infinite(task, question)):
            continue
        plans = all_plans(task, question)
        if 0 < len(plans) < 300:
            steps = {plan: brute_force.value(task, question, plan) for plan in plans}
            yield task, question, steps, min(steps, key=steps.get)


def test_plans_come_by_rising_steps():
    parallel = 0
    for task, question, steps, best in cases():
        listed = [p for p in list_distinct(task, question, best, Selection()) if p is not None]
        assert sorted(listed) == sorted(steps)
        assert [steps[plan] for plan in listed] == sorted(steps.values())
        unordered = list_distinct(task, question, best, Selection(unordered=True))
        multisets = [tuple(sorted(plan)) for plan in unordered if plan is not None]
        assert sorted(multisets) == sorted({tuple(sorted(plan)) for plan in steps})
        parallel += any(count < len(plan) for plan, count in steps.items())
    assert parallel > 15


def test_the_plans_of_fewest_steps_are_counted_and_their_actions_found():
    for task, question, steps, best in cases():
        fewest = [set(plan) for plan in steps if steps[plan] == steps[best]]
        *_, total = count_with_steps_of(task, question, best)
        assert total == Total(len(fewest), CountStatus.EXACT)
        *_, usage = usage_with_steps_of(task, question, best)
        assert set(usage.always.nonzero()[0]) == set.intersection(*fewest)
        assert set((~usage.never).nonzero()[0]) == set.union(*fewest)
