"""Refutes the checker's own formula with a SAT solver."""

from contextlib import closing

import numpy as np

from satplan.rows import Rows
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.formula import MAX_LITERALS, Formula, horizon
from satplan.verify.checker.kinds import Refutation
from satplan.verify.provers.obligation import Obligation, Prover
from satplan.verify.provers.tracing import Tracer


def refute(obligation: Obligation, max_literals: int = MAX_LITERALS) -> Prover:
    task, bounds = obligation.task, obligation.bounds
    loops: list[list[int]] = []
    while True:
        try:
            horizon(bounds)  # may refuse, so it comes before the invariants, which are dear
            formula = Formula(task, bounds, obligation.invariants, Rows.of(loops), max_literals)
        except Rejected:
            return None
        with closing(Tracer(formula.clauses, formula.num_variables)) as solver:
            if not (yield from solver.decide()):
                return Refutation(
                    obligation.invariants.exclusions, Rows.of(loops), *solver.lemmas()
                )
            layers = [np.flatnonzero(solver.holds(moves)).tolist() for moves in formula.moves]
            obligation.confirm_no_counterexample([action for layer in layers for action in layer])
            if not (unfounded := _unfounded_sets(formula, solver)):
                return None  # the model revisits a state within a parallel step
            loops += map(list, sorted(unfounded))


def _unfounded_sets(formula: Formula, solver: Tracer) -> set[tuple[int, ...]]:
    """In each state of the model, the lowest derived facts that only support one another."""
    task = formula.task
    stratum = dict(zip(task.rules.heads.tolist(), task.rules.strata.tolist(), strict=True))
    found = set()
    for state in formula.states:
        true = set(np.flatnonzero(solver.holds(state + 2 * np.arange(task.num_facts))).tolist())
        if extra := true - task.derive(fact for fact in true if fact < task.num_fluents):
            lowest = min(stratum[fact] for fact in extra)
            found.add(tuple(sorted(fact for fact in extra if stratum[fact] == lowest)))
    return found
