"""An exact cost, against the plans of the problem as grounded that happen to have it."""

import json
import random
from dataclasses import replace
from decimal import Decimal
from functools import cache

import pytest

import satplan
from satplan import load_problem, tuning
from satplan.batch.results_file import read_rows
from satplan.commands.count import count_plans
from satplan.errors import InputError
from satplan.options import Query, Settings
from satplan.results import Status
from satplan.solving import solve_problem
from satplan.task.question import Question
from satplan.transforms.monitors import pose
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.posing import pose_claim
from satplan.verify.reference import Reference
from tests.support import brute_force
from tests.support.brute_force import named
from tests.support.random_numeric import random_problem

PRICES = [[0, 1], [2], [0, 2, 6], ["0.1", "0.25", 1], [3, 5], [10**9 + 7, 10**9 + 9, 0], [0]]


def walks(**prices):
    """Each action leads from home to away and back."""
    actions = {name: {"effects": {"away": "not away"}, "cost": c} for name, c in prices.items()}
    return {"kind": "goap", "initial": {"away": False}, "goal": {"away": True}, "actions": actions}


def random_model(rng):
    def some(most):
        return {name: rng.random() < 0.5 for name in rng.sample("pqr", rng.randint(most - 1, most))}

    prices = rng.choice(PRICES)
    actions = {
        name: {"requires": some(1), "effects": some(2), "cost": Decimal(rng.choice(prices))}
        for name in "abcd"
    }
    initial = dict.fromkeys("pqr", False)
    return {
        "kind": "goap",
        "initial": initial,
        "goal": {"p": rng.random() < 0.7},
        "actions": actions,
    }


@cache
def random_case(seed):
    """A problem, a query, and its plans. Every third has numbers, and perhaps a metric."""
    rng, has_numbers = random.Random(seed), seed % 3 == 2
    problem = load_problem(random_problem(seed).pddl if has_numbers else [random_model(rng)])
    task, no_revisit = problem.task, not has_numbers and rng.random() < 0.25
    plans = list(brute_force.plans(task, Question(max_length=3, no_revisit=no_revisit)))
    costs = [task.written_cost(task.plan_cost(plan)) for plan in plans]
    cost = rng.choice(costs) if costs and rng.random() < 0.85 else 7
    expected = [plan for plan, its in zip(plans, costs, strict=True) if its == cost]
    return problem, Query(at_most=3, exact_cost=cost, no_revisit=no_revisit), expected


@pytest.mark.parametrize("most_effects", [tuning.SUM_EFFECTS, 0])
def test_the_posed_task_has_just_the_plans(monkeypatch, most_effects):
    telling = 0
    for seed in range(120):
        problem, query, expected = random_case(seed)
        monkeypatch.setattr(tuning, "SUM_EFFECTS", 10**5 if query.no_revisit else most_effects)
        posed, question = pose(problem, query)
        assert list(brute_force.plans(posed.task, question)) == expected, seed
        telling += bool(expected) and posed.task is not problem.task
    assert telling > 30


def test_the_reference_and_the_checker_each_find_just_the_plans():
    for seed in range(120):
        problem, query, expected = random_case(seed)
        assert {*Reference(problem, query).plans()} - {None} == set(expected), seed
        if seed % 3 != 2:
            task, bounds = pose_claim(problem, Claim(Status.NO_PLAN, query))
            runs = brute_force.plans(task, Question(max_length=3))
            found = (run for run in runs if bounds.admit(task, run))
            assert named(task, found) == named(problem.task, expected), seed


@pytest.mark.parametrize("engine", ["auto", "astar", "sat", "cpsat"])
def test_answers_pass_their_checks(engine):
    settings = Settings(engine, cross_check=True)
    for seed in range(12 if engine == "cpsat" else 36):
        problem, query, expected = random_case(seed)
        objective = ["cost", "length", "none", "steps"][seed % 4]
        by_solver, by_steps = engine in ("sat", "cpsat"), objective == "steps"
        if (by_solver and seed % 3 == 2) or (by_steps and (engine == "sat" or query.no_revisit)):
            continue
        count = count_plans(problem, query, settings, False, lambda _: None)
        assert (count.count, count.cross_check) == (len(expected), "agrees"), seed
        result = solve_problem(problem, query := replace(query, objective=objective), settings)
        assert result.cost == (query.exact_cost if expected else None), seed
        if expected and objective in ("length", "steps"):
            question = Question(objective=query.objective)
            best = min(brute_force.value(problem.task, question, plan) for plan in expected)
            assert len(result.steps if by_steps else result.plan) == best, seed


def test_needless_actions_make_up_the_sum():
    model = walks(short=3, long=5)
    assert sorted(satplan.solve(model, exact_cost=11).plan) == ["(long)", "(short)", "(short)"]
    assert satplan.count(model, exact_cost=11).count == 3
    assert [found.cost for found in satplan.plans(model, exact_cost=15)] == [15, 15]
    assert satplan.action_usage(model, exact_cost=9).never == ["(long)"]
    remedy = satplan.explain(model, exact_cost=8).remedies[0]
    assert (remedy.bound, remedy.value) == ("exact_cost", 3)


def test_free_cycles_make_a_count_infinite_only_where_there_is_a_plan():
    for engine in ("astar", "sat"):
        options = {"engine": engine, "cross_check": True}
        assert satplan.count(walks(free=0, a=3, b=5), exact_cost=8, **options).status == "infinite"
        assert satplan.count(walks(free=0, a=3, b=5), exact_cost=7, **options).count == 0


def test_large_costs():
    model = walks(a=2 * 10**9, b=2 * 10**9 + 2)
    assert satplan.solve(model, exact_cost=10**10 + 4).length == 5
    assert satplan.solve(model, exact_cost=10**25 + 1).status == "no_plan"
    assert satplan.solve(walks(a=1, b=2), exact_cost=1000, objective="length").length == 501


@pytest.mark.parametrize(("cost", "status"), [(8, "no_plan"), (11, "optimal"), ("0.5", "no_plan")])
def test_certificates(tmp_path, cost, status):
    model, path = walks(short=3, long=5), tmp_path / "proof"
    assert satplan.solve(model, exact_cost=cost, certificate=path).status == status
    assert satplan.check(model, certificate=path).verdict == "checked"


def test_a_batch_takes_both_columns(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(walks(short=3, long=5)))
    rows = ["problem,exact_cost,unique,unordered", "m.json,11,true,true", "m.json,11,true,"]
    (tmp_path / "m.csv").write_text("\n".join(rows))
    satplan.run_batch(tmp_path / "m.csv", output=tmp_path / "out.jsonl", jobs=1)
    found = {(r.cost, r.unordered, r.unique) for r in read_rows(tmp_path / "out.jsonl")}
    assert found == {(11, True, True), (11, False, False)}


def test_refusals():
    model = walks(a=1, b=2)
    with pytest.raises(InputError, match="from 0 up"):
        satplan.solve(model, exact_cost=-1)
    with pytest.raises(InputError, match="cannot be combined"):
        satplan.solve(model, exact_cost=3, no_revisit=True, objective="steps")
