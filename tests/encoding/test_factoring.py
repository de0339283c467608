"""A factored step allows the same actions as a plain one."""

import itertools
import random

import numpy as np
import pytest

from satplan import tuning
from satplan.analysis.factoring import factor
from satplan.analysis.structure import Structure
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding, Objective
from satplan.rows import Rows
from satplan.solvers import new_solver
from satplan.strategies.horizons import horizons
from satplan.strategies.job import Job
from satplan.strategies.pdr import pdr
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.random_tasks import make_task, random_task
from tests.support.running import run_alone


def dials(seed):
    """Three dials of three values. A kind of action combines moves of two, with a few gaps."""
    rng = random.Random(seed)

    def moves(dial):
        ends = [(2 * (3 * dial + a), 2 * (3 * dial + b)) for a in range(3) for b in range(3)]
        return [([a], [] if a == b else [a + 1, b]) for a, b in rng.sample(ends, 4)]

    own = [moves(dial) for dial in range(3)]
    actions = []
    for _ in range(4):
        sides = [rng.choice([own[dial], moves(dial)]) for dial in rng.sample(range(3), 2)]
        needs, effects, cost = (
            rng.choice([[], [18], [19]]),
            rng.choice([[], [18]]),
            rng.randint(1, 3),
        )
        actions += [
            (needs + one[0] + other[0], effects + one[1] + other[1], cost)
            for one, other in itertools.product(*sides)
            if rng.random() < 0.9
        ]
    goal = [2 * (3 * dial + rng.randrange(3)) for dial in range(3)]
    return make_task([True, False, False] * 3 + [False], goal, actions)


def runs_of_two_steps(task, encoding, factoring):
    solver = new_solver("sat")
    unrolling = Unrolling(solver, task, None, encoding, factoring=factoring)
    unrolling.extend_to(2)
    literals, ends = np.concatenate(unrolling.actions), set()
    while solver.solve():
        plan = unrolling.plan(solver.values)
        states = task.trajectory(plan)
        assert len(states) > len(plan)
        assert task.world(states[-1]) == set(
            np.flatnonzero(solver.values(unrolling.states[-1][: task.num_fluents]))
        )
        ends.add((states[-1], task.plan_cost(plan)))
        solver.add_clause(np.where(solver.values(literals), -literals, literals))
    return ends


def test_two_factored_steps_reach_the_same_states_at_the_same_costs():
    smaller = 0
    for task in [*map(dials, range(15)), *map(random_task, range(15))]:
        factoring = factor(task, Structure(task).variables)
        plain = runs_of_two_steps(task, Encoding.SEQUENTIAL, None)
        assert runs_of_two_steps(task, Encoding.SEQUENTIAL, factoring) == plain
        parallel = runs_of_two_steps(task, Encoding.FORALL, factoring)
        assert plain <= parallel <= runs_of_two_steps(task, Encoding.FORALL, None)
        smaller += factoring.members.height < task.num_actions / 2
    assert smaller >= 8


def test_a_full_product_takes_one_box():
    turns = [
        [([6 * d + 2 * v], [6 * d + 2 * v + 1, 6 * d + 2 * ((v + 1) % 3)]) for v in range(3)]
        for d in (0, 1)
    ]
    actions = [(a[0] + b[0], a[1] + b[1], 1) for a, b in itertools.product(*turns)]
    alone = [(needs, effects, 2) for needs, effects in turns[0]]
    task = make_task([True, False, False] * 2, [2], actions + alone)
    factoring = factor(task, Rows.of([[0, 1, 2], [3, 4, 5]]))
    assert factoring.members.sizes.tolist() == [9, 3]
    assert factoring.options.sizes.tolist() == [3, 3]


@pytest.mark.parametrize("strategy", [horizons, pdr])
def test_optima_are_those_of_the_brute_force(strategy, monkeypatch):
    monkeypatch.setattr(tuning, "FACTORED_ACTIONS", 0)
    monkeypatch.setattr(tuning, "FACTORING_GAIN", 0)
    factored = 0
    for seed in range(14):
        objective = [Objective.COST, Objective.LENGTH][seed % 2]
        job = Job.of(dials(seed), Question(max_length=6, objective=objective))
        brute_force.assert_settled_rightly(run_alone(strategy, job))
        factored += job.structure.factoring.options.height > 0
    assert factored >= 10
