"""Packed states with numbers, against the task's own meaning."""

import random
from dataclasses import replace

import numpy as np
import pytest

from satplan import tuning
from satplan.frontends.load import load_problem
from satplan.runtime.native import Kernel, compiling_at_once
from satplan.search import space as packed
from satplan.search.simulation import Simulation, is_plan, shorten, without_loops
from satplan.task.features import Feature
from satplan.task.numbers import values_in
from tests.support.random_numeric import random_problem


@Kernel
def _step(space, action, state, successor, actions, cost):
    packed.derive(space, state)
    if action >= 0:
        packed.apply(space, action, state, successor)
        cost[0] = packed.extra_cost(space, action, state)
    return 2 * packed.list_applicable(space, state, actions) + packed.matches(space.goal, 0, state)


def walk(task, rng, steps=12):
    """Compare along a random walk for as long as the space claims to be exact."""
    space, state = packed.state_space(task), task.initial_state()
    words, after = space.start.copy(), space.start.copy()
    actions, cost = np.zeros(task.num_actions + 1, np.int32), np.zeros(1, np.int64)
    for _ in range(steps):
        legal = [a for a in range(task.num_actions) if task.is_applicable(a, state)]
        action = rng.choice(legal or [-1])
        count, is_goal = divmod(_step(space, action, words, after, actions, cost), 2)
        if not packed.is_exact(space):
            return False
        assert (sorted(actions[:count]), is_goal) == (legal, task.is_goal(state))
        if not legal:
            break
        assert task.costs[action] + cost[0] == task.step_cost(action, state)
        state, words, after = task.successor(action, state), after, words
        scales = space.numbers.data.scales if task.numbers else ()
        expected = [v * int(scale) for v, scale in zip(values_in(state), scales, strict=True)]
        assert words[space.first_value : space.width].tolist() == expected
    return True


def test_random_walks_agree_with_the_task():
    exact = []
    with compiling_at_once():
        for seed in range(150):
            task = random_problem(seed).problem.task
            if walk(task, random.Random(seed)):
                exact.append(task.features)
    assert len(exact) > 120
    assert sum(Feature.FRACTIONS in features for features in exact) > 3


def one_action(effect, start, goal="(< (x) 0)"):
    return load_problem(
        (
            f"(define (domain d) (:functions (x)) (:action a :parameters () :effect {effect}))",
            f"(define (problem p) (:domain d) (:init (= (x) {start})) (:goal {goal}))",
        )
    ).task


@pytest.mark.parametrize(
    ("effect", "start"),
    [
        ("(assign (x) (* (x) (x)))", 3),
        ("(scale-down (x) 7)", 1),
        ("(increase (x) 1)", 2**53 - 3),
        ("(increase (x) 1)", 2**70),
    ],
)
def test_what_is_too_large_or_too_fine_is_flagged(effect, start):
    assert not walk(one_action(effect, start, "(= (x) 2)"), random.Random(0))


def test_simulating_and_shortening_keep_to_the_task(monkeypatch):
    monkeypatch.setattr(tuning, "PLAIN_WORK", 0)
    dropped = 0
    for seed in range(120):
        task, rng, plan = random_problem(seed).problem.task, random.Random(seed), []
        states = [task.initial_state()]
        while len(plan) < 7 and (
            legal := [a for a in range(task.num_actions) if task.is_applicable(a, states[-1])]
        ):
            plan.append(rng.choice(legal))
            states.append(task.successor(plan[-1], states[-1]))
        assert Simulation(task, plan).ends() == (states[0], states[-1])
        assert Simulation(task, plan).cost() == task.plan_cost(plan)
        visited = task.trajectory(without_loops(task, plan))
        assert visited[-1] == states[-1]
        assert len(set(visited)) == len(visited)
        if task.is_goal(states[-1]):
            shorter = shorten(task, plan)
            assert is_plan(task, shorter)
            assert task.plan_cost(shorter) <= task.plan_cost(plan)
            dropped += len(plan) - len(shorter)
    assert dropped > 30


def test_shortening_does_not_trust_rounded_numbers():
    task = one_action("(increase (x) 1)", 2**53, f"(>= (x) {2**53 + 1})")
    assert shorten(task, [0]) == [0]


def test_shortening_cancels_steps_that_undo_each_other():
    task = load_problem("""(define (domain d) (:functions (x)) (:predicates (seen))
        (:action up :effect (increase (x) 1)) (:action down :effect (decrease (x) 1))
        (:action look :precondition (= (x) 2) :effect (seen)))
        (define (problem p) (:domain d) (:init (= (x) 0)) (:goal (and (seen) (= (x) 0))))""").task
    up, down, look = map(task.action_names.index, ("(up)", "(down)", "(look)"))
    direct = [up, up, look, down, down]
    assert shorten(task, direct) == direct
    level = replace(task, goal=task.goal[task.goal >> 1 >= task.num_fluents])
    assert shorten(level, [up, up, up, down, down, down]) == []
