"""No total or bound wraps or is lowered, so none turns a plan into a proof that there is none."""

import random
from dataclasses import replace
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest

from satplan.options import Query
from satplan.results import Status
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.closed_set.tables import MAX_ENTRY, MAX_TABLES_IN_SUM
from satplan.verify.checker.posing import denied_plans
from satplan.verify.checker.refutation.formula import Clauses
from satplan.verify.provers import Obligation
from satplan.verify.provers.portfolio import prove
from tests.certificates.claims import PROVERS, true_proofs
from tests.certificates.test_conditions import WALK, closed, marks, plain
from tests.certificates.test_mutations import mutated
from tests.support.bare_problem import bare_problem
from tests.support.random_tasks import make_task

DEAR = 10**12
WORK = make_task([False], [0], [([], [0], DEAR)])
DEAR_WALK = replace(WALK, costs=np.array([DEAR, DEAR]))
HUGE = [2**50, 2**61 - 1, 2**61, 2**63 - 1, 2**63, 2**64, 2**64 + 1, 10**30 - 1]


def bounds_of(task, max_cost, **others):
    return Bounds.of(Query(max_cost=Decimal(max_cost), **others), task).normalized(task)


@pytest.mark.parametrize("moves", [3_000_000, 5_000_000, 20_000_000, 10**9])
def test_a_total_past_64_bits_is_compared_exactly(moves):
    verify_no_plan(WORK, bounds_of(WORK, moves * DEAR - 1, exactly=moves), None, Audit())
    with pytest.raises(Rejected, match="needs a proof"):
        verify_no_plan(WORK, bounds_of(WORK, moves * DEAR, exactly=moves), None, Audit())


def test_a_cost_bound_keeps_every_digit():
    query = Query(max_cost=Decimal(f"{10**30 - 1}.129"))
    assert Bounds.of(query, replace(WORK, cost_decimals=2)).max_cost == 10**32 - 88


@pytest.mark.parametrize("max_cost", HUGE)
@pytest.mark.parametrize("measure", Measure)
def test_no_forgery_gets_over_a_huge_budget(max_cost, measure):
    many = MAX_TABLES_IN_SUM
    high = {"patterns": [[0]] * many, "partitions": [many]}
    forgeries = [
        plain(),
        closed(entries=[-1, 2 * DEAR, DEAR, 0]),
        closed(entries=[-1, MAX_ENTRY - 1, MAX_ENTRY - 1, 0] * many, **high),
        marks(shares=[DEAR, DEAR]),
        marks(zones=[[4]] * 8, shares=[2**61] * 8),  # the charges add up to 2**64
    ]
    for proof in forgeries:
        with pytest.raises(Rejected):
            bounds = Bounds(max_length=max_cost, max_cost=max_cost)
            verify_no_plan(DEAR_WALK, bounds, proof._replace(measure=measure), Audit())


def test_the_shares_of_one_sum_cannot_wrap():
    many = 2**64 // MAX_ENTRY
    tables = {"patterns": [[0]] * many, "entries": [-1, MAX_ENTRY - 1, 0, 0] * many}
    with pytest.raises(Rejected, match="number of tables in a sum"):
        verify_no_plan(WALK, Bounds(max_cost=3), closed(**tables, partitions=[many]), Audit())


@pytest.mark.parametrize("kind", PROVERS)
def test_no_mutant_proves_a_false_claim_once_costs_and_bounds_are_huge(kind):
    rng, tried = random.Random(kind), 0
    for task, _, false, proof in true_proofs(kind):
        if false is not None:
            tried += 1
            dear = replace(task, costs=task.costs * (DEAR // 7))
            bounds = replace(false, max_cost=rng.choice(HUGE)).normalized(dear)
            for mutant in (proof, mutated(proof, rng)):
                with pytest.raises(Rejected):
                    verify_no_plan(dear, bounds, mutant, Audit())
    assert tried > 10


@pytest.mark.parametrize("max_cost", HUGE)
def test_a_true_claim_is_proved_under_any_cost_bound(max_cost):
    stuck = replace(WALK, goal=np.array([0, 4], np.int32), costs=np.array([0, DEAR]))
    bounds = bounds_of(stuck, max_cost)
    verify_no_plan(stuck, bounds, finish(prove(Obligation(stuck, bounds))), Audit())
    verify_no_plan(stuck, bounds, PROVERS["closed set"](Obligation(stuck, bounds)), Audit())


@pytest.mark.parametrize("cost", [-1, 2**50, 2**63 - 1])
def test_a_cost_that_could_wrap_a_sum_is_refused(cost):
    task = replace(WALK, costs=np.array([1, cost]))
    with pytest.raises(Rejected, match="cost of an action"):
        verify_no_plan(task, Bounds(max_cost=1), plain(parents=[0], actions=[0]), Audit())


def test_a_cost_that_the_grounder_lowered_is_noticed():
    replayed = SimpleNamespace(valid=True, reason=None, cost=2 * DEAR)
    claim = Claim(Status.OPTIMAL, Query(), ["(a0)"], Decimal(2 * DEAR))
    problem = bare_problem(WORK)
    problem.replay = lambda _: replayed
    with pytest.raises(Rejected, match="once grounded"):
        denied_plans(problem, WORK, Bounds(), claim, Audit())


def test_variables_stop_before_their_literals_pass_32_bits():
    clauses = Clauses(100)
    clauses.num_variables = 2**30 - 2
    clauses.hold(clauses.fresh(1) ^ 1)
    assert clauses.parts[0].items.tolist() == [2**31 - 3]
    with pytest.raises(Rejected, match="too large"):
        clauses.fresh(2)


@pytest.mark.parametrize("limit", HUGE)
@pytest.mark.parametrize("measure", [Measure.LENGTH, Measure.COST])
def test_a_kernel_gets_a_budget_whole_or_not_at_all(limit, measure):
    weights, budget = Bounds(max_length=limit, max_cost=limit).budget(WORK, measure)
    assert (budget, weights.any()) in ((limit, True), (0, False))
    assert budget + DEAR + MAX_TABLES_IN_SUM * MAX_ENTRY < 2**63
