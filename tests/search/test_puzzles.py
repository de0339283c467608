"""Parity, search from both ends, and invariants over conditional effects."""

from collections import Counter
from itertools import combinations, product
from math import inf

import numpy as np
import pytest

import satplan
from satplan import tuning
from satplan.analysis.copies import FALSE, TRUE, next_values
from satplan.analysis.mutexes import always_one_true
from satplan.analysis.structure import Structure
from satplan.options import Objective, Strategy
from satplan.runtime.scheduler import finish
from satplan.strategies import implementation
from satplan.strategies.job import Job
from satplan.task import holds
from satplan.task.question import Question
from satplan.transforms.reversal import reversed_task
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.invariants import Invariants
from satplan.verify.provers import Obligation
from tests.support.brute_force import assert_is_plan, best_value
from tests.support.puzzles import lights_out, pancakes, random_puzzle
from tests.support.random_tasks import make_task, random_question, random_task

TASKS = [*map(random_puzzle, range(250)), *(random_task(seed, True) for seed in range(50))]


def reachable(task):
    """The least cost of each state."""
    costs, pending = {task.initial_state(): 0}, [task.initial_state()]
    for state in pending:
        for action in range(task.num_actions):
            if task.is_applicable(action, state):
                new, cost = task.successor(action, state), costs[state] + task.costs[action]
                if cost < costs.get(new, inf):
                    costs[new] = cost
                    pending.append(new)
    return costs


def least_cost(task):
    return min((c for state, c in reachable(task).items() if task.is_goal(state)), default=None)


def test_invariants_hold_in_every_state_and_the_checker_can_prove_them():
    whole_groups = 0
    for task in TASKS:
        structure, states = Structure(task), reachable(task)
        groups = structure.mutex_groups
        whole = always_one_true(task, groups)
        whole_groups += whole.sum()
        for state in states:
            assert not any(holds(pair, state) for pair in structure.mutex_pairs.tolist())
            for group, is_whole in zip(groups.lists(), whole, strict=True):
                assert is_whole <= len(state.intersection(group)) <= 1
        Invariants(task).with_proved(Obligation(task, None).unproved, Audit())
    assert whole_groups > 150


def test_the_checker_proves_no_false_invariant():
    refused = 0
    for seed, task in enumerate(TASKS[:150]):
        known = Obligation(task, None).invariants.exclusions
        pairs = {
            p
            for s in reachable(task)
            for p in combinations([2 * f + (f not in s) for f in range(9)], 2)
        }
        for one, other in np.random.default_rng(seed).choice(sorted(pairs), 5):
            claimed = known.beside(known.marked(np.arange(known.height) == one, other))
            with pytest.raises(Exception, match="induction"):
                Invariants(task).with_proved(claimed, Audit())
            refused += 1
    assert refused == 750


def test_next_values_are_those_of_the_successor():
    for task in TASKS:
        for state, action in product(list(reachable(task))[:5], range(task.num_actions)):
            after = task.successor(action, state)
            known = {fact: fact in state for fact in range(action % 3, task.num_facts, 3)}
            values = next_values(task, action, known)
            for fluent in range(task.num_fluents):
                if (new := values.get(fluent, 2 * fluent)) is not None:
                    expected = new == TRUE if new in (TRUE, FALSE) else holds([new], state)
                    assert (fluent in after) == expected


def test_each_backward_step_undoes_a_forward_one():
    reversible = 0
    for task in TASKS[:250]:
        if (reverse := finish(reversed_task(Structure(task)))) is not None:
            reversible += 1
            assert task.is_goal(reverse.initial_state())
            assert least_cost(reverse) == least_cost(task)
            for state, action in product(reachable(reverse), range(task.num_actions)):
                if reverse.is_applicable(action, state):
                    before = reverse.successor(action, state)
                    assert task.is_applicable(action, before)
                    assert task.successor(action, before) == state
    assert reversible > 100


@pytest.mark.parametrize("strategy", [Strategy.PARITY, Strategy.BIDIRECTIONAL])
def test_what_is_posted_agrees_with_the_brute_force(strategy):
    run, settled = implementation(strategy), Counter()
    for seed, task in enumerate(TASKS):
        bounded = random_question(seed)
        for question in [Question(), bounded][: 1 + (bounded.max_length is not None)]:
            if (job := Job.of(task, question)).features not in run.supports:
                continue
            list(run(job))
            best = best_value(task, question) if question is bounded else least_cost(task)
            gap = job.gap
            assert best is None or gap.lower_bound <= best
            if gap.incumbent:
                assert_is_plan(task, question, gap.incumbent.plan)
            if gap.is_settled:
                assert (gap.incumbent and gap.incumbent.value) == best
                settled[best is None] += 1
    assert min(settled[True], settled[False]) > 30


@pytest.mark.parametrize(
    ("source", "options", "status", "length"),
    [
        (lights_out(5, lambda _: True), {}, "optimal", 15),
        (lights_out(9, lambda _: True), {}, "optimal", 25),
        (lights_out(5, lambda cell: cell == (0, 0)), {}, "unsolvable", None),
        (lights_out(5, lambda _: True), {"exactly": 16}, "no_plan", None),
        (
            lights_out(5, lambda _: True),
            {"at_most": 14, "objective": Objective.NONE},
            "no_plan",
            None,
        ),
        (pancakes([0, 4, 7, 2, 5, 8, 3, 6, 9, 1]), {}, "optimal", 11),
    ],
    ids=range(6),
)
def test_classics(source, options, status, length):
    result = satplan.solve(source, **options)
    assert (result.status, result.length) == (status, length)


@pytest.mark.parametrize(("freedom", "bound"), [(2, 0), (3, 1)])
def test_parity_bounds_the_cost_only_after_seeing_every_solution(monkeypatch, freedom, bound):
    monkeypatch.setattr(tuning, "PARITY_FREEDOM", freedom)
    toggles = [(action, [lit], lit ^ 1) for action in range(4) for lit in (0, 1)]
    task = make_task([False], [0], [([], [], cost) for cost in (5, 5, 5, 1)], toggles)
    list(implementation(Strategy.PARITY)(job := Job.of(task, Question())))
    assert job.gap.lower_bound == bound


def test_each_pancake_is_a_variable():
    structure = Structure(satplan.load_problem(pancakes([2, 0, 3, 1, 4])).task)
    assert structure.variables.sizes.tolist() == [5] * 5
    assert structure.exactly_one.all()
