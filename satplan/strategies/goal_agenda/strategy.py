"""Reach a few goals, commit to the actions found, and go on from the state that they lead to.

A goal that proves hard or gets out of reach moves up the agenda (squeaky wheel optimisation, Joslin
and Clements 1999), and the last subplans are taken back. Nothing here proves that there is no plan.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.mutexes import Mutexes
from satplan.analysis.relaxation import Relaxation, RelaxedPlanningGraph, regress, relax
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.simulation import Simulation
from satplan.strategies.goal_agenda.patterns import Selector
from satplan.strategies.goal_agenda.subplans import Request, SubplanFinder
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import CLASSICAL, MONOTONE, supports


class _Position(NamedTuple):
    fluents: Bools
    met: Bools
    """By goal."""
    kept: Bools
    """The goals that subplans have reached, and that later ones must keep."""
    actions: list[int]
    """Those that lead here from the last position that was committed to."""


_Place = tuple[_Position, RelaxedPlanningGraph]


@dataclass(eq=False)
class _Tactic:
    """A way to advance. Its share of the work follows its successes."""

    share: float = 1
    enough: int = 0
    """The effort of its last success."""
    effort: int = 0
    work: int = 0


@supports(CLASSICAL | MONOTONE)
def goal_agenda(job: Job) -> Iterator[None]:
    return job.offer_first_plan(goal_by_goal(job))


def goal_by_goal(job: Job) -> Work[list[int] | None]:
    """One agenda takes the nearest goals first. Another keeps their order, often a natural one."""

    def follow(as_written: bool) -> Work[list[int] | None]:
        return (yield from _Agenda(job, as_written).run())

    second = [Turn(follow(True), 1, tuning.FIRST_AGENDA_SECONDS)] * (len(job.task.goal) > 1)
    return take_turns([Turn(follow(False)), *second])


class _Agenda:
    def __init__(self, job: Job, as_written: bool) -> None:
        self._as_written = as_written
        self._task = task = job.task
        self._relaxation = relax(task)
        self._selector = Selector(task, self._relaxation)
        self._landmarks = FactLandmarks(task)
        self._subplans = SubplanFinder(job)
        is_cheap = self._subplans.mutexes_are_cheap
        self._depths = goal_depths(task, job.structure.mutexes if is_cheap else None)
        self._failures = np.zeros(len(task.goal), np.int32)
        self._batch = 1
        """How many goals to ask for at once."""
        self._tactics = _Tactic(), _Tactic(), _Tactic()

    def run(self) -> Work[list[int] | None]:
        task = self._task
        met = self._met(np.isin(np.arange(task.num_facts), list(task.initial_state())))
        path = [_Position(task.initial, met, np.zeros_like(met), [])]
        graph = RelaxedPlanningGraph(self._relaxation, task.initial)
        record, jump, restarts = 0, 1, 0
        while not path[-1].met.all():
            if graph.is_dead_end or self._failures.max() > tuning.GOAL_FAILURES:
                return None
            # Waypoints can lead into traps, so every third run does without them.
            start = path[-1]._replace(actions=[]), graph
            if place := (yield from self._advance(start, restarts % 3 < 2)):
                position, graph = place
                path.append(position)
                if position.met.sum() > record:
                    record, jump = position.met.sum(), 1
                continue
            jump *= 2
            del path[max(1, len(path) - jump) :]
            if len(path) == 1:
                record, jump, restarts = 0, 1, restarts + 1
                path[0] = path[0]._replace(kept=self._failures >= tuning.FAILURES_TO_BUNDLE)
            graph = RelaxedPlanningGraph(self._relaxation, path[-1].fluents)
        return [action for position in path for action in position.actions]

    def _advance(self, start: _Place, uses_waypoints: bool) -> Work[_Place | None]:
        """A position with a further goal, or nearer to the most urgent one.

        Three tactics take turns: a walk of tiny formulas, each from where the last one ended, and
        ever larger formulas for the most urgent goal or for any that need not wait.
        """
        goal, failures, estimates = self._task.goal, self._failures, start[1].atoms.estimates
        unmet, ready = self._open_goals(start)
        urgent, holds = goal[unmet[0]], start[1].atoms.layers == 0
        landmark = np.array([self._landmarks.next_toward(urgent, holds)], np.int32)
        walk, narrow, broad = self._tactics
        for tactic in self._tactics:
            least = min(tactic.enough - 1, tuning.EFFORT_AT_FIRST)
            tactic.work, tactic.effort = 0, max(int(tactic is not walk), least)
        tactics = [walk] * uses_waypoints + [narrow] + [broad] * (len(ready) > 1)
        self._selector.uses[:] = 0
        kept, dead_ends = start[0].kept.copy(), 0
        walker, hops, walks = start, 0, 1
        while max(narrow.effort, broad.effort - 1) <= tuning.EFFORT_AT_FIRST + failures[unmet[0]]:
            tactic = min(tactics, key=lambda each: each.work / each.share)
            due = ready[: 4**tactic.effort] if tactic is broad else unmet[: self._batch]
            aims = landmark if tactic is narrow and landmark[0] != urgent else goal[due]
            request = Request(goal[kept], aims, tactic.effort, tactic is broad, uses_waypoints)
            tactic.work -= self._subplans.work
            place = yield from self._move(walker if tactic is walk else start, request)
            tactic.work += self._subplans.work
            if place and place[1].is_dead_end:
                self._subplans.nogoods.append(nogood(self._task, self._relaxation, place[1]))
                if (dead_ends := dead_ends + 1) % tuning.DEAD_ENDS_TO_PROMOTE:
                    continue
                lost = ~place[1].is_reached[goal]
                failures[lost] += 1
                kept |= lost & start[0].met
                if dead_ends >= tuning.DEAD_ENDS_IN_A_ROW:
                    return None
                place = None
            if place and (
                place[0].met[ready].any()
                or place[1].atoms.estimates[urgent] < estimates[urgent]
                or (aims is landmark and not place[1].atoms.layers[landmark[0]])
            ):
                place[0].kept[ready] |= place[0].met[ready]
                tactic.enough = tactic.effort
                if tactic is not walk or hops or walks > 1:  # the first try is always the walk's
                    for each in self._tactics:
                        each.share = 0.1 + 0.6 * each.share + (each is tactic)
                return place
            self._batch = 1
            if tactic is not walk:
                tactic.effort += 1
            elif place and hops < tuning.WALK_LENGTH * walks:
                self._selector.uses[place[0].actions[len(walker[0].actions) :]] += 1
                walker, hops = place, hops + 1
            else:
                walker, hops, walks = start, 0, walks + 1
        failures[unmet[0]] += 1
        narrow.enough = broad.enough = 0
        return None

    def _open_goals(self, place: _Place) -> tuple[Ints, Ints]:
        """The positions of the unmet goals, most urgent first, and of those that need not wait."""
        unmet, depths = np.flatnonzero(~place[0].met), self._depths
        distances = unmet if self._as_written else place[1].atoms.estimates[self._task.goal[unmet]]
        unmet = unmet[np.lexsort((distances, -self._failures[unmet], depths[unmet]))]
        return unmet, unmet[:1] if self._as_written else unmet[depths[unmet] == depths[unmet[0]]]

    def _move(self, start: _Place, request: Request) -> Work[_Place | None]:
        task, (here, graph) = self._task, start
        targets = np.append(request.kept, request.aims)
        pattern = self._selector.pattern(graph, targets, request.effort)
        if not (subplan := (yield from self._subplans.find(here.fluents, pattern, request))):
            return None
        actions, reached, facts, is_easy = subplan
        if is_easy:
            self._batch = min(2 * self._batch, len(task.goal))
        elif len(reached) - len(request.kept) <= self._batch // 2:
            self._batch = max(1, self._batch // 2)
        subtask = replace(task, initial=here.fluents, goal=np.unique(reached))
        if len(actions) > 1 and not (needed := Simulation(subtask, actions).needed_steps()).all():
            actions = list(compress(actions, needed))
            facts = np.zeros(task.num_facts, bool)
            facts[list(Simulation(subtask, actions).ends()[1])] = True
        fluents, kept = facts[: task.num_fluents], np.isin(task.goal, reached)
        there = _Position(fluents, self._met(facts), kept, here.actions + actions)
        return there, RelaxedPlanningGraph(self._relaxation, fluents)

    def _met(self, facts: Bools) -> Bools:
        met: Bools = facts[self._task.goal >> 1] != self._task.goal & 1
        return met


def nogood(task: Task, relaxation: Relaxation, dead_end: RelaxedPlanningGraph) -> list[int]:
    """Literals that are false at the dead end, and without any of which the goal is out of reach.

    Each way to the goal or to one of them needs another (Kolobov, Mausam and Weld 2010).
    """
    lacking = relaxation.needs.where(~dead_end.is_reached[relaxation.needs.items])
    is_blocked = lacking.sizes > 0
    # Of an operator's unreached needs, that with the most users is likely to block others too.
    ranks = relaxation.needed_by.sizes.astype(np.int64)[lacking.items] << 32 | lacking.items
    chosen = np.maximum.reduceat(ranks, lacking.starts[:-1][is_blocked]) & 0xFFFFFFFF
    goal = np.array([relaxation.goal])
    _, cut = regress(Rows.sized(is_blocked, chosen), relaxation.makes, goal, relaxation.goal + 1)
    return list(np.flatnonzero(cut[: 2 * task.num_fluents]).tolist())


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
