"""Decides whether a certificate proves its claim about a problem."""

import numpy as np

from satplan.problem import Problem
from satplan.rows import Bools, Rows
from satplan.task import Task
from satplan.verify.checker import closed_set, kinds
from satplan.verify.checker.audit import Audit, Rejected, require, require_within
from satplan.verify.checker.bounds import MAX_BUDGET, Bounds
from satplan.verify.checker.claim import denied_plans, fingerprint, pose_claim
from satplan.verify.checker.file_format import Certificate
from satplan.verify.checker.formula import PlanFormula
from satplan.verify.checker.invariants import Invariants
from satplan.verify.checker.kinds import ClosedSet, Landmarks, Prefixes, Proof, Refutation
from satplan.verify.checker.unit_propagation import replay

MAX_DEPTH = 1000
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
        _verify_landmarks(task, bounds, proof, audit)
    elif isinstance(proof, ClosedSet):
        closed_set.verify(task, bounds, proof, audit)
    elif isinstance(proof, Prefixes):
        _verify_prefixes(task, bounds, proof, audit)
    elif bounds.are_contradictory:
        audit.passed("comparisons that leave no number of moves within the bounds", 1)
    else:
        raise Rejected("the claim needs a proof, and there is none")
    return None


def _verify_prefixes(task: Task, bounds: Bounds, proof: Prefixes, audit: Audit) -> None:
    """The last resort, for bounds that depend on a plan's whole history."""
    kinds.require_tree(task, proof)
    prefixes: list[tuple[int, ...]] = [()]
    for parent, action in zip(proof.parents.tolist(), proof.actions.tolist(), strict=True):
        require(len(prefixes[parent]) < MAX_DEPTH, f"a prefix has over {MAX_DEPTH} moves")
        prefixes.append((*prefixes[parent], action))
    listed = set(prefixes)
    for prefix in prefixes:
        require(not bounds.admit(task, prefix), "a listed prefix is a plan")
        require(listed.issuperset(bounds.extensions(task, prefix)), "a prefix is missing")
    audit.passed("prefixes that are no plan, with every extension listed", len(listed))


def _verify_landmarks(task: Task, bounds: Bounds, proof: Landmarks, audit: Audit) -> None:
    """Every plan must pay more than the budget to enter the zones."""
    unspent, budget = bounds.budget(task, proof.measure)
    require_within(proof.zones.items, 0, 2 * task.num_facts, "a literal of a landmark")
    require_within(proof.shares, 0, MAX_BUDGET + 1, "the share of a landmark")
    require(len(proof.shares) == proof.zones.height, "landmarks and shares do not pair up")
    for literals, share in zip(proof.zones.lists(), proof.shares.tolist(), strict=True):
        zone = np.zeros(2 * task.num_facts, bool)
        zone[literals] = True
        unspent[_entrances(task, zone)] -= share
        require(unspent.min(initial=0) >= 0, "the landmarks charge an action more than its cost")
    require(sum(proof.shares.tolist()) > budget, "the landmarks do not add up to the bound")
    audit.passed("landmarks re-derived, which add up to more than the bound", len(proof.shares))
    audit.passed("actions charged no more than their cost", task.num_actions)


def _entrances(task: Task, zone: Bools) -> Bools:
    """The actions that can make the first literal of the zone true. Every plan has one of them."""

    def touches(rows: Rows) -> Bools:
        return rows.count_where(zone[rows.items]) > 0

    rules, conditional = task.rules, task.conditional
    true_at_start = 2 * np.arange(task.num_fluents) + ~task.initial
    require(zone[task.goal].any(), "the goal does not need a landmark")
    require(not zone[true_at_start].any(), "a landmark holds at the start")
    negates_derived = zone[2 * task.num_fluents + 1 :: 2].any()
    needs_zone = touches(rules.bodies)[zone[2 * rules.heads]]
    require(not negates_derived and needs_zone.all(), "a landmark can be reached by rules alone")
    enters = touches(task.effects)
    from_outside = zone[conditional.literals] & ~touches(conditional.conditions)
    enters[conditional.actions[from_outside]] = True
    return enters & ~touches(task.preconditions)
