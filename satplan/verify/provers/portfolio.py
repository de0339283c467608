"""Chooses the kind of proof: the provers that fit take turns until one succeeds."""

import numpy as np

from satplan import tuning
from satplan.analysis.lmcut import landmarks
from satplan.analysis.relaxation import RelaxedPlanningGraph, relax
from satplan.errors import NoProof
from satplan.rows import Rows
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.bounds import Measure
from satplan.verify.checker.denial import Proof
from satplan.verify.checker.landmarks import Landmarks
from satplan.verify.checker.prefixes import MAX_DEPTH, Prefixes
from satplan.verify.checker.refutation.formula import horizon
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.counting import count_operators, has_counted
from satplan.verify.provers.parity import find_parity
from satplan.verify.provers.refutation import refute


def prove(obligation: Obligation) -> Work[Proof | None]:
    """None means that the bounds contradict each other, which needs no proof."""
    if obligation.bounds.are_contradictory:
        return None
    if obligation.bounds.allows:
        provers = {list_prefixes(obligation): 1.0}
    elif obligation.task.numbers:
        provers = _for_numbers(obligation)
    else:
        if enough := add_up_landmarks(obligation):
            return enough
        yield
        provers = _for_facts(obligation)
    turns = (
        Turn(prover, 1 / rate, tuning.PROVER_DELAY * (rate - 1)) for prover, rate in provers.items()
    )
    if proof := (yield from take_turns(turns)):
        return proof
    raise NoProof("every kind of proof for this answer is over its limit of size")


def _for_facts(obligation: Obligation) -> dict[Prover, float]:
    """For each prover, how many times over it is charged for its time."""
    if obligation.bounds.max_steps is not None:
        return {refute(obligation): 1, list_prefixes(obligation): 10}
    if obligation.bounds.no_revisit:
        return {close_set(obligation): 1, refute(obligation): 2, list_prefixes(obligation): 10}
    return {
        count_operators(obligation): 1 if (counted := has_counted(obligation)) else 4,
        close_set(obligation): 3 if counted else 1,
        find_parity(obligation): 3,
        refute(obligation, tuning.MODEST_FORMULA): 6,
    }


def _for_numbers(obligation: Obligation) -> dict[Prover, float]:
    from satplan.verify.provers.numeric.closed_set import close_numeric_set
    from satplan.verify.provers.numeric.counting import count_with_numbers, is_counted
    from satplan.verify.provers.numeric.induction import prove_by_induction

    is_bounded = obligation.measure is not Measure.NOTHING
    provers: dict[Prover, float] = {
        count_with_numbers(obligation): 1 if (counted := is_counted(obligation)) else 2,
        close_numeric_set(obligation): 3 if counted else 1,
        prove_by_induction(obligation): 2 if is_bounded else 1,
    }
    bounds = obligation.bounds
    if bounds.max_length is not None or bounds.max_steps is not None or bounds.no_revisit:
        provers[list_prefixes(obligation)] = 10
    return provers


def prove_by_refutation(obligation: Obligation) -> Work[Proof]:
    if obligation.task.numbers or obligation.bounds.allows:
        raise NoProof("no refutation fits this claim; ask for a certificate of any kind instead")
    try:
        horizon(obligation.bounds)
    except Rejected as error:
        raise NoProof(f"{error}; ask for a certificate of any kind instead") from None
    if proof := (yield from refute(obligation)):
        return proof
    raise NoProof("this answer has no refutation; ask for a certificate of any kind instead")


def refute_if_small(obligation: Obligation) -> Proof | None:
    """A refutation is the kind that outside checkers can confirm."""
    if obligation.task.numbers or obligation.bounds.allows:
        return None
    prover = refute(obligation, tuning.SMALL_FORMULA)
    try:
        for _ in range(tuning.SMALL_FORMULA_TURNS):
            next(prover)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    prover.close()
    return None


@supports(CLASSICAL)
def add_up_landmarks(obligation: Obligation) -> Landmarks | None:
    """The landmarks of LM-cut as zones, if they add up to more than the budget."""
    task = obligation.task
    weights, budget = obligation.bounds.budget(task, obligation.measure)
    cuts, shares = landmarks(task, weights) or (Rows.of([[]]), np.array([budget + 1]))
    if sum(shares.tolist()) <= budget:
        return None
    # A zone is what the other actions cannot reach, even if nothing is ever undone.
    relaxation = relax(task)
    graphs = (RelaxedPlanningGraph(relaxation, task.initial, without=cut) for cut in cuts.lists())
    zones = [(relaxation.needed_by.sizes > 0) & ~graph.is_reached for graph in graphs]
    if not all(zone[task.goal].any() for zone in zones):
        return None
    rows = Rows.of(np.flatnonzero(zone).tolist() for zone in zones)
    return Landmarks(obligation.measure, rows, shares)


@supports(CLASSICAL | NUMERIC)
def list_prefixes(obligation: Obligation) -> Prover:
    prefixes: list[tuple[int, ...]] = [()]
    parents = []
    for number, prefix in enumerate(prefixes):
        if len(prefix) > MAX_DEPTH or len(prefixes) > tuning.PREFIXES:
            return None
        obligation.confirm_no_counterexample(prefix)
        for longer in obligation.bounds.extensions(obligation.task, prefix):
            prefixes.append(longer)
            parents.append(number)
        yield
    actions = [prefix[-1] for prefix in prefixes[1:]]
    return Prefixes(np.array(parents, np.int64), np.array(actions, np.int64))
