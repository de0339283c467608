"""Each plan of a subtask stands for a plan of the task, whichever steps were removed."""

import random

import numpy as np
import pytest

from satplan.strategies.improvement.neighbourhoods import Surroundings, by_fact, related, window
from satplan.strategies.improvement.subtasks import subtask_for
from satplan.strategies.improvement.trace import Trace
from satplan.task import literal
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_task


def wandering_plan(task, rng):
    """A random walk, up to the last goal state on it."""
    state, walk, plan = task.initial_state(), [], None
    for _ in range(10):
        applicable = [a for a in range(task.num_actions) if task.is_applicable(a, state)]
        if not applicable:
            break
        walk.append(rng.choice(applicable))
        state = task.successor(walk[-1], state)
        plan = walk[:] if task.is_goal(state) else plan
    return plan


def plans_into_each_goal_state(task):
    """One for each transition that ends in one."""
    paths = {task.initial_state(): []}
    if task.is_goal(task.initial_state()):
        yield []
    for state in (queue := list(paths)):
        for action in range(task.num_actions):
            if task.is_applicable(action, state):
                after, path = task.successor(action, state), [*paths[state], action]
                if task.is_goal(after):
                    yield path
                if paths.setdefault(after, path) is path:
                    queue.append(after)


@pytest.mark.parametrize("adl", [False, True])
def test_every_plan_of_a_subtask_is_a_plan_at_the_same_difference_in_cost(adl):
    with_blocks = cheaper = 0
    for seed in range(250):
        task, rng = random_task(seed, adl), random.Random(seed)
        if not (plan := wandering_plan(task, rng)):
            continue
        trace, removed = Trace(task, plan), np.array([rng.random() < 0.4 for _ in plan])
        removed[rng.randrange(len(plan))] = True
        radius, thaw = rng.choice([1, 8]), rng.choice([0, 1])
        offered = Surroundings(task).actions(trace, removed, radius, thaw, rng)
        subtask = subtask_for(trace, removed, offered, keeps_order=seed % 2 == 0)
        kept = task.plan_cost(trace.plan[~removed])
        for part in (subtask.plan, *plans_into_each_goal_state(subtask.task)):
            whole = subtask.whole_plan(part)
            brute_force.assert_is_plan(task, Question(), whole)
            assert task.plan_cost(whole) == kept + subtask.task.plan_cost(part)
            cheaper += task.plan_cost(whole) < trace.cost
        assert task.plan_cost(subtask.whole_plan(subtask.plan)) <= trace.cost
        with_blocks += np.diff(np.flatnonzero(removed)).max(initial=0) > 1
    assert with_blocks > 30 and cheaper > 100


def two_corridors(length):
    """Token t steps from cell i by action t * length + i. The plan moves them by turns."""
    cells = length + 1
    actions = [
        ([literal(at)], [literal(at, False), literal(at + 1)], 1)
        for at in range(2 * cells)
        if at % cells < length
    ]
    initial = [at % cells == 0 for at in range(2 * cells)]
    task = make_task(initial, [literal(cells - 1), literal(2 * cells - 1)], actions)
    return Trace(task, [token * length + i for i in range(length) for token in range(2)])


def test_steps_are_related_by_their_facts_and_not_by_their_places():
    trace = two_corridors(5)
    assert set(trace.neighbours.row(4).tolist()) == {2, 6}


@pytest.mark.parametrize("choose", [window, related])
def test_a_neighbourhood_has_its_size_and_may_lie_anywhere(choose):
    trace, rng = two_corridors(5), random.Random(0)
    for size in (1, 3, 10):
        chosen = np.array([choose(trace, size, rng) for _ in range(100)])
        assert (chosen.sum(axis=1) == size).all() and chosen.any(axis=0).all()


def test_the_uses_of_a_fact_are_removed_together():
    trace, rng = two_corridors(20), random.Random(0)
    chosen = [np.flatnonzero(by_fact(trace, 2, rng)).tolist() for _ in range(100)]
    assert any(steps == [steps[0], steps[0] + 2] for steps in chosen)


@pytest.mark.parametrize("keeps_order", [False, True])
def test_blocks_change_places_only_if_allowed(keeps_order):
    actions = [([], [literal(fact)], 1) for fact in range(5)]
    trace = Trace(make_task([False] * 5, [literal(fact) for fact in range(5)], actions), range(5))
    removed = np.arange(5) % 2 == 0
    subtask = subtask_for(trace, removed, removed, keeps_order)
    wholes = [subtask.whole_plan(plan) for plan in plans_into_each_goal_state(subtask.task)]
    assert any(plan.index(3) < plan.index(1) for plan in wholes) != keeps_order


def test_what_the_removed_steps_leave_alone_moves_only_if_thawed():
    trace, rng = two_corridors(5), random.Random(0)
    removed, surroundings = np.arange(10) == 0, Surroundings(trace.task)

    def offered(radius, thaw):
        return np.flatnonzero(surroundings.actions(trace, removed, radius, thaw, rng)).tolist()

    assert offered(1, 0) == [0, 1]
    assert offered(3, 0) == [0, 1, 2, 3]
    assert offered(2, 1) == [0, 1, 2, 5, 6]


def test_a_block_does_not_overtake_one_whose_need_it_undoes():
    actions = [([], [literal(fact)], 1) for fact in range(5)]
    actions[1], actions[3] = (
        ([literal(5)], [literal(1)], 1),
        ([], [literal(3), literal(5, False)], 1),
    )
    task = make_task([False] * 5 + [True], [literal(fact) for fact in range(5)], actions)
    removed = np.arange(5) % 2 == 0
    subtask = subtask_for(Trace(task, range(5)), removed, removed, keeps_order=False)
    wholes = [subtask.whole_plan(plan) for plan in plans_into_each_goal_state(subtask.task)]
    assert wholes and all(plan.index(1) < plan.index(3) for plan in wholes)


def test_a_derived_fact_is_traced_through_a_chain_of_rules():
    rules = [(fact + 1, [literal(fact)], 0) for fact in range(3)]
    task = make_task([False], [literal(3)], [([], [literal(0)], 1)], (), rules, 3)
    steps, literals, is_write = Trace(task, [0]).accesses
    assert (steps.tolist(), literals.tolist(), is_write.tolist()) == ([0, 1], [0, 0], [True, False])
