import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from satplan import InputError, run_batch
from satplan.runtime.workers.supervise import run_limited
from tests.batch.problems import DOMAIN, costs, rows, write, write_tower

pytestmark = pytest.mark.usefixtures("folder")
TOWERS = [("t1.toml", 1), ("t2.toml", 2), ("t3.toml", 3)]


def batch(*paths, **options):
    return run_batch(*paths, output="out.jsonl", jobs=1, **options)


def die(report):
    os._exit(9)


def crash(*_):
    return run_limited(f"{__name__}:die")


def test_a_file_cut_anywhere_resumes_to_one_row_each():
    batch("towers")
    whole = Path("out.jsonl").read_bytes()
    first = whole.index(b"\n")
    for size in (0, 1, 17, 18, 40, first - 1, first, first + 1, first + 2, len(whole) - 2):
        Path("out.jsonl").write_bytes(whole[:size])
        assert batch("towers").resumed == whole[:size].count(b"\n") + (size == first)
        assert costs() == TOWERS


def test_kill_9_loses_nothing_and_leaves_no_lock():
    for number in range(40):
        write_tower(f"many/t{number}.toml", 2)
    command = [sys.executable, "-m", "satplan", "batch", "many", "-o", "out.jsonl", "-j", "1"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(f.stat().st_size for f in Path().glob("out*")):
            time.sleep(0.002)
        process.kill()
    assert batch("many").resumed > 0
    assert costs() == sorted((f"t{number}.toml", 2) for number in range(40))


def test_a_changed_problem_or_domain_is_solved_again_and_other_rows_stay():
    batch("towers", "corridor")
    write_tower("towers/t1.toml", 2)
    assert batch("towers").resumed == 2
    assert ("t1.toml", 2) in costs()
    write("corridor/domain.pddl", DOMAIN.replace("go", "walk"))
    assert batch("corridor").resumed == 0
    assert len(rows()) == 6
    assert sum("walk" in row["plan"][0] for row in rows()) == 3


def test_another_question_is_another_row():
    batch("towers/t2.toml", exactly=1)
    summary = batch("towers/t2.toml", exactly=2, csv="o.csv", html="o.html")
    assert (summary.total.problems, summary.other_rows) == (1, 1)
    assert [(row["question"], row["cost"]) for row in rows()] == [
        ("--exactly 1", None),
        ("--exactly 2", 2),
    ]
    assert batch("towers/t2.toml", exactly=1).resumed == 1
    for name in ("o.csv", "o.html"):
        assert all(f"--exactly {k}" in Path(name).read_text(encoding="utf-8") for k in (1, 2))


def test_another_method_replaces_a_row_only_if_it_settles_as_much():
    batch("towers/t2.toml", unique=True)
    batch("towers/t2.toml", unique=True, engine="astar")
    assert [(row["engine"], row["unique"]) for row in rows()] == [("astar", True)]
    for options in ({"engine": "sat"}, {"strategy": "greedy"}, {"encoding": "forall"}):
        batch("towers/t2.toml", time_limit=1e-9 if "encoding" in options else None, **options)
        assert rows()[0]["unique"]
        assert rows()[1]["status"] == "optimal"


def test_another_domain_is_another_question_and_an_error_replaces_no_answer():
    batch("corridor/p2.pddl")
    answer = rows()
    write("slip.pddl", "(define (domain corridor))")
    assert batch("corridor/p2.pddl", domain="slip.pddl").total.errors == 1
    write("corridor/domain.pddl", "(define")
    assert batch("corridor/p2.pddl").total.errors == 1
    assert rows()[:1] == answer
    write("corridor/domain.pddl", DOMAIN)
    assert (batch("corridor/p2.pddl").resumed, rows()) == (1, answer)
    write("walk.pddl", DOMAIN.replace("go", "walk"))
    batch("corridor/p2.pddl", domain="walk.pddl")
    assert [row["plan"][0] for row in rows()] == ["(go r0 r1)", "(walk r0 r1)"]


def test_a_grade_for_another_plan_stays():
    def grade(name, *plans):
        write(name, "problem,plan\n" + "".join(f"corridor/p1.pddl,{plan}\n" for plan in plans))
        return batch(name).total.graded, len(rows())

    batch("corridor/p1.pddl")
    assert grade("a.csv", "(go r0 r1)", "(go r1 r0)") == (2, 3)
    assert grade("b.csv", "(go r0 r1)") == (1, 4)
    assert grade("b.csv", "(go r0 r0)") == (1, 5)
    assert grade("a.csv", "", "(go r0 r1)", "(go r1 r0)") == (3, 6)  # two rows have only moved
    assert (batch("corridor/p1.pddl").resumed, len(rows())) == (1, 6)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("corridor/p1.pddl", "(define (problem p) (:domain corridor) (:init) (:goal (and)))"),
        ("corridor/domain.pddl", DOMAIN.replace("go", "walk")),
        ("ada.plan", "(go r1 r0)"),
        ("corridor/p1.pddl", None),
        ("ada.plan", None),
    ],
)
def test_a_fingerprint_is_of_the_text_that_was_used(path, text):
    def meddle(summary, total):
        if not summary.total.problems:
            Path(path).unlink() if text is None else write(path, text)

    write("ada.plan", "(go r0 r1)")
    write("m.csv", "problem,plan\ncorridor/p1.pddl,ada.plan\n")
    original = Path(path).read_text()
    assert batch("m.csv", progress=meddle).total.valid == 0
    write(path, original)
    assert batch("m.csv").resumed == 0
    assert [(row["cost"], row["grade"]) for row in rows()] == [(1, "valid")]


def test_a_passing_failure_is_retried_and_a_bad_file_is_not():
    write("towers/t0.toml", "not = = toml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("satplan.commands.run_limited", crash)
        assert batch("towers/t1.toml").total.errors == 1
    assert batch("towers").resumed == 0
    assert batch("towers").resumed == len(rows()) == 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_certificate_is_retried_after_a_full_disk():
    batch("towers/t1.toml", certificates="kept")
    (proof,) = Path("kept").iterdir()
    Path("out.jsonl").unlink()
    proof.unlink()
    proof.symlink_to("/dev/full")
    (row,) = batch("towers/t1.toml", certificates="kept").first_errors
    assert "No space" in row.message
    proof.unlink()
    assert batch("towers/t1.toml", certificates="kept").total.errors == 0
    assert [row["certificate"] for row in rows()] == [str(proof)]


def test_a_run_resumes_from_another_folder(monkeypatch):
    batch("towers")
    monkeypatch.chdir("towers")
    assert run_batch(".", output="../out.jsonl").resumed == 3


@pytest.mark.parametrize(
    "content",
    [b"notes", b"notes\n", b'{"problem": "a", "status": "optimal"}', b"\xff\x00", b"[1]\n", b"\nx"],
)
def test_a_foreign_file_is_left_alone(content):
    Path("out.jsonl").write_bytes(content)
    with pytest.raises(InputError, match="not the results of"):
        batch("towers")
    assert Path("out.jsonl").read_bytes() == content


def test_a_damaged_or_newer_row_is_named():
    batch("towers")
    whole = Path("out.jsonl").read_text()
    for line, cause in (('{"satplan_batch": 2}\n', "newer satplan"), ("{oops\n", "mend or delete")):
        write("out.jsonl", whole + line)
        with pytest.raises(InputError, match=f"out.jsonl:4: .*{cause}"):
            batch("towers")


def test_two_runs_cannot_write_one_file():
    def compete(summary, total):
        with pytest.raises(InputError, match="another batch"):
            run_batch("corridor", output="towers/../out.jsonl")

    batch("towers", progress=compete)
    assert costs() == TOWERS
