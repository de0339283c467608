"""Certificates as users meet them: written by `solve`, kept in files and given to `check`."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from zlib import crc32

import pytest

import satplan
from satplan.cli.app import run
from satplan.commands.check import check_certificate
from satplan.errors import NoProof
from satplan.options import ProofKind, Query
from satplan.results import Result, Status
from satplan.runtime.scheduler import finish
from satplan.verify.certificates import certify
from satplan.verify.checker.file_format import write

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).parent / "stored"
TOWER = [STORED / "tower.toml"]
GRID = [STORED / "domain.pddl", STORED / "problem.pddl"]
CASES = [
    folder
    for folder in sorted((ROOT / "tests" / "cases").glob("*/"))
    if json.loads((folder / "expect.json").read_text())["outcome"] in ("plan", "unsolvable")
    and folder.name != "state-dependent-price"
]


def check(problem, path, dimacs=None, drat=None):
    return check_certificate(satplan.load_problem(problem), path, dimacs, drat, lambda _: None)


def write_certificate(problem, query, result, path, refutation=False):
    kind = ProofKind.REFUTATION if refutation else ProofKind.AUTO
    write(finish(certify(problem, replace(result, query=query), kind)), path)


def solve_and_check(problem, folder, **options):
    result = satplan.solve(*problem, certificate=folder / "proof", jobs=1, **options)
    verdict = check(problem, result.certificate)
    assert (verdict.verdict, verdict.reason) == ("checked", None)
    return verdict


def forged(name, folder, edit):
    """A stored certificate with an edited header and a checksum to match."""
    version, header, arrays = (STORED / name).read_bytes()[:-4].split(b"\n", 2)
    content = b"\n".join([version, edit(header), arrays])
    assert edit(header) != header
    (folder / "forged").write_bytes(content + crc32(content).to_bytes(4, "little"))
    return folder / "forged"


@pytest.mark.parametrize(
    ("problem", "name", "kind", "claim"),
    [
        (TOWER, "five-is-optimal", "refutation", "5 moves and cost 5 is legal, and no plan is"),
        (TOWER, "not-four", "refutation", "there is no plan of exactly 4 moves"),
        (TOWER, "no-revisit", "refutation", "without revisiting a state"),
        (TOWER, "steps", "refutation", "none has fewer parallel steps"),
        (TOWER, "tables", "closed set", "no plan is cheaper"),
        (TOWER, "landmarks", "landmarks", "there is no plan of at most 2 moves"),
        (TOWER, "prefixes", "prefixes", "there is no plan of at most 2 moves"),
        (TOWER, "legal", None, "the plan of 5 moves and cost 5 is legal"),
        (GRID, "grid-cheapest", "closed set", "cost 2.5 is legal, and no plan is cheaper"),
        (GRID, "grid-bounded", "refutation", "at most 6 actions, costing at most 2.4"),
        (TOWER, "required", "refutation", "with move(e, d, table) and move(d, c, table)"),
        (TOWER, "forbidden", "refutation", "at most 5 moves, without move(e, d, table)"),
        (GRID, "grid-forbidden", "landmarks", "there is no plan without (close p q)"),
        (GRID, "grid-steps", "refutation", "no plan has fewer parallel steps"),
        (GRID, "grid-monitors", "refutation", "(close q p), without (inspect p), of which"),
        (GRID, "grid-huge-bound", "refutation", f"costing at most {10**25}, of which"),
    ],
)
def test_certificates_of_version_1_keep_opening(problem, name, kind, claim):
    verdict = check(problem, STORED / f"{name}.cert")
    assert (verdict.verdict, verdict.reason, verdict.proof) == ("checked", None, kind)
    assert claim in verdict.claim


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exactly": 4},
        {"exactly": 7, "no_revisit": True},
        {"at_most": 4, "engine": "astar"},
        {"max_cost": "4.5", "engine": "sat"},
        {"objective": "length"},
        {"objective": "steps"},
        {"objective": "none"},
        {"require": "move(e, d, table)", "forbid": ["move(d, c, table)"]},
        {"forbid": ["move(e, d, table)"]},
    ],
    ids=str,
)
def test_each_question_about_the_tower_is_certified(options, tmp_path):
    solve_and_check(TOWER, tmp_path, **options)


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_each_case_is_certified(folder, tmp_path):
    verdict = solve_and_check(sorted(folder.glob("*.pddl")), tmp_path)
    assert "no plan is cheaper" in verdict.claim or verdict.claim == "there is no plan at all"


@pytest.mark.parametrize("name", ["sussman", "dragon-boss", "museum-heist"])
def test_the_examples_are_certified(name, tmp_path):
    verdict = solve_and_check([ROOT / "encodings" / f"{name}.toml"], tmp_path)
    assert "no plan is cheaper" in verdict.claim


def test_a_false_answer_is_an_internal_error_and_leaves_no_file(tmp_path):
    problem = satplan.load_problem(TOWER)
    with pytest.raises(satplan.InternalError, match="rules out this plan"):
        write_certificate(problem, Query(exactly=5), Result(Status.NO_PLAN), tmp_path / "proof")
    with pytest.raises(satplan.InternalError, match="not legal"):
        write_certificate(problem, Query(), Result(Status.FEASIBLE, [], 0), tmp_path / "proof")
    assert not list(tmp_path.iterdir())


def test_a_certificate_follows_the_content_of_a_problem_and_not_its_layout(tmp_path):
    text = GRID[1].read_text()
    moved = tmp_path / "other.pddl"
    moved.write_text("; a comment\n" + text.replace("p q r", "r p q").upper(), newline="\r\n")
    assert check([moved, GRID[0]], STORED / "grid-bounded.cert").verdict == "checked"
    moved.write_text(text.replace("(at r)", "(at p)"))
    assert "another problem" in check([moved, GRID[0]], STORED / "grid-bounded.cert").reason
    assert "another problem" in check(GRID, STORED / "not-four.cert").reason


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        ("not-four", '"exactly":4', '"exactly":5', "another formula"),
        ("not-four", '"exactly":4', '"exactly":1000000000', "at most 1000"),
        ("not-four", '"exactly":4', '"exactly":-4', "malformed"),
        ("not-four", '"no_plan"', '"unsolvable"', "needs a bound"),
        ("not-four", '"no_plan"', '"optimal"', "malformed"),
        ("not-four", '"no_plan"', '"unknown"', "no claim"),
        ("not-four", '"max_cost":null', '"max_cost":"1e999999999"', "malformed"),
        ("not-four", '"max_cost":null', '"max_cost":"sNaN"', "malformed"),
        ("not-four", '"forbid":[]', '"forbid":["(fly)"]', "not about this problem"),
        ("not-four", '"forbid":[]', '"forbid":[],"x":' + "[" * 10**5, "malformed"),
        ("not-four", '"refutation"', '"pickle"', "unknown"),
        ("not-four", '"refutation"', '"landmarks"', "missing"),
        ("not-four", '"refutation"', "null", "needs a proof"),
        ("not-four", '["loops",1,0]', '["loops",8,99999999999999]', "do not fill"),
        ("not-four", '["loops",1,0]', '["loops",3,0]', "malformed"),
        ("tables", '"cost":"5"', '"cost":"4"', "costs 5, not 4"),
        ("tables", '"optimal"', '"feasible"', "does not call for"),
        ("tables", '["measure",1,1],["timed",1,1]', '["measure",1,2],["timed",1,0]', "one number"),
        ("tables", '["parents"', '["variables.sizes"', "wrong sizes"),
        ("legal", '"feasible"', '"optimal"', "needs a proof"),
        ("legal", '"max_cost":null', '"max_cost":"0e999999999"', "breaks a bound"),
        ("legal", '"at_most":null', '"at_most":4', "breaks a bound"),
        ("legal", '"exactly":null', '"exactly":6', "breaks a bound"),
        ("legal", '"max_cost":null', '"max_cost":"4.9"', "breaks a bound"),
        ("legal", "(move e d table)", "(move e d a)", "not legal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_changed_claim_is_rejected(name, old, new, reason, tmp_path):
    path = forged(f"{name}.cert", tmp_path, lambda line: line.replace(old.encode(), new.encode()))
    verdict = check(TOWER, path, tmp_path / "formula", tmp_path / "lemmas")
    assert verdict.verdict == "rejected"
    assert reason in verdict.reason
    assert list(tmp_path.iterdir()) == [path]


def test_a_cut_or_damaged_file_is_rejected(tmp_path):
    content, rng = (STORED / "tables.cert").read_bytes(), random.Random(0)
    problem = [satplan.load_problem(TOWER)]
    damaged = [content + b"\0", content.replace(b"\n", b"\r\n"), content.replace(b"1\n", b"2\n", 1)]
    for place in [*range(30), *rng.sample(range(len(content)), 40)]:
        flipped = bytes([content[place] ^ 1 << rng.randrange(8)])
        damaged += [content[:place], content[:place] + flipped + content[place + 1 :]]
    for variant in damaged:
        (tmp_path / "proof").write_bytes(variant)
        assert check(problem, tmp_path / "proof").verdict == "rejected"


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(satplan.InputError, match="cannot read"):
        satplan.check(*TOWER, certificate=tmp_path / "absent")


def test_the_checker_loads_no_solver_and_a_small_proof_no_compiler(tmp_path):
    script = (
        "import sys, satplan; from satplan.commands.check import check_certificate as check;"
        "problem = satplan.load_problem(sys.argv[1]);"
        "print(check(problem, sys.argv[2], None, None, id).verdict, *sys.modules)"
    )
    command = [sys.executable, "-c", script, *TOWER, STORED / "not-four.cert"]
    environment = {**os.environ, "SATPLAN_CACHE_DIR": str(tmp_path)}
    verdict, *modules = subprocess.check_output(command, env=environment, text=True).split()
    layers = ("analysis", "encoding", "search", "solvers", "strategies", "verify.provers")
    barred = ("pysolvers", "ortools", "numba", *(f"satplan.{layer}" for layer in layers))
    assert (verdict, [name for name in modules if name.startswith(barred)]) == ("checked", [])


def export(name, folder):
    files = folder / "formula.cnf", folder / "lemmas.drat"
    assert satplan.check(*TOWER, certificate=STORED / name, dimacs=files[0], drat=files[1]).claim
    return files


def test_an_exported_refutation_is_one(tmp_path):
    from pysat.formula import CNF
    from pysat.solvers import Glucose4

    formula, lemmas = export("five-is-optimal.cert", tmp_path)
    clauses = CNF(from_file=str(formula)).clauses
    assert formula.read_text().split()[3] == str(len(clauses))
    lines = [line.split() for line in lemmas.read_text().splitlines()]
    present = {frozenset(clause) for clause in clauses}
    with Glucose4(bootstrap_with=clauses) as solver:
        assert not solver.solve()
    for line in lines:
        clause = frozenset(int(word) for word in line[:-1] if word != "d")
        assert line[-1] == "0"
        assert line[0] != "d" or clause in present
        present.add(clause)
    assert len(lines) > 100
    assert lines[-1] == ["0"]


@pytest.mark.skipif(not shutil.which("drat-trim"), reason="drat-trim is not on the PATH")
@pytest.mark.parametrize("name", ["five-is-optimal", "not-four", "steps", "no-revisit"])
def test_drat_trim_verifies_an_exported_refutation(name, tmp_path):
    command = ["drat-trim", *export(f"{name}.cert", tmp_path)]
    assert "s VERIFIED" in subprocess.run(command, capture_output=True, text=True).stdout


def test_a_refutation_can_be_asked_for(tmp_path):
    problem, path = satplan.load_problem(GRID), tmp_path / "proof"
    query = Query(at_most=6, max_cost=Decimal(2))
    write_certificate(problem, query, Result(Status.NO_PLAN), path, refutation=True)
    assert check(GRID, path).proof == "refutation"
    with pytest.raises(NoProof, match="needs a bound on the number of moves"):
        write_certificate(problem, Query(max_cost=Decimal(2)), Result(Status.NO_PLAN), path, True)
    with pytest.raises(satplan.InputError, match="--proof refutation"):
        check(TOWER, STORED / "tables.cert", tmp_path / "formula")


def test_the_command_reports_and_sets_its_exit_code(tmp_path, capsys):
    def command(certificate, *more):
        code = run(["check", str(TOWER[0]), "--certificate", str(certificate), *more])
        return code, capsys.readouterr().out

    code, text = command(STORED / "not-four.cert")
    assert code == 0
    assert text.startswith("Checked")
    for words in ("exactly 4 moves", "by induction over the actions: 110", "the grounder"):
        assert words in text
    code, text = command(STORED / "grid-bounded.cert", "--json")
    assert (code, json.loads(text)["verdict"]) == (10, "rejected")
    assert command(tmp_path / "absent")[0] == 2
    code, text = command(forged("legal.cert", tmp_path, lambda h: h.replace(b"d t", b"\\u001b t")))
    assert (code, "\x1b" in text) == (10, False)


def test_the_solve_command_passes_on_the_kind_of_proof(tmp_path):
    line = ["solve", str(TOWER[0]), "--exactly", "5", "--certificate", str(tmp_path / "proof")]
    for options, kind in (([], None), (["--proof", "refutation"], "refutation")):
        assert run([*line, *options]) == 0
        assert check(TOWER, tmp_path / "proof").proof == kind
