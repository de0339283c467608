import csv
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

import satplan
from satplan import InputError, Status, run_batch
from satplan.batch import tasks
from satplan.cli.app import run
from satplan.runtime.workers import WorkerDied
from satplan.runtime.workers.supervise import Outcome
from tests.batch.problems import DOMAIN, costs, rows, write, write_corridor, write_tower

pytestmark = pytest.mark.usefixtures("folder")


def batch(*paths, **options):
    return run_batch(*paths, output="out.jsonl", **{"jobs": 1, **options})


def test_folders_and_globs_give_one_row_for_each_problem():
    write("towers/settings.json", '{"colour": "red"}')
    write("towers/.hidden/t9.toml", "broken")
    summary = batch("corridor", "tow*/*", "./corridor/p1.pddl", jobs=2)
    assert costs() == [(name % n, n) for name in ("p%d.pddl", "t%d.toml") for n in (1, 2, 3)]
    assert {name: t.problems for name, t in summary.domains.items()} == {"blocks": 3, "corridor": 3}


def test_a_row_holds_what_solve_prints():
    batch("towers/t2.toml", exactly=3)
    result = json.loads(satplan.to_json(satplan.solve("towers/t2.toml", exactly=3, jobs=1)))
    (row,) = rows()
    assert result.keys() <= row.keys()
    assert (row["status"], row["length"], row["query"]) == ("optimal", 3, result["query"])


def test_bad_files_get_rows_and_the_run_goes_on():
    write("corridor/p0.pddl", "(define (problem p)")
    write("towers/t0.toml", "not = = toml")
    summary = batch("corridor", "towers")
    assert summary.total.statuses == Counter(optimal=6, error=2)
    assert all(f"{row.problem}:1" in row.message for row in summary.first_errors)


@pytest.mark.parametrize("limit", [{"time_limit": 1e-9}, {"memory_limit": 0.001}])
def test_a_limit_gives_a_row_that_is_tried_again_only_with_more_room(limit, monkeypatch):
    monkeypatch.setattr("satplan.runtime.workers.Worker.megabytes", lambda _: 1)
    assert batch("towers", **limit).total.statuses == Counter(unknown=3)
    assert batch("towers", **limit).resumed == 3
    assert batch("towers").total.statuses == Counter(optimal=3)
    assert batch("towers", **limit).resumed == len(rows()) == 3


def test_a_crash_gives_an_error_row(monkeypatch):
    monkeypatch.setattr(
        "satplan.commands.run_limited", lambda *_: Outcome(None, WorkerDied("signal 11"))
    )
    batch("towers")
    assert [(row["status"], row["message"]) for row in rows()] == [("error", "signal 11")] * 3


def test_a_domain_under_another_name_can_be_given():
    Path("corridor/domain.pddl").rename("rooms.pddl")
    assert batch("rooms.pddl", "corridor").total.statuses == Counter(optimal=3)
    assert batch("corridor", domain="rooms.pddl").resumed == 3
    write("corridor/domain.pddl", DOMAIN)
    with pytest.raises(InputError, match="choose one with --domain"):
        batch("rooms.pddl", "corridor")


def test_kept_files_do_not_clash():
    write_tower("a/set/t.toml", 1)
    write_tower("b/set/t.toml", 2)
    batch("a", "b", plans="kept", certificates="kept")
    assert len(list(Path("kept").iterdir())) == 4
    for row in rows():
        assert Path(row["plan_file"]).read_text().splitlines()[:-1] == row["plan"]
        assert satplan.check(row["problem"], certificate=row["certificate"]).verdict == "checked"
    Path(row["certificate"]).unlink()
    assert batch("a", "b", plans="kept", certificates="kept").resumed == 1
    assert Path(row["certificate"]).exists()


def test_grading_solves_each_problem_once(monkeypatch):
    solved, solve = [], tasks.solve
    monkeypatch.setattr(tasks, "solve", lambda *a, **k: solved.append(a) or solve(*a, **k))
    plans = {
        "best": "(go r0 r1)\n(go r1 r2)\n",
        "long": "(go r0 r1)\n(go r1 r0)\n(go r0 r1)\n(go r1 r2)\n",
        "jump": "(go r0 r1)\n(go r0 r1)\n",
    }
    for name, text in plans.items():
        write(f"{name}.plan", text)
    lines = [f"corridor/p2.pddl,{name}.plan,{name}" for name in [*plans, "lost"]]
    lines += ["corridor/p2.pddl,(go r0 r1) (go r1 r2),inline"] * 2
    write("m.csv", "\n".join(["problem,plan,student", *lines]))
    summary = batch("m.csv")
    grades = {
        row.labels["student"]: (row.valid, row.failed_step, row.gap)
        for row in satplan.read_rows("out.jsonl")
    }
    assert grades == {
        "best": (True, None, 0),
        "long": (True, None, 2),
        "jump": (False, 2, None),
        "lost": (None, None, None),
        "inline": (True, None, 0),
    }
    assert (len(solved), summary.total.graded, summary.total.errors) == (1, 6, 1)
    write("jump.plan", plans["best"])
    again = batch("m.csv")
    assert (again.resumed, again.total.valid, len(rows())) == (5, 5, 6)


def test_a_graded_plan_that_refutes_our_answer_withdraws_it(monkeypatch):
    monkeypatch.setattr(tasks, "solve", lambda *_, **__: satplan.Result(Status.OPTIMAL, cost=5))
    write("m.csv", "problem,plan\ncorridor/p1.pddl,(go r0 r1)\n")
    (row,) = batch("m.csv").first_errors
    assert (row.valid, row.cost, row.gap) == (True, None, None)


def test_a_missed_expectation_exits_10_also_on_resuming(capsys):
    write("m.csv", "problem,at_most,expected\ntowers/t2.toml,,2\ntowers/t2.toml,1,no_plan\n")
    command = ["batch", "m.csv", "-o", "out.jsonl", "-j", "1"]
    assert run(command) == 0
    write_tower("towers/t2.toml", 3)
    assert [run(command), run(command)] == [10, 10]
    assert "t2.toml: expected 2, got cost 3 (optimal)" in capsys.readouterr().out


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(capsys):
    write_corridor("=cmd/p.pddl", 1)
    manifest = [
        {"problem": "=cmd/p.pddl", "@id": "007", "note": "\t=1+1"},
        {"problem": "\x1b[31m.toml"},
    ]
    write("m.jsonl", "\n".join(map(json.dumps, manifest)))
    assert run(["batch", "m.jsonl", "-o", "out.jsonl", "--csv", "o.csv", "--html", "o.html"]) == 0
    with Path("o.csv").open(encoding="utf-8-sig", newline="") as file:
        (line,) = (line for line in csv.DictReader(file) if line["status"] == "optimal")
    cells = line["problem"][:5], line["'@id"], line["note"], Decimal(line["cost"])
    assert cells == ("'=cmd", "'007", "'=1+1", 1)
    assert "\\x1b[31m.toml" in capsys.readouterr().out
    assert "p.pddl" in Path("o.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", ["nowhere", "no*.pddl", "empty", "corridor/domain.pddl"])
def test_a_path_without_problems_is_refused(path):
    Path("empty").mkdir()
    with pytest.raises(InputError, match=r"no (such|problem)"):
        batch(path)
    assert not Path("out.jsonl").exists()


def test_the_kind_of_proof_can_be_chosen(monkeypatch):
    asked, limited = [], tasks.solve_request

    def watched(request):
        asked.append(request.settings.proof)
        return limited(request)

    monkeypatch.setattr(tasks, "solve_request", watched)
    command = ["batch", "towers/t2.toml", "-o", "out.jsonl", "--certificates", "kept", "-j", "1"]
    for proof in ("auto", "refutation"):
        assert run([*command, "--proof", proof]) == 0
    (row,) = rows()
    assert satplan.check(row["problem"], certificate=row["certificate"]).proof == "refutation"
    assert asked == ["auto", "refutation"]
