"""Closed sets with numbers prove the true claims, and nothing gets a false one accepted."""

import json
import random
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import satplan
from satplan.frontends.load import load_problem
from satplan.options import Objective
from satplan.rows import Rows
from satplan.runtime.scheduler import finish
from satplan.search.formulation import formulate
from satplan.search.numeric.partitionings import Partitionings
from satplan.strategies.evidence import Evidence
from satplan.strategies.job import Job
from satplan.strategies.numeric.astar import with_numeric_patterns
from satplan.task.polynomials import ONE
from satplan.task.question import Question
from satplan.task.resources import resource_directions
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.numeric.machine import make_machine
from satplan.verify.checker.numeric.resources import require_resources
from satplan.verify.checker.numeric.views import whole_view
from satplan.verify.checker.steps import count_steps
from satplan.verify.provers import Obligation
from satplan.verify.provers.numeric.closed_set import close_after_search, close_steps, close_with
from tests.certificates.numeric_sets import (
    check,
    claims,
    closed,
    outcome,
    runs,
    tasks,
    with_tables,
)
from tests.certificates.test_mutations import edited
from tests.support.random_numeric import random_problem, task_of

CASES = sorted(Path(__file__).parents[1].glob("numeric/cases/*"))


@pytest.mark.parametrize("has_tables", [False, True])
def test_just_the_true_claims_are_proved(has_tables):
    """The prover prunes by the checker's own tests, so any that is unsound shows here."""
    raised = 0
    for task in tasks()[:: 1 + has_tables]:
        (true, false), work = claims(task), with_tables(task) if has_tables else None
        for bounds in true:
            proof = closed(task, bounds, work)
            check(task, bounds, proof)
            raised += proof.tables.entries.any()
        assert not any(closed(task, bounds, work) for bounds in false)
    assert raised > 30 or not has_tables


def mutated(value, rng):
    """With one number changed, dropped or repeated, as the file format allows."""
    if isinstance(value, Rows):
        rows = value.lists() or [[]]
        row = rng.choice(rows)
        row[:] = [min(abs(item), 2**31 - 1) for item in edited(row, rng)]
        return Rows.of(rows[: len(rows) - (rng.random() < 0.1)])
    if isinstance(value, tuple):
        name = rng.choice(value._fields)
        return value._replace(**{name: mutated(getattr(value, name), rng)})
    if isinstance(value, int):
        return rng.randint(-1, 3)
    if isinstance(value, list):
        return edited(value, rng)
    return np.array(edited(value.tolist(), rng), np.int64)


def test_a_proof_and_its_mutants_do_not_prove_a_slightly_stronger_claim():
    rng = random.Random(0)
    for task in tasks()[1::3]:
        true, false = claims(task)
        proof = closed(task, true[0], with_tables(task))
        others = [proof._replace(tables=mutated(proof.tables, rng)) for _ in range(2)]
        for mutant in [proof, *others, *(mutated(proof, rng) for _ in range(4))]:
            with suppress(Rejected):  # a true claim may survive, but nothing else may be raised
                check(task, true[0], mutant)
            for bounds in false[1:2]:
                with pytest.raises(Rejected):
                    check(task, bounds, mutant)


def misread(task, rng):
    numbers, action = task.numbers, rng.randrange(task.num_actions)
    harder = [each._replace(polynomial=each.polynomial - ONE) for each in numbers.conditions]
    effects = [() if index == action else each for index, each in enumerate(numbers.effects)]
    return rng.choice(
        [
            replace(task, costs=task.costs + 3),
            replace(task, numbers=replace(numbers, conditions=harder)),
            replace(task, numbers=replace(numbers, effects=effects)),
        ]
    )


def test_a_prover_that_misreads_the_task_gets_no_false_claim_accepted():
    rng, forged = random.Random(0), 0
    for task in tasks():
        for bounds in claims(task)[1][:2] * (task.num_actions > 0):
            with suppress(ZeroDivisionError):  # the misread guard may let a divisor be 0
                wrong = misread(task, rng)
                if proof := closed(wrong, bounds, with_tables(wrong) if forged % 3 else None):
                    forged += 1
                    with pytest.raises(Rejected):
                        check(task, bounds, proof)
    assert forged > 30


def test_a_state_with_more_of_an_accepted_resource_can_follow_the_other():
    compared = 0
    for task in tasks():
        require_resources(task, resource_directions(task, counts_cost=True), True)
        states = list(dict.fromkeys(state for _, state, _ in runs(task)))[:6]
        for signs in product([-1, 0, 1], repeat=len(task.numbers.variables)):
            with suppress(Rejected):
                require_resources(task, np.array(signs, np.int64), True)
                for state in states * any(signs):
                    compared += 1
                    fluents = [fact for fact in state if fact < task.num_fluents]
                    better = task.derive(fluents, [*map(sum, zip(state.values, signs))])  # noqa: B905
                    assert_follows(task, signs, better, state)
    assert compared > 50


def assert_follows(task, signs, better, state):
    assert task.is_goal(better) >= task.is_goal(state)
    for action in range(task.num_actions):
        if task.is_applicable(action, state):
            assert task.is_applicable(action, better)
            assert task.step_cost(action, better) <= task.step_cost(action, state)
            one, other = task.successor(action, better), task.successor(action, state)
            assert all(fact >= task.num_fluents for fact in one ^ other)
            for sign, mine, its in zip(signs, one.values, other.values, strict=True):
                assert mine == its or sign * (mine - its) > 0


def test_just_the_true_bounds_on_parallel_steps_are_proved():
    shared = 0
    for task in tasks():
        plans = [plan for plan, state, _ in runs(task) if task.is_goal(state)]
        fewest = min((count_steps(task, plan) for plan in plans), default=0)
        if fewest in (1, 2) and task.num_actions <= 4:  # so no longer plan has fewer steps
            shared += fewest < len(plans[0])
            true, false = Bounds(max_steps=fewest - 1), Bounds(max_steps=fewest)
            check(task, true, proof := outcome(close_steps(Obligation(task, true))))
            assert outcome(close_steps(Obligation(task, false))) is None
            with pytest.raises(Rejected):
                check(task, false, proof)
    assert shared > 1


def test_a_state_with_more_actions_ready_covers_one_with_fewer():
    actions = [up("x", needs="(>= (y) 1)"), up("y"), up("y", -1)]
    task, bounds = task_of("xy", actions, [0, 0], "(>= (x) 6)"), Bounds(max_steps=6)
    check(task, bounds, proof := outcome(close_steps(Obligation(task, bounds))))
    assert len(set(proof.inner.covers.tolist())) < len(proof.inner.covers)


def up(variable, amount=1, needs="()"):
    return needs, f"(increase ({variable}) {amount})"


@pytest.mark.parametrize(
    ("actions", "start", "goal", "length", "most_states"),
    [
        pytest.param([up("x"), up("y")], [0, 0], "(>= (+ (x) (y)) 900)", 900, 1, id="repeats"),
        pytest.param(
            [up("x"), up("y", "(x)")], [0, 0], "(>= (y) 10000)", 200, 1, id="acceleration"
        ),
        pytest.param(
            [("()", "(scale-up (x) 2)"), up("x"), up("x", -1)],
            [1, 0],
            "(>= (x) 1099511627776)",
            40,
            200,
            id="resources",
        ),
        pytest.param(
            [("()", "(scale-up (x) 65537)")], [1, 0], f"(= (x) {65537**7})", 7, 7, id="64 bits"
        ),
        pytest.param([up("x", 2**58 + 1)], [0, 0], f"(>= (x) {2**65})", 128, 128, id="no wrapping"),
        pytest.param(
            [up("x", 2**20), up("x")], [0, 0], f"(>= (* (x) (x) (x)) {2**66})", 4, 20, id="cube"
        ),
        pytest.param(
            [("()", "(and (increase (x) 5) (when (> (y) 0) (decrease (x) 4)))"), up("y")],
            [0, 0],
            "(>= (x) 50)",
            10,
            1,
            id="conditional loss",
        ),
        pytest.param([("()", "(scale-down (x) 3)")], [1, 0], "(< (x) 0.001)", 7, 7, id="thirds"),
    ],
)
def test_the_bound_is_exact_and_the_set_small(actions, start, goal, length, most_states):
    task = task_of("xy", actions, start, goal)
    true, false = Bounds(max_length=length - 1), Bounds(max_length=length)
    check(task, true, proof := closed(task, true))
    assert len(proof.covers) <= most_states
    assert closed(task, false) is None
    with pytest.raises(Rejected, match="may leave"):
        check(task, false, proof)


@pytest.mark.parametrize("term", ["(x)", "(* 999 (x) (y))", "(* (x) (x) (y))"])
def test_no_state_that_fits_makes_a_sum_overflow(term):
    task = task_of("xy", [up("x"), up("y")], [0, 0], f"(>= (+ {term} (* 3 (y))) 7)")
    limits = make_machine(task, whole_view(task), is_exact=False).limits[1:3].tolist()
    assert 2**50 < task.numbers.conditions[0].polynomial.value(limits) <= 2**60


def test_a_table_that_sees_a_price_shares_the_fixed_cost_with_one_that_does_not():
    domain = """(define (domain d) (:functions (x) (y) (total-cost)) (:action buy :effect
      (and (increase (x) 1) (increase (y) 1) (increase (total-cost) (+ (x) 1)))))"""
    problem = """(define (problem p) (:domain d) (:init (= (x) 1) (= (y) 0))
      (:goal (and (>= (x) 4) (>= (y) 3))) (:metric minimize (total-cost)))"""
    task = load_problem((domain, problem)).task
    work = with_tables(task, ([], [0]), ([], [1]))
    check(task, Bounds(max_cost=8), proof := closed(task, Bounds(max_cost=8), work))
    assert len(proof.covers) == 1
    assert closed(task, Bounds(max_cost=9), work) is None


def test_a_counter_that_nothing_reads_past_a_constant_keeps_the_set_finite():
    actions = [up("x"), up("y", 1, "(and (= (x) 3) (< (y) 2))")]
    never, sometime = (task_of("xy", actions, [0, 0], f"(= (y) {y})") for y in (3, 2))
    check(never, Bounds(), proof := closed(never, Bounds()))
    assert len(proof.covers) < 20
    assert not proof.traps.height
    assert closed(sometime, Bounds()) is None


def test_traps_keep_the_set_finite():
    """Once x has moved, y never rises again, while z roams for ever."""
    roam = [("()", f"(and (increase (x) 1) (increase (z) {step}))") for step in (1, -1)]
    actions = [*roam, ("(<= (x) 0)", "(and (increase (x) 1) (increase (y) 1))")]
    task = task_of("xyz", actions, [0, 0, 0], "(and (>= (y) 2) (= (z) 5))")
    check(task, Bounds(), proof := finish(close_with(Obligation(task, Bounds()), Partitionings())))
    with pytest.raises(Rejected, match="may leave"):
        check(task, Bounds(), proof._replace(traps=Rows.of([])))


COUNTERS = task_of(
    "wxyz",
    [up(v, step, f"(<= (* {step} ({v})) 30)") for v in "wxyz" for step in (1, -1)],
    [0] * 4,
    "(and (= (w) 9) (= (x) 9) (= (y) -9) (= (z) 9))",
)


def test_the_tables_of_the_search_leave_only_the_start():
    job, bounds = Job.of(COUNTERS, Question(objective=Objective.LENGTH)), Bounds(max_length=35)
    job = replace(job, evidence=Evidence(job.structure, job.question))
    list(with_numeric_patterns(job, formulate(job.task, job.question)))
    reused = closed(COUNTERS, bounds, job.evidence.latest(Partitionings))
    for proof in (reused, finish(close_after_search(Obligation(COUNTERS, bounds)))):
        check(COUNTERS, bounds, proof)
        assert len(proof.covers) < 2000  # of 60,000 without tables


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_answer_of_a_case_is_certified(case, tmp_path):
    cost = json.loads((case / "expect.json").read_text()).get("cost")
    problem, file = case / "problem.pddl", tmp_path / "proof"
    bounded = [{"max_cost": Decimal(str(cost or 9)) - Decimal("0.5")}, {"exactly": 2}]
    for query in ({}, bounded[CASES.index(case) % 2]):
        result = satplan.solve(problem, certificate=file, jobs=1, **query)
        assert result.status in ("optimal", "no_plan", "unsolvable")
        assert satplan.check(problem, certificate=result.certificate).verdict == "checked"


def test_an_exact_cost_in_a_task_that_compares_only_constants(tmp_path):
    problem, file = random_problem(70541).problem, tmp_path / "proof"
    assert problem.task.numbers.conditions
    assert not problem.task.numbers.effects
    satplan.solve(problem, exact_cost=12, certificate=file, jobs=1)
    assert satplan.check(problem, certificate=file).verdict == "checked"
