"""Conditions and patterns with durative actions."""

import random
from collections import Counter
from decimal import Decimal

import pytest

import satplan
from satplan.options import Query, Settings
from satplan.problem import Problem
from satplan.results import TimedAction
from satplan.solving import solve_problem
from satplan.transforms.temporal.monitors import without_constraints
from tests.support.random_numeric import text
from tests.support.random_temporal import RandomTemporal

DOMAIN = """(define (domain kitchen) (:types pot)
  (:predicates (on ?p - pot) (hot ?p - pot) (cheap) (wiped)) (:functions (gas))
  (:durative-action boil :parameters (?p - pot) :duration (= ?duration 2)
    :condition (at start (not (on ?p)))
    :effect (and (at start (on ?p)) (at start (decrease (gas) 1))
                 (at end (not (on ?p))) (at end (hot ?p))))
  (:durative-action stew :parameters (?p - pot) :duration (= ?duration 5)
    :effect (at end (hot ?p)))
  (:durative-action wipe :duration (= ?duration 3) :effect (at end (wiped))))"""


def kitchen(constraints="", init=""):
    return satplan.load_problem(
        [
            DOMAIN,
            f"""(define (problem two) (:domain kitchen) (:objects a b - pot)
            (:init (= (gas) 2) {init}) (:goal (and (hot a) (hot b)))
            (:constraints {constraints}))""",
        ]
    )


@pytest.mark.parametrize(
    ("options", "status", "makespan"),
    [
        ({"never": "(on a)"}, "optimal", 5),
        ({"never": "(exists (?p - pot) (on ?p))", "deadline": 4}, "no_plan", None),
        ({"sometime": "(wiped)"}, "optimal", 3),
        ({"always": "(hot a)"}, "no_plan", None),
        ({"always": "(>= (gas) 0)"}, "optimal", 2),
        ({"never": "(< (gas) 1)"}, "optimal", 5),
        ({"forbid": "boil(*)"}, "optimal", 5),
        ({"forbid": "b"}, "no_plan", None),
        ({"require": "stew"}, "optimal", 5),
    ],
)
def test_answers(options, status, makespan):
    result = solve_problem(kitchen(), Query(**options), Settings())
    assert (result.status, result.makespan) == (status, makespan)


def test_no_optimum_is_claimed_where_simultaneous_events_were_left_out():
    problem, query = kitchen(), Query(never="(and (on a) (on b))", at_most=2)
    result = solve_problem(problem, query, Settings())
    assert (result.status, result.makespan) == ("feasible", Decimal("4.001"))
    assert "epsilon apart" in result.message
    assert satplan.validate(
        problem, plan="0: (boil a) [2]\n2: (boil b) [2]", never=query.never
    ).valid


def test_a_timed_literal_can_break_a_condition():
    problem = kitchen("(always (not (cheap)))", "(at 9 (cheap))")
    assert solve_problem(problem, Query(), Settings()).status == "unsolvable"
    verdict = satplan.validate(problem, plan="0: (boil a) [2]\n0: (boil b) [2]")
    assert verdict.reason.endswith("timed literal of time 9 breaks (always (not (cheap)))")


def test_validate_names_the_event_and_explain_the_option():
    plan = "0: (boil a) [2]\n0: (boil b) [2]"
    verdict = satplan.validate(kitchen("(sometime-before (hot b) (hot a))"), plan=plan)
    assert (verdict.time, verdict.condition) == (2, "(sometime-before (hot b) (hot a))")
    verdict = satplan.validate(kitchen(), plan=plan, never="on(b)")
    assert verdict.reason == "at time 0, the start of step 2, (boil b), breaks never on(b)"
    assert [r.bound for r in satplan.explain(kitchen(), never="(hot a)", jobs=1).remedies] == [
        "never"
    ]


def test_the_strict_model_has_only_plans_and_the_relaxed_one_has_all():
    kinds = ["always", "sometime", "at-most-once", "sometime-before", "sometime-after"]
    seen = Counter()
    for seed in range(40):
        task, rng = RandomTemporal(seed), random.Random(seed)
        if not (plan := [TimedAction(*each) for each in task.best_plan() or ()]):
            continue
        for kind in rng.choices(kinds, [3, 2, 1, 1, 1], k=12):
            parts = [task._condition() for _ in range(1 + kind.startswith("sometime-"))]
            domain, problem = task.texts
            written = satplan.load_problem(
                [domain, f"{problem[:-1]} (:constraints {text((kind, *parts))}))"]
            )
            strict, relaxed = without_constraints(written.model)
            verdicts = [
                Problem(model).replay_timed(plan, Decimal(1)).valid
                for model in (strict, written.model, relaxed or strict)
            ]
            assert verdicts == sorted(verdicts), (seed, kind, parts)
            seen[relaxed is None, *verdicts[:2]] += 1
    assert min(seen[is_exact, ok, ok] for is_exact in (True, False) for ok in (True, False)) > 10
