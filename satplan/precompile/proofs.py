"""The kernels that make and check certificates."""

from functools import partial

from satplan.options import Query
from satplan.precompile.samples import BLOCKS
from satplan.results import Status
from satplan.runtime.scheduler import finish
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.claim import Claim, denied_plans, pose_claim
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.refutation import refute


def _proofs() -> None:
    claim = Claim(Status.NO_PLAN, Query(at_most=3), None, None)
    task, bounds = pose_claim(BLOCKS, claim)
    denied = denied_plans(BLOCKS, task, bounds, claim, Audit())
    assert denied is not None
    for prover in (partial(close_set, blind_successors=0), refute):
        verify_no_plan(task, denied, finish(prover(Obligation(task, denied))), Audit())


PARTS = [_proofs]
