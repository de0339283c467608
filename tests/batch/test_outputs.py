import os
import stat
import sys
from pathlib import Path

import pytest

import satplan
from satplan import InputError, run_batch
from satplan.cli.app import run
from tests.batch.problems import rows, write, write_tower

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize("text", [None, "", "like the output", "(go r0 r1)"])
@pytest.mark.parametrize(
    ("option", "name", "start"),
    [
        ("csv", "ada.csv", "problem,status,domain,"),
        ("html", "ada.html", "<!doctype html>"),
        ("output", "ada.jsonl", '{"satplan_batch": '),
    ],
)
def test_no_output_goes_onto_a_file_that_a_manifest_names(option, name, start, text):
    text = start if text == "like the output" else text
    if text is not None:
        write(name, text)
    write("m.csv", f"problem,plan\ncorridor/p1.pddl,{name}\n")
    outputs = {"output": "out.jsonl", option: f"towers/../{name}"}
    with pytest.raises(InputError, match="cannot write the file"):
        run_batch("m.csv", **outputs)
    assert run(["batch", "m.csv", *(f"--{key}={path}" for key, path in outputs.items())]) == 2
    assert (Path(name).read_text() if Path(name).exists() else None) == text
    assert not Path("out.jsonl").exists()


def test_a_kept_plan_does_not_replace_one_that_is_graded():
    run_batch("towers/t1.toml", output="first.jsonl", plans="kept")
    (kept,) = Path("kept").iterdir()
    write(kept, "(move b0 table b1)")
    os.link(kept, "ada.plan")
    write("m.csv", "problem,plan\ncorridor/p1.pddl,\ntowers/t1.toml,ada.plan\n")
    with pytest.raises(InputError, match="it is an input file"):
        run_batch("m.csv", output="out.jsonl", plans="kept")
    assert (rows(), kept.read_text()) == ([], "(move b0 table b1)")


def test_an_export_spares_the_results_and_the_files_that_they_name():
    write("m.csv", "problem,status,domain,plan\ncorridor/p1.pddl,new,,ada\n")
    write("ada", "")
    write("n.csv", "problem,status,domain,plan\ncorridor/p1.pddl,new,,(go r0 r1)\n")
    run_batch("m.csv", "n.csv", output="out.jsonl")
    for path in ("out.jsonl", "ada", "n.csv"):
        with pytest.raises(InputError, match="it is an input file"):
            satplan.export_csv("out.jsonl", path)
    with pytest.raises(InputError, match="it is an input file"):
        satplan.write_batch_page(satplan.read_rows("out.jsonl"), "ada")


def test_results_among_the_problems_are_no_problem():
    run_batch("towers", output="towers/out.json")
    assert run_batch("towers", output="towers/out.json").total.problems == 3


@pytest.mark.skipif(sys.platform == "win32", reason="has no modes")
def test_rewritten_results_keep_their_mode():
    run_batch("towers/t1.toml", output="out.jsonl")
    Path("out.jsonl").chmod(0o600)
    write_tower("towers/t1.toml", 2)
    run_batch("towers/t1.toml", output="out.jsonl")
    assert (len(rows()), stat.S_IMODE(Path("out.jsonl").stat().st_mode)) == (1, 0o600)
