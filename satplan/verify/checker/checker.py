"""Decides whether a certificate proves its claim about a problem."""

from satplan.problem import Problem
from satplan.task import Task
from satplan.verify.checker import closed_set, kinds, landmarks, prefixes
from satplan.verify.checker.audit import Audit, Rejected, require
from satplan.verify.checker.canonical import fingerprint
from satplan.verify.checker.claim import Bounds, denied_plans, pose_claim
from satplan.verify.checker.file_format import Certificate
from satplan.verify.checker.formula import PlanFormula
from satplan.verify.checker.invariants import Invariants
from satplan.verify.checker.kinds import ClosedSet, Landmarks, Prefixes, Proof, Refutation
from satplan.verify.checker.unit_propagation import replay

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


def verify(problem: Problem, certificate: Certificate, audit: Audit) -> PlanFormula | None:
    """Raise `Rejected` unless the claim is proved. Returns the formula, if one was refuted."""
    task, bounds = pose_claim(problem, certificate.claim)
    require(fingerprint(task) == certificate.fingerprint, "it was made for another problem")
    denied = denied_plans(problem, task, bounds, certificate.claim, audit)
    if denied is None:
        require(certificate.proof is None, "it holds a proof that its claim does not call for")
        return None
    return verify_no_plan(task, denied, certificate.proof, audit)


def verify_no_plan(
    task: Task, bounds: Bounds, proof: Proof | None, audit: Audit
) -> PlanFormula | None:
    """Raise `Rejected` unless the proof shows that no plan lies within the bounds."""
    supported = kinds.BOOLEAN_TASKS if proof is None else kinds.SUPPORTS[type(proof)]
    kinds.require_supported(task, supported, "this kind of proof")
    if isinstance(proof, Refutation):
        invariants = Invariants(task, proof.invariants)
        invariants.verify(audit)
        formula = PlanFormula(task, bounds, invariants, proof.loops)
        audit.passed("clauses built from the problem", formula.clauses.height)
        needed = replay(formula.clauses, formula.num_variables, proof.lemmas, proof.lifetimes)
        audit.passed("lemmas that follow by unit propagation", needed)
        audit.passed("conflicts that end the refutation", 1)
        return formula
    if isinstance(proof, Landmarks):
        landmarks.verify(task, bounds, proof, audit)
    elif isinstance(proof, ClosedSet):
        closed_set.verify(task, bounds, proof, audit)
    elif isinstance(proof, Prefixes):
        prefixes.verify(task, bounds, proof, audit)
    elif bounds.are_contradictory:
        audit.passed("comparisons that leave no number of moves within the bounds", 1)
    else:
        raise Rejected("the claim needs a proof, and there is none")
    return None
