"""Goals that stay out of reach among endlessly many states."""

import pytest

from satplan.analysis.numeric.induction import goal_is_out_of_reach
from satplan.frontends.load import load_problem
from satplan.options import Objective, Settings
from satplan.portfolio.settle import solve_task
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from satplan.task.ranges import ranges_of
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks, task_of

COPY = [("()", "(increase (x) 1)"), ("()", "(assign (y) (x))")]
HALVE = [("()", "(scale-down (x) 2)")]
SQUARE = [("()", "(scale-up (x) (x))")]
CHASE = [("()", "(increase (x) 2)"), ("()", "(when (< (y) (x)) (increase (y) 1))")]
STRIDE = [("()", "(increase (x) 6)"), ("()", "(and (decrease (x) 4) (decrease (y) 5))")]
WIPE = [("()", "(assign (x) 0)"), *HALVE]
LIMITS = [
    (COPY, "(> (y) (x))", "(>= (y) (x))"),
    (HALVE, "(<= (x) 0)", "(<= (x) 0.001)"),
    (SQUARE, "(< (x) 0)", "(> (x) 99)"),
    (CHASE, "(> (y) (x))", "(>= (y) (x))"),
    (STRIDE, "(= (+ (x) (y)) 4)", "(= (+ (x) (y)) 5)"),
    (STRIDE, "(= (x) 7)", "(and (>= (x) 7) (<= (x) 8))"),
    (STRIDE, "(or (= (x) 7) (> (y) 0))", "(or (= (x) 7) (< (y) 0))"),
    (WIPE, "(< (x) 0)", "(<= (x) 0)"),
]


@pytest.mark.parametrize(("actions", "never", "sometime"), LIMITS)
def test_the_limit_is_exact(actions, never, sometime):
    for goal in (never, sometime):
        task = task_of("xy", actions, [2, 0], goal)
        assert goal_is_out_of_reach(task, ranges_of(task)) == (goal is never)


@pytest.mark.parametrize("start", [0, 1])
def test_a_fact_is_out_of_reach_if_what_its_achievers_need_is(start):
    domain = """(define (domain d) (:predicates (key) (done)) (:functions (x))
      (:action up :effect (increase (x) 2)) (:action down :effect (decrease (x) 2))
      (:action take :precondition (= (x) 8) :effect (key))
      (:action finish :precondition (key) :effect (done)))"""
    problem = f"(define (problem p) (:domain d) (:init (= (x) {start})) (:goal (done)))"
    task = load_problem((domain, problem)).task
    assert goal_is_out_of_reach(task, ranges_of(task)) == bool(start)


@pytest.mark.parametrize("strategy", ["astar", "geometric-horizons"])
def test_each_engine_ends(strategy):
    task = task_of("xy", COPY, [2, 0], "(> (y) (x))")
    gap = solve_task(task, Question(objective=Objective.NONE), Settings(strategy=strategy))
    assert gap.incumbent is None


def test_a_range_follows_the_variables_that_an_effects_condition_reads():
    sink = [("()", "(and (decrease (y) 1) (when (<= (+ (x) (y)) 0) (assign (x) 1)))")]
    for functions, start in (("xy", [2, 3]), ("yx", [3, 2])):
        task = task_of(functions, sink, start, "(<= (x) 1)")
        assert not goal_is_out_of_reach(task, ranges_of(task))


def test_no_task_with_a_plan_is_refuted():
    refuted = 0
    for seed, task in random_numeric_tasks(300, CLASSICAL | NUMERIC):
        if goal_is_out_of_reach(task, ranges_of(task)):
            assert brute_force.best_value(task, Question(max_length=5)) is None, seed
            refuted += 1
    assert refuted > 3
