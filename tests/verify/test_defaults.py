"""Who answers and who checks, as a user sees it."""

from pathlib import Path

import pytest

import satplan
from satplan import tuning
from satplan.cli.app import run
from satplan.options import Query, Settings
from satplan.render.solve import describe
from satplan.solving import solve_problem
from tests.support.mid_sized import courier

ENCODINGS = Path(__file__).parents[2] / "encodings"
EXAMPLES = [*sorted(ENCODINGS.glob("*.toml")), *sorted(ENCODINGS.glob("*/problem.pddl"))]
EXAMPLES = [path for path in EXAMPLES if path.parent.name not in ("bakery", "dinner")]
EXAMPLES.remove(ENCODINGS / "warehouse.toml")
"""The classical ones that are small."""


def counter(bits):
    """It counts up in binary, so that its one plan has 2 ** bits - 1 actions."""
    actions = {
        f"carry {top}": {
            "requires": {f"b{bit}": bit < top for bit in range(top + 1)},
            "effects": {f"b{bit}": bit == top for bit in range(top + 1)},
        }
        for top in range(bits)
    }
    goal = {f"b{bit}": True for bit in range(bits)}
    return {"kind": "goap", "actions": actions, "initial": dict.fromkeys(goal, False), "goal": goal}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: str(path.relative_to(ENCODINGS)))
def test_sat_answers_each_classical_example_and_the_reference_checks_it(example):
    # The crypt's plan is over `tuning.SHORT_PLAN`, so search joins early and may win a real race.
    repeatable = {"seed": 0, "jobs": 1} if example.stem == "crypt" else {}
    result = satplan.solve(example, **repeatable)
    assert (result.engine, result.cross_check, result.checked_by) == ("sat", "agrees", "astar")
    assert result.statistics.clauses > 0 == result.statistics.expansions
    assert result.statistics.peak_memory > 10


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_certificate_checks_search(jobs):
    result = satplan.solve(courier(0), engine="astar", cross_check=True, jobs=jobs)
    assert (result.status, result.strategy, result.checked_by) == (
        "optimal",
        "astar",
        "certificate",
    )
    assert describe(result)[-1].endswith("A checked certificate agrees.")


def test_an_answer_that_nothing_checked_says_so(monkeypatch):
    monkeypatch.setattr(tuning, "CHECK_SECONDS", 0)
    result = solve_problem(satplan.load_problem(courier(0)), Query(), Settings("astar"))
    assert (result.status, result.cross_check, result.checked_by) == ("optimal", "gave_up", None)
    assert describe(result)[-1].endswith("No cross-check finished.")


def test_a_count_that_nothing_checked_says_so(capsys):
    assert run(["count", str(ENCODINGS / "blocks-world.toml"), "--exactly", "30"]) == 0
    assert capsys.readouterr().out.endswith("No cross-check finished.\n")


def test_an_answer_without_a_certificate_is_kept(tmp_path):
    path = tmp_path / "proof"
    result = satplan.solve(counter(10), objective="steps", certificate=path)
    assert (result.status, result.length, result.certificate) == ("optimal", 1023, None)
    assert "no certificate" in result.message
    assert not path.exists()


HUGE = """(define (domain d) (:predicates (p)) (:functions (total-cost))
  (:action work :effect (and (p) (increase (total-cost) 1000000000000))))
(define (problem p) (:domain d) (:init) (:goal (p)) (:metric minimize (total-cost)))"""


def test_a_total_past_the_limit_is_refused_and_not_denied():
    with pytest.raises(satplan.InputError, match="past the limit"):
        satplan.solve(HUGE, exactly=5_000_000, cross_check=True)
    with pytest.raises(satplan.InputError, match="past the limit"):
        satplan.count(HUGE, exactly=3_000_000, max_cost="1e20")
    assert satplan.solve(HUGE, max_cost="1e20", cross_check=True).cost == 10**12
    assert satplan.count(HUGE, exactly=3, max_cost="1e20", cross_check=True).count == 1
