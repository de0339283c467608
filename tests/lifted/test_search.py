"""The search without grounding, against the brute force on the ground task."""

from dataclasses import replace

import pytest

from satplan.analysis.relations import Relations
from satplan.frontends.load import load_problem
from satplan.model import expressions as ex
from satplan.runtime import counters
from satplan.search.lifted import driver
from satplan.search.lifted.driver import LiftedSearch, literal_goals
from tests.support.random_lifted import layers, random_problem, successors

SEEDS = range(40)


def search(model, kind=(False, 0), longest=1000):
    """A plan or None, and whether the search saw every state."""
    counters.clear()
    attempt = LiftedSearch(Relations(model), literal_goals(model), *kind)
    plans = (plan for plan in attempt.plans(lambda: longest) if plan is not None)
    return next(plans, None), attempt.is_exhausted


def count_states(task, most):
    states = [task.initial_state()]
    seen = set(states)
    for state in states:
        fresh = set(successors(task, state)) - seen
        seen |= fresh
        states += fresh
        if len(states) > most:
            return None
    return len(states)


def test_without_twins_it_visits_just_the_reachable_states():
    compared = 0
    for seed in SEEDS:
        problem = random_problem(seed, axioms=seed % 2)
        if (states := count_states(problem.task, 150)) is not None:
            naming_all = [ex.Atom("=", (name, name), False) for name in problem.model.objects]
            assert search(replace(problem.model, goal=ex.junction(True, naming_all))) == (
                None,
                True,
            )
            assert counters["expansions"] == states, seed
            compared += states > 3
    assert compared > len(SEEDS) / 5


@pytest.mark.parametrize("largest", [0, 1, 20, 10_000])
def test_each_order_finds_a_plan_where_there_is_one(largest):
    """The smaller limits split the relaxation's predicates, and drop some of its joins."""
    solved = 0
    for seed in SEEDS[largest % 3 :: 3]:
        problem = random_problem(seed + seed // 3, axioms=seed % 2)
        if any(any(map(problem.task.is_goal, layer)) for layer in layers(problem.task, 3, 30)):
            solved += 1
            for kind in (False, largest), (True, largest):
                assert problem.replay(search(problem.model, kind)[0]).valid, (seed, kind)
    assert solved > len(SEEDS) / 9


def shelf(boxes, start="", goal="(full b0) (not (full b0))"):
    return load_problem(f"""
        (define (domain shelf) (:predicates (full ?b) (on ?b ?c))
          (:action fill :parameters (?b) :effect (full ?b))
          (:action stack :parameters (?b ?c) :precondition (and (full ?b) (full ?c) (not (= ?b ?c)))
            :effect (and (on ?b ?c) (not (full ?c)))))
        (define (problem p) (:domain shelf) (:objects {" ".join(f"b{i}" for i in range(boxes))})
          (:init {start}) (:goal (and {goal})))""")


def test_one_of_many_twins_is_tried_but_two_can_meet():
    problem = shelf(500, goal="(exists (?b ?c ?d) (and (on ?b ?c) (on ?c ?d)))")
    assert problem.replay(search(problem.model)[0]).valid
    assert counters["expansions"] < 100


def test_an_object_of_the_goal_is_no_twin():
    assert search(shelf(9, goal="(full b8)").model, longest=1)[0] == ["(fill b8)"]


def test_a_search_that_runs_out_of_room_or_length_has_not_seen_every_state(monkeypatch):
    assert search(shelf(2).model) == (None, True)
    assert search(shelf(2).model, longest=1) == (None, False)
    monkeypatch.setattr(driver, "NODE_ITEMS", 2**16)
    assert search(shelf(6).model) == (None, False)


def test_the_relaxation_leads_through_a_space_too_large_to_list():
    size, axes = 30, range(5)
    place = " ".join(f"?x{i}" for i in axes)
    moves = "".join(
        f"""(:action move{i} :parameters ({place} ?to)
            :precondition (and (at {place}) (by ?x{i} ?to))
            :effect (and (not (at {place})) (at {place.replace(f"?x{i}", "?to")})))"""
        for i in axes
    )
    line = " ".join(f"(by p{i} p{i + 1}) (by p{i + 1} p{i})" for i in range(size))
    problem = load_problem(f"""
        (define (domain grid) (:predicates (at {place}) (by ?a ?b)) {moves})
        (define (problem p) (:domain grid) (:objects {" ".join(f"p{i}" for i in range(size + 1))})
          (:init (at p3 p3 p3 p3 p3) {line}) (:goal (at p20 p0 p29 p11 p17)))""")
    assert problem.replay(search(problem.model, (True, 10_000))[0]).valid
    assert counters["expansions"] < 200
