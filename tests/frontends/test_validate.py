import json
from pathlib import Path

import pytest

import satplan
from satplan.cli.app import run

ENCODINGS = Path(__file__).parents[2] / "encodings"
SUSSMAN, RIVER = ENCODINGS / "sussman.toml", ENCODINGS / "river-crossing/problem.pddl"
BEST = ["(move c a table)", "(move b table c)", "(move a table b)"]
DETOUR = ["(move c a b)", "(move c b table)", *BEST[1:]]


@pytest.mark.parametrize(
    ("problem", "plan", "step", "condition", "culprit"),
    [
        (SUSSMAN, [BEST[2]], 1, "(clear a)", None),
        (SUSSMAN, [*BEST[:2], "(move c table a)"], 3, "(clear c)", 2),
        (RIVER, ["ferry goat west east", "ferry wolf west east"], 2, "(boat-at west)", 1),
        (RIVER, ["(ferry goat west west)"], 1, "(not (= west west))", None),
    ],
)
def test_the_false_condition_and_its_cause(problem, plan, step, condition, culprit):
    found = satplan.validate(problem, plan=plan)
    assert found.valid is False
    assert (found.failed_step, found.condition, found.caused_by) == (step, condition, culprit)


@pytest.mark.parametrize(
    ("problem", "action", "words"),
    [
        (RIVER, "(fery goat west east)", "did you mean 'ferry'"),
        (RIVER, "(ferry goat west)", "takes 3 arguments, not 2"),
        (RIVER, "(ferry gaot west east)", "did you mean 'goat'"),
        (RIVER, "(ferry west west east)", "must have type passenger"),
        (SUSSMAN, "(move b table table)", "must all differ"),
    ],
)
def test_a_malformed_action_makes_the_plan_invalid(problem, action, words):
    found = satplan.validate(problem, plan=action)
    assert (found.valid, found.failed_step) == (False, 1)
    assert words in found.reason


def test_unmet_goals_are_listed():
    found = satplan.validate(RIVER, plan=["(ferry goat west east)"])
    assert (found.valid, found.failed_step) == (False, None)
    assert found.unmet_goals == ["(at cabbage east)", "(at wolf east)"]


def test_distance_from_the_best_plan():
    best, detour = (satplan.validate(SUSSMAN, plan=plan, optimal=True) for plan in (BEST, DETOUR))
    assert (best.optimal, best.gap) == (True, 0)
    assert (detour.optimal, detour.gap, detour.best_plan) == (False, 1, BEST)


def test_command(tmp_path, capsys):
    plan = tmp_path / "plan.txt"
    plan.write_text("\n".join(DETOUR))
    assert run(["validate", str(SUSSMAN), "--plan", str(plan), "--optimal"]) == 0
    assert "the best plan costs 3, which is 1 less" in capsys.readouterr().out
    plan.write_text("\n".join(DETOUR[1:]))
    assert run(["validate", str(SUSSMAN), "--plan", str(plan), "--json"]) == 10
    assert json.loads(capsys.readouterr().out)["failed_step"] == 1
    assert run(["validate", str(SUSSMAN), "--plan", str(tmp_path / "absent")]) == 2


@pytest.mark.parametrize("name", ["3", "1. eat", "use # key", "x // y % z", "a **b** `c`"])
def test_any_goap_name_survives_our_own_plan_file(tmp_path, name):
    model, plan = tmp_path / "model.json", tmp_path / "plan"
    actions = {name: {"effects": {"x": True}}}
    model.write_text(json.dumps({"kind": "goap", "goal": {"x": True}, "actions": actions}))
    satplan.write_plan(satplan.solve(model), plan)
    assert satplan.validate(model, plan=plan).valid


METER = """(define (domain meter) (:predicates (read)) (:functions (level))
  (:action raise :effect (increase (level) 1)) (:action set :effect (assign (level) 0)))"""
UNSET = "(define (problem p) (:domain meter) (:init) (:goal (> (level) 0)))"
MATCH = Path(__file__).parents[1] / "temporal/cases/by-the-light-of-a-match/problem.pddl"
OUT = "(ferry goat west east)"


@pytest.mark.parametrize(
    ("problem", "plan", "options", "mistake"),
    [
        ([RIVER], "(swim goat)", {}, "unknown_action"),
        ([RIVER], "(ferry hen west east)", {}, "unknown_object"),
        ([RIVER], "(ferry goat)", {}, "wrong_arity"),
        ([RIVER], "(ferry west west east)", {}, "wrong_type"),
        ([RIVER], "(ferry wolf west east)", {}, "precondition"),
        ([RIVER], OUT, {}, "goal"),
        ([RIVER], OUT, {"never": ["(at goat east)"]}, "constraint"),
        ([RIVER], f"0: {OUT}\n0: {OUT}", {}, "timing"),
        ([SUSSMAN], "(move c a z)", {}, "unknown_object"),
        ([SUSSMAN], "(move c a)", {}, "wrong_arity"),
        ([SUSSMAN], "(move c a a)", {}, "precondition"),
        ([SUSSMAN], BEST, {"sometime": ["on(c, b)"]}, "constraint"),
        ([SUSSMAN], BEST, {}, None),
        ([METER, UNSET], "(raise)", {}, "undefined_effect"),
        ([MATCH], "0: (mend f3)", {}, "unknown_object"),
        ([MATCH], "0: (mend f1)", {}, "precondition"),
        ([MATCH], "0: (strike) [4]", {}, "timing"),
        ([MATCH], "0: (strike)\n1: (mend f1)\n3: (mend f2)", {}, "timing"),
        ([MATCH], "0: (strike)", {"never": ["(light)"]}, "constraint"),
        ([MATCH], "0: (strike)", {}, "goal"),
        ([MATCH], "There is no plan.\n", {"time_limit": 60}, "plan_exists"),
    ],
)
def test_kinds_of_mistake(problem, plan, options, mistake):
    found = satplan.validate(*problem, plan=plan, **options)
    assert (found.valid, found.mistake) == (mistake is None, mistake)


def test_no_plan_is_graded_against_the_proof(tmp_path, capsys):
    (reply := tmp_path / "reply").write_text("Therefore, no plan exists.")
    command = ["validate", str(RIVER), "--plan", str(reply)]
    assert run([*command, "--json"]) == 10
    wrong = json.loads(capsys.readouterr().out)
    assert (wrong["says_no_plan"], wrong["mistake"]) == (True, "plan_exists")
    assert satplan.validate(RIVER, plan=wrong["best_plan"]).valid
    assert run([*command, "--never", "(at goat east)"]) == 0
    assert "that is proved" in capsys.readouterr().out
    assert run([*command, "--time-limit", "0.000001"]) == 20
    with pytest.raises(satplan.InputError, match="says that there is no plan"):
        satplan.explain(RIVER, plan=reply)
