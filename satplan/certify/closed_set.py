"""Finds a closed set of states, and tables of lower bounds that keep it small."""

from collections.abc import Generator
from time import process_time

import numpy as np

from satplan.certify.exploration import CLOSED, PAUSED, Exploration
from satplan.certify.obligation import Obligation, Prover
from satplan.certify.partitioning import Partitioner
from satplan.proof.closed_set import are_too_few
from satplan.proof.kinds import ClosedSet
from satplan.proof.projections import Projector
from satplan.proof.states import make_space, make_tables
from satplan.rows import Bools, Rows
from satplan.task import Task

_TURN = 3000
"""Successors between yields. The first turn goes without tables."""
_HOPELESS = 0


def close_set(obligation: Obligation) -> Prover:
    """Leaving the number of moves out of the states makes a smaller set, if that suffices."""
    bounds = obligation.bounds
    proof = yield from _close(obligation, timed=False)
    limits_both = bounds.max_cost is not None and bounds.max_length is not None
    if proof is None and (bounds.min_length or limits_both):
        proof = yield from _close(obligation, timed=True)
    return proof


def _close(obligation: Obligation, timed: bool) -> Prover:
    task, bounds, invariants = obligation.task, obligation.bounds, obligation.invariants
    variables = obligation.structure.variables
    if not bounds.min_length:
        variables = variables.where(_relevant_facts(task)[variables.items])
        variables = variables.take(np.flatnonzero(variables.sizes))
    none = np.zeros(0, np.int64)
    proof = ClosedSet(
        obligation.measure, timed, invariants.exclusions, variables, Rows.of([]), *[none] * 4
    )
    space = make_space(task, bounds, variables, proof.measure, timed)
    exploration = Exploration(space, make_tables(proof))
    partitioner = None
    rng = np.random.default_rng(0)
    met_goal = False

    def explore(seconds: float) -> Generator[None, None, int]:
        """Returns `CLOSED`, `PAUSED`, or `_HOPELESS` once the set cannot prove the claim."""
        nonlocal met_goal
        while True:
            start = process_time()
            outcome = exploration.run(_TURN)
            seconds -= process_time() - start
            if outcome >= 0:
                obligation.confirm_no_counterexample(exploration.path_to(outcome))
                met_goal = True
            if met_goal and not are_too_few(task, bounds, proof, exploration.size):
                return _HOPELESS
            if outcome == CLOSED or seconds <= 0:
                return CLOSED if outcome == CLOSED else PAUSED
            yield

    # Exploring gets as much time as making tables, and more as new sums keep failing to help.
    seconds, patience = 0.0, 1.0
    while (outcome := (yield from explore(seconds))) == PAUSED:
        partitioner = partitioner or Partitioner(
            Projector(task, invariants, variables), space.weights, space.budget
        )
        seconds = np.inf
        if not partitioner.is_full:
            seconds, improved = yield from _timed(partitioner.improve(exploration.sample(rng)))
            patience = max(0.3, patience * (0.7 if improved else 1.15))
            seconds *= patience
            if improved:
                proof = partitioner.add_to(proof)
                exploration.use(make_tables(proof))
    if outcome != CLOSED:
        return None
    parents, actions = exploration.tree()
    return proof._replace(parents=parents, actions=actions)


def _timed(work: Generator[None, None, bool]) -> Generator[None, None, tuple[float, bool]]:
    """Run `work`, and return the seconds that it took between its yields beside its result."""
    seconds = 0.0
    while True:
        start = process_time()
        try:
            next(work)
        except StopIteration as end:
            return seconds + process_time() - start, end.value
        seconds += process_time() - start
        yield


def _relevant_facts(task: Task) -> Bools:
    """What the goal or a rule reads, and what is read by the actions that change any of that."""
    changes, needs, conditional = task.possible_effects, task.preconditions, task.conditional
    relevant = np.zeros(task.num_facts, bool)
    relevant[np.append(task.goal, task.rules.bodies.items) >> 1] = True
    size = -1
    while size < (size := int(relevant.sum())):
        matters = changes.count_where(relevant[changes.items >> 1]) > 0
        relevant[needs.items[matters[needs.owners]] >> 1] = True
        steers = relevant[conditional.literals >> 1][conditional.conditions.owners]
        relevant[conditional.conditions.items[steers] >> 1] = True
    return relevant
