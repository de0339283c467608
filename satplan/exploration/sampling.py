"""Traps and levels in a space too large to count. Walks propose states, and solving proves them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

import numpy as np

from satplan import tuning
from satplan.errors import InputError
from satplan.exploration import Wanted
from satplan.options import Objective, Settings
from satplan.portfolio.settle import settle
from satplan.search.simulation import without_loops
from satplan.strategies.gap import Gap
from satplan.task import State, Task
from satplan.task.numbers import values_in
from satplan.task.question import Question

_Path = list[int]
"""Actions from the start."""


class Sampler:
    def __init__(
        self, task: Task, settings: Settings, seconds: float, seed: int, allowed: int | None = None
    ) -> None:
        """A state without the derived fact `allowed` is not entered."""
        self.solved, self._allowed = 0, allowed
        self._task, self._settings, self._random = task, replace(settings, jobs=1), Random(seed)
        self._deadline = time.perf_counter() + seconds
        self._patience = seconds / tuning.FEWEST_SAMPLES

    def traps(self) -> Iterator[tuple[_Path, bool]]:
        """Ever shorter ways into a dead end, each with whether none is shorter."""
        trap, length = self._first_trap(), 0
        if trap is None:
            return
        yield trap, not trap
        layer, seen, is_sure = {(start := self._task.initial_state()): list[int]()}, {start}, True
        while length < len(trap) and self._seconds_left() > 0:  # breadth first, for a shorter one
            following = {}
            for state, path in layer.items():
                if is_dead := self._is_dead(state):
                    yield path, is_sure
                    return
                if self._seconds_left() <= 0:
                    return
                is_sure &= is_dead is not None
                for action, successor in self._moves(state, self._applicable(state)):
                    if successor not in seen:
                        seen.add(successor)
                        following[successor] = [*path, action]
            layer, length = following, length + 1
        yield trap, is_sure and length == len(trap)

    def _first_trap(self) -> _Path | None:
        while self._seconds_left() > 0:
            steps = 2 ** self._random.randint(1, tuning.LONGEST_WALK.bit_length() - 1)
            path = without_loops(self._task, self._walk(self._task.initial_state(), steps))
            states, alive = self._task.trajectory(path), -1
            if not self._is_dead(states[dead := len(path)]):
                continue
            while dead - alive > 1:  # what follows a dead end is one too
                middle = (alive + dead) // 2
                alive, dead = (alive, middle) if self._is_dead(states[middle]) else (middle, dead)
            return path[:dead]
        return None

    def level(self, wanted: Wanted) -> tuple[_Path, int] | None:
        """The path to a level, and the length of its shortest plan.

        It climbs away from the goal. Each state on a shortest plan is a level too, for the rest.
        """
        task, best = self._task, None
        first = self._solve(
            task.initial_state(), Objective.NONE, self._seconds_left() / 2
        ).incumbent
        if first is None:
            return None
        plan, back, known = list(first.plan), 1, -1
        base = path = plan
        while self._seconds_left() > 0:
            states = task.trajectory(path)
            gap = self._solve(states[-1], Objective.LENGTH, self._patience)
            if gap.is_settled and gap.incumbent and (moves := len(gap.incumbent.plan)) >= known:
                rest, base, known = gap.incumbent.plan, path, moves
                extra = 0 if wanted.moves is None else moves - wanted.moves
                is_news = extra >= 0 and (best is None or moves > best[1])
                if is_news and self._is_as_wanted(states[-1], rest, extra, wanted):
                    best = [*path, *rest[:extra]], moves - extra
                    if wanted.moves is not None:
                        break
                known = min(known, moves if wanted.moves is None else wanted.moves)
            if back <= 2 * len(plan):  # first the states of the plan, from its end
                path, back = plan[: max(0, len(plan) - back)], back + 1 + back // 2
                back += 2 * len(plan) * (not gap.is_settled)
            else:  # going back first, since a move may be one that cannot be undone
                path = base[: max(0, len(base) - self._random.choice([0, 0, 1, 3, 9]))]
                path += self._walk(task.trajectory(path)[-1], self._random.randint(1, 12))
                path = without_loops(task, path)
        return best

    def _is_as_wanted(
        self, state: State, plan: Sequence[int], skipped: int, wanted: Wanted
    ) -> bool:
        if not wanted.unique:
            return True
        from satplan.enumeration.listing import another_plan

        task = _from(self._task, _from(self._task, state).trajectory(plan[:skipped])[-1])
        question = Question(max_length=len(plan) - skipped, objective=Objective.LENGTH)
        return another_plan(task, question, tuple(plan[skipped:]), wanted.unordered) is None

    def _is_dead(self, state: State) -> bool | None:
        gap = self._solve(state, Objective.NONE, self._patience)
        return gap.incumbent is None if gap.is_settled else None

    def _solve(self, state: State, objective: Objective, seconds: float) -> Gap:
        gap = Gap(_from(self._task, state), Question(objective=objective))
        with suppress(InputError):  # numbers past a limit leave it open
            settle(gap, self._settings, min(seconds, self._seconds_left()))
        self.solved += gap.is_settled
        return gap

    def _walk(self, state: State, steps: int) -> _Path:
        """At random, through no state twice."""
        path, seen = list[int](), {state}
        while len(path) < steps and self._seconds_left() > 0:
            actions = self._applicable(state)
            self._random.shuffle(actions)
            moves = self._moves(state, actions)
            if (move := next((move for move in moves if move[1] not in seen), None)) is None:
                break
            path.append(move[0])
            seen.add(state := move[1])
        return path

    def _moves(self, state: State, actions: list[int]) -> Iterator[tuple[int, State]]:
        for action in actions:
            successor = self._task.successor(action, state)
            if self._allowed is None or self._allowed in successor:
                yield action, successor

    def _applicable(self, state: State) -> list[int]:
        true = np.zeros(self._task.num_facts, bool)
        true[list(state)] = True
        needs = self._task.preconditions
        unmet = needs.count_where(true[needs.items >> 1] == needs.items & 1)
        return list(np.flatnonzero(unmet == 0).tolist())

    def _seconds_left(self) -> float:
        return self._deadline - time.perf_counter()


def _from(task: Task, state: State) -> Task:
    initial, numbers = np.isin(np.arange(task.num_fluents), list(state)), task.numbers
    if numbers.variables:
        pairs = zip(numbers.variables, values_in(state), strict=True)
        numbers = replace(numbers, variables=[each._replace(initial=v) for each, v in pairs])
    return replace(task, initial=initial, numbers=numbers)
