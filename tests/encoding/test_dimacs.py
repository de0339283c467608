import json
from dataclasses import replace
from pathlib import Path

import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

import satplan
from satplan.cli.app import run
from satplan.commands.encode import encode_problem
from satplan.encoding.legend import read_legend
from satplan.options import Encoding, Objective, Query
from satplan.task.question import Question
from tests.support import brute_force
from tests.support.bare_problem import bare_problem
from tests.support.random_tasks import random_question, random_task

TOWER = str(Path(__file__).parents[2] / "encodings" / "blocks-world.toml")


def outside_solver(path):
    return Solver("minisat22", bootstrap_with=CNF(from_file=str(path)).clauses)


def plans_of(path):
    actions, solver = read_legend(str(path)).actions, outside_solver(path)
    while solver.solve():
        true = set(solver.get_model())
        yield tuple(name for variable, name in actions if variable in true)
        solver.add_clause([-v if v in true else v for v, _ in actions] or [-1])


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    """A formula for five moves, and the numbers of one of its models."""
    formula = tmp_path_factory.mktemp("tower") / "five.cnf"
    satplan.encode(TOWER, output=formula, exactly=5)
    solver = outside_solver(formula)
    assert solver.solve()
    return formula, " ".join(map(str, solver.get_model()))


@pytest.mark.parametrize("encoding", [Encoding.SEQUENTIAL, Encoding.FORALL, Encoding.EXISTS])
def test_the_models_are_the_plans(tmp_path, encoding):
    for seed in range(50):
        task, asked = random_task(seed), random_question(seed)
        length = seed % 4
        exactly = length if asked.min_length else None
        no_revisit = encoding is Encoding.SEQUENTIAL and seed % 3 == 0
        query = Query(exactly, length, asked.max_cost, no_revisit)
        encode_problem(bare_problem(task), query, encoding, None, str(tmp_path / "f"))
        question = Question(exactly or 0, length, asked.max_cost, no_revisit)
        expected = [tuple(f"(a{a})" for a in plan) for plan in brute_force.plans(task, question)]
        found = list(plans_of(tmp_path / "f"))
        assert set(found) == set(expected)
        assert encoding is not Encoding.SEQUENTIAL or len(found) == len(expected)


def test_steps_bound_the_parallel_steps(tmp_path):
    for seed in range(30):
        task = random_task(seed)
        fewest = brute_force.best_value(task, Question(objective=Objective.STEPS))
        encode_problem(bare_problem(task), Query(), Encoding.AUTO, 2, str(tmp_path / "f"))
        assert outside_solver(tmp_path / "f").solve() == (fewest is not None and fewest <= 2)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"exactly": 4}, 0),
        ({"at_most": 6}, 14),
        ({"exactly": 7, "no_revisit": True}, 47),
        ({"exactly": 5, "forbid": ["move(e, d, table)"]}, 0),
        ({"exactly": 5, "require": ["move(d, c, e)"]}, 1),
        ({"exactly": 6, "at_most": 5}, 0),
    ],
)
def test_the_tower(tmp_path, options, count):
    satplan.encode(TOWER, output=tmp_path / "f", **options)
    assert len(list(plans_of(tmp_path / "f"))) == count


def test_a_name_cannot_leave_its_comment(tmp_path):
    task = random_task(3)
    names = [f'(é"{a}\n-1 0\r\x1b[2J)' for a in range(task.num_actions)]
    problem = bare_problem(replace(task, action_names=names))
    encoded = encode_problem(problem, Query(at_most=2), Encoding.AUTO, None, str(tmp_path / "f"))
    assert len(CNF(from_file=encoded.path).clauses) == encoded.clauses
    listed = {name for _, name in read_legend(encoded.path).actions}
    assert listed
    assert listed <= set(names)


@pytest.mark.parametrize(
    "layout",
    ["c hello\ns SATISFIABLE\nv {}\nv 0\ntook 3 s\n", "SAT\n{} 0\n", "\ufeff{}\r\n"],
    ids=["competition", "minisat", "bare"],
)
def test_a_model_decodes_to_a_plan(tmp_path, tower, layout):
    (tmp_path / "m").write_text(layout.format(tower[1]), encoding="utf-8")
    validation = satplan.decode(TOWER, formula=tower[0], model=tmp_path / "m")
    assert (validation.valid, validation.length) == (True, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s UNSATISFIABLE\n", "no model"),
        ("s SATISFIABLE\n", "no model"),
        ("v 1 -2 3", "cut short"),
        ("c\nv 1 x 0", ":2: expected a literal"),
        ("v 1 99999999 0", "no variable 99999999"),
        ("v 1 0\nv 1 2 0", "more than one"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(tmp_path, tower, text, cause):
    (tmp_path / "m").write_text(text)
    with pytest.raises(satplan.InputError, match=cause):
        satplan.decode(TOWER, formula=tower[0], model=tmp_path / "m")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs a size"),
        ({"steps": -1}, "whole number"),
        ({"exactly": 10**9}, "at most 100,000 steps"),
        ({"exactly": 3, "no_revisit": True, "encoding": "exists"}, "sequential"),
        ({"exactly": 10**4, "no_revisit": True}, "over the limit"),
    ],
)
def test_a_bad_question_writes_nothing(tmp_path, options, cause):
    with pytest.raises(satplan.InputError, match=cause):
        satplan.encode(TOWER, output=tmp_path / "f", **options)
    assert not list(tmp_path.iterdir())


def test_limits_leave_the_whole_formula_or_none(tmp_path, tower):
    output = tmp_path / "f"
    stopped = satplan.encode(TOWER, output=output, exactly=100_000, time_limit=0.05)
    assert stopped.status == "unknown"
    assert not list(tmp_path.iterdir())
    assert satplan.encode(TOWER, output=output, exactly=5, time_limit=600).path == str(output)
    assert output.read_bytes() == tower[0].read_bytes()
    (tmp_path / "m").write_text(tower[1])
    assert satplan.decode(TOWER, formula=output, model=tmp_path / "m", time_limit=600).valid


def test_the_commands(tmp_path, tower, capsys):
    formula, model, plan = (str(tmp_path / name) for name in ("f.cnf", "model", "plan"))
    assert run(["encode", TOWER, "--exactly", "5", "-o", formula, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 5
    Path(model).write_text(tower[1])
    decode = ["decode", TOWER, "--formula", formula, "--model", model]
    assert run([*decode, "--plan-file", plan]) == 0
    assert satplan.validate(TOWER, plan=plan).valid
    Path(model).write_text("v 1 0")
    assert run(decode) == 10
    assert run(["decode", TOWER, "--formula", model, "--model", formula]) == 2
