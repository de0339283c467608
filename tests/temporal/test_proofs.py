"""Bounds and proofs about durative actions."""

import json
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from pathlib import Path

import pytest

from satplan.encoding.temporal.copies import CopyModel
from satplan.encoding.temporal.moments import Clock
from satplan.frontends.load import SourceText, load_problem
from satplan.options import Objective, Query, Settings
from satplan.results import Status, TimedAction, as_written
from satplan.solving import solve_problem
from satplan.strategies.temporal import intervals
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from tests.support.random_temporal import RandomTemporal

CASES = Path(__file__).parent / "cases"
OTHERS = {
    "patrol": [
        """(define (domain d) (:requirements :fluents :durative-actions)
        (:predicates (at ?w) (seen ?w) (dock ?w) (road ?a ?b)) (:functions (battery))
        (:durative-action move :parameters (?a ?b) :duration (= ?duration 3)
         :condition (and (at start (at ?a)) (at start (road ?a ?b)) (at start (>= (battery) 40)))
         :effect (and (at start (not (at ?a))) (at start (decrease (battery) 40))
                      (at end (at ?b)) (at end (seen ?b))))
        (:durative-action charge :parameters (?a) :duration (= ?duration 5)
         :condition (and (over all (at ?a)) (at start (dock ?a)))
         :effect (at end (assign (battery) 100))))""",
        """(define (problem p) (:domain d) (:objects home a b)
        (:init (at home) (dock home) (= (battery) 0)
               (road home a) (road a home) (road home b) (road b home))
        (:goal (and (seen a) (seen b) (at home))))""",
    ],
    "tuning": [
        """(define (domain d) (:requirements :fluents :durative-actions)
        (:predicates (there) (idle)) (:functions (speed))
        (:durative-action go :parameters () :duration (= ?duration (/ 100 (speed)))
         :condition (at start (idle)) :effect (and (at start (not (idle))) (at end (there))))
        (:durative-action tune :parameters () :duration (= ?duration 9)
         :condition (at start (idle))
         :effect (and (at start (not (idle))) (at end (idle)) (at end (increase (speed) 1)))))""",
        "(define (problem p) (:domain d) (:init (idle) (= (speed) 1)) (:goal (there)))",
    ],
}


def blind_run(problem, question):
    """The gap after a few refinements. It is not told of the brute force's plan."""
    job = TimedJob.of(problem.model, question)
    for _ in islice(intervals.intervals(job), 4000):
        pass
    return job.gap


def check_against_brute_force(seed):
    """Whether the gap closed, and whether there is a plan."""
    task, kind = RandomTemporal(seed), seed // 4 % 4
    if not task.problem.model.is_temporal:
        return False, False
    objective = Objective.COST if task.has_prices else Objective.MAKESPAN
    question = TimedQuestion(Fraction(1), Objective.LENGTH if kind == 1 else objective)
    plan = task.best_plan(by_length=kind == 1)
    if plan is None:
        return blind_run(task.problem, question).is_settled, False
    replayed = task.problem.replay_timed([TimedAction(*each) for each in plan], Decimal(1))
    assert replayed.valid, (seed, replayed.reason)
    model, makespan = task.problem.model, int(replayed.makespan)
    value = len(plan) if kind == 1 else -replayed.cost if model.maximises else replayed.cost
    if kind == 2:
        lengths = {"min_length": len(plan) * (seed % 3 == 0), "max_length": len(plan)}
        question = replace(question, deadline=makespan, **lengths)
    elif kind == 3 and task.has_prices and not model.maximises:
        question, value = replace(question, objective=Objective.NONE, max_cost=int(value)), 1
    elif kind == 3:
        question = replace(
            question, deadline=makespan + seed % 3, epsilon=Fraction(1, 1 + seed % 2)
        )
    gap = blind_run(task.problem, question)
    assert gap.lower_bound <= value, (seed, plan)
    assert gap.incumbent is not None or not gap.is_settled, (seed, plan)
    return gap.is_settled, True


def test_no_bound_exceeds_a_plan_of_the_brute_force(monkeypatch):
    monkeypatch.setattr("satplan.tuning.MOST_COPIES", 12)
    outcomes = list(map(check_against_brute_force, range(56)))
    assert outcomes.count((True, True)) >= 12
    assert outcomes.count((True, False)) >= 12


def test_a_clock_that_divides_nothing_loses_no_plan(monkeypatch):
    monkeypatch.setattr("satplan.tuning.MOST_COPIES", 8)
    monkeypatch.setattr(CopyModel, "_choose_clock", lambda _: Clock(Fraction(7, 10), False))
    outcomes = list(map(check_against_brute_force, range(100, 116)))
    assert outcomes.count((True, True)) >= 4


def solved(case, *edits, strategy="intervals", **query):
    """The case with each pair of texts replaced."""
    texts = OTHERS.get(case) or [
        (CASES / case / f"{n}.pddl").read_text() for n in ("domain", "problem")
    ]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert any(old in text for text in texts)
        texts = [text.replace(old, new) for text in texts]
    problem = load_problem([SourceText(f"{i}.pddl", text) for i, text in enumerate(texts)])
    return solve_problem(
        problem, Query(**query), Settings(strategy=strategy, jobs=1), lambda _: None
    )


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_each_case_is_proved(case):
    expected, result = json.loads((CASES / case / "expect.json").read_text()), solved(case)
    if expected["outcome"] == "unsolvable":
        assert result.status is Status.UNSOLVABLE
    else:
        assert result.status is Status.OPTIMAL
        assert 0 <= result.makespan - Decimal(expected["makespan"]) < Decimal("0.01")
        assert solved(case, deadline=result.makespan).status is Status.OPTIMAL
        assert solved(case, deadline=result.makespan - Decimal("0.0001")).status is Status.NO_PLAN


@pytest.mark.parametrize(
    ("edits", "makespan"),
    [
        ((), Fraction(15, 2)),
        (("(* 2 ", "(* 7 "), Fraction(15, 7)),
        (("(water) 15", "(water) 100"), Fraction(50002, 1000)),
        (
            (
                "(free)",
                "(free ?t)",
                "(:init (free ?t)",
                "(:objects a b) (:init (free a) (free b)",
                ":parameters ()",
                ":parameters (?t)",
                "(* 2 ",
                "(* 7 ",
            ),
            Fraction(15, 14),
        ),
    ],
)
def test_chosen_durations_are_exact(edits, makespan):
    result = solved("chosen-duration", *edits)
    assert (result.status, result.makespan) == (Status.OPTIMAL, as_written(makespan))


def test_a_makespan_that_can_always_be_lowered_is_not_called_optimal():
    result = solved("chosen-duration", "(>= (water) 15)", "(> (water) 15)")
    assert result.status is Status.FEASIBLE
    assert result.lower_bound <= Decimal("7.5") < result.makespan


def test_lengths_count_a_durative_action_once():
    assert solved("side-by-side", exactly=5).length == 5
    assert solved("side-by-side", at_most=1).status is Status.NO_PLAN
    shortest = solved("chosen-duration", "(water) 15", "(water) 100", objective="length")
    assert (shortest.status, shortest.length) == (Status.OPTIMAL, 3)


@pytest.mark.parametrize(
    ("case", "makespan"),
    [("patrol", Fraction(22_004, 1000)), ("tuning", Fraction(18_002, 1000) + Fraction(100, 3))],
)
def test_actions_that_repeat_are_accounted_for(case, makespan):
    result = solved(case)
    assert (result.status, result.makespan) == (Status.OPTIMAL, as_written(makespan))


@pytest.mark.parametrize(("fuses", "status"), [(6, Status.OPTIMAL), (7, Status.UNSOLVABLE)])
def test_three_matches_light_six_fuses(fuses, status):
    result = solved(
        "by-the-light-of-a-match",
        *("(unused) (light)", "(unused ?m) (light ?m)", "(unused))", "(unused ?m))"),
        *("(light))", "(light ?m))", "strike :parameters ()", "strike :parameters (?m - match)"),
        *(
            ":parameters (?f)",
            ":parameters (?f - fuse ?m - match)",
            "forall (?f)",
            "forall (?f - fuse)",
        ),
        *("(:predicates", "(:types match fuse) (:predicates"),
        *("(:init (unused)", "(:init (unused a) (unused b) (unused c)"),
        *("f1 f2", f"a b c - match {' '.join(f'f{i}' for i in range(fuses))} - fuse"),
    )
    assert result.status is status


@pytest.mark.parametrize("case", ["by-the-light-of-a-match", "chosen-duration", "patrol", "tuning"])
def test_horizons_finds_a_plan(case):
    assert solved(case, strategy="horizons", objective="none").status is Status.FEASIBLE


def test_an_action_may_have_to_overlap_itself():
    """With nothing to hold the tap, three runs of the shortest duration go at once."""
    edits = "(at start (not (free))) (at end (free))", "", "(<= ?duration 20)", "(<= ?duration 1)"
    result = solved("chosen-duration", *edits, "(water) 15", "(water) 6")
    assert (result.status, result.makespan, result.length) == (Status.OPTIMAL, 1, 3)


def test_durations_that_dwarf_epsilon_are_exact():
    result = solved("shared-crew", "?duration (takes ?j)", "?duration (* 1000000000 (takes ?j))")
    assert (result.status, result.makespan) == (Status.OPTIMAL, Decimal("6000000000.002"))
