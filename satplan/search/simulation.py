"""Running a legal plan on packed states, and dropping the parts that it does not need.

Where packed numbers turn out too large or too fine, the task's own exact meaning takes over.
"""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress, islice

import numpy as np

from satplan import tuning
from satplan.errors import InputError
from satplan.rows import Bools, Ints
from satplan.runtime.bits import unpack
from satplan.runtime.native import Kernel, copy, jitable
from satplan.search.packed_numbers import scales_of
from satplan.search.space import (
    StateSpace,
    actions_read_derived,
    apply,
    derive,
    extra_cost,
    is_applicable,
    is_exact,
    matches,
    state_space,
)
from satplan.task import State, Task
from satplan.task.features import CLASSICAL, NUMERIC, Feature, supports
from satplan.task.numbers import COST
from satplan.task.polynomials import Number, exact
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
        self._derived = len(task.rules.heads) + len(task.numbers.conditions)
        self._work = (len(plan) + 1) * (20 + 5 * self._derived + len(task.numbers.variables))
        self._is_small = self._work + len(plan) * task.num_facts < tuning.PLAIN_WORK

    @cached_property
    def _space(self) -> StateSpace:
        return state_space(self.task)

    @cached_property
    def _derives(self) -> bool:
        return actions_read_derived(self.task, self._space)

    @cached_property
    def _run(self) -> tuple[Ints, Ints] | None:
        """The stored states and the extra costs, unless plain Python is quicker or needed."""
        if self._is_small:
            return None
        run = self._record(self._space.width, self._derives)
        return run if is_exact(self._space) else None

    def ends(self) -> tuple[State, State]:
        """The first and the last state."""
        if not self._is_small and not self.task.numbers:
            first, last = map(self.unpacked, self.states()[[0, -1]])
        elif self._run is not None:
            first, last = map(self._with_numbers, self._run[0][[0, -1]])
        else:
            states = self.task.trajectory(self.plan.tolist())
            first, last = states[0], states[-1]
        return first, last

    def cost(self) -> Number:
        if Feature.VARIABLE_COSTS not in self.task.features or self._run is None:
            return self.task.plan_cost(self.plan.tolist())
        return sum(self.task.costs[self.plan].tolist() + self._run[1].tolist())

    def visits(self) -> Sequence[Hashable]:
        """Something for each state along the plan that is equal only where the states are."""
        if self._run is None:
            return self.task.trajectory(self.plan.tolist())
        return [state.tobytes() for state in self._run[0]]

    def states(self) -> Ints:
        """The packed working states, one to a row, from the start to the end."""
        return self._record(len(self._space.start), True)[0]

    def _record(self, width: int, derives: bool) -> tuple[Ints, Ints]:
        space, plan = self._space, self.plan
        states, costs = np.zeros((len(plan) + 1, width), np.int64), np.zeros(len(plan), np.int64)
        scratch = space.start.copy(), space.start.copy()
        call = _record.bind(space, plan, derives, *scratch, width, states.ravel(), costs)
        call.sized(self._work if derives else 20 * len(plan)).run()
        return states, costs

    def unpacked(self, state: Ints) -> State:
        """Of a working state without numbers."""
        width, fluents = self._space.width, self.task.num_fluents
        derived = unpack(state[width:], self.task.num_facts - fluents)
        return frozenset(np.flatnonzero(np.append(unpack(state, fluents), derived)).tolist())

    def _with_numbers(self, stored: Ints) -> State:
        task = self.task
        words = stored[self._space.first_value :].tolist()
        values = [exact(Fraction(*pair)) for pair in zip(words, scales_of(task), strict=True)]
        return task.derive(np.flatnonzero(unpack(stored, task.num_fluents)).tolist(), values)

    def needed_steps(self) -> Bools:
        """Greedy action elimination (Nakhost and Mueller 2010): which steps to keep.

        A step goes, along with those that then no longer apply, if the goal is still reached.
        """
        keep, space, derives = np.ones(len(self.plan), bool), self._space, self._derives
        scratch = [space.start.copy() for _ in range(3)]
        per_step = 10 + len(space.start) + self._derived * derives
        if self.task.numbers:
            per_step = tuning.NUMERIC_STEP_WORK * (per_step + self._derived // (len(keep) + 1))
        trials = np.array([tuning.ELIMINATION_WORK // per_step])
        if self.task.numbers:
            self._cancel_opposites(keep, tuning.ELIMINATION_WORK // per_step // (len(keep) + 1))
        call = _eliminate.bind(space, self.plan, derives, keep, keep.copy(), trials, *scratch)
        call.sized(self._work * len(self.plan) // 4)
        while call.run():
            pass
        if not is_exact(space) and not is_plan(self.task, self.plan[keep].tolist()):
            keep[:] = True
        return keep

    def _cancel_opposites(self, keep: Bools, trials: int) -> None:
        """A step up and a later step down can only go together, which elimination never tries."""
        space = self._space
        for one, other in islice(_opposite_actions(self.task), trials):
            trial, unmatched = keep.copy(), list[int]()
            for step in np.flatnonzero(keep & np.isin(self.plan, (one, other))).tolist():
                if unmatched and self.plan[unmatched[-1]] != self.plan[step]:
                    trial[[unmatched.pop(), step]] = False
                else:
                    unmatched.append(step)
            scratch = space.start.copy(), space.start.copy()
            call = _reaches_goal.bind(space, self.plan[trial], self._derives, *scratch)
            if call.sized(self._work).run():
                keep[:] = trial


def _opposite_actions(task: Task) -> Iterator[tuple[int, int]]:
    seen: dict[frozenset[tuple[int, Number]], int] = {}
    for action in np.flatnonzero(task.possible_effects.sizes == 0).tolist():
        effects = [effect for effect in task.numbers.effects_of(action) if effect.variable != COST]
        if effects and all(effect.is_constant for effect in effects):
            changes = frozenset((effect.variable, effect.amount.constant) for effect in effects)
            if (other := seen.get(frozenset((v, -amount) for v, amount in changes))) is not None:
                yield other, action
            seen[changes] = action


def is_plan(task: Task, actions: Sequence[int]) -> bool:
    """By the task's exact meaning."""
    try:
        states = task.trajectory(actions)
    except InputError:  # a number has too many digits
        return False
    return len(states) > len(actions) and task.is_goal(states[-1])


@jitable
def _advance(space: StateSpace, action: int, derives: bool, state: Ints, scratch: Ints) -> None:
    if action >= 0:
        apply(space, action, state, scratch)
        copy(scratch[: space.width], state)
    if derives:
        derive(space, state)


@Kernel
def _record(
    space: StateSpace,
    plan: Ints,
    derives: bool,
    state: Ints,
    scratch: Ints,
    width: int,
    states: Ints,
    costs: Ints,
) -> int:
    for step in range(len(plan) + 1):
        _advance(space, plan[step - 1] if step else -1, derives, state, scratch)
        copy(state[:width], states[step * width :])
        if step < len(plan):
            costs[step] = extra_cost(space, plan[step], state)
    return 0


@Kernel
def _reaches_goal(space: StateSpace, plan: Ints, derives: bool, state: Ints, scratch: Ints) -> int:
    _advance(space, -1, derives, state, scratch)
    for action in plan:
        if not is_applicable(space, action, state):
            return 0
        _advance(space, action, derives, state, scratch)
    derive(space, state)
    return int(matches(space.goal, 0, state))


@jitable
def eliminate(
    space: StateSpace,
    plan: Ints,
    derives: bool,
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
        _advance(space, last, derives, state, scratch)
        if plan[step] == last:  # dropping it would be the same as dropping the one before
            continue
        trials[0] -= len(plan) - step
        last = plan[step]
        copy(state, trial)
        would_keep[step] = False
        for later in range(step + 1, len(plan)):
            would_keep[later] = keep[later] and is_applicable(space, plan[later], trial)
            if would_keep[later]:
                _advance(space, plan[later], derives, trial, scratch)
        if not derives:
            derive(space, trial)
        if matches(space.goal, 0, trial):
            dropped += 1
            last = -1
            copy(would_keep[step:], keep[step:])
    return dropped


_eliminate = Kernel(eliminate)


def shorten(task: Task, plan: Sequence[int]) -> list[int]:
    """A plan of some of its steps that costs no more."""
    simulation = Simulation(task, plan)
    shorter = list(compress(plan, simulation.needed_steps().tolist()))
    may_rise = len(shorter) < len(plan) and Feature.VARIABLE_COSTS in task.features
    return (
        list(plan) if may_rise and Simulation(task, shorter).cost() > simulation.cost() else shorter
    )


def without_loops(task: Task, plan: Sequence[int]) -> list[int]:
    """Cut out whatever lies between two visits to one state."""
    states = Simulation(task, plan).visits()
    last_visit = {state: step for step, state in enumerate(states)}
    kept = []
    step = last_visit[states[0]]
    while step < len(plan):
        kept.append(plan[step])
        step = last_visit[states[step + 1]]
    return kept
