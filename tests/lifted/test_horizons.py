"""The lifted encoding, against the brute force and the ground engines."""

import pytest

from satplan.encoding import lifted
from satplan.frontends.load import load_problem
from satplan.options import Engine, Objective, Query, Settings, Strategy
from satplan.solving import solve_problem
from tests.support.random_lifted import layers, random_problem

SEEDS = range(30)
LIFTED = Settings(strategy=Strategy.LIFTED_HORIZONS)


def test_every_length_is_decided_as_by_the_brute_force():
    answers = set()
    for seed in SEEDS:
        problem = random_problem(seed)
        has_plan = [any(map(problem.task.is_goal, layer)) for layer in layers(problem.task, 4, 60)]
        for length, expected in enumerate(has_plan):
            result = solve_problem(problem, Query(exactly=length), LIFTED)
            assert result.status == ("optimal" if expected else "no_plan"), (seed, length)
            assert result.length == (length if expected else None)
            answers.add((length, expected))
        longest = len(has_plan) - 1
        shortest = has_plan.index(True) if any(has_plan) else None
        result = solve_problem(problem, Query(at_most=longest, objective=Objective.LENGTH), LIFTED)
        assert (result.length, result.lower_bound) == (shortest, shortest), seed
        result = solve_problem(problem, Query(at_most=longest, objective=Objective.NONE), LIFTED)
        assert result.status == ("no_plan" if shortest is None else "feasible"), seed
    assert answers >= {(length, expected) for length in range(4) for expected in (False, True)}


@pytest.mark.parametrize("costs", [(2.5,), (2, 3, 7), (0, 1)])
def test_a_plan_is_called_cheapest_only_if_it_is(costs):
    statuses = set()
    for seed in SEEDS[::3]:
        problem, query = random_problem(seed + 1, costs=costs), Query(at_most=3)
        ours = solve_problem(problem, query, LIFTED)
        theirs = solve_problem(problem, query, Settings(Engine.ASTAR))
        if ours.status == "feasible":
            assert ours.lower_bound <= theirs.cost <= ours.cost, seed
        else:
            assert (ours.status, ours.cost) == (theirs.status, theirs.cost), seed
        statuses.add(ours.status)
    assert ("feasible" in statuses) == (len(costs) > 1)


def test_a_plan_is_found_between_two_horizons_though_it_cannot_be_padded():
    road = " ".join(f"(next p{i} p{i + 1})" for i in range(9))
    problem = load_problem(f"""
        (define (domain road) (:predicates (at ?a) (next ?a ?b))
          (:action go :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b))
            :effect (and (not (at ?a)) (at ?b))))
        (define (problem p) (:domain road) (:objects {" ".join(f"p{i}" for i in range(10))})
          (:init (at p0) {road}) (:goal (at p9)))""")
    result = solve_problem(problem, Query(at_most=40, objective=Objective.NONE), LIFTED)
    assert result.length == 9
    assert 9 not in [attempt.horizon for attempt in result.attempts]


@pytest.mark.parametrize(("limit", "length"), [(lifted.MAX_STEP_CLAUSES, 10**9), (10, 2)])
def test_a_formula_past_the_limit_settles_nothing(monkeypatch, limit, length):
    monkeypatch.setattr(lifted, "MAX_STEP_CLAUSES", limit)
    result = solve_problem(random_problem(1), Query(exactly=length), LIFTED)
    assert result.status == "unknown"
    assert result.message == "lifted-horizons ended without settling the question"


@pytest.mark.parametrize(
    ("start", "kind", "length"), [("", "box", 8), ("(heavy b39)", "box", 7), ("", "crate", 7)]
)
def test_enough_interchangeable_objects_are_kept_and_every_other(start, kind, length):
    """Each step uses up two boxes. Only the last box can be heavy or a crate, and save a step."""
    steps = " ".join(f"(next n{i} n{i + 1})" for i in range(8))
    problem = load_problem(f"""
        (define (domain boxes) (:types crate - box box level) (:constants n0 n2 - level)
          (:predicates (used ?b - box) (heavy ?b - box) (at ?n - level) (next ?m ?n - level))
          (:action climb :parameters (?a ?b - box ?m ?n - level)
            :precondition (and (at ?m) (next ?m ?n) (not (used ?a)) (not (used ?b)) (not (= ?a ?b)))
            :effect (and (used ?a) (used ?b) (at ?n)))
          (:action leap :parameters (?a - box) :precondition (heavy ?a) :effect (at n2))
          (:action vault :parameters (?a - crate) :effect (at n2)))
        (define (problem p) (:domain boxes)
          (:objects {" ".join(f"b{i}" for i in range(39))} - box b39 - {kind}
            n1 n3 n4 n5 n6 n7 n8 - level)
          (:init (at n0) {steps} {start}) (:goal (at n8)))""")
    result = solve_problem(problem, Query(objective=Objective.LENGTH), LIFTED)
    assert (result.status, result.length) == ("optimal", length)


def test_a_plan_may_use_a_new_object_for_every_parameter():
    problem = load_problem(f"""
        (define (domain boxes) (:predicates (used ?b))
          (:action use :parameters (?a ?b)
            :precondition (and (not (used ?a)) (not (used ?b)) (not (= ?a ?b)))
            :effect (and (used ?a) (used ?b))))
        (define (problem p) (:domain boxes) (:objects {" ".join(f"b{i}" for i in range(40))})
          (:init)
          (:goal (exists (?c ?d) (and (not (used ?c)) (not (used ?d)) (not (= ?c ?d))))))""")
    assert solve_problem(problem, Query(exactly=3), LIFTED).length == 3


@pytest.mark.parametrize("engine", [Engine.SAT, Engine.CPSAT])
@pytest.mark.parametrize(("goal", "length"), [("(at a)", 1), ("(not (at a))", None)])
def test_an_add_wins_over_a_delete(engine, goal, length):
    problem = load_problem(f"""
        (define (domain still) (:predicates (at ?a) (moved))
          (:action move :parameters (?a ?b) :effect (and (not (at ?a)) (at ?b) (moved))))
        (define (problem p) (:domain still) (:objects a)
          (:init (at a)) (:goal (and (moved) {goal})))""")
    settings = Settings(engine, strategy=Strategy.LIFTED_HORIZONS)
    result = solve_problem(problem, Query(at_most=2), settings)
    assert (result.length, result.engine) == (length, engine)
