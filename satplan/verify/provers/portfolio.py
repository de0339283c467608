"""Chooses the kind of proof: the provers that fit take turns until one succeeds."""

from satplan import tuning
from satplan.errors import NoProof
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.formula import horizon
from satplan.verify.checker.kinds import Proof
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.landmarks import add_up_landmarks
from satplan.verify.provers.obligation import Obligation, Prover
from satplan.verify.provers.prefixes import list_prefixes
from satplan.verify.provers.refutation import refute


def prove(obligation: Obligation, for_export: bool = True) -> Work[Proof | None]:
    """None means that the bounds contradict each other, which needs no proof."""
    bounds = obligation.bounds
    if bounds.are_contradictory:
        return None
    proof = _run_briefly(refute(obligation, tuning.SMALL_FORMULA)) if for_export else None
    if proof := proof or add_up_landmarks(obligation):
        return proof
    yield
    # For each prover, how many times over it is charged for its time.
    if bounds.max_steps is not None:
        provers = {refute(obligation): 1, list_prefixes(obligation): 10}
    elif bounds.no_revisit:
        provers = {close_set(obligation): 1, refute(obligation): 2, list_prefixes(obligation): 10}
    else:
        provers = {close_set(obligation): 1, refute(obligation, tuning.MODEST_FORMULA): 6}
    turns = (
        Turn(prover, 1 / rate, tuning.PROVER_DELAY * (rate - 1)) for prover, rate in provers.items()
    )
    if proof := (yield from take_turns(turns)):
        return proof
    raise NoProof("every kind of proof for this answer is over its limit of size")


def prove_by_refutation(obligation: Obligation) -> Work[Proof]:
    try:
        horizon(obligation.bounds)
    except Rejected as error:
        raise NoProof(f"{error}; ask for a certificate of any kind instead") from None
    if proof := (yield from refute(obligation)):
        return proof
    raise NoProof("this answer has no refutation; ask for a certificate of any kind instead")


def _run_briefly(prover: Prover) -> Proof | None:
    try:
        for _ in range(tuning.SMALL_FORMULA_TURNS):
            next(prover)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    prover.close()
    return None
