"""Decides whether a certificate proves its claim about a problem."""

from collections.abc import Sequence

from satplan.problem import Problem
from satplan.task import Task
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.bounds import Bounds
from satplan.verify.checker.claim import Certificate
from satplan.verify.checker.denial import NUMERIC_TASKS, Denial, Proof, Reduction, require_supported
from satplan.verify.checker.posing import denied_plans, fingerprint, pose_claim

TRUSTED = (
    "the reader, which parses the problem and the names of its actions",
    "the grounder, which lists its actions",
    "the replay, which runs a plan on the problem as written",
    "the ground task: what an action does, and its tables of effects",
    "the code that holds the claim and puts it into words",
    "the integer tables and the file handling that all of satplan uses",
    "the kernel compiler (numba and LLVM), with its cache of machine code",
    "the checker itself, Python, numpy and msgspec",
)
"""All that a verdict rests on. A test holds the checker's imports to this list."""

_ANOTHER = "it was made for another problem"


def verify(problem: Problem, certificate: Certificate, audit: Audit) -> Denial | None:
    """Raise `Rejected` unless the claim is proved. Returns what the proof itself showed."""
    fingerprinted, claim, proof, reductions, as_numbers = certificate
    if not fingerprinted:
        from satplan.verify.checker.as_written import verify_as_written

        require(not reductions, "a reduction needs a ground task")
        verify_as_written(problem, claim, proof, audit)
        return None
    require(not (claim.timing or problem.model.is_temporal), _ANOTHER)
    if (formed := problem.with_numbers if as_numbers else problem) is None:
        raise Rejected(_ANOTHER)
    task, bounds = pose_claim(formed, claim)
    require(fingerprint(task) == fingerprinted, _ANOTHER)
    if (denial := denied_plans(formed, task, bounds, claim, audit)) is None:
        require(not (proof or reductions), "it holds a proof that its claim does not call for")
        return None
    return verify_no_plan(denial.task, denial.bounds, proof, audit, reductions)


def verify_no_plan(
    task: Task,
    bounds: Bounds,
    proof: Proof | None,
    audit: Audit,
    reductions: Sequence[Reduction] = (),
) -> Denial:
    """Raise `Rejected` unless the proof shows that no plan lies within the bounds."""
    require_supported(task, NUMERIC_TASKS, "the checker")
    denial = Denial.of(task, bounds)
    for reduction in reductions:
        require_supported(denial.task, reduction.supports, "this kind of reduction")
        denial = reduction.apply(denial, audit)
    if proof is None:
        require(denial.bounds.are_contradictory, "the claim needs a proof, and there is none")
        audit.passed("comparisons that leave no number of moves within the bounds", 1)
    else:
        require_supported(denial.task, proof.supports, "this kind of proof")
        proof.verify(denial, audit)
    return denial
