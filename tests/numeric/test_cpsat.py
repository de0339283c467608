"""The step-indexed encodings of numeric tasks, against the brute force."""

import random
from collections import Counter
from dataclasses import replace
from itertools import islice, product

import pytest

from satplan.encoding.numeric.actions import NumericActions
from satplan.encoding.numeric.pattern import PatternRun
from satplan.frontends.load import load_problem
from satplan.options import Encoding, Objective, Query, Settings
from satplan.solvers.cpsat import CpSat
from satplan.solvers.solver import BeyondSolver
from satplan.solving import solve_problem
from satplan.strategies.job import Job
from satplan.strategies.numeric.horizons import horizons
from satplan.strategies.numeric.patterns import geometric_horizons, goal_agenda
from satplan.task.features import CLASSICAL, LINEAR, NUMERIC
from satplan.task.question import Question
from satplan.task.ranges import ranges_of
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_question


def legal_runs(task, pattern, limits):
    for counts in product(*(range(limit + 1) for limit in limits)):
        plan = [a for a, count in zip(pattern, counts, strict=True) for _ in range(count)]
        if len(states := task.trajectory(plan)) > len(plan):
            yield tuple(plan), states[-1]


def test_the_models_of_a_pattern_are_its_legal_runs():
    seen = Counter()
    for seed, task in random_numeric_tasks(150, CLASSICAL | NUMERIC):
        if not task.num_actions:
            continue
        actions, solver = NumericActions(task, ranges_of(task)), CpSat()
        pattern = random.Random(seed).choices(range(task.num_actions), k=3)
        run = PatternRun(solver, actions)
        arithmetic, found = run.arithmetic, {}
        try:
            for action in pattern:
                run.append(action, 3)
            facts = [run.holds(2 * fact) for fact in range(task.num_facts)]
        except BeyondSolver:
            continue
        while solver.solve():
            plan = tuple(run.plan())
            true = {fact for fact, holds in enumerate(solver.values(facts)) if holds}
            found[plan] = true, tuple(map(arithmetic.value, run.values)), arithmetic.value(run.cost)
            chosen = [(count, arithmetic.value(count)) for _, count in run.counts]
            solver.add_clause([-arithmetic.is_zero(count | {1: -n}) for count, n in chosen])
        limits = [3 if actions.action(a).may_repeat else 1 for a in pattern]
        assert found == {
            plan: (set(end), getattr(end, "values", ()), task.plan_cost(plan))
            for plan, end in legal_runs(task, pattern, limits)
        }, seed
        seen.update(tasks=1, repeating=max(map(len, found)) > 3)
    assert seen["tasks"] > 120 and seen["repeating"] > 20


def run_alone(strategy, task, question, encoding=Encoding.AUTO):
    job = Job.of(task, question, encoding)
    for _ in strategy(job):
        if job.gap.is_settled:
            break
    return job.gap


def test_horizons_settle_bounded_questions():
    declined = 0
    for seed, task in random_numeric_tasks(200, CLASSICAL | NUMERIC):
        question = random_question(seed)
        if question.max_length is None:
            question = replace(question, max_length=4)
        gap = run_alone(horizons, task, question, list(Encoding)[seed % len(Encoding)])
        if gap.is_settled:
            brute_force.assert_settled_rightly(gap)
        declined += not gap.is_settled
    assert declined < 10


def has_few_states(task):
    states = {task.initial_state()}
    for _ in range(12):
        moves = product(range(task.num_actions), states)
        states |= {task.successor(a, s) for a, s in moves if task.is_applicable(a, s)}
        if len(states) > 12:
            return False
    return True


def test_horizons_exhaust_few_states():
    without_plan = 0
    objectives = Objective.COST, Objective.LENGTH, Objective.STEPS, Objective.NONE
    for seed, task in random_numeric_tasks(80, CLASSICAL | LINEAR, "simple", bounded=True):
        if not has_few_states(task):
            continue
        gap = run_alone(horizons, task, Question(objective=objectives[seed % 4]))
        brute_force.assert_settled_rightly(gap)
        without_plan += gap.incumbent is None
    assert without_plan > 10


@pytest.mark.parametrize("strategy", [geometric_horizons, goal_agenda])
def test_patterns_find_a_plan_and_claim_nothing(strategy):
    any_plan, solvable = Question(objective=Objective.NONE), 0
    for _, task in random_numeric_tasks(60, CLASSICAL | NUMERIC):
        if brute_force.best_value(task, replace(any_plan, max_length=4)) is not None:
            gap = run_alone(strategy, task, any_plan)
            brute_force.assert_is_plan(task, any_plan, gap.incumbent.plan)
            assert gap.lower_bound == 0
            solvable += 1
    assert solvable > 15


def task_of(actions, goal, init="(= (x) 0) (= (y) 0)", metric=""):
    text = f"""(define (domain d) (:requirements :adl :fluents :derived-predicates)
      (:predicates (p) (q) (done)) (:functions (x) (y) (total-cost)) {actions})
      (define (problem one) (:domain d)
      (:init {init} (= (total-cost) 0)) (:goal {goal}) {metric})"""
    return load_problem(text).task


ANY_PLAN = Question(objective=Objective.NONE)


@pytest.mark.parametrize("strategy", [geometric_horizons, goal_agenda])
def test_thousands_of_repeats_of_an_effect_that_reads_a_variable(strategy):
    task = task_of(
        """(:action speed-up :precondition (< (y) 3) :effect (increase (y) 1))
           (:action go :precondition (< (x) 9000) :effect (increase (x) (y)))""",
        "(>= (x) 9000)",
    )
    plan = run_alone(strategy, task, ANY_PLAN).incumbent.plan
    brute_force.assert_is_plan(task, ANY_PLAN, plan)
    assert len(plan) >= 3003


@pytest.mark.parametrize("strategy", [geometric_horizons, goal_agenda, horizons])
@pytest.mark.parametrize("gap", ["(not (= (x) 2))", "(> (* (- (x) 2) (- (x) 2)) 0)"])
def test_repeats_do_not_pass_through_a_gap_in_a_condition(strategy, gap):
    task = task_of(
        f"""(:action step :precondition {gap} :effect (increase (x) 1))
            (:action wind :effect (increase (y) 1))
            (:action jump :precondition (and (= (x) 2) (>= (y) 2)) :effect (increase (x) 1))""",
        "(= (x) 4)",
    )
    brute_force.assert_is_plan(task, ANY_PLAN, run_alone(strategy, task, ANY_PLAN).incumbent.plan)


@pytest.mark.parametrize("strategy", [geometric_horizons, goal_agenda, horizons])
def test_rules_over_comparisons_do_not_support_themselves(strategy):
    task = task_of(
        """(:derived (p) (or (q) (>= (x) 3))) (:derived (q) (or (p) (>= (x) 9)))
           (:action up :effect (increase (x) 1))
           (:action finish :precondition (q) :effect (done))""",
        "(and (done) (<= (x) 3))",
    )
    brute_force.assert_is_plan(task, ANY_PLAN, run_alone(strategy, task, ANY_PLAN).incumbent.plan)


def test_free_actions_neither_hide_a_cheaper_plan_nor_run_for_ever():
    task = task_of(
        """(:action up :precondition (< (x) 10) :effect (increase (x) 1))
           (:action down :precondition (and (> (x) 0) (< (x) 11)) :effect (decrease (x) 1))
           (:action pay :precondition (not (done))
             :effect (and (done) (increase (total-cost) (- 12 (x)))))""",
        "(done)",
        metric="(:metric minimize (total-cost))",
    )
    gap = run_alone(horizons, task, Question())
    assert gap.is_settled and task.written_cost(gap.incumbent.value) == 2


def test_horizons_claim_nothing_past_the_solvers_numbers():
    task = task_of(
        "(:action grow :effect (assign (x) (* 1000000 (x))))",
        f"(>= (x) {10**30})",
        "(= (x) 1) (= (y) 0)",
    )
    gap = run_alone(horizons, task, Question())
    assert not gap.is_settled and gap.lower_bound <= 5


def test_patterns_first_ask_whether_any_counts_fit(monkeypatch):
    monkeypatch.setattr("satplan.tuning.REFUTING_SECONDS", 100)
    actions = "".join(
        f"(:action a{i} :parameters () :effect (and (increase (x) {x}) (increase (y) {y})))"
        for i, (x, y) in enumerate([(1, 1), (1, -1), (-2, 0)])
    )
    job = Job.of(task_of(actions, "(and (= (x) 3) (= (y) 0))"), ANY_PLAN)
    list(islice(geometric_horizons(job), 20))
    assert job.gap.bound.unsolvable


def test_forbidding_the_only_action_leaves_no_cost_that_may_fall():
    domain = "(define (domain d) (:functions (x)) (:action earn :effect (increase (x) 4)))"
    problem = (
        "(define (problem p) (:domain d) (:init (= (x) 2)) (:goal (and)) (:metric maximize (x)))"
    )
    query = Query(forbid=["(earn)"])
    result = solve_problem(load_problem([domain, problem]), query, Settings("cpsat"))
    assert (result.status, result.cost) == ("optimal", 2)
