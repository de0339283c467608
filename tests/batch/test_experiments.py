"""What a row records, and how the rows of several runs are counted and paired."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import satplan
from satplan import read_rows, run_batch
from satplan.cli.app import run
from satplan.results.comparison import Comparison
from satplan.results.pairing import paired
from satplan.runtime import start_up
from tests.batch.problems import DOMAIN, rows, write, write_corridor, write_manifest, write_tower

pytestmark = pytest.mark.usefixtures("folder")


def solved(*paths, **options):
    Path("new.jsonl").unlink(missing_ok=True)
    run_batch(*paths, output="new.jsonl", jobs=1, **options)
    return list(read_rows("new.jsonl"))


def as_released(listed):
    return [replace(row, digests={}, settings={}, satplan_version=None) for row in listed]


def costs(*runs):
    return sorted([int(row.cost) if row else 0 for row in line] for line in paired(runs))


def test_a_row_records_its_settings():
    options = {"engine": "sat", "encoding": "forall", "solver": "glucose42", "seed": 0}
    run_batch("towers/t2.toml", output="out.jsonl", csv="o.csv", **options)
    (row,) = rows()
    assert row["settings"].items() >= (options | {"strategy": "auto", "unique": False}).items()
    assert not {"jobs", "verbose", "certificate"} & row["settings"].keys()
    with Path("o.csv").open(encoding="utf-8-sig", newline="") as file:
        (line,) = csv.DictReader(file)
    assert [line[f"settings.{name}"] for name in options] == [*map(str, options.values())]
    assert line["satplan_version"].lstrip("'") == row["satplan_version"] == satplan.__version__


def test_verbose_names_each_problem_and_changes_no_row(capsys):
    command = ["batch", "towers/t2.toml", "-o", "out.jsonl"]
    run([*command, "--verbose"])
    log = capsys.readouterr().err.splitlines()
    assert any("read" in line and "towers/t2.toml" in line for line in log)
    assert log[-1] == "towers/t2.toml: optimal"
    assert run_batch("towers/t2.toml", output="out.jsonl").resumed == 1


def test_a_stopwatch_leaves_out_start_up(monkeypatch):
    def spend(seconds):
        clock[0] += seconds

    clock = [0]
    monkeypatch.setattr(start_up, "perf_counter", lambda: clock[0])
    stopwatch = start_up.Stopwatch()
    spend(1)
    start_up.start_up(lambda: (spend(8), start_up.start_up(spend)(16)))()
    spend(2)
    assert (clock, stopwatch.seconds()) == ([27], 3)


def test_a_warm_worker_has_imported_what_solving_needs():
    script = """
import sys
from satplan.batch import tasks
tasks._warm_up(tasks.Engine.ASTAR, None)
from satplan.solving import solve_problem
before = set(sys.modules)
for engine in tasks.Engine:
    problem = tasks.load_problem("corridor/p2.pddl")
    solve_problem(problem, tasks.Query(), tasks.Settings(engine=engine, cross_check=True, jobs=1))
print(*(name for name in set(sys.modules) - before if "native" not in name))
"""
    late = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in late if name.startswith(("satplan", "ortools", "pysat"))] == []


def test_a_row_has_the_time_without_start_up(monkeypatch):
    real = satplan.commands.run_limited
    monkeypatch.setattr("satplan.commands.run_limited", lambda *a: replace(real(*a), seconds=1e6))
    assert 0 < solved("towers/t1.toml")[0].seconds < 1e6


def test_labels_that_are_near_a_newer_column_stay_labels():
    write("m.csv", "problem,solved,speed\ntowers/t1.toml,yes,fast\n")
    assert solved("m.csv")[0].labels == {"solved": "yes", "speed": "fast"}


@pytest.mark.parametrize("stored", [list, as_released])
def test_problems_pair_however_their_paths_are_spelled(stored, folder):
    Path("link").symlink_to("corridor")
    shutil.copytree("corridor", "other/machine/set")
    runs = [solved(path) for path in ("corridor", folder / "corridor", "link", "other/machine/set")]
    shutil.rmtree("other")
    assert costs(*map(stored, runs)) == [[cost] * 4 for cost in (1, 2, 3)]
    assert costs(stored(runs[0]), runs[3]) == [[cost] * 2 for cost in (1, 2, 3)]


@pytest.mark.parametrize("stored", [list, as_released])
def test_problems_that_share_only_a_name_do_not_pair(stored, monkeypatch):
    first = solved("corridor/p1.pddl")
    write_corridor("hard/corridor/p1.pddl", 4)
    second = solved("hard/corridor")
    monkeypatch.chdir("hard")
    for other in (second, solved("corridor")):
        assert costs(stored(first), stored(other)) == [[0, 4], [1, 0]]


def test_old_rows_without_a_state_need_more_than_a_name():
    (row,) = as_released(solved("corridor/p1.pddl"))
    row = replace(row, initial_state=None, final_state=None)
    others = {"/x/corridor/p1.pddl": 1, "..\\corridor\\p1.pddl": 1, "hard/p1.pddl": 2, "p1.pddl": 2}
    assert {p: len([*paired([[row], [replace(row, problem=p)]])]) for p in others} == others


def test_copies_pair_by_name_and_another_domain_only_by_path():
    for name in "abc":
        write_tower(f"copies/{name}.toml", 1)
    first = solved("copies")
    second = [replace(row, problem=f"/x/{row.problem}") for row in reversed(first[1:])]
    lines = [[row and row.problem[-6] for row in line] for line in paired([first, second])]
    assert lines == [["a", None], ["b", "b"], ["c", "c"]]
    write("walk/domain.pddl", DOMAIN.replace("go", "walk"))
    shutil.copy("corridor/p1.pddl", "walk")
    plain = solved("corridor/p1.pddl")
    assert costs(plain, solved("corridor/p1.pddl", domain="walk/domain.pddl")) == [[1, 1]]
    assert costs(plain, solved("walk")) == [[0, 1], [1, 0]]


def test_several_rows_for_a_problem_pair_by_question_and_labels():
    listed = [{"problem": "towers/t2.toml", "exactly": k, "by": by} for k in (2, 3) for by in "xy"]
    write_manifest("a.jsonl", *listed)
    write_manifest("b.jsonl", *listed[:0:-1])
    lines = [*paired([solved("a.jsonl"), solved("b.jsonl", engine="sat")])]
    assert [b and (a.question, a.labels) == (b.question, b.labels) for a, b in lines] == [
        *(None, True, True, True)
    ]


@pytest.mark.parametrize("change", ["engine", "text", "limit"])
def test_an_interrupted_rerun_counts_each_row_once(change):
    def interrupt(summary, _size):
        if summary.total.problems == 2:
            raise KeyboardInterrupt

    twins = [{"problem": "towers/t1.toml", "encoding": name} for name in ("forall", "exists")]
    write_manifest("m.jsonl", *twins, twins[0], {"problem": "towers/t2.toml"})
    options = {"output": "out.jsonl", "jobs": 1}
    run_batch("m.jsonl", **options, time_limit=1e-9 if change == "limit" else None)
    if change == "text":
        write_tower("towers/t1.toml", 4)
        write_tower("towers/t2.toml", 4)
    options["engine"] = "sat" if change == "engine" else None
    with pytest.raises(KeyboardInterrupt):
        run_batch("m.jsonl", **options, progress=interrupt, csv="o.csv")
    stored = list(read_rows("out.jsonl"))
    assert (len(stored), Comparison({"": stored}).rows[""]) == (6, stored[2:])
    assert len(Path("o.csv").read_text().splitlines()) == 1 + 4
    run_batch("m.jsonl", **options)
    assert len(rows()) == len(Comparison({"": read_rows("out.jsonl")}).rows[""]) == 4


def test_report_names_the_settings_that_differ(capsys):
    runs = {"a": {}, "b": {"encoding": "forall"}, "c": {"seed": 3}}
    for name, options in runs.items():
        run_batch("towers/t1.toml", output=f"{name}.jsonl", **options)
    old = Path(__file__).with_name("format-1") / "kept.jsonl"
    command = ["report", "a.jsonl", "b.jsonl", "c.jsonl", str(old)]
    assert run([*command, "-o", "o.html"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "encoding auto forall auto not recorded seed none none 3 not recorded Wrote" in text
    assert run([*command, "--json", "--group-by", "encoding"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["differences"] == ["encoding", "seed"]
    assert found["summaries"]["b.jsonl"]["groups"]["forall"]["problems"] == 1
