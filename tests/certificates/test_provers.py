"""Every true claim gets a proof that checks, and no false one does."""

import pytest

from satplan.errors import InternalError
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.canonical import canonical
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.closed_set import ClosedSet
from satplan.verify.provers import Obligation
from satplan.verify.provers.portfolio import prove
from tests.certificates.claims import PROVERS, SEEDS, random_claims, true_proofs
from tests.support.random_tasks import make_task


def test_every_true_claim_is_proved_and_every_false_one_is_exposed():
    for seed in SEEDS:
        task, true, false = random_claims(seed)
        verify_no_plan(task, true, finish(prove(Obligation(task, true))), Audit())
        if false is not None:
            with pytest.raises(InternalError, match="rules out this plan"):
                finish(prove(Obligation(task, false)))


@pytest.mark.parametrize("kind", PROVERS)
def test_each_kind_of_proof_checks(kind):
    for task, true, _, proof in true_proofs(kind):
        verify_no_plan(task, true, proof, Audit())
    assert len(true_proofs(kind)) > len(SEEDS) // 5


def test_the_random_claims_call_for_tables_and_clocks():
    proofs = [proof for *_, proof in true_proofs("closed set")]
    assert sum(len(proof.entries) > 0 for proof in proofs) > 10
    assert sum(proof.timed for proof in proofs) > 5


def test_a_refutation_names_the_derived_facts_that_only_support_each_other():
    rules = [(1, [4], 0), (2, [2], 0), (1, [0], 0)]
    task = make_task([False], [4], [([], [0], 1)], rules=rules, num_derived=2)
    proof = PROVERS["refutation"](Obligation(task, Bounds(max_length=0)))
    assert proof.loops.lists() == [[1, 2]]
    verify_no_plan(task, Bounds(max_length=0), proof, Audit())


def test_more_moves_than_states_must_revisit_one():
    task = make_task([False], [0], [([1], [0], 1), ([0], [1], 1)])
    bounds = Bounds(10**9 - 1, 10**9 - 1, no_revisit=True)
    proof = finish(prove(Obligation(task, bounds)))
    assert isinstance(proof, ClosedSet)
    verify_no_plan(task, bounds, proof, Audit())


def test_a_required_action_can_force_a_revisit_however_long_the_plan():
    task = canonical(make_task([False], [0], [([1], [0], 0), ([0], [1], 0)]), ["(a1)"], [])
    bounds = Bounds(no_revisit=True).normalized(task)
    verify_no_plan(task, bounds, finish(prove(Obligation(task, bounds))), Audit())
    with pytest.raises(InternalError):
        finish(prove(Obligation(task, Bounds())))
