import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import pytest

from satplan import InputError, read_rows, run_batch
from tests.batch.problems import DOMAIN, costs, rows, write, write_tower

pytestmark = pytest.mark.usefixtures("folder")
TOWERS = [("t1.toml", 1), ("t2.toml", 2), ("t3.toml", 3)]


def batch(*paths, **options):
    return run_batch(*paths, output="out.jsonl", jobs=1, **options)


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


def test_a_changed_question_replaces_rows_only_once_it_is_answered():
    def interrupt(summary, total):
        if summary.total.problems:
            raise KeyboardInterrupt

    batch("towers")
    with pytest.raises(KeyboardInterrupt):
        batch("towers", at_most=1, progress=interrupt)
    assert batch("towers").resumed == 3
    assert costs() == TOWERS
    batch("towers", at_most=1)
    assert costs() == [("t1.toml", 1), ("t2.toml", None), ("t3.toml", None)]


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


def test_results_in_format_1_still_open_and_resume():
    stored = Path(__file__).with_name("results-format-1.jsonl")
    *_, graded = read_rows(stored)
    assert (graded.cost, graded.valid, graded.gap) == (Decimal(1), True, Decimal(2))
    Path("out.jsonl").write_bytes(stored.read_bytes())
    assert batch("towers").resumed == 3
