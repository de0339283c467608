"""The kernels that make and check certificates."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from satplan.options import Query
from satplan.precompile.samples import BLOCKS
from satplan.results import Status
from satplan.runtime.scheduler import finish
from satplan.verify.checker import file_format
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.claim import Certificate, Claim
from satplan.verify.checker.posing import pose_claim
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.refutation import refute


def _proofs() -> None:
    claim = Claim(Status.NO_PLAN, Query(at_most=3), None, None)
    task, bounds = pose_claim(BLOCKS, claim)
    denied = bounds.normalized(task)
    for prover in (partial(close_set, blind_successors=0), refute):
        proof = finish(prover(Obligation(task, denied)))
        with TemporaryDirectory() as folder:  # arrays from a file have other types
            file_format.write(Certificate("", claim, proof), Path(folder, "proof"))
            stored = file_format.read(Path(folder, "proof")).proof
        for each in (proof, stored):
            verify_no_plan(task, denied, each, Audit())


PARTS = [_proofs]
