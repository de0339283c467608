"""Cutting a plan into parallel steps."""

import random
from itertools import permutations

from satplan.task import Task
from satplan.task.interference import relied_on, split_into_steps, written
from tests.support.random_tasks import make_task, random_task


def random_run(task, rng):
    state, run = task.initial_state(), []
    for _ in range(12):
        if choices := [a for a in range(task.num_actions) if task.is_applicable(a, state)]:
            run.append(rng.choice(choices))
            state = task.successor(run[-1], state)
    return run


def is_step(task, state, actions):
    sets, relies = written(task).lists(), relied_on(task).lists()
    return all(task.is_applicable(action, state) for action in actions) and not any(
        one == other or any(lit ^ 1 in sets[other] + relies[other] for lit in sets[one])
        for one, other in permutations(actions, 2)
    )


def test_each_step_is_as_long_as_the_definition_allows():
    shared = 0
    for seed in range(250):
        task = random_task(seed)
        run = random_run(task, random.Random(seed))
        states, start = task.trajectory(run), 0
        for step in split_into_steps(task, run):
            end = start + len(step)
            assert step == run[start:end]
            assert is_step(task, states[start], step)
            assert end == len(run) or not is_step(task, states[start], run[start : end + 1])
            start, shared = end, shared + (len(step) > 1)
        assert start == len(run)
    assert shared > 100


def test_a_delete_that_an_add_overrides_flips_nothing():
    actions = [([], [1], 1), ([], [0], 1), ([0], [], 1)]
    task = make_task([True, False], [], actions, [(0, [3], 0)])
    assert split_into_steps(task, [0, 1, 2]) == [[0], [1, 2]]


def test_no_state_is_built_where_no_action_reads_a_derived_fact(monkeypatch):
    chain = [([2 * i], [2 * i + 2], 1) for i in range(50)]
    task = make_task([True] + [False] * 50, [102], chain, (), [(51, [100], 0)], 1)
    monkeypatch.delattr(Task, "derive")
    assert split_into_steps(task, range(50)) == [[i] for i in range(50)]
