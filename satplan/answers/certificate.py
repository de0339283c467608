"""Certifying an answer: its claim is proved anew, whichever engine gave it."""

from decimal import Decimal
from pathlib import Path

from satplan.errors import InternalError
from satplan.model.problem import Problem
from satplan.options import Query
from satplan.results import Result
from satplan.verify.checker import file_format
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.canonical import fingerprint
from satplan.verify.checker.claim import Claim, denied_plans, pose_claim
from satplan.verify.checker.file_format import Certificate
from satplan.verify.provers.obligation import Obligation
from satplan.verify.provers.portfolio import prove, prove_by_refutation


def write_certificate(
    problem: Problem, query: Query, result: Result, path: str | Path, refutation: bool = False
) -> None:
    """With `refutation`, the proof is of the kind that can be exported as DIMACS and DRAT."""
    cost = None if result.cost is None else Decimal(result.cost)
    claim = Claim(result.status, query, result.plan, cost)
    file_format.write(certify(problem, claim, refutation), path)


def certify(problem: Problem, claim: Claim, refutation: bool = False) -> Certificate:
    """Raises `InternalError` if the claim turns out to be false."""
    try:
        task, bounds = pose_claim(problem, claim)
        denied = denied_plans(problem, task, bounds, claim, Audit())
    except Rejected as error:
        raise InternalError(f"the answer cannot be certified: {error}") from None
    prover = prove_by_refutation if refutation else prove
    proof = None if denied is None else prover(Obligation(task, denied))
    return Certificate(fingerprint(task), claim, proof)
