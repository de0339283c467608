"""Finds a closed set of numeric states, kept small by tables after those of the numeric A*."""

from dataclasses import replace

import numpy as np

from satplan import tuning
from satplan.options import Objective
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.numeric.partitionings import Partitionings
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.question import Question
from satplan.task.resources import resource_directions
from satplan.verify.checker.bounds import Measure
from satplan.verify.checker.numeric import closed_set, members
from satplan.verify.checker.numeric.closed_set import Clock, NumericClosedSet
from satplan.verify.checker.numeric.machine import TooLarge
from satplan.verify.checker.numeric.tables import Graph, lookup_of
from satplan.verify.checker.numeric.views import Projector
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.numeric.collecting import CLOSED, FULL, collect
from satplan.verify.provers.numeric.induction import for_file, proved_ranges


@supports(CLASSICAL | NUMERIC)
def close_numeric_set(obligation: Obligation) -> Prover:
    """The search that left its tables may have had no time, or another bound, so one more runs."""
    work = obligation.reusable(Partitionings)
    delay = tuning.REUSED_TABLES_SECONDS if work else tuning.BLIND_CLOSING_SECONDS
    first = Turn(close_with(obligation, work or Partitionings()), 1 if work else 0.2)
    return take_turns([first, Turn(close_after_search(obligation), 1, delay)])


def close_after_search(obligation: Obligation) -> Prover:
    from satplan.search.formulation import SEARCHABLE, formulate
    from satplan.strategies.evidence import Evidence
    from satplan.strategies.job import Job
    from satplan.strategies.numeric.astar import with_numeric_patterns

    task, bounds = obligation.task, obligation.bounds
    if task.features not in SEARCHABLE or not task.numbers:
        return None
    question = Question(max_length=bounds.max_length, objective=Objective.LENGTH)
    if _measure(obligation) is Measure.COST:
        question = Question(max_cost=bounds.max_cost)
    evidence = Evidence(obligation.structure, question)
    job = replace(Job.of(task, question), structure=obligation.structure, evidence=evidence)
    yield from with_numeric_patterns(job, formulate(task, question))
    return (yield from close_with(obligation, evidence.latest(Partitionings) or Partitionings()))


def _measure(obligation: Obligation) -> Measure:
    bounds = obligation.bounds
    if (bounds.max_cost or 0) < 0 or obligation.task.numbers.cost_may_fall:
        return Measure.NOTHING if bounds.max_length is None else Measure.LENGTH
    return obligation.measure


def close_with(obligation: Obligation, work: Partitionings) -> Prover:
    """A clock that tells fewer states apart makes a smaller set, if that suffices."""
    task, bounds, measure = obligation.task, obligation.bounds, _measure(obligation)
    none = np.zeros(0, np.int64)
    resources = resource_directions(task, bounds.max_cost is not None)
    proof = NumericClosedSet(measure, Clock.IGNORED, none, none, none, resources)
    graphs: list[Graph] = []
    if work.by_column:
        from satplan.verify.provers.numeric.tables import tables_from

        has_variables = any(seen.variables for seen in work.projections)
        proved = proved_ranges(task, obligation.structure.ranges if has_variables else [])
        sees_prices = closed_set.sees_prices(task, measure)
        projector = Projector(obligation.invariants, proved.ranges, sees_prices)
        tables, graphs = yield from tables_from(work, projector, bounds.budget(task, measure)[0])
        proof = proof._replace(invariants=for_file(proved), tables=tables)
    clocks = [Clock.BOUNDED if _limits_length(obligation) else Clock.IGNORED]
    for clock in clocks + [Clock.EXACT] * (bounds.min_length > 0):
        for is_exact in (False, True):
            try:
                closed = yield from _close(
                    obligation, proof._replace(clock=clock), graphs, is_exact
                )
            except TooLarge:
                continue
            if closed:
                return closed
            break
    return None


def _limits_length(obligation: Obligation) -> bool:
    """Whether the bound on the length says more than that on the cost."""
    task, bounds = obligation.task, obligation.bounds
    if bounds.max_length is None or _measure(obligation) is not Measure.COST:
        return bounds.max_length is not None
    return bounds.allow_cost((bounds.max_length + 1) * min(task.costs.tolist(), default=0))


def _close(
    obligation: Obligation, proof: NumericClosedSet, graphs: list[Graph], is_exact: bool
) -> Work[NumericClosedSet | None]:
    task, bounds = obligation.task, obligation.bounds
    machine, limits = closed_set.bounded(task, bounds, proof.measure, proof.clock, is_exact)
    lookup = lookup_of(graphs, proof.tables, machine)
    signs = closed_set.signs_of(machine, proof.clock, proof.resources)
    most = min(members.capacity_for(machine), tuning.CLOSED_STATES)
    found, outcome = yield from collect(machine, limits, lookup, signs, most)
    if outcome == CLOSED:
        parents, actions = found.tree()
        return proof._replace(parents=parents, actions=actions, covers=found.final_covers())
    if outcome != FULL:
        obligation.confirm_no_counterexample(found.path_to(outcome))
    return None
