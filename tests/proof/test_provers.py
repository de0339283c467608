"""Every true claim gets a proof that checks, and no false one does."""


import pytest

from satplan.certify import closed_set
from satplan.certify.landmarks import add_up_landmarks
from satplan.certify.obligation import Obligation
from satplan.certify.portfolio import prove
from satplan.certify.prefixes import list_prefixes
from satplan.certify.refutation import refute
from satplan.errors import InternalError
from satplan.proof.audit import Audit
from satplan.proof.checker import verify_no_plan
from tests.proof.claims import finish, random_claims

PROVERS = {
    "refutation": lambda obligation: finish(refute(obligation)),
    "landmarks": add_up_landmarks,
    "closed set": lambda obligation: finish(closed_set.close_set(obligation)),
    "prefixes": lambda obligation: finish(list_prefixes(obligation)),
}
SEEDS = range(150)


def test_every_true_claim_is_proved_and_every_false_one_is_exposed():
    for seed in SEEDS:
        task, true, false = random_claims(seed)
        verify_no_plan(task, true, prove(Obligation(task, true)), Audit())
        if false is not None:
            with pytest.raises(InternalError, match="rules out this plan"):
                prove(Obligation(task, false))


@pytest.mark.parametrize("kind", PROVERS)
def test_each_kind_of_proof_checks(kind, monkeypatch):
    monkeypatch.setattr(closed_set, "_FIRST_TURN", 1)  # so that tiny tasks get tables too
    proved = 0
    for seed in SEEDS:
        task, true, _ = random_claims(seed)
        if true.are_contradictory or (kind == "prefixes" and true.max_length not in range(5)):
            continue
        if proof := PROVERS[kind](Obligation(task, true)):
            verify_no_plan(task, true, proof, Audit())
            proved += 1
    assert proved > len(SEEDS) // 5
