"""Finds a closed set of numeric states, kept small by tables after those of the numeric A*."""

import random
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from satplan import tuning
from satplan.options import Objective
from satplan.rows import Ints, Rows
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.numeric.partitionings import Partitionings
from satplan.task import holds
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.question import Question
from satplan.task.resources import resource_directions
from satplan.verify.checker.audit import Rejected
from satplan.verify.checker.bounds import Bounds, Measure
from satplan.verify.checker.numeric import closed_set, members
from satplan.verify.checker.numeric.closed_set import Clock, NumericClosedSet
from satplan.verify.checker.numeric.induction import NumericInvariants, Reachable
from satplan.verify.checker.numeric.machine import TooLarge
from satplan.verify.checker.numeric.tables import Graph, Tables, lookup_of
from satplan.verify.checker.numeric.views import Projector
from satplan.verify.provers import Obligation, Prover
from satplan.verify.provers.numeric.collecting import CLOSED, FULL, Collector
from satplan.verify.provers.numeric.induction import for_file, proved_ranges, trap_around


@supports(CLASSICAL | NUMERIC)
def close_numeric_set(obligation: Obligation) -> Prover:
    """The search that left its tables may have had no time, or another bound, so one more runs."""
    if obligation.bounds.max_steps is not None:
        return take_turns(
            [Turn(close_steps(obligation)), Turn(close_with(obligation, Partitionings()))]
        )
    work = obligation.reusable(Partitionings)
    delay = tuning.REUSED_TABLES_SECONDS if work else tuning.BLIND_CLOSING_SECONDS
    first = Turn(close_with(obligation, work or Partitionings()), 1 if work else 0.2)
    return take_turns([first, Turn(close_after_search(obligation), 1, delay)])


def close_steps(obligation: Obligation) -> Prover:
    """For a bound on parallel steps. It ignores every other."""
    from satplan.verify.checker.numeric import parallel_steps

    if obligation.task.num_actions > parallel_steps.MAX_ACTIONS:
        return None
    task = parallel_steps.paying_for_steps(obligation.task)
    # What is a plan there need not be one here, so no plan may count as a counterexample.
    bounds = Bounds(max_cost=obligation.bounds.max_steps, excepts=lambda _: True)
    own = resource_directions(obligation.task, counts_cost=False)
    resources = np.ones(len(task.numbers.variables), np.int64)  # it is better to be ready
    resources[: len(own)] = own
    inner = yield from close_with(Obligation(task, bounds), Partitionings(), resources)
    return parallel_steps.NumericSteps(inner) if isinstance(inner, NumericClosedSet) else None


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


def close_with(
    obligation: Obligation, work: Partitionings, resources: Ints | None = None
) -> Prover:
    """A clock that tells fewer states apart makes a smaller set, if that suffices."""
    closing = _Closing(obligation)
    if resources is None:
        resources = resource_directions(obligation.task, obligation.bounds.max_cost is not None)
    if work.by_column:
        yield from closing.make_tables(work)
    clocks = [Clock.BOUNDED if _limits_length(obligation) else Clock.IGNORED]
    for clock in clocks + [Clock.EXACT] * (obligation.bounds.min_length > 0):
        for is_exact in (False, True):
            with suppress(TooLarge):
                if proof := (yield from closing.close(clock, resources, is_exact)):
                    return proof
                break
    return None


def _limits_length(obligation: Obligation) -> bool:
    """Whether the bound on the length says more than that on the cost."""
    task, bounds = obligation.task, obligation.bounds
    if bounds.max_length is None or _measure(obligation) is not Measure.COST:
        return bounds.max_length is not None
    return bounds.allow_cost((bounds.max_length + 1) * min(task.costs.tolist(), default=0))


class _Closing:
    def __init__(self, obligation: Obligation) -> None:
        self._obligation, self._task, self._bounds = obligation, obligation.task, obligation.bounds
        self._measure = _measure(obligation)
        self._tables, self._graphs, self._traps = Tables(), list[Graph](), list[list[int]]()

    @cached_property
    def _reachable(self) -> Reachable:
        return proved_ranges(self._task, self._obligation.structure.ranges)

    def make_tables(self, work: Partitionings) -> Work[None]:
        from satplan.verify.provers.numeric.tables import tables_from

        sees_prices = closed_set.sees_prices(self._task, self._measure)
        projector = Projector(self._obligation.invariants, self._reachable.ranges, sees_prices)
        weights = self._bounds.budget(self._task, self._measure)[0]
        with suppress(Rejected):  # for their size
            self._tables, self._graphs = yield from tables_from(work, projector, weights)

    def close(self, clock: Clock, resources: Ints, is_exact: bool) -> Prover:
        task, bounds = self._task, self._bounds
        machine, limits = closed_set.bounded(task, bounds, self._measure, clock, is_exact)
        collector = Collector(
            machine,
            limits,
            lookup_of(self._graphs, self._tables, machine),
            closed_set.signs_of(machine, clock, resources),
            min(members.capacity_for(machine), tuning.CLOSED_STATES),
        )
        turns = [Turn(collector.run()), Turn(self._find_traps(collector), *tuning.TRAPPING)]
        outcome = yield from take_turns(turns[: 2 if bounds.max_length is None else 1])
        if outcome != CLOSED:
            if outcome is not None and outcome != FULL:
                self._obligation.confirm_no_counterexample(collector.path_to(outcome))
            return None
        is_bare = not (self._graphs or self._traps)
        invariants = NumericInvariants() if is_bare else for_file(self._reachable)
        states = *collector.tree(), collector.covers(), resources
        aids = invariants, self._tables, Rows.of(self._traps)
        return NumericClosedSet(*(self._measure, clock, *states, *aids))

    def _find_traps(self, collector: Collector) -> Work[int | None]:
        """Among endlessly many states, dead ends may be all that makes the set finite."""
        rng = random.Random(0)
        while len(self._traps) < tuning.TRAPS:
            yield
            state = self._task.trajectory(collector.path_to(collector.waiting(rng)))[-1]
            is_new = not any(holds([lit ^ 1 for lit in trap], state) for trap in self._traps)
            if is_new and (trap := (yield from trap_around(self._reachable, state))):
                self._traps.append(trap)
                traps = Rows.of([lit ^ 1 for lit in each] for each in self._traps)
                collector.limits = collector.limits._replace(traps=traps)
        return None
