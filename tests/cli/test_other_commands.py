import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

import satplan as package
from satplan.cli.app import all_commands

ENCODINGS = Path(__file__).parents[2] / "encodings"


def test_help_lists_every_command_in_full_and_each_has_its_own(satplan):
    overview = satplan("").out.partition("Commands:")[2]
    assert [line.split()[0] for line in overview.strip().splitlines()] == all_commands()
    assert "..." not in overview
    for name in all_commands():
        assert satplan(f"{name} -h").out.startswith(f"Usage: satplan {name} ")


def test_version(satplan):
    assert satplan("--version") == (0, f"satplan {package.__version__}\n", "")


def test_a_mistyped_or_missing_command_gets_a_hint(satplan):
    assert "'solve'" in satplan("slove tower.toml").err
    assert "satplan solve tower.toml" in satplan("tower.toml").err


def test_completion(satplan, monkeypatch, capsys):
    monkeypatch.setenv("_SATPLAN_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "satplan solve a --html a --engine cp")
    monkeypatch.setenv("COMP_CWORD", "6")
    with pytest.raises(SystemExit):
        satplan("")
    assert capsys.readouterr().out.split() == ["cpsat"]


def test_examples_are_listed_and_copied_without_overwriting(satplan):
    listing = satplan("examples").out
    assert "Sussman anomaly" in listing
    assert all(path.name in listing for path in ENCODINGS.iterdir())
    assert satplan("examples a/b").code == 0
    files = {path.relative_to(ENCODINGS) for path in ENCODINGS.rglob("*")}
    assert {path.relative_to("a/b") for path in Path("a/b").rglob("*")} == files
    Path("a/b/sussman.toml").write_text("mine")
    assert satplan("examples a/b").code == 0
    assert Path("a/b/sussman.toml").read_text() == "mine"
    assert satplan("examples tower.toml").code == 2


@pytest.mark.parametrize("path", sorted(ENCODINGS.glob("*.toml")), ids=lambda path: path.name)
def test_model_files_fit_their_schema(satplan, path):
    model = tomllib.loads(path.read_text())
    schema = json.loads(satplan(f"schema {model['kind']}").out)
    jsonschema.validate(model, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**model, "goal": 3}, schema)


@pytest.mark.parametrize(
    "line",
    [
        "solve dragon.toml",
        "solve missing.toml",
        "count tower.toml --exactly 5",
        "plans dragon.toml --limit 2",
        "actions tower.toml --at-most 5",
        "explain tower.toml",
        "explain dragon.toml --max-cost 0.5",
        "validate tower.toml --plan plan",
        "check tower.toml --certificate plan",
    ],
)
def test_results_fit_their_schema(satplan, line):
    Path("plan").write_text("(move a table e)")
    schema = json.loads(satplan(f"schema {line.split()[0]}").out)
    jsonschema.validate(json.loads(satplan(f"{line} --json").out), schema)


def test_batch_rows_fit_their_schema_and_make_a_report(satplan):
    satplan("batch dragon.toml -o rows -j 1")
    schema = json.loads(satplan("schema batch").out)
    jsonschema.validate(json.loads(Path("rows").read_text()), schema)
    assert satplan("report rows -o page").code == 0
    assert "Answered 1 of 1 problem" in Path("page").read_text()
    assert satplan("report tower.toml -o page").code == 2


def test_every_export_resolves_and_is_known_to_type_checkers():
    source = Path(package.__file__).read_text()
    for name in package.__all__:
        assert getattr(package, name).__name__ == name
        assert f"{name} as {name}" in source
    assert source.count(" as ") == len(package.__all__)
