"""The greedy searches and what guides them, against the brute force."""

import random
from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np
import pytest

from satplan import tuning
from satplan.runtime.bits import pack, unpack
from satplan.runtime.native import Kernel
from satplan.search.agile import GREEDY, LOOKAHEAD, WIDTH, GreedySearch, Guidance
from satplan.search.driver import EXPANDED, Ending
from satplan.search.heuristics.ff import relaxed_plan
from satplan.search.heuristics.novelty import new_novelty, novelty_since
from satplan.search.simulation import shorten
from satplan.search.space import list_applicable, state_space
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_task

RELAXED_PLAN = Kernel(relaxed_plan)


def finish(search):
    while not search.ending:
        search.run(100)
    return search


def always_factor(monkeypatch):
    for name, value in {"FACTORED_SIZE": 0, "EDGE_SIZE": 1, "NODE_SIZE": 0}.items():
        monkeypatch.setattr(tuning, name, value)


def product_task(seed):
    """Actions that need one fluent of each of three kinds, as ground schemas do."""
    rng, actions = random.Random(seed), []
    for _ in range(3):
        kinds = [rng.sample(range(20 * kind, 20 * kind + 20), 4) for kind in range(3)]
        made = {fluent: rng.randrange(60) for fluent in kinds[0] + kinds[1]}
        for one, two, three in product(*kinds):
            needs = [2 * one, 2 * two, 2 * three + (three % 5 == 0)][: rng.choice([2, 3, 3, 3, 3])]
            actions.append((needs, sorted({2 * made[one], 2 * made[two]}), 1))
    goal = sorted({rng.choice(actions)[1][0] for _ in range(3)})
    return make_task([rng.random() < 0.3 for _ in range(60)], goal, actions)


@pytest.mark.parametrize("recipe", [GREEDY, LOOKAHEAD, WIDTH])
def test_a_search_finds_a_plan_if_there_is_one(recipe, monkeypatch):
    always_factor(monkeypatch)
    restarts = 0
    for seed in range(200):
        task = random_task(seed)
        search = finish(GreedySearch(Guidance(task), recipe._replace(patience=2, growth=1.3)))
        is_solvable = brute_force.best_value(task, Question()) is not None
        assert (search.ending is Ending.FOUND) == is_solvable
        if is_solvable:
            brute_force.assert_is_plan(task, Question(), search.plan)
            brute_force.assert_is_plan(task, Question(), shorten(task, search.plan))
        restarts += search.attempts - 1
    assert restarts > 20


def lamps_without_a_plan(lamps):
    """Two more fluents exclude each other, which no relaxed plan shows."""
    actions = [([lit ^ 1], [lit], 1) for lit in range(4, 2 * lamps + 4)]
    return make_task([False] * (lamps + 2), [0, 2], [([3], [0], 1), ([1], [2], 1), *actions])


def test_memory_is_bounded_but_a_complete_search_gets_more_in_the_end(monkeypatch):
    monkeypatch.setattr(tuning, "GREEDY_BYTES", 200_000)
    guidance = Guidance(lamps_without_a_plan(11))
    search = GreedySearch(guidance, WIDTH)
    search.run(5000)
    assert search.attempts > 3
    assert not search.ending
    assert len(search.data.nodes.parents) == 1024
    search = finish(GreedySearch(guidance, LOOKAHEAD))
    assert search.ending is Ending.EXHAUSTED
    assert search.attempts > 1


def test_novelty_finds_the_end_of_a_corridor_among_countless_states():
    """The relaxed plan takes a short cut that is closed."""
    lamps = [([lit ^ 1], [lit], 1) for lit in range(80, 120)]
    steps = [([2 * i], [2 * i + 1, 2 * i + 2], 1) for i in range(30)]
    short_cut = [([0], [1, 70], 1), ([0, 70], [60], 1)]
    task = make_task([True] + [False] * 59, [60], lamps + steps + short_cut)
    search = finish(GreedySearch(Guidance(task), WIDTH))
    assert search.registers[EXPANDED] < 5000
    brute_force.assert_is_plan(task, Question(), search.plan)


def test_a_factored_relaxation_gives_the_same_distances_and_sound_plans(monkeypatch):
    tasks = [*map(product_task, range(40)), *map(random_task, range(60))]
    plain = [Guidance(task).planner for task in tasks]
    always_factor(monkeypatch)
    plans = smaller = 0
    for task, one in zip(tasks, plain, strict=True):
        guidance = Guidance(task)
        other, relaxation, start = guidance.planner, one.relaxation, guidance.space.start
        lengths = [RELAXED_PLAN.bind(planner, start).interpret() for planner in (one, other)]
        assert one.distance[relaxation.goal] == other.distance[relaxation.goal]
        smaller += 0 < 2 * len(other.network.offsets) < len(relaxation.needs.items)
        if lengths[1] > 0 and not task.rules and not task.conditional:
            held = {2 * fluent + (not value) for fluent, value in enumerate(task.initial)}
            for action in other.plan[: lengths[1]]:
                assert held.issuperset(task.preconditions.row(action).tolist())
                held.update(task.effects.row(action).tolist())
            assert held.issuperset(task.goal.tolist())
            plans += len(other.network.offsets) > 0
    assert min(plans, smaller) > 15


def test_every_plan_passes_the_landmarks_in_their_order(monkeypatch):
    found = ordered = 0
    for seed in range(400):
        if seed == 200:
            always_factor(monkeypatch)
        task = random_task(seed)
        at_start, before, _ = Guidance(task).landmarks
        landmarks = np.flatnonzero(unpack(at_start, 64 * len(at_start))).tolist()
        for plan in islice(brute_force.plans(task, Question(max_length=4)), 5 * bool(landmarks)):
            states = task.trajectory(plan)
            for fluent in landmarks:
                first = [fluent in state for state in states].index(True)
                assert states[first - 1].issuperset(before.row(fluent).tolist())
                found, ordered = found + 1, ordered + len(before.row(fluent))
    assert found > 100
    assert ordered > 30


def test_novelty_from_the_parent_is_that_of_the_definition():
    rng, table, seen = random.Random(0), new_novelty(2), set()
    states, ranks = [set(rng.sample(range(58, 70), 3))], []
    for step in range(60):
        parent = rng.choice(states)
        state = parent ^ set(rng.sample(range(58, 70), 2)) if step else parent
        packed = [pack(np.isin(np.arange(128), list(each))) for each in (state, parent)]
        call = Kernel(novelty_since).bind(table, 5, packed[0], packed[1][: 2 * bool(step)])
        news = [set(combinations(sorted(state), size)) - seen for size in (1, 2)]
        ranks.append(0 if news[0] else 1 if news[1] else 2)
        assert call.interpret() == ranks[-1]
        seen.update(*news)
        states.append(state)
    assert set(ranks) == {0, 1, 2}


@pytest.mark.parametrize("crowd", [0, 16])
def test_actions_that_watch_one_fact_are_all_found(crowd, monkeypatch):
    monkeypatch.setattr(tuning, "CROWDED_WATCH", crowd)
    for seed in range(30):
        task = product_task(seed) if seed % 2 else random_task(seed, adl=False)
        task = replace(task, initial=np.random.default_rng(seed).random(task.num_fluents) < 0.6)
        space, actions = state_space(task), np.zeros(task.num_actions + 1, np.int32)
        count = Kernel(list_applicable).bind(space, space.start, actions).interpret()
        start = task.initial_state()
        expected = [a for a in range(task.num_actions) if task.is_applicable(a, start)]
        assert sorted(actions[:count]) == expected
