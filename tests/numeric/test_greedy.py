"""Greedy search with numbers, against a brute force and on problems that need its shortcuts."""

from itertools import islice

import numpy as np
import pytest

from satplan.frontends.load import load_problem
from satplan.options import Objective
from satplan.runtime.native import compiling_at_once
from satplan.search.driver import EXPANDED, Ending
from satplan.search.numeric.greedy import NumericGreedySearch
from satplan.search.simulation import is_plan
from satplan.strategies.gap import INFINITY
from satplan.strategies.job import Job
from satplan.strategies.numeric import greedy as strategies
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from satplan.task.resources import resource_directions
from tests.support.random_numeric import random_numeric_tasks, task_of

STRATEGIES = [strategies.greedy, strategies.lookahead]


@pytest.fixture(autouse=True)
def _steady_slices(monkeypatch):
    monkeypatch.setattr(NumericGreedySearch, "run_for", lambda search, _: search.run(500))
    with compiling_at_once():
        yield


def run(strategy, task, question, turns=50):
    job = Job.of(task, question)
    list(islice(strategy(job), turns))
    if job.gap.incumbent:
        assert is_plan(task, job.gap.incumbent.plan)
    return job.gap


def is_solvable(task, most_states=150):
    """None if there are too many states to tell."""
    states = [task.initial_state()]
    for state in states:
        if task.is_goal(state):
            return True
        legal = [a for a in range(task.num_actions) if task.is_applicable(a, state)]
        states += {task.successor(a, state) for a in legal} - set(states)
        if len(states) > most_states:
            return None
    return False


def costs_within(task, longest):
    runs = [(task.initial_state(), 0, 0)]
    for state, length, cost in runs:
        for a in range(task.num_actions if length < longest else 0):
            if task.is_applicable(a, state):
                runs.append((task.successor(a, state), length + 1, cost + task.step_cost(a, state)))
    return [cost for state, _, cost in runs if task.is_goal(state)]


def test_finds_a_plan_or_proves_that_there_is_none():
    found = denied = 0
    for seed, task in random_numeric_tasks(150, CLASSICAL | NUMERIC, bounded=True):
        if (expected := is_solvable(task)) is not None:
            gap = run(STRATEGIES[seed % 2], task, Question(objective=Objective.NONE))
            assert bool(gap.incumbent) == expected, seed
            found, denied = found + expected, denied + gap.bound.unsolvable
    assert found > 60
    assert denied > 15


def test_goes_on_to_the_cheapest_plan_within_a_bound():
    proved = 0
    for seed, task in random_numeric_tasks(100, CLASSICAL | NUMERIC):
        best = min(costs_within(task, 4), default=INFINITY)
        gap = run(STRATEGIES[seed % 2], task, Question(max_length=4, objective=Objective.COST))
        assert gap.lower_bound <= best <= gap.upper_bound, seed
        proved += gap.is_settled
    assert proved > 90


SHORTCUTS = {
    "a long way": ("x", [("(and)", "(increase (x) 1)"), ("(and)", "(decrease (x) 1)")], [0]),
    "a speed to gain first": (
        "xv",
        [("(and)", "(increase (x) (v))"), ("(< (v) 3)", "(increase (v) 1)")],
        [0, -2],
    ),
    "a supply to make first": (
        "xy",
        [("(>= (y) 2)", "(and (increase (x) 1) (decrease (y) 2))"), ("(and)", "(increase (y) 1)")],
        [0, 0],
    ),
    "fractions": ("x", [("(and)", "(scale-up (x) 1.1)")], [1]),
}


@pytest.mark.parametrize("serves_all_goals", [False, True])
@pytest.mark.parametrize("name", SHORTCUTS)
def test_long_plans_take_few_expansions(name, serves_all_goals):
    task = task_of(*SHORTCUTS[name], "(>= (* (x) 2) 2000)")
    search = NumericGreedySearch(task, serves_all_goals, np.ones(task.num_actions, np.int64))
    search.run(1000)
    assert search.ending is Ending.FOUND
    assert is_plan(task, search.plan)
    assert search.registers[EXPANDED] < 20 < len(search.plan)


def test_random_walks_merge_tiles_where_the_estimate_is_no_guide():
    tiles = [2, 8, 4, 0, 16, 2, 8, 16, 8, 32, 0, 64, 32, 0, 32, 32]
    cells = {divmod(i, 4): f"({name})" for i, name in enumerate("abcdefghijklmnop")}
    slides = [
        (
            f"(and (> {a} 0) (or (= {b} 0) (= {a} {b})))",
            f"(and (assign {a} 0) (when (= {b} 0) (assign {b} {a}))"
            f" (when (= {b} {a}) (scale-up {b} 2)))",
        )
        for (x, y), a in cells.items()
        for (u, v), b in cells.items()
        if abs(x - u) + abs(y - v) == 1
    ]
    task = task_of("abcdefghijklmnop", slides, tiles, "(= (a) 256)")
    search = NumericGreedySearch(task, True, np.ones(task.num_actions, np.int64))
    search.run(50_000)
    assert search.ending is Ending.FOUND
    assert is_plan(task, search.plan)


def test_a_product_is_approached_by_what_it_gains():
    steps = [("(and)", f"({way} ({v}) 1)") for v in "xy" for way in ("increase", "decrease")]
    task = task_of("xy", steps, [1, 1], "(and (>= (* (x) (y)) 5000) (<= (x) 80))")
    assert run(strategies.greedy, task, Question(objective=Objective.NONE), 1).incumbent


def test_rounded_numbers_give_neither_a_plan_nor_a_proof():
    steps = [("(< (n) 3)", "(and (scale-down (x) 7000) (increase (n) 1))")]
    for goal in ("(<= (x) 0)", "(and (> (x) 0) (>= (n) 3))"):
        task = task_of("xn", steps, [1, 0], goal)
        assert not run(strategies.greedy, task, Question(objective=Objective.NONE)).is_settled


def test_resources_are_the_variables_of_which_more_or_less_never_hurts():
    actions = [
        (
            "(and (>= (f) 1) (<= (l) 5))",
            "(and (decrease (f) 1) (increase (l) 1) (increase (x) (v)))",
        ),
        ("(>= (v) 0)", "(and (assign (f) 9) (increase (v) 1))"),
    ]
    task = task_of("flxv", actions, [1, 0, 0, 0], "(= (x) 7)")
    names = [variable.name for variable in task.numbers.variables]
    directions = dict(zip(names, resource_directions(task, False).tolist(), strict=True))
    assert directions == {"(f)": 1, "(l)": -1, "(x)": 0, "(v)": 0}


def test_minding_stocks_finds_the_thrifty_route_at_once():
    """From each place, a leap is the quickest way on, but only walking leaves enough fuel."""
    places = range(30)
    moves = "".join(
        f"(:action m{a}-{b} :parameters () :precondition (and (p{a}) (>= (fuel) {use}))"
        f" :effect (and (not (p{a})) (p{b}) (decrease (fuel) {use})))"
        for a in places
        for b, use in ((a + 1, 1), (a + 3, 20))
        if b in places
    )
    facts = "".join(f"(p{a})" for a in places)
    task = load_problem(
        (
            f"(define (domain d) (:predicates {facts}) (:functions (fuel)) {moves})",
            "(define (problem p) (:domain d) (:init (p0) (= (fuel) 30)) (:goal (p29)))",
        )
    ).task
    search = NumericGreedySearch(task, False, np.ones(task.num_actions, np.int64))
    search.run(2)
    assert len(search.plan) == 29
