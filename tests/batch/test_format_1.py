"""The results in format-1/ were written by the first release, with the commands below."""

import shlex
import shutil
from pathlib import Path

import pytest

from satplan import InputError, read_rows, run_batch
from satplan.cli.app import run
from tests.batch.problems import rows, write

COMMANDS = {
    "listed.jsonl": "m.csv m.jsonl bad.toml",
    "options.jsonl": "t.toml p.pddl --at-most 5 --require '(go r0 r1)' --objective length"
    " --encoding forall --unique --memory-limit 2000",
    "kept.jsonl": "t.toml --plans plans --certificates proofs --proof refutation",
}


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "moved"))


def mark_the_label():
    write("m.jsonl", Path("m.jsonl").read_text().replace('"strategy"', '"label:strategy"'))


@pytest.mark.parametrize("results", COMMANDS)
def test_they_resume_without_solving_or_change(results, capsys):
    mark_the_label()
    before = Path(results).read_bytes()
    assert run(["batch", *shlex.split(COMMANDS[results]), "-o", results]) == 0
    assert f"had written {len(before.splitlines())} of the rows" in capsys.readouterr().out
    assert Path(results).read_bytes() == before


def test_their_grades_are_derived():
    grades = {row.labels.get("student"): row.grade for row in read_rows("listed.jsonl")}
    assert [grades[name] for name in ("ada", "bob", "di", "ed")] == [
        "valid",
        "invalid",
        "unreadable",
        None,
    ]
    total = run_batch("m.csv", output="listed.jsonl").total
    assert (total.graded, total.valid, total.blank, total.errors) == (7, 2, 1, 1)


def test_a_label_that_is_now_an_option_is_not_taken_for_it():
    with pytest.raises(InputError, match="label:strategy"):
        run_batch("m.jsonl", output="listed.jsonl")


def test_only_an_edited_file_replaces_their_rows():
    before = rows("listed.jsonl")
    write("n.csv", "problem,plan,student\np.pddl,(go r0 r0),bob\np.pddl,ada.plan,ada\n")
    write("ada.plan", "(go r0 r1)")
    run_batch("n.csv", output="listed.jsonl")
    gone = [row for row in before if row not in rows("listed.jsonl")]
    assert [(row["graded_plan"], row.get("question")) for row in gone] == [("ada.plan", None)]


def test_a_wrong_grade_is_replaced():
    right = Path("listed.jsonl").read_text()
    write("listed.jsonl", right.replace('"valid": false', '"valid": true', 1))
    summary = run_batch("m.csv", output="listed.jsonl")
    grades = [row.grade for row in read_rows("listed.jsonl") if row.labels.get("student") == "bob"]
    assert (grades, summary.resumed) == (["invalid"] * 2, summary.total.problems - 1)


def test_a_problem_that_they_refused_for_its_numbers_is_solved_now():
    (refused,) = read_rows("refused.jsonl")
    assert "not supported" in refused.message
    run_batch("tank.pddl", output="refused.jsonl")
    assert [(row.status, row.cost) for row in read_rows("refused.jsonl")] == [("optimal", 2)]
