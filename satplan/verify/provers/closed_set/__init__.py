"""Finds a closed set of states, with the tables, symmetries and stubborn sets of A*."""

import numpy as np

from satplan import tuning
from satplan.rows import Rows
from satplan.search.driver import EXPANDED
from satplan.search.heuristics.pattern_selection import improving
from satplan.search.pruning.pruner import swapped_pairs
from satplan.strategies.search import Guidance
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.closed_set import ClosedSet
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.closed_set.closing import Closing
from satplan.verify.provers.closed_set.tables import Tables


@supports(CLASSICAL)
def close_set(obligation: Obligation, blind_successors: int = tuning.BLIND_SUCCESSORS) -> Prover:
    """Leaving the number of moves out of the states makes a smaller set, if that suffices."""
    bounds = obligation.bounds
    proof = yield from _close(obligation, False, blind_successors)
    limits_both = bounds.max_cost is not None and bounds.max_length is not None
    if proof is None and (bounds.min_length or limits_both):
        proof = yield from _close(obligation, True, blind_successors)
    return proof


def _close(obligation: Obligation, timed: bool, blind_successors: int) -> Prover:
    task, bounds, none = obligation.task, obligation.bounds, np.zeros(0, np.int64)
    fluents = Rows.sized(np.ones(task.num_fluents), np.arange(task.num_fluents))
    nothing = Rows.of([])
    proof = ClosedSet(obligation.measure, timed, nothing, fluents, nothing, none, none, none, none)
    # Without the checker's reductions, it would not know the mutexes on which those tables rest.
    guidance = obligation.reusable(Guidance) if obligation.known else None
    if guidance is None:
        closing = Closing(obligation, proof)
        closing.run(blind_successors)
        if closing.ending:
            return closing.proof()
        yield

    if not (bounds.no_revisit and bounds.min_length):  # there, all distinct states may count
        symmetries = obligation.structure.symmetries
        proof = proof._replace(
            fact_swaps=Rows.of(swapped_pairs(each.facts) for each in symmetries),
            action_swaps=Rows.of(swapped_pairs(each.actions) for each in symmetries),
            stubborn=1,
        )
    tables = Tables(obligation, guidance and guidance.collection)
    closing = Closing(obligation, proof, tables)
    # Tables that served the search mostly close the set in no more expansions than it took.
    patience = tuning.CLOSING_PATIENCE * guidance.registers[EXPANDED] if guidance else 0
    while not closing.ending and tables.are_reused and closing.registers[EXPANDED] <= patience:
        closing.run_for(tuning.SLICE)
        yield
    rounds = improving(tables.collection, closing)
    while not closing.ending:
        if tables.are_full:
            closing.run_for(tuning.SLICE)
        else:
            next(rounds)
        yield
    closed = closing.proof()
    return closed and tables.added_to(closed._replace(invariants=obligation.unproved))
