from pathlib import Path
from types import SimpleNamespace

import pytest

import satplan
from satplan.cli.app import run
from satplan.frontends.export import as_pddl, legal_names
from satplan.task.question import Question
from tests.support.brute_force import best_value
from tests.support.random_tasks import random_task

ENCODINGS = Path(__file__).parents[2] / "encodings"


def test_blocks_keep_their_moves(tmp_path):
    model = satplan.load_problem([ENCODINGS / "sussman.toml"])
    exported = satplan.load_problem(satplan.export_pddl(model, output=tmp_path))
    assert sorted(exported.task.action_names) == sorted(model.task.action_names)
    assert best_value(exported.task, Question()) == 3


def test_decimal_costs_are_scaled_and_the_file_says_so(tmp_path):
    assert run(["export", str(ENCODINGS / "dragon-boss.toml"), "-o", str(tmp_path / "new")]) == 0
    assert "multiplied by 100" in (tmp_path / "new/domain.pddl").read_text()
    assert satplan.solve(tmp_path / "new/problem.pddl").cost == 750


@pytest.mark.parametrize("seed", range(30))
def test_any_task_keeps_its_optimum(seed, load):
    task = random_task(seed, adl=True)
    exported = load("".join(as_pddl(SimpleNamespace(name="random", kind="goap", task=task))))
    assert best_value(exported.task, Question()) == best_value(task, Question())


def test_names_are_legal_and_distinct():
    names = ["(Pick up)", "(pick-up)", "pick-up-2", "and", "(3 ?x)", "火", ";\n"]
    legal = ["pick-up", "pick-up-2", "pick-up-2-2", "x-and", "x-3-x", "x", "x-2"]
    assert legal_names(names) == legal


def test_only_an_earlier_export_is_replaced(tmp_path):
    satplan.export_pddl(ENCODINGS / "blocks-world.toml", output=tmp_path)
    _, problem = satplan.export_pddl(ENCODINGS / "sussman.toml", output=tmp_path)
    assert "sussman" in problem.read_text()
    problem.write_text("mine")
    with pytest.raises(satplan.InputError, match="it is kept"):
        satplan.export_pddl(ENCODINGS / "sussman.toml", output=tmp_path)
    assert problem.read_text() == "mine"
