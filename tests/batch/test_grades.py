import csv
import json
from pathlib import Path

import pytest

from satplan import run_batch
from satplan.cli.app import run
from tests.batch.problems import rows, write

pytestmark = pytest.mark.usefixtures("folder")
PLAN = "(go r0 r1)\n(go r1 r2)"
REPLIES = [PLAN, "", "\n", "Sorry", "I cannot find a plan.", f"{PLAN}\nAlternatively:\n(go r0 r1)"]


@pytest.mark.parametrize("name", ["m.jsonl", "m.csv"])
def test_every_reply_counts(name, capsys):
    listed = [{"problem": "corridor/p2.pddl", "plan": reply} for reply in [*REPLIES, "(go r1 r2)"]]
    with Path(name).open("w", newline="") as file:
        if name == "m.csv":
            csv.writer(file).writerows([listed[0], *(row.values() for row in listed)])
        else:
            file.writelines(json.dumps(row) + "\n" for row in listed)
    for _ in ("solved", "resumed"):
        assert run(["batch", name, "-o", "out.jsonl", "-j", "1", "--csv", "o.csv"]) == 0
        out = capsys.readouterr().out
        assert "1 of 7 graded plans valid, 1 invalid, 3 unreadable, 2 blank." in out
        assert "Errors" not in out
    grades = ["valid", "blank", "blank", "unreadable", "unreadable", "unreadable", "invalid"]
    assert [row["grade"] for row in rows()] == grades
    assert rows()[5]["reason"].startswith(f"{rows()[5]['graded_plan']}: line 4 of the reply: ")
    with Path("o.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [line["grade"] for line in table] == grades
    assert list(table[0])[:3] == ["problem", "status", "domain"]
    assert all(line["strategy"] and line["checked_by"] and line["clauses"] for line in table)


def test_a_mistyped_path_is_an_error_until_the_file_is_there():
    write("m.csv", "problem,plan\ncorridor/p2.pddl,ada.pln\n")
    (row,) = run_batch("m.csv", output="out.jsonl").first_errors
    assert row.reason.startswith("ada.pln: cannot read the file")
    for text, grade in (("", "blank"), (PLAN, "valid")):
        write("ada.pln", text)
        assert run_batch("m.csv", output="out.jsonl").total.errors == 0
        assert [row["grade"] for row in rows()] == [grade]


def test_a_structured_reply_is_one_row():
    replies = [[["go", "r0", "r1"]], {"plan": PLAN.split("\n")}, {"cost": 1.5}]
    lines = (json.dumps({"problem": "corridor/p2.pddl", "plan": reply}) for reply in replies)
    write("m.jsonl", "\n".join(lines))
    run_batch("m.jsonl", output="out.jsonl", jobs=1)
    assert [row["grade"] for row in rows()] == ["invalid", "valid", "unreadable"]


def test_an_interrupted_run_leaves_no_older_page():
    def interrupt(summary, _size):
        if summary.total.problems:
            raise KeyboardInterrupt

    write("page.html", "<html>the old page")
    with pytest.raises(KeyboardInterrupt):
        run_batch("corridor/p2.pddl", output="out.jsonl", html="page.html", progress=interrupt)
    assert "p2.pddl" in Path("page.html").read_text()
