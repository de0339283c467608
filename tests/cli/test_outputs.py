"""No output destroys an input or a file of another kind, from the library or the command."""

import shutil
from pathlib import Path

import pytest

import satplan as package
from satplan.runtime.files import guard

ENCODINGS = Path(__file__).parents[2] / "encodings"


@pytest.fixture
def files(satplan):
    """A file of each kind that satplan writes or reads, under a name that tells nothing."""
    satplan("solve tower.toml --plan-file plan --certificate certificate --html page")
    satplan("check tower.toml --certificate certificate --dimacs formula --drat lemmas")
    satplan("batch tower.toml -o results --csv spreadsheet -j 1")
    kinds = ["plan", "certificate", "page", "formula", "lemmas", "results", "spreadsheet"]
    shutil.copy(ENCODINGS / "hanoi" / "domain.pddl", "domain")
    shutil.copy("dragon.toml", "toml")
    Path("json").write_text('{"name": "x", "kind": "blocks", "initial": [], "goal": []}')
    Path("manifest").write_text("model,problem\na,tower.toml\n")
    Path("lines").write_text('{"model": "a", "problem": "tower.toml"}\n')
    Path("script.py").write_text("print(1)\n")
    Path("binary").write_bytes(b"\x89PNG\0")
    Path("marks.csv").write_text("name,mark\nada,3\n")
    notes = ["notes.txt", "Makefile", "plan.py", "proof.tex", "concert.txt", "floorplan"]
    for name in notes:
        Path(name).write_text("all: lunch\n")
    texts = ["script.py", "marks.csv", *notes]
    return kinds, ["domain", "toml", "json", "manifest", "lines", "binary", *texts]


def test_a_file_gives_way_only_to_its_own_kind(files):
    kinds, others = files
    for kind in kinds:
        guard([(kind, kind)])
        for name in {*kinds, *others} - {kind}:
            with pytest.raises(package.InputError, match="delete it first"):
                guard([(name, kind)])


def test_the_library_is_guarded_as_the_command_is(files):
    result = package.solve("tower.toml")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for write in (
        lambda: package.solve("tower.toml", certificate="tower.toml"),
        lambda: package.solve(package.load_problem("tower.toml"), certificate="tower.toml"),
        lambda: package.write_plan(result, "tower.toml"),
        lambda: package.write_html(result, "tower.toml", "tower.toml"),
        lambda: package.encode("tower.toml", exactly=5, output="tower.toml"),
        lambda: package.check("tower.toml", certificate="certificate", drat="certificate"),
        lambda: package.check("tower.toml", certificate="certificate", dimacs="x", drat="x"),
        lambda: package.export_csv("results", "results"),
        lambda: package.write_batch_page(package.read_rows("results"), "results"),
        lambda: package.run_batch("tower.toml", output="dragon.toml"),
    ):
        with pytest.raises(package.InputError, match="cannot write the file"):
            write()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_report_does_not_replace_results(satplan, files):
    shutil.copy("results", "other.jsonl")
    assert satplan("report results -o other.jsonl").code == 2
    assert Path("other.jsonl").read_text() == Path("results").read_text()


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(satplan, mode):
    path = Path("old.plan")
    path.write_text("an earlier plan\n")
    path.chmod(mode)
    assert satplan("solve tower.toml --plan-file old.plan").code == 0
    assert (path.stat().st_mode & 0o777, path.read_text()[:5]) == (mode, "(move")
