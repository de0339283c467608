"""Every cut and every set of prices must hold of every plan, not only of the best ones."""

import random

import numpy as np
import pytest

from satplan.strategies.job import Job
from satplan.strategies.operator_counting import flow
from satplan.strategies.operator_counting.counts import Cut
from satplan.strategies.operator_counting.cutting import CuttingPlanes
from satplan.strategies.operator_counting.deadlocks import Deadlocks
from satplan.strategies.operator_counting.landmarks import LandmarkFinder
from satplan.strategies.operator_counting.linear import SCALE, verified_prices
from satplan.task.question import Question
from tests.operator_counting.tasks import (
    finish,
    random_delivery,
    random_towers,
    reachable,
    varied_task,
)
from tests.support.running import strips_of


def least_sum(graph, task, amounts):
    """The least that the amounts add up to along any plan (Bellman and Ford)."""
    states, sources, actions, targets = graph
    ends = np.array([task.is_goal(state) for state in states])
    rest = np.where(ends, 0.0, np.inf)
    for _ in range(len(states) + 1):
        before = rest.copy()
        np.minimum.at(rest, sources, amounts[actions] + before[targets])
        if (rest == before).all():
            return rest[0]
    return -np.inf


def stray_counts(strips, seed):
    rng = np.random.default_rng(seed)
    for density in (0.1, 0.3, 0.6):
        yield rng.choice([0.5, 1, 2], strips.num_actions) * (
            rng.random(strips.num_actions) < density
        )


FINDERS = {
    "atoms": lambda strips, _: flow.state_equation(strips) + flow.absence_equation(strips),
    "pairs": flow.broken_pair_equations,
    "relaxed": lambda strips, x: LandmarkFinder(strips).ignoring_deletes(x, strips.weights),
    "h2": lambda strips, x: LandmarkFinder(strips).by_pairs(x, strips.weights),
    "deadlocks": lambda strips, x: Deadlocks(strips).broken(x / 16),
}


@pytest.fixture(scope="module")
def solvable():
    tasks = [*map(varied_task, range(45)), *map(random_towers, range(8)), random_delivery(3)]
    found = []
    for task in tasks:
        strips = strips_of(Job.of(task, Question()))
        plain = strips and strips.as_task()
        if plain and any(map(plain.is_goal, (graph := reachable(plain))[0])):
            found.append((strips, plain, graph))
    return found


@pytest.mark.parametrize("kind", FINDERS)
def test_cuts_hold_of_every_plan(kind, solvable):
    checked = 0
    for seed, (strips, task, graph) in enumerate(solvable):
        for counts in stray_counts(strips, seed):
            cuts = FINDERS[kind](strips, counts)
            assert kind in ("atoms", "deadlocks") or all(cut.shortfall(counts) > 0 for cut in cuts)
            for cut in random.Random(seed).sample(cuts, min(len(cuts), 8)):
                amounts = np.zeros(strips.num_actions)
                amounts[cut.plus], amounts[cut.minus] = 1, -1
                assert least_sum(graph, task, amounts) >= cut.least, (seed, cut)
                checked += 1
    assert checked >= 10


def test_prices_never_overstate_a_plan(solvable):
    for strips, task, graph in solvable:
        planes = CuttingPlanes(strips, Job.of(task, Question()).gap)
        assert finish(planes.tighten(3))
        exact = planes.prices
        cuts, duals = [cut for cut, _ in exact.cuts], [price / SCALE for _, price in exact.cuts]
        noise = np.random.default_rng(0).uniform(-0.5, 2, len(duals))
        for prices in (exact, verified_prices(cuts, duals * noise, strips.weights)):
            assert (prices.extras >= 0).all()
            assert least_sum(graph, task, strips.weights * SCALE - prices.extras) >= prices.base


@pytest.mark.parametrize("dual", [np.nan, np.inf, 1e30, -1.0])
def test_broken_duals_give_no_bound(dual):
    prices = verified_prices([Cut(np.array([0]))], np.array([dual]), np.array([3]))
    assert prices.bound == 0


def test_an_overpaying_dual_is_cut_back():
    prices = verified_prices([Cut(np.array([0, 1]))], np.array([3.001]), np.array([3, 5]))
    assert prices.bound == 3
