"""Grading without solving, answers of "no plan", phrases and groups."""

import json
from pathlib import Path

import pytest

import satplan
from satplan import InputError, Result, Status, read_rows
from satplan.batch import tasks
from satplan.cli.app import run
from satplan.results.comparison import Comparison
from satplan.runtime.workers import Stopped
from satplan.runtime.workers.supervise import Outcome
from tests.batch.problems import ENGLISH, NO_PLAN, PHRASES, rows, write, write_manifest

pytestmark = pytest.mark.usefixtures("folder")
BEST, LONG, WRONG = "(go r0 r1)", "(go r0 r1)\n(go r1 r0)\n(go r0 r1)", "(go r1 r0)"


def batch(**options):
    return satplan.run_batch("m.jsonl", output="out.jsonl", jobs=1, **options)


def replies(*plans, problem="corridor/p1.pddl", **columns):
    return [{"problem": problem, "plan": plan, **columns} for plan in plans]


def column(key):
    in_order = sorted(rows(), key=lambda row: int(row["graded_plan"].partition(":")[2]))
    return [row.get(key) for row in in_order]


@pytest.fixture
def searches(monkeypatch):
    asked, solve = [], tasks.solve
    monkeypatch.setattr(tasks, "solve", lambda *a, **k: asked.append(k) or solve(*a, **k))
    return asked


def test_grading_alone_says_nothing_of_optima_until_they_are_added(searches, capsys):
    listed = replies(BEST, LONG, "", model="b") + replies(WRONG, "[]", WRONG, "Hmm.", model="a")
    write_manifest("m.jsonl", *listed)
    command = ["batch", "m.jsonl", "-o", "out.jsonl", "--group-by", "Model", "--html", "o.html"]
    assert run([*command, "--grade-only"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "model graded valid invalid unreadable blank a 4 0 3 1 0 b 3 2 0 0 1" in text
    assert "a: precondition unmet (2), goal not reached (1)" in text
    assert not ("optimal" in text or "unknown" in text or searches)
    assert run([*command, "--grade-only", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["resumed"], summary["groups"]["b"]["graded_optimal"]) == (7, None)
    assert summary["groups"]["a"]["mistakes"] == {"precondition": 2, "goal": 1}

    groups = batch(group_by="model").groups
    assert [groups[model].graded_optimal for model in "ab"] == [0, 1]
    assert (column("gap")[:2], len(rows()), len(searches)) == ([0, 2], 7, 1)
    whole = Path("out.jsonl").read_bytes()
    assert batch(grade_only=True).total.graded_optimal == 1
    assert Path("out.jsonl").read_bytes() == whole


@pytest.mark.parametrize("found", [None, Result(Status.UNKNOWN, lower_bound=1, message="too slow")])
def test_grading_alone_replaces_no_row_that_settled_more(found, monkeypatch):
    def counted():
        return [row.grade_only for row in Comparison({"": read_rows("out.jsonl")}).rows[""]]

    if found:
        monkeypatch.setattr(tasks, "solve", lambda *_, **__: found)
    write("ada.plan", LONG)
    write_manifest("m.jsonl", *replies("ada.plan"))
    batch()
    before = rows()
    batch(grade_only=True, engine="sat")
    assert (rows()[:1], len(rows()), counted()) == (before, 2, [False])
    write("ada.plan", WRONG)
    batch(grade_only=True)
    assert (rows()[:1], len(rows()), counted()) == (before, 2, [True])


def test_an_optimum_that_was_not_proved_is_not_counted_as_missed(monkeypatch, capsys):
    solve = tasks.solve
    cut_short = Result(Status.UNKNOWN, message="the time limit")
    monkeypatch.setattr(tasks, "solve", lambda *a, **k: cut_short if "at_most" in k else solve(*a))
    write_manifest("m.jsonl", *replies(BEST, at_most=5, model="a"), *replies(LONG, model="b"))
    run(["batch", "m.jsonl", "-o", "out.jsonl", "--group-by", "model", "--time-limit", "60"])
    text = " ".join(capsys.readouterr().out.split())
    assert "optimal optimum unknown invalid unreadable blank a 1 1 - 1 0 0 0 b 1 1 0 0" in text
    assert batch(grade_only=True).resumed == 2


@pytest.mark.parametrize("grade_only", [False, True])
def test_no_plan_is_graded_against_a_proof(grade_only, searches):
    write("corridor/shut.pddl", Path("corridor/p1.pddl").read_text().replace("(next r0 r1)", ""))
    listed = replies(NO_PLAN, NO_PLAN, BEST) + replies(NO_PLAN, BEST, problem="corridor/shut.pddl")
    listed += replies(NO_PLAN, at_most=1, problem="corridor/p2.pddl")
    write_manifest("m.jsonl", *listed, *replies(BEST, problem="corridor/p3.pddl"))
    total = batch(grade_only=grade_only).total
    assert column("valid") == [False, False, True, True, False, True, False]
    assert column("says_no_plan") == [True, True, None, True, None, True, None]
    assert (total.mistakes["plan_exists"], total.graded_optimal) == (2, None if grade_only else 3)
    assert [k.get("objective") for k in searches] == (["none"] * 3 if grade_only else [None] * 4)


@pytest.mark.parametrize("grade_only", [False, True])
def test_no_plan_has_no_grade_if_a_limit_comes_first(grade_only, monkeypatch):
    write_manifest("m.jsonl", *replies(NO_PLAN))
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "solve", lambda *_, **__: Result(Status.UNKNOWN, message="too slow"))
        (row,) = batch(grade_only=grade_only, time_limit=30).first_errors
    assert (row.grade, row.says_no_plan, row.reason.endswith("too slow")) == (None, True, True)
    batch(grade_only=grade_only)
    assert column("grade") == ["invalid"]


def test_a_faulty_problem_is_an_error_and_spoils_no_other_grade():
    write("corridor/p0.pddl", "(define (problem p)")
    lost = replies("", problem="lost.pddl")
    write_manifest("m.jsonl", *replies(BEST, problem="corridor/p0.pddl"), *replies(BEST), *lost)
    assert batch(grade_only=True).total.statuses == {"error": 2}
    assert column("grade") == [None, "valid", "blank"]


def test_a_reply_that_meets_a_limit_spoils_no_other_grade(monkeypatch):
    def limited(target, arguments, limits):
        is_slow = any(each.plan.text == LONG for each in arguments[0])
        return Outcome(None, Stopped("too slow")) if is_slow else real(target, arguments, limits)

    real = tasks.run_limited
    monkeypatch.setattr(tasks, "run_limited", limited)
    write_manifest("m.jsonl", *replies(BEST, LONG, WRONG))
    batch(grade_only=True)
    assert (column("grade"), column("reason")[1]) == (["valid", None, "invalid"], "too slow")


def test_phrases_are_read_again_when_their_text_changes():
    write("words.toml", PHRASES)
    write("own/words.toml", PHRASES.replace("walk", "run"))
    own = replies(ENGLISH.replace("Walk", "Run"), phrases="own/words.toml")
    write_manifest("m.jsonl", *replies(ENGLISH), *own)
    batch(grade_only=True)
    assert column("grade") == ["unreadable", "valid"]
    assert batch(grade_only=True, phrases="words.toml").resumed == 1
    assert column("grade") == ["valid", "valid"]
    assert column("phrases") == ["words.toml", "own/words.toml"]
    write("words.toml", PHRASES.replace("{x} to {y}", "{y} to {x}"))
    assert batch(grade_only=True, phrases="words.toml").resumed == 1
    assert column("grade") == ["invalid", "valid"]
    write("words.toml", PHRASES.replace("go =", "og ="))
    (row,) = batch(grade_only=True, phrases="words.toml").first_errors
    assert row.reason.startswith("words.toml:2")


def test_no_output_goes_onto_the_phrases():
    write("words.csv", "")
    write_manifest("m.jsonl", *replies(BEST, phrases="words.csv"))
    with pytest.raises(InputError, match="it is an input file"):
        batch(csv="words.csv")
    batch()
    with pytest.raises(InputError, match="it is an input file"):
        satplan.export_csv("out.jsonl", "words.csv")


def test_the_row_says_which_of_several_lists_was_graded():
    write_manifest("m.jsonl", *replies(f"Draft:\n{WRONG}\n\nFinal plan:\n{BEST}", BEST))
    batch(grade_only=True)
    assert column("grade") == ["valid", "valid"]
    assert [bool(choice) for choice in column("choice")] == [True, False]


def test_what_another_version_could_not_read_is_read_again():
    write_manifest("m.jsonl", *replies(BEST, NO_PLAN, "Hmm."))
    batch()
    unread = {"grade": "unreadable", "valid": None, "satplan_version": "0.0.1"}
    write_manifest("out.jsonl", *(row | unread for row in rows()))
    assert batch().resumed == 1
    assert column("grade") == ["valid", "invalid", "unreadable"]


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("m.jsonl", {"group_by": "modle"}, "no column 'modle' to group by; there are model, "),
        ("m.jsonl", {"grade_only": True, "plans": "kept"}, "solves nothing"),
        ("m.jsonl", {"phrases": "lost.toml"}, "lost.toml: cannot read"),
        ("towers", {"grade_only": True}, "no plan to grade"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_work(path, options, cause):
    write_manifest("m.jsonl", *replies(BEST, model="a"))
    with pytest.raises(InputError, match=cause):
        satplan.run_batch(path, output="out.jsonl", **options)
    assert not Path("out.jsonl").exists()


def test_the_time_of_a_shared_search_counts_once():
    write("m.csv", "problem,plan\n" + "corridor/p1.pddl,(fly)\n" * 3)
    summary = satplan.run_batch("m.csv", output="out.jsonl")
    (seconds,) = {row.seconds for row in read_rows("out.jsonl")}
    assert summary.total.seconds == seconds > 0
