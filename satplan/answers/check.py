"""Checking a certificate, and saying in words what it claims."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satplan.errors import InputError
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Objective
from satplan.results import Status
from satplan.results.verdict import Decision, Verdict
from satplan.results.words import action_noun, describe_bounds, number, plural
from satplan.verify.checker import file_format
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.checker import TRUSTED, verify
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.formula import Formula
from satplan.verify.checker.kinds import Proof, Refutation, kind_of


def check_sources(
    sources: Sequence[str | Path | Problem],
    path: str | Path,
    dimacs: str | Path | None,
    drat: str | Path | None,
    report: Callable[[Verdict], None],
) -> Verdict:
    problem = load_problem(sources)
    verdict, audit = Verdict(Decision.UNKNOWN, trusted=list(TRUSTED)), Audit()
    try:
        certificate = file_format.read(path)
        claim = in_words(certificate.claim, problem.kind)
        verdict = replace(verdict, claim=claim, proof=kind_of(certificate.proof))
        report(verdict)
        formula = verify(problem, certificate, audit)
    except Rejected as error:
        reason = str(error)
        return replace(
            verdict, verdict=Decision.REJECTED, conditions=audit.conditions, reason=reason
        )
    if dimacs is not None or drat is not None:
        _export(formula, certificate.proof, path, dimacs, drat)
    return replace(verdict, verdict=Decision.CHECKED, conditions=audit.conditions)


def _export(
    formula: Formula | None,
    proof: Proof | None,
    path: str | Path,
    dimacs: str | Path | None,
    drat: str | Path | None,
) -> None:
    from satplan.verify.checker.export import write_dimacs, write_drat

    if formula is None or not isinstance(proof, Refutation):
        raise InputError(
            "the certificate is checked, but holds no refutation to export; "
            "to get one for an optimum or a bounded 'no plan', solve with --proof refutation",
            str(path),
        )
    if dimacs is not None:
        write_dimacs(formula, dimacs)
    if drat is not None:
        write_drat(formula, proof, drat)


def in_words(claim: Claim, kind: str) -> str:
    bounds, noun = describe_bounds(claim.query, kind), action_noun(kind)
    if claim.status is Status.UNSOLVABLE:
        return "there is no plan at all"
    if claim.plan is None or claim.cost is None:
        return f"there is no plan{bounds}"
    plan = f"the plan of {plural(len(claim.plan), noun)} and cost {number(claim.cost)} is legal"
    if claim.status is Status.FEASIBLE or claim.query.objective is Objective.NONE:
        return f"{plan}, and is a plan{bounds}" if bounds else plan
    better = {
        Objective.COST: "is cheaper",
        Objective.LENGTH: "is shorter",
        Objective.STEPS: "has fewer parallel steps",
    }[claim.query.objective]
    if bounds:
        return f"{plan}; among plans{bounds}, of which it is one, none {better}"
    return f"{plan}, and no plan {better}"
