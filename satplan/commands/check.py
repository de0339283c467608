"""`satplan.check`."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from satplan.commands import LIMITS, Report, Request, command
from satplan.errors import InputError
from satplan.frontends.load import Source
from satplan.options import Option
from satplan.problem import Problem
from satplan.verify.checker.audit import Audit, Condition, Rejected


class Decision(StrEnum):
    CHECKED = "checked"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Verdict:
    verdict: Decision
    claim: str | None = None
    """In words; None if the certificate could not be read."""
    proof: str | None = None
    """The kind of proof that rules plans out, if the claim needs one."""
    conditions: list[Condition] = field(default_factory=list)
    trusted: list[str] = field(default_factory=list)
    reason: str | None = None
    """Why the certificate was rejected, or the limit that came first."""
    seconds: float = 0.0


@command(*LIMITS)
def check(
    *problem: Source,
    certificate: Annotated[
        str | Path, Option("The file that 'solve --certificate' wrote.", reads=True)
    ],
    dimacs: Annotated[
        str | Path | None,
        Option("If the proof is a refutation, write its formula as DIMACS.", writes="formula"),
    ] = None,
    drat: Annotated[
        str | Path | None,
        Option("If the proof is a refutation, write it as DRAT.", writes="lemmas"),
    ] = None,
    **options: Any,
) -> Verdict:
    """Decide whether a certificate proves its claim.

    Nothing is solved. A damaged or false certificate is `rejected`, and a limit gives `unknown`.
    """
    outcome = Request.of(problem, options).run(check_certificate, certificate, dimacs, drat)
    verdict: Verdict = outcome.value or Verdict(Decision.UNKNOWN)
    return replace(verdict, reason=outcome.message or verdict.reason, seconds=outcome.seconds)


def check_certificate(
    problem: Problem,
    path: str | Path,
    dimacs: str | None,
    drat: str | None,
    report: Report[Verdict],
) -> Verdict:
    from satplan.verify.checker import file_format
    from satplan.verify.checker.checker import TRUSTED, verify
    from satplan.verify.checker.denial import kind_of
    from satplan.verify.checker.refutation import Refutation

    verdict, audit = Verdict(Decision.UNKNOWN, trusted=list(TRUSTED)), Audit()
    try:
        certificate = file_format.read(path)
        words, proof = (
            certificate.claim.in_words(problem.kind, problem.model.maximises),
            certificate.proof,
        )
        report(
            verdict := replace(verdict, claim=words, proof=kind_of(type(proof)) if proof else None)
        )
        denial = verify(problem, certificate, audit)
    except Rejected as error:
        rejected = replace(verdict, verdict=Decision.REJECTED, reason=str(error))
        return replace(rejected, conditions=audit.conditions)
    if dimacs is None and drat is None:
        pass
    elif denial is not None and isinstance(proof, Refutation):
        from satplan.verify.drat import formula_of, write_dimacs, write_drat

        formula = formula_of(denial, proof)
        if dimacs is not None:
            write_dimacs(formula, dimacs)
        if drat is not None:
            write_drat(formula, proof, drat)
    else:
        raise InputError(
            "the certificate is checked, but holds no refutation to export; "
            "to get one for an optimum or a bounded 'no plan', solve with --proof refutation",
            str(path),
        )
    return replace(verdict, verdict=Decision.CHECKED, conditions=audit.conditions)
