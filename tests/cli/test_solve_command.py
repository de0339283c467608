from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest

from satplan.errors import InternalError
from satplan.results import Result, Status

KEYS = {"status", "plan", "cost", "length", "lower_bound", "engine", "cross_check"}
DOMAIN = "(define (domain d) (:predicates (p)) (:action go :effect (p)))"
PROBLEM = "(define (problem q) (:domain d) (:init) (:goal (p)))"


import_module("satplan.cli.answers")  # it reads the real function's options, before any is replaced


def replace_solve(monkeypatch, outcome):
    def solve(*_, **__):
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    monkeypatch.setattr("satplan.commands.solve.solve", solve)


def test_the_answer_comes_first_then_the_moves_and_the_towers(satplan):
    code, out, err = satplan("solve tower.toml")
    lines = out.splitlines()
    assert (code, err) == (0, "")
    assert lines[:3] == ["Yes: 5 moves, and no plan is shorter.", "", "  1. (move e d table)"]
    assert "Final state: 5 blocks in 2 towers" in lines
    assert "   [a]        [a] [c]" in lines


@pytest.mark.parametrize(
    ("options", "code", "status"),
    [
        ("--exactly 5", 0, "optimal"),
        ("--exactly 4", 10, "no_plan"),
        ("--at-most 4", 10, "no_plan"),
        ("--max-cost 4.5", 10, "no_plan"),
        ("--any", 0, "feasible"),
        ("--forbid 'move(e, d, table)'", 10, "no_plan"),
        ("--exactly -1", 2, "error"),
        ("--exactly five", 2, "error"),
        ("--max-cost nan", 2, "error"),
        ("--time-limit 0", 2, "error"),
        ("--any --objective cost", 2, "error"),
        ("--no-such-option", 2, "error"),
        ("missing.toml", 2, "error"),
    ],
)
def test_json_is_one_object_with_every_key(satplan, options, code, status):
    ran = satplan(f"solve tower.toml {options} --json")
    assert (ran.code, ran.json["status"]) == (code, status)
    assert ran.json.keys() >= KEYS
    assert (ran.json["plan"] is not None) == (code == 0)
    if status == "error":
        assert ran.json["message"] in ran.err


def test_decimal_costs_are_exact(satplan):
    Path("sum.toml").write_text(
        'kind = "goap"\ngoal = { a = true, b = true }\n'
        "actions.a = { cost = 0.1, effects.a = true }\n"
        "actions.b = { cost = 0.2, effects.b = true }\n"
    )
    assert satplan("solve sum.toml --json --plan-file plan").json["cost"] == Decimal("0.3")
    assert Path("plan").read_text().endswith("; cost = 0.3\n")


@pytest.mark.parametrize(
    ("outcome", "code", "status"),
    [
        (Result(Status.UNKNOWN), 20, "unknown"),
        (Result(Status.UNSOLVABLE), 10, "unsolvable"),
        (InternalError("the engines disagree"), 70, "error"),
        (ZeroDivisionError(), 70, "error"),
        (KeyboardInterrupt(), 130, "error"),
    ],
)
def test_exit_codes(satplan, monkeypatch, outcome, code, status):
    replace_solve(monkeypatch, outcome)
    ran = satplan("solve tower.toml --json")
    assert (ran.code, ran.json["status"]) == (code, status)


def test_ctrl_c_keeps_the_best_plan_so_far(satplan, monkeypatch):
    def solve(*_, progress, **__):
        progress(Result(Status.FEASIBLE, ["(go)"], 1, 1))
        raise KeyboardInterrupt

    monkeypatch.setattr("satplan.commands.solve.solve", solve)
    ran = satplan("solve tower.toml --json --plan-file plan")
    assert (ran.code, ran.json["status"], ran.json["plan"]) == (130, "feasible", ["(go)"])
    assert Path("plan").read_text().startswith("(go)\n")


def test_ctrl_c_still_writes_the_page(satplan, monkeypatch):
    found = Result(Status.FEASIBLE, ["(move e d table)"], 1, 1, kind="blocks")

    def solve(*_, progress, **__):
        progress(found)
        raise KeyboardInterrupt

    monkeypatch.setattr("satplan.commands.solve.solve", solve)
    Path("x.html").write_text("<html>an old page")
    assert satplan("solve tower.toml --html x.html").code == 130
    assert "Interrupted." in Path("x.html").read_text()


def test_ctrl_c_during_the_page_keeps_the_answer(satplan, monkeypatch):
    def explain(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("satplan.render.solve_page.explain", explain)
    ran = satplan("solve tower.toml --exactly 4 --json --html x.html")
    assert (ran.code, ran.json["status"]) == (130, "no_plan")
    assert "the page was not written" in ran.err


def test_the_plan_file_validates_and_is_not_written_without_a_plan(satplan):
    assert satplan("solve tower.toml --exactly 4 --plan-file plan").code == 10
    assert not Path("plan").exists()
    satplan("solve tower.toml --plan-file plan")
    assert satplan("validate tower.toml --plan plan").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tower.toml --plan-file tower.toml", "is an input"),
        ("--html ./tower.toml tower.toml", "is an input"),
        ("tower.toml --certificate link", "is an input"),
        ("p.pddl --plan-file domain.pddl", "is an input"),
        ("tower.toml --plan-file out --html out", "two outputs"),
        ("tower.toml --plan-file nowhere/plan", "folder does not exist"),
        ("tower.toml --html .", "is a folder"),
    ],
)
def test_bad_outputs_are_refused_before_solving(satplan, monkeypatch, arguments, cause):
    Path("link").symlink_to("tower.toml")
    Path("domain.pddl").write_text(DOMAIN)
    Path("p.pddl").write_text(PROBLEM)
    replace_solve(monkeypatch, AssertionError("the solving started"))
    code, out, err = satplan(f"solve {arguments}")
    assert (code, out) == (2, "")
    assert cause in err


def test_a_batch_does_not_overwrite_what_it_finds_in_a_folder(satplan):
    assert satplan("batch . -o rows --html dragon.toml").code == 2
    assert "[goal]" in Path("dragon.toml").read_text()


def test_an_earlier_output_is_replaced_whatever_its_name(satplan):
    Path("plan.pddl").write_text("(move a b c)")
    assert satplan("solve tower.toml --plan-file plan.pddl").code == 0
    assert Path("plan.pddl").read_text().startswith("(move e d table)")


def test_escape_codes_in_names_and_errors_are_spelled_out(satplan, monkeypatch):
    replace_solve(monkeypatch, Result(Status.OPTIMAL, ["(a\x1b[2J\nb [red]c)"], 1, 1))
    assert r"  1. (a\x1b[2J\nb [red]c)" in satplan("solve tower.toml").out
    assert r"\x1b]0;x" in satplan("solve tower.toml --html '\x1b]0;x/page'").err
