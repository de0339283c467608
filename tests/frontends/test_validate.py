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
