"""The plain form of a task."""

from satplan.strategies.job import Job
from satplan.task.question import Question
from satplan.transforms import Transformed
from tests.operator_counting.tasks import optimum, reachable
from tests.support.random_tasks import make_task, random_task
from tests.support.running import strips_of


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


def test_recursive_rules_have_no_plain_form():
    rules = [(1, [0], 0), (1, [4], 0), (2, [2], 0)]
    task = make_task([False], [4], [([], [0], 1)], rules=rules, num_derived=2)
    assert strips_of(Job.of(task, Question())) is None
