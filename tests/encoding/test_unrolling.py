import itertools

import numpy as np
import pytest

from satplan.analysis.structure import Structure
from satplan.encoding.unrolling import Unrolling
from satplan.options import Encoding
from satplan.solvers import new_solver
from satplan.task.interference import split_into_steps
from tests.support.random_tasks import random_task


def models(solver, unrolling):
    """Each choice of actions, as its steps."""
    actions = np.concatenate(unrolling.actions)
    while solver.solve():
        yield [
            unrolling.plan(solver.values, t + 1)[len(unrolling.plan(solver.values, t)) :]
            for t in range(unrolling.horizon)
        ]
        solver.add_clause(np.where(solver.values(actions), -actions, actions))


def steps_from(task, state, largest):
    applicable = [a for a in range(task.num_actions) if task.is_applicable(a, state)]
    for size in range(largest + 1):
        yield from itertools.combinations(applicable, size)


@pytest.mark.parametrize("encoding", [Encoding.SEQUENTIAL, Encoding.FORALL, Encoding.EXISTS])
def test_each_model_is_a_run_of_the_task(encoding):
    for seed in range(60):
        task, solver = random_task(seed), new_solver("sat")
        unrolling = Unrolling(solver, task, Structure(task), encoding)
        unrolling.extend_to(2)
        for _ in itertools.islice(models(solver, unrolling), 25):
            plan = unrolling.plan(solver.values)
            states = task.trajectory(plan)
            assert len(states) == len(plan) + 1
            assert states[-1] == set(np.flatnonzero(solver.values(unrolling.states[-1])))


def test_a_forall_step_is_exactly_a_step_without_interference():
    for seed in range(120):
        task, solver = random_task(seed), new_solver("sat")
        unrolling = Unrolling(solver, task, Structure(task), Encoding.FORALL)
        unrolling.extend()
        expected = {
            step
            for step in steps_from(task, task.initial_state(), task.num_actions)
            if len(task.trajectory(step)) > len(step) and len(split_into_steps(task, step)) <= 1
        }
        assert {tuple(steps[0]) for steps in models(solver, unrolling)} == expected
