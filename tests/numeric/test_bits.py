"""Numbers as bits: the same plans at the same costs, and so the same answers from SAT."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

from satplan import InputError, load_problem
from satplan.commands.decode import _decode
from satplan.commands.encode import encode_problem
from satplan.grounding import bits as layouts
from satplan.options import Encoding, Objective, Query, Settings
from satplan.portfolio.settle import solve_task
from satplan.solving import solve_problem
from satplan.task.features import CLASSICAL, LINEAR
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.numeric.bits import numbers_as_bits
from satplan.transforms.numeric.finite_ranges import WHOLE_NUMBERS
from tests.support import brute_force
from tests.support.random_numeric import random_numeric_tasks
from tests.support.random_tasks import random_question

CASES = Path(__file__).parent / "cases"
SAT = Settings("sat", jobs=1)


def case(name):
    return load_problem(sorted((CASES / name).glob("*.pddl")))


def runs(source, longest, no_revisit):
    """Each legal sequence in the original's actions, with its cost and whether it is a plan."""
    task = source.task
    found = [((), (task.initial_state(),), 0)]
    for plan, states, cost in found:
        for action in range(task.num_actions) if len(plan) < longest else ():
            if task.is_applicable(action, states[-1]):
                after, price = (
                    task.successor(action, states[-1]),
                    task.step_cost(action, states[-1]),
                )
                if not (no_revisit and after in states):
                    found.append(((*plan, action), (*states, after), cost + price))
    return sorted((source.plan_back(p), cost, task.is_goal(s[-1])) for p, s, cost in found)


@pytest.fixture(scope="module")
def tasks():
    return list(random_numeric_tasks(150, WHOLE_NUMBERS))


@pytest.mark.parametrize("rungs", [0, layouts.MAX_RUNGS], ids=["binary", "ladders"])
def test_the_same_runs_at_the_same_costs(monkeypatch, tasks, rungs):
    monkeypatch.setattr(layouts, "MAX_RUNGS", rungs)
    compared = 0
    for seed, task in tasks:
        question = Question(max_length=[None, 3][seed % 2], no_revisit=seed % 5 == 0)
        with suppress(InputError):
            bits = numbers_as_bits(source := Transformed.of(task), question)
            assert bits.features in CLASSICAL
            assert runs(bits, 3, question.no_revisit) == runs(source, 3, question.no_revisit), seed
            compared += 1
    assert compared > 100


def test_sat_settles_questions_as_the_brute_force_does(tasks):
    for seed, task in [each for each in tasks if each[1].features in CLASSICAL | LINEAR][:100]:
        question = random_question(seed)
        question = question if question.max_length is not None else replace(question, max_length=3)
        if question.objective is not Objective.STEPS and question.max_length <= 4:
            brute_force.assert_settled_rightly(solve_task(task, question, SAT))


@pytest.mark.parametrize(
    "name",
    [
        "battery",
        "division-by-zero",
        "fare-by-load",
        "increases-add-up",
        "jugs",
        "strict-at-equality",
        "swap",
        "tenths",
        "undefined-until-assigned",
        "../../cases/state-dependent-price",
    ],
)
def test_cases_by_sat(name):
    result = solve_problem(case(name), Query(), SAT)
    cost = json.loads((CASES / name / "expect.json").read_text())["cost"]
    assert (result.status, result.cost, result.engine) == ("optimal", cost, "sat")


@pytest.mark.parametrize(
    ("name", "query", "reason"),
    [
        ("past-64-bits", Query(), r"\(x\) has no small proved range.*--engine cpsat"),
        ("jugs", Query(objective="steps"), "share a step"),
    ],
)
def test_what_sat_cannot_take_is_refused_with_the_reason(name, query, reason):
    with pytest.raises(InputError, match=reason):
        solve_problem(case(name), query, SAT)


def test_fractions_are_left_to_search():
    halving = "(:action halve :effect (scale-down (x) 2))"
    domain = f"(define (domain d) (:functions (x)) {halving})"
    problem = "(define (problem p) (:domain d) (:init (= (x) 1)) (:goal (< (x) 0.2)))"
    with pytest.raises(InputError, match=r"fractions.*--engine astar"):
        solve_problem(load_problem((domain, problem)), Query(), SAT)


@pytest.mark.parametrize(("most", "has_plan"), [(8, False), (9, True)])
def test_a_formula_has_the_plans_within_a_cost_that_depends_on_the_state(tmp_path, most, has_plan):
    problem, formula, model = case("fare-by-load"), str(tmp_path / "cnf"), tmp_path / "model"
    encode_problem(problem, Query(at_most=5, max_cost=most), Encoding.AUTO, None, formula)
    with Solver(bootstrap_with=CNF(from_file=formula)) as solver:
        assert solver.solve() == has_plan
        if has_plan:
            model.write_text(f"s SATISFIABLE\nv {' '.join(map(str, solver.get_model()))} 0\n")
            assert _decode(problem, formula, str(model), None).cost == 9
