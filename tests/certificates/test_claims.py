"""Claims of uniqueness, of fewest steps, and of a plan alone, made and checked through files."""

import random
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

import satplan
from satplan import tuning
from satplan.options import Objective, Query, Settings
from satplan.results import Status
from satplan.solving import solve_problem
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.checker import verify
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.file_format import read
from satplan.verify.checker.posing import denied_plans, pose_claim
from tests.constraints.test_random import LONGEST, random_case
from tests.lifted.test_routes import crews
from tests.questions.test_unordered import classes

EXAMPLES = Path(__file__).parents[2] / "encodings"
DINNER = EXAMPLES / "dinner" / "problem.pddl"
TIMED = Path(__file__).parents[1] / "temporal" / "cases"


def random_query(seed):
    problem, options, runs, _ = random_case(seed)
    rng = random.Random(seed)
    objective = rng.choice(["cost", "length", "steps", "none"])
    bounds = rng.choice([{"at_most": LONGEST}, {"at_most": 2}, {"exactly": rng.randint(1, 3)}])
    query = Query(objective=objective, no_revisit=rng.random() < 0.2, **bounds, **options)
    return problem, query, runs


def all_within(denial, longest):
    found = [()]
    for prefix in found:
        if len(prefix) < longest:
            found += denial.bounds.extensions(denial.task, prefix)
    return [plan for plan in found if denial.bounds.admit(denial.task, plan)]


@pytest.mark.parametrize("unordered", [False, True])
def test_answers_under_conditions_are_certified_with_their_uniqueness(unordered, tmp_path):
    certified = {True: 0, False: 0, None: 0}
    for seed in range(80):
        problem, query, _ = random_query(seed)
        settings = Settings(unique=True, unordered=unordered, certificate=tmp_path / f"{seed}")
        result = solve_problem(problem, query, settings)
        assert result.certificate, (seed, result.message)
        verify(problem, certificate := read(result.certificate), Audit())
        assert certificate.claim.status is result.status
        if certificate.claim.unique != result.unique:
            assert unordered and "uniqueness is not certified" in result.message
        certified[certificate.claim.unique] += 1
    assert min(certified.values()) > 5


@pytest.mark.parametrize("unordered", [False, True])
def test_a_claim_of_uniqueness_leaves_a_plan_to_deny_unless_it_is_true(unordered):
    verdicts = []
    for seed in range(100):
        problem, query, _ = random_query(seed)
        query = replace(query, objective=Objective.NONE)
        task, bounds = pose_claim(problem, Claim(Status.NO_PLAN, query))
        everything = denied_plans(problem, task, bounds, Claim(Status.NO_PLAN, query), Audit())
        plans = all_within(replace(everything, bounds=bounds), LONGEST)
        for plan in plans[:3]:
            names, cost = [task.action_names[a] for a in plan], task.plan_cost(plan)
            cost = satplan.results.words.number(task.written_cost(cost))
            claim = Claim(Status.FEASIBLE, query, names, cost, unique=True, unordered=unordered)
            try:
                is_shown = not all_within(
                    denied_plans(problem, task, bounds, claim, Audit()), LONGEST
                )
            except Rejected:
                is_shown = False
            is_true = len(classes(task, plans) if unordered else plans) == 1
            assert is_shown == is_true or (unordered and is_true), seed
            verdicts.append((is_shown, len(plans) > 1))
    assert verdicts.count((True, False)) > 5 and verdicts.count((False, True)) > 50
    assert unordered or (True, True) not in verdicts


@pytest.mark.parametrize("options", [{}, {"no_revisit": True}, {"sometime": "a and not c"}])
def test_a_plan_is_certified_unique_up_to_the_order_of_independent_actions(options, tmp_path):
    actions = {f"light {name}": {"effects": {name: True}} for name in "abcd"}
    model = {"kind": "goap", "initial": dict.fromkeys("abcd", False), "actions": actions}
    problem = satplan.load_problem(model | {"goal": dict.fromkeys("abcd", True)})
    settings = Settings(unique=True, unordered=True, certificate=tmp_path / "proof")
    certificate = read(solve_problem(problem, Query(**options), settings).certificate)
    assert certificate.claim.in_words("goap").endswith("as good, leaving out reorderings")
    verify(problem, certificate, Audit())
    with pytest.raises(Rejected):
        verify(problem, changed(certificate, unordered=False), Audit())


def changed(certificate, **changes):
    return certificate._replace(claim=msgspec.structs.replace(certificate.claim, **changes))


def test_the_second_plan_must_be_another_and_as_good(tmp_path):
    problem = satplan.load_problem(EXAMPLES / "river-crossing" / "problem.pddl")
    result = satplan.solve(problem, unique=True, certificate=tmp_path / "proof", jobs=1)
    assert "another is as good" in satplan.check(problem, certificate=result.certificate).claim
    longer = satplan.solve(problem, exactly=result.length + 2, jobs=1).plan
    for other, reason in (
        (result.plan, "is the first"),
        (longer, "breaks a bound"),
        ([], "not legal"),
    ):
        with pytest.raises(Rejected, match=reason):
            verify(problem, changed(read(result.certificate), alternative=other), Audit())
    with pytest.raises(Rejected):
        verify(problem, changed(read(result.certificate), alternative=None, unique=True), Audit())


def test_the_plan_of_a_timed_answer_is_certified_and_no_more(tmp_path):
    result = satplan.solve(DINNER, deadline=80, certificate=tmp_path / "proof", jobs=1)
    assert result.status == "optimal" and "optimality is not certified" in result.message
    verdict = satplan.check(DINNER, certificate=result.certificate)
    assert (verdict.verdict, verdict.proof) == ("checked", None)
    assert verdict.claim == (
        "the plan of 7 actions, makespan 75.002 and cost 75.002 is legal at epsilon 0.001, "
        "and is a plan that ends by 80"
    )
    certificate, problem = read(result.certificate), satplan.load_problem(DINNER)
    query, timing, first = result.query, certificate.claim.timing, result.plan[0]
    forgeries = [
        ({"status": Status.OPTIMAL}, "needs a proof"),
        ({"unique": True}, "uniqueness cannot"),
        ({"timing": None}, "another problem"),
        ({"cost": "75"}, "the plan costs"),
        ({"timing": msgspec.structs.replace(timing, makespan="75")}, "the plan ends at"),
        ({"timing": msgspec.structs.replace(timing, starts=["0"] * 7)}, "not legal"),
        ({"query": replace(query, epsilon=Decimal(1))}, "not legal"),
        ({"query": replace(query, no_revisit=True)}, "not supported"),
        *(
            ({"query": replace(query, **bound)}, "breaks a bound")
            for bound in (
                {"deadline": 75},
                {"max_cost": 75},
                {"at_most": 6},
                {"exactly": 8},
                {"forbid": [first]},
            )
        ),
    ]
    for changes, reason in forgeries:
        with pytest.raises(Rejected, match=reason):
            verify(problem, changed(certificate, **changes), Audit())
    assert (
        satplan.check(EXAMPLES / "sussman.toml", certificate=result.certificate).verdict
        == "rejected"
    )


def test_a_timed_no_is_kept_without_a_certificate(tmp_path):
    files = sorted((TIMED / "match-too-short").glob("*.pddl"))
    result = satplan.solve(*files, certificate=tmp_path / "proof", jobs=1, time_limit=30)
    assert (result.status, result.certificate) == ("unsolvable", None)
    assert "there is no certificate" in result.message


def test_the_plan_of_a_task_too_large_to_ground_is_certified(tmp_path):
    result = satplan.solve(crews(100), objective="none", certificate=tmp_path / "proof", jobs=1)
    assert (result.strategy.startswith("lifted"), result.message) == (True, None)
    assert satplan.check(crews(100), certificate=result.certificate).verdict == "checked"


def test_an_optimum_is_certified_when_its_uniqueness_takes_too_many_prefixes(monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "PREFIXES", 10)
    problem = satplan.load_problem(EXAMPLES / "hanoi" / "problem.pddl")
    settings = Settings(unique=True, certificate=tmp_path / "proof")
    result = solve_problem(problem, Query(objective="steps"), settings)
    assert result.unique and "uniqueness is not certified" in result.message
    verify(problem, certificate := read(result.certificate), Audit())
    assert (certificate.claim.status, certificate.claim.unique) == (Status.OPTIMAL, None)


@pytest.mark.parametrize(("cost", "status"), [(1, "optimal"), (2, "no_plan")])
def test_an_exact_cost_is_certified_where_numbers_are_compared_but_never_change(
    cost, status, tmp_path
):
    problem = satplan.load_problem("""
        (define (domain d) (:predicates (done) (idle)) (:functions (x))
          (:action finish :precondition (and (not (done)) (> (x) 0)) :effect (done))
          (:action never :precondition (idle) :effect (and (not (idle)) (increase (x) 1)))
          (:action nothing :precondition (not (done)) :effect (and (done) (increase (x) 0))))
        (define (problem p) (:domain d) (:init (= (x) 1)) (:goal (done)))""")
    assert problem.task.numbers and not problem.task.numbers.effects
    result = solve_problem(problem, Query(exact_cost=cost), Settings(certificate=tmp_path / "c"))
    assert result.status == status
    verify(problem, read(result.certificate), Audit())
