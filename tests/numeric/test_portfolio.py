"""Numeric tasks through the portfolio, against the brute force."""

from dataclasses import replace
from fractions import Fraction

import pytest

from satplan import InputError, tuning
from satplan.options import Query, Settings
from satplan.portfolio.settle import settle
from satplan.runtime import counters
from satplan.solving import solve_problem
from satplan.strategies.gap import Gap
from satplan.task.features import CLASSICAL, NUMERIC
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.numeric.relevance import drop_irrelevant_numbers
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks, random_problem, task_of
from tests.support.random_tasks import random_question


def bounded_question(seed):
    question = random_question(seed)
    return question if question.max_length is not None else replace(question, max_length=4)


@pytest.mark.parametrize("engine", ["auto", "astar", "cpsat", "sat"])
def test_each_engine_agrees_with_the_brute_force_over_fractions(engine):
    answered = 0
    for seed in range(60):
        sample, exactly = random_problem(seed), 3 if seed % 3 == 0 else None
        costs = [c for plan, c in sample.plans(4).items() if exactly in (None, len(plan))]
        try:
            result = solve_problem(sample.problem, Query(exactly, at_most=4), Settings(engine))
        except InputError:
            assert engine in ("sat", "cpsat"), seed
            continue
        if engine == "cpsat" and "past the limit" in (result.message or ""):
            assert result.status == "feasible", seed
            continue
        answered += 1
        assert result.status == ("optimal" if costs else "no_plan"), seed
        assert (result.cost if result.cost is None else Fraction(result.cost)) == sample.best(
            costs
        ), seed
    assert answered > 40


def test_rational_search_settles_bounded_questions():
    for seed, task in random_numeric_tasks(300, CLASSICAL | NUMERIC):
        gap = Gap(task, bounded_question(seed))
        settle(gap, Settings(strategy="rational"))
        brute_force.assert_settled_rightly(gap)


def test_exact_search_drops_the_states_that_are_poorer_in_all(monkeypatch):
    monkeypatch.setattr(tuning, "SLICE", 3600)  # or the greedy search's turns are counted too
    actions = [
        ("()", "(and (increase (c) 10) (increase (d) 1) (scale-up (b) 1.05))"),
        ("(>= (c) 10)", "(and (increase (b) (c)) (assign (c) 0))"),
        ("(> (b) 0)", "(and (increase (c) (b)) (assign (b) 0))"),
    ]
    gap = Gap(task_of("cbd", actions, [20, 0, 0], "(and (>= (c) 160) (<= (d) 11))"), Question())
    counters.clear()
    settle(gap, Settings(strategy="rational"))
    assert gap.is_settled
    assert gap.incumbent.value == 14  # as breadth-first search finds, among many more states
    assert counters["expansions"] < 4000


def test_dropping_what_is_irrelevant_keeps_the_optimum():
    smaller = 0
    for seed, task in random_numeric_tasks(300, drop_irrelevant_numbers.supports):
        result = drop_irrelevant_numbers(Transformed.of(task))
        smaller += result.task.num_actions < task.num_actions
        question = Question(max_length=4)
        best = brute_force.best_value(task, question)
        assert brute_force.best_value(result.task, question) == best, seed
        for plan in brute_force.plans(result.task, Question(max_length=3)):
            brute_force.assert_is_plan(task, question, result.plan_back(plan))
    assert smaller > 50


def test_every_plan_is_one_of_the_boolean_part():
    for _, task in random_numeric_tasks(100, CLASSICAL | NUMERIC):
        part = Transformed.of(task).structure.boolean.task
        assert part.features in CLASSICAL
        for plan in brute_force.plans(task, Question(max_length=3)):
            brute_force.assert_is_plan(part, Question(), plan)


@pytest.mark.parametrize("engine", ["astar", "cpsat"])
def test_a_number_past_the_limit_hides_no_proof(engine):
    gap = Gap(task_of("x", [("()", "(scale-up (x) (x))")], [2], "(< (x) 0)"), Question())
    settle(gap, Settings(engine=engine, jobs=1))
    assert gap.is_settled
    assert gap.incumbent is None
