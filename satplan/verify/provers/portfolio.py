"""Chooses the kind of proof: the provers that fit take turns until one succeeds."""

from time import process_time

from satplan.errors import InputError
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.formula import horizon
from satplan.verify.checker.kinds import Proof
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.landmarks import add_up_landmarks
from satplan.verify.provers.obligation import Obligation, Prover
from satplan.verify.provers.prefixes import list_prefixes
from satplan.verify.provers.refutation import refute

_SMALL_FORMULA = 300_000
"""Literals. A formula this small is tried first, because a refutation can be exported."""
_MODEST_FORMULA = 10_000_000
_FIRST_TURNS = 3
_HEAD_START = 0.5
"""Seconds that count as spent already, so that a quick proof need not wait for a large formula."""


def prove(obligation: Obligation) -> Proof | None:
    """None means that the bounds contradict each other, which needs no proof."""
    bounds = obligation.bounds
    if bounds.are_contradictory:
        return None
    if proof := _run_briefly(refute(obligation, _SMALL_FORMULA)) or add_up_landmarks(obligation):
        return proof
    # For each prover, how many times over it is charged for its time.
    if bounds.max_steps is not None:
        provers = {refute(obligation): 1, list_prefixes(obligation): 10}
    elif bounds.no_revisit:
        provers = {close_set(obligation): 1, refute(obligation): 2, list_prefixes(obligation): 10}
    else:
        provers = {close_set(obligation): 1, refute(obligation, _MODEST_FORMULA): 6}
    if proof := _take_turns(provers):
        return proof
    raise InputError("every kind of proof for this answer is over its limit of size")


def prove_by_refutation(obligation: Obligation) -> Proof:
    try:
        horizon(obligation.bounds)
    except Rejected as error:
        raise InputError(f"{error}; ask for a certificate of any kind instead") from None
    if proof := _take_turns({refute(obligation): 1}):
        return proof
    raise InputError("this answer has no refutation; ask for a certificate of any kind instead")


def _run_briefly(prover: Prover) -> Proof | None:
    try:
        for _ in range(_FIRST_TURNS):
            next(prover)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    prover.close()
    return None


def _take_turns(rates: dict[Prover, int]) -> Proof | None:
    charged = {prover: _HEAD_START * rate for prover, rate in rates.items()}
    try:
        while charged:
            prover, start = min(charged, key=charged.__getitem__), process_time()
            try:
                next(prover)
                charged[prover] += rates[prover] * (process_time() - start)
            except StopIteration as end:
                if end.value is not None:
                    return end.value  # type: ignore[no-any-return]
                del charged[prover]
        return None
    finally:
        for prover in rates:
            prover.close()
