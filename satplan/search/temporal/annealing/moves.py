"""Ruin and recreate (Schrimpf et al. 2000): take steps out of a plan, and mend it.

The plan is run again without them. A step that no longer applies is passed over if it may wait,
and else its purpose is reached in another way. The purposes of the steps taken out come back at
other places. So a change of vehicle, or of the order of visits, brings its own routes with it.
"""

from collections.abc import Sequence
from enum import IntEnum
from math import inf
from random import Random

import numpy as np

from satplan import tuning
from satplan.rows import Ints
from satplan.runtime.choices import chosen
from satplan.search.space import StateSpace
from satplan.search.temporal.annealing import plans
from satplan.search.temporal.annealing.guide import (
    ASSUMED,
    EFFORT,
    HASTE,
    NOISE,
    SALT,
    TARGETS,
    Weights,
    new_guide,
)
from satplan.search.temporal.annealing.plans import AT_GOAL, CURSOR, PATH, PENDING, STOP, TOO_LONG
from satplan.search.temporal.annealing.repair import new_repair, reach
from satplan.search.temporal.annealing.timestamps import Timing
from satplan.task import Task


class MoveKind(IntEnum):
    SHIFT = 0
    """Steps move to other places."""
    REPLAN = 1
    """Their purposes do, and all that only served those is planned anew."""
    WEAVE = 2
    """Likewise, but the new steps are spread over the rest of the plan, where they fit."""
    DROP = 3
    """Steps go, and whatever needed them sees to the repair."""
    WINDOW = 4
    """A stretch of the plan goes."""


class Mover:
    """Keeps a current plan in its script, and makes candidates in `steps`."""

    def __init__(self, task: Task, space: StateSpace, weights: Weights, longest: int) -> None:
        self._space, self.guide = space, new_guide(task, space.first_value, weights)
        literals = 2 * task.num_fluents
        goal = task.goal[task.goal < literals].astype(np.int32)
        needs, makes = self.guide.relaxation.needs, task.possible_effects
        self._atoms = atoms = plans.Atoms(needs, makes, makes.transposed(literals), goal, literals)
        self._state, size = space.start.copy(), len(self.guide.targets)
        self.steps = steps = plans.PlanSteps._make(
            [
                np.zeros(1, np.int64),
                *np.zeros((4, longest + 1), np.int64),
                *np.zeros((3, longest + 1)),
                np.zeros((longest + 1) * len(space.start), np.int64),
                np.zeros(plans.FINISHES + 1),
            ]
        )
        self._script = script = plans.Script._make(
            [
                *np.zeros((5, longest + len(goal)), np.int64),
                np.zeros(STOP + 1, np.int64),
                np.zeros(1),
            ]
        )
        self._at, self._asks = script.registers.data, self.guide.registers.data
        self._dials = weights.dials
        self._work, self._random = len(needs.items), Random(chosen().seed)
        repair, marks = new_repair(space, task.num_actions, size), np.zeros(size, np.int64)
        self._reach = reach.bind(space, repair, self.guide, makes, self._state, script.path).sized(
            100 * self._work
        )
        self._link = plans.link.bind(
            space, atoms, steps, marks, marks.copy(), repair.state, repair.successor
        )
        self._list_made = plans.list_wanted.bind(atoms, script, marks, self.guide.stack, 0)
        self._list_needs = plans.list_wanted.bind(atoms, script, marks, self.guide.targets, 1)
        self._orders = np.random.default_rng(0).permuted(np.tile(goal, (64, 1)), axis=1)
        self.plan: list[int] = []
        self._purposes: list[int] = []
        self._consumers: list[int] = []
        self._may_wait: list[int] = []
        self._actions = self._insists = np.zeros(0, np.int64)

    def use(self, timing: Timing) -> None:
        timed, steps = np.arange(self._atoms.makes.height, len(timing.kinds) - 1), self.steps
        parts = self._space, timing, self._atoms, self._script, steps, self.guide.since
        self._follow = plans.follow.bind(*parts, self._state).sized(100 * self._work)
        self.measure = plans.measure.bind(timing, steps, timed, np.zeros_like(timing.partners))
        self._sort = plans.sort_by_time.bind(timing, steps, self._script.path)

    @property
    def candidate(self) -> Ints:
        return self.steps.actions[: self.steps.size[0]]

    def load(self, actions: Sequence[int] | Ints) -> bool:
        """Make those of the actions that apply the candidate, and say whether it is a plan."""
        actions = actions[: len(self._script.path)]
        self._script.path[: len(actions)] = actions
        self._begin(inf)
        self._at[PATH] = len(actions)
        return self._follow.run() == AT_GOAL

    def tidy(self) -> bool:
        """Drop the candidate's needless steps, and link the others."""
        while self._link.run():
            if not self.load(self.candidate):
                return False
        return True

    def sort(self) -> bool:
        """Put the measured candidate in the order of time, so that what is near in time is near."""
        self._sort.run()
        return self.load(self._script.path[: self.steps.size[0]])

    def accept(self) -> None:
        steps, size = self.steps, self.steps.size[0]
        self._actions = self.candidate.copy()
        self.plan, self._purposes = self._actions.tolist(), steps.purposes[:size].tolist()
        self._consumers = steps.consumers[:size].tolist()
        self._may_wait = steps.may_wait[:size].tolist()
        self._insists = 1 - steps.may_wait[:size]
        self._script.purposes[:size] = steps.purposes[:size]

    def _begin(self, limit: float) -> None:
        self.steps.size[0], self._script.limit[0] = -1, limit
        self._at[PATH] = self._at[PENDING] = self._at[CURSOR] = self._at[STOP] = 0

    def _below(self, limit: int) -> int:
        return int(self._random.random() * limit)

    def rebuild(self, kind: MoveKind, limit: float) -> bool:
        """Make a candidate near the current plan. Gives up once its makespan passes the limit."""
        script, size, below, goal = self._script, len(self.plan), self._below, self._atoms.goal
        dials, at, asks = self._dials, self._at, self._asks
        dials[NOISE], dials[HASTE] = 0.1 * (1 << below(6)), tuning.HASTES[below(len(tuning.HASTES))]
        dials[SALT] += 7919
        end = size + len(goal)
        script.actions[:size], script.insists[:size] = self._actions, self._insists
        script.actions[size:end], script.insists[size:end] = -1, 1
        script.purposes[size:end] = self._orders[below(len(self._orders))]
        places, repairs = self._ruin(kind) if size else ([], len(goal))
        effort = tuning.REPAIR_EFFORT * (1 + repairs)
        lucky = min(effort * self._random.paretovariate(2), tuning.MOVE_WORK / self._work)
        asks[EFFORT] = max(effort, int(lucky))
        self._begin(limit)
        for place, seed in sorted(places):
            if not self._run_to(place):
                return False
            if seed < 0:
                at[STOP] = end
                asks[TARGETS] = self._list_needs.run()
                if not self._search():
                    return False
            else:
                self._serve(kind, seed, size)
        if not self._run_to(end if below(4) else size):
            return False
        return self._follow.run() == AT_GOAL or (
            self._achieve(self.guide.relaxation.goal) and self._follow.run() == AT_GOAL
        )

    def _run_to(self, stop: int) -> bool:
        self._at[STOP] = stop
        while (outcome := self._follow.run()) >= 0:
            if not self._achieve(outcome) and (
                self._asks[EFFORT] < 0 or self._at[CURSOR] > len(self.plan)
            ):
                return False
        return outcome != TOO_LONG

    def _achieve(self, atom: int) -> bool:
        self.guide.targets[0], self._asks[TARGETS] = atom, 1
        return self._search()

    def _search(self) -> bool:
        """The way that it finds is the next that the plan follows."""
        self._at[PATH] = length = self._reach.run()
        return length >= 0

    def _serve(self, kind: MoveKind, seed: int, size: int) -> None:
        script, at, action, purpose = self._script, self._at, self.plan[seed], self._purposes[seed]
        if kind is MoveKind.SHIFT and self.guide.weights.banned[action] != self._dials[SALT]:
            script.path[0], at[PATH] = action, 1
            self._follow.run()
        if purpose < 0:
            return
        if kind is not MoveKind.WEAVE:
            self._achieve(purpose)
            return
        at[STOP] = size
        self._asks[ASSUMED] = self._list_made.run()
        if self._achieve(purpose) and (end := at[PENDING] + at[PATH]) <= len(script.pending):
            script.pending[at[PENDING] : end] = script.path[: at[PATH]]
            at[PENDING] = end
        at[PATH] = self._asks[ASSUMED] = 0

    def _ban(self, step: int) -> None:
        self.guide.weights.banned[self.plan[step]] = self._dials[SALT]
        self._script.actions[step] = -1

    def _ruin(self, kind: MoveKind) -> tuple[list[tuple[int, int]], int]:
        """Before which step each seed comes back, and about how many repairs there will be.

        The seed -1 stands for all that the rest of the plan needs.
        """
        size, below, insists = len(self.plan), self._below, self._script.insists
        first, consumers, may_wait = below(size), self._consumers, self._may_wait
        if kind is MoveKind.WINDOW:
            last = min(size, first + 2 + below(4 << below(5)))
            insists[first:last] = -1
            if below(2):
                self._ban(first)
            return [(last, -1)] * (last < size and below(2)), 1 + (last - first) // 4
        spread = size if below(2) else min(size, 8 + size // 8)
        if self._random.random() < tuning.LATE_SEEDS:
            first, spread = size - 1 - size // 8, 1 + size // 8
        places: list[tuple[int, int]] = []
        out, is_deep = set[int](), kind in (MoveKind.REPLAN, MoveKind.WEAVE)
        while not out or self._random.random() < tuning.MORE_SEEDS:
            for _ in range(1 if kind is MoveKind.DROP else 4):
                if not may_wait[seed := (first + below(spread)) % size]:
                    break
            while is_deep and consumers[seed] < size and below(4):
                seed = consumers[seed]
            if below(4) < (3 if kind is MoveKind.DROP else 1):
                self._ban(seed)
            if kind is not MoveKind.DROP and seed not in out:
                place = below(1 + (consumers[seed] if below(4) else size))
                if below(2):
                    place = max(0, min(size, seed - spread // 2 + below(spread + 1)))
                places.append((place // 2 if kind is MoveKind.WEAVE else place, seed))
            out.add(seed)
        repairs, is_deep = len(out), is_deep or (kind is MoveKind.DROP and not below(2))
        for step in range(max(out), -1, -1):
            if consumers[step] in out and (is_deep or may_wait[step]):
                out.add(step)
                if not may_wait[step] and not below(3):
                    self._ban(step)
        for step in out:
            insists[step] = -1
        return places, repairs
