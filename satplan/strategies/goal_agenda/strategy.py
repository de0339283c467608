"""Reach a few goals, commit to the actions found, and go on from the state that they lead to.

A goal that proves hard or gets out of reach moves up the agenda, and the run starts over (squeaky
wheel optimisation, Joslin and Clements 1999). Nothing here proves that there is no plan.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis import mutexes
from satplan.analysis.mutexes import Mutexes
from satplan.analysis.relaxation import RelaxedPlanningGraph, relax
from satplan.rows import Bools, Ints
from satplan.runtime.scheduler import Work
from satplan.search.simulation import Simulation, shorten
from satplan.strategies.goal_agenda.subplans import Selector, Subplan, SubplanFinder
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import CLASSICAL, MONOTONE, supports


class _Position(NamedTuple):
    fluents: Bools
    holds: Bools
    """By literal, derived ones too."""
    graph: RelaxedPlanningGraph


@supports(CLASSICAL | MONOTONE)
def goal_agenda(job: Job) -> Iterator[None]:
    return job.offer_first_plan(goal_by_goal(job))


def goal_by_goal(job: Job) -> Work[list[int] | None]:
    agenda = _Agenda(job)
    while agenda.has_hope:
        if (plan := (yield from agenda.run())) is not None:
            return plan
    return None


class _Agenda:
    def __init__(self, job: Job) -> None:
        self._task = task = job.task
        self._relaxation = relax(task)
        self._selector = Selector(task, self._relaxation)
        self._landmarks = FactLandmarks(task)
        self._subplans = SubplanFinder(task, job.structure, job.engine)
        self._mutexes_are_cheap = mutexes.work(task) < tuning.CHEAP_MUTEX_WORK
        self._depths = goal_depths(task, job.structure.mutexes if self._mutexes_are_cheap else None)
        self._failures = np.zeros(len(task.goal), np.int32)
        self._start = self._after(task.initial, [])

    @property
    def has_hope(self) -> bool:
        is_exhausted = self._failures.max(initial=0) > tuning.GOAL_FAILURES
        return not (self._start.graph.is_dead_end or is_exhausted)

    def run(self) -> Work[list[int] | None]:
        goal, here = self._task.goal, self._start
        plan: list[int] = []
        kept = goal[self._failures >= tuning.FAILURES_TO_BUNDLE]
        urgent = np.zeros(len(goal), bool)
        batch, effort, dead_ends = 1, 0, 0
        while not here.holds[goal].all():
            yield
            unmet, aims = self._open_goals(here)
            urgent[unmet[0]] = True
            is_due = urgent[unmet] | (np.arange(len(aims)) < batch)
            targets = np.union1d(kept, aims[is_due & ~np.isin(goal[unmet], kept)])
            if (subplan := (yield from self._find_subplan(here, targets, effort))) is None:
                batch, effort = 1, effort + (batch == 1)
                if effort > tuning.EFFORT_AT_FIRST + self._failures[unmet[0]]:
                    self._failures[unmet[0]] += 1
                    if plan or not self.has_hope:
                        return None
                continue

            subtask = replace(self._task, initial=here.fluents, goal=targets)
            actions = shorten(subtask, subplan.actions)
            there = self._after(here.fluents, actions)
            if there.graph.is_dead_end:
                # Try the subplan again, together with the goals that it put out of reach.
                lost = ~there.graph.is_reached[goal]
                self._failures[lost] += 1
                urgent |= lost
                kept = np.union1d(kept, goal[lost & here.holds[goal]])
                batch, effort, dead_ends = 1, effort + 1, dead_ends + 1
                if dead_ends == tuning.DEAD_ENDS_IN_A_ROW:
                    return None
                continue

            plan += actions
            here, kept = there, np.intersect1d(goal, targets)
            if effort == 0 and subplan.steps <= 2:
                batch = min(2 * batch, len(goal))
            urgent[:], effort, dead_ends = False, 0, 0
        return plan

    def _open_goals(self, here: _Position) -> tuple[Ints, Ints]:
        """The positions of the unmet goals, most urgent first, and the next aim toward each."""
        unmet = np.flatnonzero(~here.holds[self._task.goal])
        goals = self._task.goal[unmet].tolist()
        aims = np.array([self._landmarks.next_toward(lit, here.holds) for lit in goals], np.int32)
        distances = here.graph.atoms.estimates[aims]
        order = np.lexsort((distances, -self._failures[unmet], self._depths[unmet]))
        return unmet[order], aims[order]

    def _find_subplan(self, here: _Position, targets: Ints, effort: int) -> Work[Subplan | None]:
        """Effort rises slowly, because many small formulas beat a few large ones."""
        pattern = self._selector.pattern(here.graph, targets, effort)
        uses_invariants = self._mutexes_are_cheap or effort >= tuning.EFFORT_WORTH_MUTEXES
        return self._subplans.find(here.fluents, pattern, targets, effort, uses_invariants)

    def _after(self, fluents: Bools, actions: list[int]) -> _Position:
        simulation = Simulation(replace(self._task, initial=fluents), actions)
        facts = np.zeros(self._task.num_facts, bool)
        facts[list(simulation.unpacked(simulation.states()[-1]))] = True
        holds = np.column_stack([facts, ~facts]).ravel()
        fluents = facts[: len(fluents)]
        return _Position(fluents, holds, RelaxedPlanningGraph(self._relaxation, fluents))


@supports(CLASSICAL)
def goal_depths(task: Task, mutexes: Mutexes | None) -> Ints:
    """For each goal, the length of the longest chain of goals that it should wait for.

    These are the reasonable orders of Koehler and Hoffmann (2000).
    """
    depths = np.zeros(len(task.goal), np.int32)
    if mutexes is None:
        return depths
    spoils = _spoils(task, mutexes)
    waiting = np.ones(len(depths), bool)
    blockers = spoils.sum(axis=0)
    while (ready := waiting & (blockers == 0)).any():
        waiting &= ~ready
        blockers -= spoils[ready].sum(axis=0)
        depths += waiting
    return depths


def _spoils(task: Task, mutexes: Mutexes) -> Bools:
    """Whether every way to reach goal i needs something that excludes goal j."""
    atom_of = np.full(2 * task.num_facts, -1)
    atom_of[mutexes.literals] = np.arange(len(mutexes.literals))
    goals = atom_of[task.goal]
    # Atom -1 stands for the derived facts, which exclude nothing.
    excludes = np.pad(~mutexes.matrix(), (0, 1))[:, goals]
    made_by = task.possible_effects.transposed(2 * task.num_facts)
    spoils = np.zeros((len(goals), len(goals)), bool)
    for i, lit in enumerate(task.goal.tolist()):
        needs = task.preconditions.take(made_by.row(lit))
        if needs.height and needs.sizes.all():
            clashes = np.logical_or.reduceat(excludes[atom_of[needs.items]], needs.starts[:-1])
            spoils[i] = clashes.all(axis=0)
    return spoils & ~spoils.T


class FactLandmarks:
    """Literals that cut the way to a distant one into parts, and that cannot be lost again.

    Each is needed by all achievers of the next, and undone by no other action.
    """

    @supports(CLASSICAL)
    def __init__(self, task: Task) -> None:
        self._task = task
        self._made_by = task.possible_effects.transposed(2 * task.num_facts)
        self._before = cache(self._find_before)

    def next_toward(self, goal: int, holds: Bools) -> int:
        """The first landmark on the way to `goal` that is still false, or else `goal` itself."""
        seen = {goal}
        while pending := [lit for lit in self._before(goal) if not holds[lit] and lit not in seen]:
            goal = pending[0]
            seen.add(goal)
        return goal

    def _find_before(self, lit: int) -> list[int]:
        task, made_by, achievers = self._task, self._made_by, self._made_by.row(lit)
        needs, counts = np.unique(task.preconditions.take(achievers).items, return_counts=True)
        shared = needs[(counts == len(achievers)) & (needs < 2 * task.num_fluents)].tolist()
        return [need for need in shared if np.isin(made_by.row(need ^ 1), achievers).all()]
