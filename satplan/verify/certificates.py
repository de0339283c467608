"""Certifying an answer: its claim is proved anew, whichever strategy gave it."""

from satplan.errors import InternalError, NoProof
from satplan.options import Objective, ProofKind
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.results.words import number
from satplan.runtime.scheduler import Work
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.claim import Certificate, Claim, denied_plans, fingerprint, pose_claim


def certify(
    problem: Problem, result: Result, kind: ProofKind = ProofKind.AUTO, checked: bool = False
) -> Work[Certificate]:
    """With `checked`, the proof is for the checker right here, so the quickest kind will do.

    Raises `InternalError` if the claim turns out to be false, and `NoProof` if none fits.
    """
    problem = problem.under(result.query)
    by_steps = result.status is Status.OPTIMAL and result.query.objective is Objective.STEPS
    if by_steps and problem.task.constraints:
        raise NoProof("no kind of proof covers parallel steps under conditions on the way")
    if by_steps and result.query.exact_cost is not None:
        raise NoProof("no kind of proof covers parallel steps under an exact cost")
    cost = None if result.cost is None else number(result.cost)
    claim, proof = Claim(result.status, result.query, result.plan, cost), None
    try:
        task, bounds = pose_claim(problem, claim)
        if (denied := denied_plans(problem, task, bounds, claim, Audit())) is not None:
            from satplan.verify.checker.checker import verify_no_plan
            from satplan.verify.provers import Obligation, portfolio

            if kind is ProofKind.AUTO:
                proof = yield from portfolio.prove(Obligation(task, denied), for_export=not checked)
            else:
                proof = yield from portfolio.prove_by_refutation(Obligation(task, denied))
            if checked:
                verify_no_plan(task, denied, proof, Audit())
    except Rejected as error:
        raise InternalError(f"the answer cannot be certified: {error}") from None
    return Certificate(fingerprint(task), claim, proof)
