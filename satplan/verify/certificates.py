"""Certifying an answer: its claim, the reductions that simplify it, and a proof of the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from satplan import tuning
from satplan.errors import InternalError, NoProof, TooLargeToGround
from satplan.options import ProofKind, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.results.words import number
from satplan.runtime import log
from satplan.runtime.scheduler import Turn, Work, finish, take_turns, within
from satplan.strategies.evidence import Evidence
from satplan.verify.checker.audit import Audit, Rejected
from satplan.verify.checker.claim import Certificate, Claim, Timing
from satplan.verify.checker.denial import Denial, Proof, Reduction
from satplan.verify.checker.posing import denied_plans, fingerprint, pose_claim


def claim_of(result: Result) -> Claim:
    timing = None
    if result.schedule is not None and result.makespan is not None:
        starts = [number(each.start) for each in result.schedule]
        durations = [number(each.duration) for each in result.schedule]
        timing = Timing(starts, durations, number(result.makespan))
    cost = None if result.cost is None else number(result.cost)
    others = result.unique, result.alternative, bool(result.unique and result.unordered)
    return Claim(result.status, result.query, result.plan, cost, timing, *others)


def with_certificate(
    problem: Problem, result: Result, settings: Settings, evidence: Evidence | None
) -> Result:
    """Write the certificate of an answer about a ground task, or say why there is none."""
    try:
        certificate = finish(certify(problem, result, settings.proof, evidence=evidence))
    except NoProof as reason:
        if not result.unique:
            return _noting(result, f"there is no certificate: {reason}")
        rest = with_certificate(problem, replace(result, unique=None), settings, evidence)
        rest = replace(rest, unique=True)
        return _noting(rest, f"uniqueness is not certified: {reason}") if rest.certificate else rest
    return _written(certificate, result, settings)


def with_lifted_certificate(
    problem: Problem,
    result: Result,
    settings: Settings,
    report: Callable[[Result], None],
    patience: float,
) -> Result:
    """The same for an answer that was found without grounding.

    A limit may end the proof, so the plan is certified first. States are listed for `patience`
    seconds before the task is ground, which cannot be interrupted.
    """
    from satplan.verify.checker.as_written import denied_limits
    from satplan.verify.provers.lifted_set import list_states

    obstacle = "the task is too large to ground, and has too many states to list"
    if result.status in (Status.UNKNOWN, Status.FEASIBLE):
        return with_plan_certified(result, settings, obstacle)
    report(with_plan_certified(result, settings, "the proof was not finished"))
    model, limits = problem.model, denied_limits(claim := claim_of(result))
    if not (proof := finish(within(patience, list_states(model, limits)))):
        with suppress(TooLargeToGround):
            if (certified := with_certificate(problem, result, settings, None)).certificate:
                return certified
            obstacle = "every kind of proof for this answer is over its limit of size"
    if proof := proof or finish(list_states(model, limits)):
        return _written(Certificate("", claim, proof), result, settings)
    return with_plan_certified(result, settings, obstacle)


def with_plan_certified(result: Result, settings: Settings, obstacle: str) -> Result:
    """The same where no proof can be made."""
    if result.status is Status.UNKNOWN:
        return result
    if result.plan is None:
        return _noting(result, f"there is no certificate: {obstacle}")
    if result.status is Status.OPTIMAL:
        result = _noting(result, f"the plan is certified; optimality is not certified: {obstacle}")
    claim = claim_of(replace(result, status=Status.FEASIBLE))
    return _written(Certificate("", claim, None), result, settings)


def _written(certificate: Certificate, result: Result, settings: Settings) -> Result:
    from satplan.verify.checker.file_format import write

    assert settings.certificate is not None
    write(certificate, settings.certificate)
    log.say("wrote the certificate")
    return replace(result, certificate=str(settings.certificate))


def _noting(result: Result, note: str) -> Result:
    return replace(result, message="; ".join(filter(None, (result.message, note))))


def certify(
    problem: Problem,
    result: Result,
    kind: ProofKind = ProofKind.AUTO,
    checked: bool = False,
    evidence: Evidence | None = None,
) -> Work[Certificate]:
    """With `checked`, the proof is for the checker right here, so the quickest kind will do.

    Raises `InternalError` if the claim turns out to be false, and `NoProof` if none fits.
    """
    problem, claim = problem.under(result.query), claim_of(result)
    as_bits = _certify(problem, claim, kind, checked, evidence)
    is_proof = claim.status is not Status.FEASIBLE or claim.unique
    if not is_proof or kind is not ProofKind.AUTO or (numeric := problem.with_numbers) is None:
        return (yield from as_bits)
    # The form that gave the answer goes first.
    forms = [as_bits, _certify(numeric, claim, kind, checked, evidence, as_numbers=True)]
    first, second = forms[::-1] if evidence and evidence.structure.task.numbers else forms
    reasons: list[NoProof] = []

    def or_none(form: Work[Certificate]) -> Work[Certificate | None]:
        try:
            return (yield from form)
        except NoProof as reason:
            reasons.append(reason)
            return None

    turns = Turn(or_none(first)), Turn(or_none(second), 1, tuning.NUMERIC_FORM_SECONDS)
    if certificate := (yield from take_turns(turns)):
        return certificate
    raise reasons[0]


def _certify(
    problem: Problem,
    claim: Claim,
    kind: ProofKind,
    checked: bool,
    evidence: Evidence | None,
    as_numbers: bool = False,
) -> Work[Certificate]:
    proof: Proof | None = None
    reductions: Sequence[Reduction] = ()
    try:
        task, bounds = pose_claim(problem, claim)
        if (denial := denied_plans(problem, task, bounds, claim, Audit())) is not None:
            from satplan.verify.checker.checker import verify_no_plan

            proof, reductions = yield from _argue(denial, claim, kind, checked, evidence)
            if checked:
                verify_no_plan(denial.task, denial.bounds, proof, Audit(), reductions)
    except Rejected as error:
        if claim.unordered:  # past the checker's limit on reorderings
            raise NoProof(str(error)) from None
        raise InternalError(f"the answer cannot be certified: {error}") from None
    return Certificate(fingerprint(task), claim, proof, reductions, as_numbers)


def _argue(
    denial: Denial, claim: Claim, kind: ProofKind, checked: bool, evidence: Evidence | None
) -> Work[tuple[Proof | None, Sequence[Reduction]]]:
    if kind is ProofKind.AUTO and denial.bounds.are_contradictory:
        return None, ()
    from satplan.verify.provers import Obligation, portfolio

    obligation, bounds = Obligation(denial.task, denial.bounds), denial.bounds
    if kind is ProofKind.REFUTATION:
        return (yield from portfolio.prove_by_refutation(obligation)), ()
    if not checked and (proof := portfolio.refute_if_small(obligation)):
        return proof, ()
    # Without its costs, a numeric task might need fewer steps.
    has_numeric_steps = denial.task.numbers and bounds.max_steps is not None
    if bounds.allows or has_numeric_steps or (checked and evidence is None):
        return (yield from portfolio.prove(obligation)), ()
    from satplan.verify.provers.reductions import reduce

    # "None of exactly k" is often proved as "none of at most k", which lets more be dropped.
    is_relaxed = claim.plan is None and evidence is not None and evidence.question.is_monotone
    reductions, obligation = reduce(denial, evidence, is_relaxed)
    yield
    return (yield from portfolio.prove(obligation)), reductions
