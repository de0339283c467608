"""Plans of an exact length, made from shorter ones by replacing short subplans with detours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, takewhile

import numpy as np

from satplan import tuning
from satplan.encoding.bounded import is_free_of_revisits, require_difference, world
from satplan.encoding.literals import true_literals
from satplan.encoding.unrolling import Unrolling
from satplan.options import Objective
from satplan.rows import Ints
from satplan.runtime.scheduler import Work
from satplan.search.simulation import without_loops
from satplan.solvers import new_solver
from satplan.strategies.gap import Gap
from satplan.strategies.horizons import horizons
from satplan.strategies.job import Job
from satplan.task import State
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports


@supports(CLASSICAL | ANY_QUESTION)
def detours(job: Job) -> Iterator[None]:
    """Alone, it first finds a shorter plan by horizons."""
    shorter = job.shorter_plan
    if shorter is None:
        loose = replace(job.question, min_length=0, no_revisit=False, objective=Objective.NONE)
        first = replace(job, question=loose, gap=Gap(job.task, loose))
        yield from takewhile(lambda _: not first.gap.is_settled, horizons(first))
        shorter = first.gap.incumbent.plan if first.gap.incumbent else None
    if shorter is not None and (plan := (yield from lengthened(job, shorter))) is not None:
        job.gap.offer_plan(plan)


def lengthened(job: Job, plan: Sequence[int]) -> Work[list[int] | None]:
    """A plan of the question's exact length, at whatever cost, if local changes get there."""
    longer = without_loops(job.task, plan) if job.question.no_revisit else list(plan)
    if job.question.no_revisit and not is_free_of_revisits(job.task, longer):
        return None
    states = job.task.trajectory(longer)
    of_length = cache(partial(_Detours, job))
    while (missing := job.question.min_length - len(longer)) > 0:
        for first, last, length in _replacements(len(longer), missing):
            found = of_length(length).find(states, first, last)
            yield
            if found is not None:
                longer[first:last] = found
                inside = [states[first]]
                for action in found:
                    inside.append(job.task.successor(action, inside[-1]))
                states[first : last + 1] = inside
                break
        else:
            return None
    return longer


def _replacements(length: int, missing: int) -> Iterator[tuple[int, int, int]]:
    """Subplans, each with a length to try in its place. Small ones come first."""
    # A gap of one action is the hardest to fill, so none is left while there is a choice.
    gains = range(1, min(missing, tuning.LARGEST_GAIN) + 1)
    for gain in sorted(gains, key=lambda gain: missing - gain == 1):
        for width in range(tuning.LONGEST_DETOUR - gain + 1):
            for first in range(length - width, -1, -1):
                yield first, first + width, width + gain


class _Detours:
    """Runs of one length between any two states."""

    def __init__(self, job: Job, length: int) -> None:
        self._task, self._no_revisit = job.task, job.question.no_revisit
        self._solver = new_solver(job.engine)
        self._run = Unrolling(self._solver, job.task, job.structure, from_anywhere=True)
        self._run.extend_to(length)
        for actions in self._run.actions:
            self._solver.add_clause(actions)
        self._worlds = [world(job.task, state) for state in self._run.states]
        if self._no_revisit:
            for one, other in combinations(self._worlds, 2):
                require_difference(self._solver, one, other)

    def find(self, states: list[State], first: int, last: int) -> list[int] | None:
        """A run from `states[first]` to `states[last]`, or to any goal if that ends the plan."""
        solver, run, task = self._solver, self._run, self._task
        ends_plan = last == len(states) - 1
        switch = solver.new_var()
        assumptions = [switch, *run.holds(self._literals(states[first]), 0)]
        assumptions += [*run.holds(task.goal if ends_plan else self._literals(states[last]))]
        fresh = self._worlds[1 : None if ends_plan else -1]
        found = None
        while found is None and solver.solve(assumptions, solver.turn):
            found = run.plan(solver.values)
            if self._no_revisit:
                kept = set(map(task.world, states[:first] + states[last + 1 :]))
                for literals in fresh:
                    values = solver.values(literals)
                    if frozenset(np.flatnonzero(values).tolist()) in kept:
                        solver.add_clause([-switch, *np.where(values, -literals, literals)])
                        found = None
        solver.add_clause([-switch])
        return found

    def _literals(self, state: State) -> Ints:
        values = np.zeros(self._task.num_facts, bool)
        values[list(state)] = True
        return true_literals(values[: self._task.num_fluents])
