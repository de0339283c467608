"""Running a legal plan on packed states, and dropping the parts that it does not need."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from satplan import tuning
from satplan.rows import Bools, Ints
from satplan.runtime.bits import unpack
from satplan.runtime.native import Kernel, copy, jitable
from satplan.search.space import StateSpace, apply, derive, matches, state_space
from satplan.task import State, Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.renumbering import restrict


class Simulation:
    @supports(CLASSICAL | NUMERIC)
    def __init__(self, task: Task, plan: Sequence[int]) -> None:
        used = np.zeros(task.num_actions, bool)
        used[list(plan)] = True
        self.task = restrict(task, used, np.ones(task.num_facts, bool))
        """The task with just the plan's actions."""
        self.plan = (np.cumsum(used) - 1)[list(plan)]
        """The plan in that task's numbers."""
        self._work = (len(plan) + 1) * (20 + 5 * len(task.rules.heads))

    @cached_property
    def _space(self) -> StateSpace:
        return state_space(self.task)

    def ends(self) -> tuple[State, State]:
        """The first and the last state."""
        if (
            self.task.numbers
            or self._work + len(self.plan) * self.task.num_facts < tuning.PLAIN_WORK
        ):
            states = self.task.trajectory(self.plan.tolist())
            return states[0], states[-1]
        first, last = map(self.unpacked, self.states()[[0, -1]])
        return first, last

    def states(self) -> Ints:
        """The packed working states, one to a row, from the start to the end."""
        start = self._space.start
        states = np.zeros((len(self.plan) + 1, len(start)), np.int64)
        call = _record.bind(self._space, self.plan, start.copy(), start.copy(), states.ravel())
        call.sized(self._work).run()
        return states

    def unpacked(self, state: Ints) -> State:
        width, fluents = self._space.width, self.task.num_fluents
        derived = unpack(state[width:], self.task.num_facts - fluents)
        return frozenset(np.flatnonzero(np.append(unpack(state, fluents), derived)).tolist())

    def needed_steps(self) -> Bools:
        """Greedy action elimination (Nakhost and Mueller 2010): which steps to keep.

        A step goes, along with those that then no longer apply, if the goal is still reached.
        """
        keep = np.ones(len(self.plan), bool)
        scratch = [self._space.start.copy() for _ in range(3)]
        work_per_step = 10 + len(scratch[0]) + len(self.task.rules.heads)
        trials = np.array([tuning.ELIMINATION_WORK // work_per_step])
        call = _eliminate.bind(self._space, self.plan, keep, keep.copy(), trials, *scratch)
        call.sized(self._work * len(self.plan) // 4)
        while call.run():
            pass
        return keep


@jitable
def _advance(space: StateSpace, action: int, state: Ints, scratch: Ints) -> None:
    if action >= 0:
        apply(space, action, state, scratch)
        copy(scratch[: space.width], state)
    derive(space, state)


@Kernel
def _record(space: StateSpace, plan: Ints, state: Ints, scratch: Ints, states: Ints) -> int:
    for step in range(len(plan) + 1):
        _advance(space, plan[step - 1] if step else -1, state, scratch)
        copy(state, states[step * len(state) :])
    return 0


@Kernel
def _eliminate(
    space: StateSpace,
    plan: Ints,
    keep: Bools,
    would_keep: Bools,
    trials: Ints,
    state: Ints,
    trial: Ints,
    scratch: Ints,
) -> int:
    """One pass over the plan. Returns how often it dropped something."""
    dropped = 0
    copy(space.start, state)
    last = -1
    for step in range(len(plan)):
        if not keep[step] or trials[0] < 0:
            continue
        trials[0] -= len(plan) - step
        _advance(space, last, state, scratch)
        last = plan[step]
        copy(state, trial)
        would_keep[step] = False
        for later in range(step + 1, len(plan)):
            would_keep[later] = keep[later] and matches(space.preconditions, plan[later], trial)
            if would_keep[later]:
                _advance(space, plan[later], trial, scratch)
        if matches(space.goal, 0, trial):
            dropped += 1
            last = -1
            copy(would_keep[step:], keep[step:])
    return dropped


def shorten(task: Task, plan: Sequence[int]) -> list[int]:
    if task.numbers:
        return list(plan)
    return list(compress(plan, Simulation(task, plan).needed_steps().tolist()))


def without_loops(task: Task, plan: Sequence[int]) -> list[int]:
    """Cut out whatever lies between two visits to one state."""
    states: list[object] = (
        [*task.trajectory(plan)]
        if task.numbers
        else [state.tobytes() for state in Simulation(task, plan).states()]
    )
    last_visit = {state: step for step, state in enumerate(states)}
    kept = []
    step = last_visit[states[0]]
    while step < len(plan):
        kept.append(plan[step])
        step = last_visit[states[step + 1]]
    return kept
