"""Each action's cost and the running total, in results and in text."""

from decimal import Decimal
from pathlib import Path

import pytest

import satplan
from satplan import Result, Status
from satplan.options import Objective, Query
from satplan.render.solve import describe

ENCODINGS = Path(__file__).parents[2] / "encodings"
TOLLS = """(define (domain tolls) (:predicates (at ?p) (road ?a ?b)) (:functions (toll ?p) (paid))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (paid) (toll ?b)))))
(define (problem trip) (:domain tolls) (:objects a b c)
  (:init (at a) (road a b) (road b c) (= (toll b) 0.5) (= (toll c) 3) (= (paid) 0))
  (:goal (at c)) (:metric minimize (paid)))"""
FALLING = TOLLS.replace("minimize (paid)", "maximize (- 10 (paid))")


@pytest.mark.parametrize(
    ("problem", "options", "remarks"),
    [
        (TOLLS, {}, ["cost 0.5, total 0.5", "cost 3, total 3.5"]),
        (TOLLS, {"strategy": "lifted-search"}, ["cost 0.5, total 0.5", "cost 3, total 3.5"]),
        (FALLING, {}, ["adds -0.5, total 9.5", "adds -3, total 6.5"]),
        (
            TOLLS.replace("(toll ?b))", "(+ (paid) (toll ?b)))"),
            {},
            ["cost 0.5, total 0.5", "cost 3.5, total 4"],
        ),
        (ENCODINGS / "sussman.toml", {}, []),
    ],
    ids=["ground", "lifted", "maximised", "by state", "unit"],
)
def test_the_text_has_costs_and_still_reads_as_a_plan(problem, options, remarks):
    result = satplan.solve(problem, jobs=1, time_limit=60, **options)
    lines = [line for line in describe(result) if ". (" in line]
    assert [line.split("; ")[1] for line in lines if ";" in line] == remarks
    assert satplan.validate(problem, plan="\n".join(lines)).cost == result.cost


def test_repeats_and_parallel_steps_add_up_their_actions():
    plan, costs = ["(a)", *["(b)"] * 10], [2, *[Decimal("0.1")] * 10]
    result = Result(Status.FEASIBLE, plan, 8, 11, costs=costs)
    assert describe(result)[2:5] == [
        "     1. (a)       ; cost 2, total 7",
        "  2-11. (b) x 10  ; cost 1, total 8",
        "The totals include 5, the metric's value at the start.",
    ]
    query, steps = Query(objective=Objective.STEPS), [["(a)", "(b)"], ["(c)"]]
    result = Result(Status.FEASIBLE, plan[:3], 7, 3, costs=[1, 2, 4], query=query, steps=steps)
    assert [line[-15:] for line in describe(result)[2:4]] == ["cost 3, total 3", "cost 4, total 7"]
