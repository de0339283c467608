"""Finds a closed set of states, and tables of lower bounds that keep it small."""

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import pack
from satplan.search.astar import Ending, Heuristic
from satplan.search.informed import improving
from satplan.search.pacing import Pace
from satplan.task import Task
from satplan.verify.checker.closed_set import are_too_few
from satplan.verify.checker.kinds import ClosedSet
from satplan.verify.checker.projections import Projector
from satplan.verify.checker.states import make_space, make_tables
from satplan.verify.provers.exploration import CLOSED, Exploration
from satplan.verify.provers.obligation import Obligation, Prover
from satplan.verify.provers.tables import CheckableCollection

_BLIND_SUCCESSORS = 3000
"""How far to go before making any table."""


def close_set(obligation: Obligation, blind_successors: int = _BLIND_SUCCESSORS) -> Prover:
    """Leaving the number of moves out of the states makes a smaller set, if that suffices."""
    bounds = obligation.bounds
    proof = yield from _Closing(obligation, timed=False).finish(blind_successors)
    limits_both = bounds.max_cost is not None and bounds.max_length is not None
    if proof is None and (bounds.min_length or limits_both):
        proof = yield from _Closing(obligation, timed=True).finish(blind_successors)
    return proof


class _Closing:
    """An exploration, in the form of a search whose heuristic `improving` can improve."""

    _tables: CheckableCollection

    def __init__(self, obligation: Obligation, timed: bool) -> None:
        task, bounds, variables = obligation.task, obligation.bounds, obligation.structure.variables
        if not bounds.min_length:
            variables = variables.where(_relevant_facts(task)[variables.items])
            variables = variables.take(np.flatnonzero(variables.sizes))
        exclusions, none = obligation.invariants.exclusions, np.zeros(0, np.int64)
        self.ending: Ending | None = None
        self._obligation = obligation
        self._proof = ClosedSet(
            obligation.measure, timed, exclusions, variables, Rows.of([]), none, none, none, none
        )
        self._space = make_space(task, bounds, variables, obligation.measure, timed)
        self._exploration = Exploration(self._space, make_tables(self._proof))
        self._met_goal = False
        self._pace = Pace()
        self._rng = np.random.default_rng(0)

    def finish(self, blind_successors: int) -> Prover:
        obligation = self._obligation
        self._run(blind_successors)
        if not self.ending:
            projector = Projector(obligation.task, obligation.invariants, self._proof.variables)
            self._tables = CheckableCollection(projector, obligation.structure, self._space.weights)
            yield from improving(self._tables, self)
        if self.ending is Ending.FOUND:
            return None
        parents, actions = self._exploration.tree()
        return self._proof._replace(parents=parents, actions=actions)

    @property
    def next_state(self) -> Ints:
        true = np.zeros(max(1, self._obligation.task.num_fluents), bool)
        true[self._exploration.sample(self._rng)] = True
        return pack(true)

    def use(self, heuristic: Heuristic) -> None:
        """Take the new tables in the checker's form instead."""
        self._proof = self._tables.added_to(self._proof)
        self._exploration.use(make_tables(self._proof))
        self._pace = Pace()

    def run_for(self, seconds: float) -> None:
        self._pace.run_for(seconds, self._run, lambda: self.ending)

    def _run(self, successors: int) -> None:
        obligation, exploration = self._obligation, self._exploration
        outcome = exploration.run(successors)
        if outcome >= 0:
            obligation.confirm_no_counterexample(exploration.path_to(outcome))
            self._met_goal = True
        if self._met_goal and not are_too_few(
            obligation.task, obligation.bounds, self._proof, exploration.size
        ):
            self.ending = Ending.FOUND
        elif outcome == CLOSED:
            self.ending = Ending.EXHAUSTED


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
