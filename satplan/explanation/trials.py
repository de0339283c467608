"""Solving variants of a problem that has no plan."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from satplan import tuning
from satplan.errors import InputError
from satplan.model.schemas import Model
from satplan.options import Engine, Limits, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Result, Status
from satplan.runtime.workers.supervise import run_limited

_Goal = TypeVar("_Goal")


class Trials:
    """Each is a whole run in a worker of its own, so its plan is replayed and it can be cut off."""

    def __init__(self, problem: Problem, query: Query, settings: Settings) -> None:
        self.problem, self.query = problem, replace(query, objective=Objective.NONE)
        if problem.model.kinds and settings.engine is Engine.AUTO:
            settings = replace(settings, engine=Engine.ASTAR)  # SAT is slow to refute counters
        self._settings = replace(settings, jobs=1)
        self._deadline = monotonic() + tuning.ALL_TRIALS_SECONDS

    def solve(self, model: Model) -> Result | None:
        """None if time ran out, or a number is past a limit."""
        if (seconds := min(tuning.NUMERIC_TRIAL_SECONDS, self._deadline - monotonic())) <= 0:
            return None
        arguments = self.problem.with_model(model), self.query, self._settings
        try:
            result = run_limited("satplan.solving:solve_problem", arguments, Limits(seconds)).value
        except InputError:
            return None
        return None if result is None or result.status is Status.UNKNOWN else result


def shrink(
    goals: list[_Goal], has_plan: Callable[[list[_Goal]], bool | None]
) -> Iterator[tuple[list[_Goal], bool]]:
    """Ever smaller sets of goals without a plan, and whether each is proved minimal.

    Goals are dropped in halving batches, so a small conflict among many takes few solves.
    """
    yield goals, False
    size, is_minimal = 2 * len(goals), True
    while size > 1:
        size, is_minimal = (min(size, len(goals)) + 1) // 2 or 1, True
        for batch in [goals[first : first + size] for first in range(0, len(goals), size)]:
            rest = [goal for goal in goals if goal not in batch]
            if (answer := has_plan(rest)) is False:
                yield (goals := rest), False
            is_minimal &= answer is not None
    yield goals, is_minimal
