"""tests/numeric/cases holds model-written, model-labelled problems."""

import json
from pathlib import Path

import pytest

import satplan

CASES = sorted(Path(__file__).parent.glob("cases/*"))


@pytest.mark.parametrize("engine", ["auto", "cpsat"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, engine):
    expected = json.loads((case / "expect.json").read_text())
    if expected.get("or_error") and engine == "cpsat":
        with pytest.raises(satplan.InputError, match="limit"):
            satplan.solve(case / "problem.pddl", engine=engine, jobs=1)
        return
    result = satplan.solve(case / "problem.pddl", engine=engine, jobs=1)
    assert result.status == ("optimal" if expected["outcome"] == "plan" else "unsolvable")
    assert result.cost == expected.get("cost")


def squaring(goal, metric=""):
    return (
        """(define (domain d) (:functions (x) (spent)) (:action square :effect
          (and (assign (x) (* (x) (x))) (increase (spent) (x)))))""",
        f"(define (problem p) (:domain d) (:init (= (x) 2) (= (spent) 0)) (:goal {goal}) {metric})",
    )


@pytest.mark.parametrize("engine", ["auto", "astar", "cpsat"])
def test_a_huge_cost_is_no_proof_that_there_is_no_plan(engine):
    files = squaring("(>= (x) 1e60)", "(:metric minimize (spent))")
    try:
        result = satplan.solve(*files, engine=engine, jobs=1, time_limit=1.5)
    except satplan.InputError as error:
        assert "limit" in error.cause
    else:
        assert result.status in ("optimal", "feasible", "unknown")
        assert result.length in (8, None)


def test_numbers_past_the_limit_are_an_error():
    with pytest.raises(satplan.InputError, match="1,000 digits"):
        satplan.solve(*squaring("(= (x) 8)"), strategy="auto", engine="astar", jobs=1)


def test_a_metric_that_may_fall_is_optimised_within_a_length_bound():
    files = squaring("(>= (x) 4)", "(:metric maximize (spent))")
    assert satplan.solve(*files, jobs=1).status == "feasible"
    result = satplan.solve(*files, at_most=3, jobs=1)
    assert (result.status, result.cost) == ("optimal", 2 + 4 + 16)
