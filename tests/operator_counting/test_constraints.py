"""Every constraint and every set of duals must hold of every plan, not only of the best ones."""

import random

import numpy as np
import pytest

from satplan.solvers.glop import SCALE
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.cutting_planes import FAMILIES, CuttingPlanes, Stage
from satplan.strategies.operator_counting.program import Point
from satplan.task.question import Question
from tests.operator_counting.tasks import (
    finish,
    random_delivery,
    random_towers,
    reachable,
    scaled_duals,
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


@pytest.mark.parametrize("name", FAMILIES)
def test_constraints_hold_of_every_plan(name, solvable):
    checked, is_cyclic = 0, name == "cyclic-landmarks"
    for seed, (strips, task, graph) in enumerate(solvable):
        separate = FAMILIES[name].prepare(strips)
        for counts in stray_counts(strips, seed):
            counts /= 16 if is_cyclic else 1
            found = separate(Point(counts, strips.weights, np.random.default_rng(0)))
            if FAMILIES[name].stage is not Stage.START:
                assert all(constraint.violation(counts) > 0 for constraint in found)
            for constraint in random.Random(seed).sample(found, min(len(found), 8)):
                terms, signs, least = constraint.inequality
                amounts = np.bincount(terms, signs, strips.num_actions)
                assert least_sum(graph, task, amounts) >= least, (seed, constraint)
                checked += 1
    assert checked >= 10


def test_duals_never_overstate_a_plan(solvable):
    for strips, task, graph in solvable:
        planes = CuttingPlanes(strips, Job.of(task, Question()).gap)
        assert finish(planes.tighten(3))
        noise = np.random.default_rng(0).uniform(-0.5, 2, len(planes.duals.by_row))
        for base, reduced_costs, _ in (planes.duals, scaled_duals(planes, noise)):
            assert (reduced_costs >= 0).all()
            assert least_sum(graph, task, strips.weights * SCALE - reduced_costs) >= base
