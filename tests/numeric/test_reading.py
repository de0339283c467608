"""What the reader makes of numbers, and how it refuses."""

from decimal import Decimal
from fractions import Fraction

import pytest

from satplan import InputError
from satplan.frontends.load import load_problem
from satplan.task.features import CLASSICAL, Feature


def problem(effect="(increase (x) 1)", needs="()", init="(= (x) 0)", goal="(>= (x) 1)", metric=""):
    return load_problem(
        (
            "(define (domain d) (:predicates (done) (level ?o)) (:functions (x) (y) (level ?o))\n"
            f"(:action act :parameters (?a ?b) :precondition {needs}\n:effect {effect}))",
            f"(define (problem p) (:domain d) (:objects one two)\n(:init {init})\n"
            f"(:goal {goal})\n{metric})",
        )
    )


@pytest.mark.parametrize(
    ("parts", "line", "words"),
    [
        ({"needs": "(>= (x))"}, 2, "expected (>= NUMBER NUMBER)"),
        ({"needs": "(x)"}, 2, "'x' is a function"),
        ({"needs": "(> (z) 1)"}, 2, "function 'z' is not declared"),
        ({"needs": "(> (total-time) 1)"}, 2, "'total-time' is not declared"),
        ({"effect": "(assign (x))"}, 3, "expected (assign FUNCTION AMOUNT)"),
        ({"effect": "(incraese (x) 1)"}, 3, "did you mean 'increase'"),
        ({"effect": "(increase (x) (* #t 2))"}, 3, "continuous effects"),
        ({"effect": "(>= (x) 1)"}, 3, "'>=' is not allowed here"),
        ({"init": "(= (levle one) 1)"}, 2, "did you mean 'level'"),
        ({"init": "(= (x) (/ 1 0))"}, 2, "divides by zero"),
        ({"init": "(= (x) 1/3)"}, 2, "such as 3, 0.25 or (/ 1 3)"),
        ({"goal": "(> (x) 1e100)"}, 3, "an exponent of two digits"),
        ({"metric": "(:metric minimize (* (x) (x)))"}, 4, "must be linear"),
        ({"metric": "(:metric minimize (/ 1 (x)))"}, 4, "must be linear"),
        ({"metric": "(:metric minimize (+ (x) (y)))"}, 4, "needs (y), which :init leaves out"),
        ({"metric": "(:metric maximize (total-cost))"}, 4, "maximize"),
    ],
)
def test_fault_is_named_and_placed(parts, line, words):
    with pytest.raises(InputError) as raised:
        problem(**parts)
    assert words in raised.value.cause
    assert raised.value.line == line


def test_an_initial_value_may_be_a_quotient():
    thirds = problem(init="(= (x) (/ -2 3))", goal="(= (* 3 (x)) 1)")
    assert thirds.replay(["(act one two)"]).valid


@pytest.mark.parametrize(
    ("cost", "speed", "total"),
    [
        ("(/ 10 (y))", "3", Fraction(10, 3)),
        ("(/ 10 (+ (y) 1))", "5", Fraction(5, 3)),
        ("(y)", "(/ 1 7)", Fraction(1, 7)),
        ("(/ 10 (y))", "4", Decimal("2.5")),
    ],
)
def test_a_cost_need_not_be_a_decimal(cost, speed, total):
    trip = problem(
        f"(and (done) (increase (total-cost) {cost}))",
        init=f"(= (y) {speed})",
        goal="(done)",
        metric="(:metric minimize (total-cost))",
    )
    assert trip.replay(["(act one two)"]).cost == total
    assert trip.task.written_cost(trip.task.plan_cost([0])) == total
    assert not trip.task.numbers


def test_a_value_that_nothing_reads_is_ignored():
    assert problem(init="(= (x) 0) (= (fuel-used) 0)").replay(["(act one two)"]).valid


def test_a_function_may_have_the_name_of_a_predicate():
    both = problem(
        "(and (level ?a) (increase (level ?a) 2))",
        init="(= (level one) 0)",
        goal="(and (level one) (= (level one) 4))",
    )
    assert both.replay(["(act one two)"] * 2).valid
    assert both.replay(["(act one two)"]).values == {"(level one)": 2}
    assert both.task.is_goal(both.task.trajectory([0, 0])[-1])


@pytest.mark.parametrize(
    ("second", "same_objects_apply"),
    [
        ("(assign (level ?b) 1)", True),
        ("(assign (level ?b) 2)", False),
        ("(increase (level ?b) 0)", False),
    ],
)
def test_two_changes_to_one_fluent(second, same_objects_apply):
    init = "(= (level one) 0) (= (level two) 0)"
    clashing = problem(f"(and (assign (level ?a) 1) {second})", init=init, goal="(= (level one) 1)")
    assert clashing.replay(["(act one two)"]).valid
    assert clashing.replay(["(act one one)"]).valid == same_objects_apply
    assert ("(act one one)" in clashing.task.action_names) == same_objects_apply


def test_a_fluent_that_only_the_metric_reads_is_not_part_of_the_state():
    metric = "(:metric minimize (+ 10 (/ (y) 3)))"
    priced = problem(
        "(and (done) (increase (y) 1))", init="(= (y) 0)", goal="(done)", metric=metric
    )
    assert priced.task.features in CLASSICAL
    assert priced.task.written_cost(priced.task.plan_cost([0])) == Fraction(31, 3)


def test_a_cost_that_a_precondition_keeps_positive_cannot_fall():
    parts = {"init": "(= (x) 0) (= (y) 0)", "metric": "(:metric minimize (y))"}
    effect = "(and (increase (x) 0.5) (increase (y) (- 3 (x))))"
    assert Feature.FALLING_COSTS in problem(effect, **parts).task.features
    safe = problem(effect, "(<= (x) 2)", **parts)
    assert Feature.FALLING_COSTS not in safe.task.features
    assert safe.replay(["(act one one)"] * 2).cost == Decimal("5.5")


def test_a_number_past_the_limit_is_an_error():
    squaring = problem("(assign (x) (* (x) (x)))", init="(= (x) 10)")
    assert squaring.replay(["(act one one)"] * 9).valid
    for run in (
        lambda: squaring.replay(["(act one one)"] * 10),
        lambda: squaring.task.trajectory([0] * 10),
    ):
        with pytest.raises(InputError, match=r"\(x\) reaches the limit on numbers, 1,000 digits"):
            run()
