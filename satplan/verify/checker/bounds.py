"""The bounds within which a proof must find no plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from satplan.options import Objective, Query
from satplan.rows import Ints
from satplan.task import Task
from satplan.verify.checker.audit import Rejected, require
from satplan.verify.checker.steps import count_steps

MAX_BUDGET = 2**61
"""Kernels add to budgets in 64 bits, so a proof ignores a bound this high. None is lowered."""


class Measure(IntEnum):
    """Which bound a proof counts against."""

    NOTHING = 0
    LENGTH = 1
    COST = 2


@dataclass(frozen=True)
class Bounds:
    min_length: int = 0
    max_length: int | None = None
    max_cost: int | None = None
    max_steps: int | None = None
    no_revisit: bool = False

    @staticmethod
    def of(query: Query, cost_decimals: int) -> "Bounds":
        """Exact however large. Plans cost whole units, so a part of one is rounded down."""
        max_length = min((k for k in (query.exactly, query.at_most) if k is not None), default=None)
        max_cost = None
        if query.max_cost is not None:
            numerator, denominator = query.max_cost.as_integer_ratio()
            max_cost = numerator * 10**cost_decimals // denominator
        return Bounds(query.exactly or 0, max_length, max_cost, None, query.no_revisit)

    def better_than(self, task: Task, plan: Sequence[int], objective: Objective) -> "Bounds":
        """The plans within these bounds that beat `plan`, which is itself within them."""
        if objective is Objective.COST:
            return replace(self, max_cost=int(task.plan_cost(plan)) - 1)
        if objective is Objective.STEPS:
            return replace(self, max_steps=count_steps(task, plan) - 1)
        require(objective in (Objective.LENGTH, Objective.NONE), "the objective is not supported")
        return replace(self, max_length=len(plan) - 1 if objective is Objective.LENGTH else -1)

    def normalized(self, task: Task) -> "Bounds":
        """Add the length bound that the others imply, then drop each bound that adds nothing.

        Dropping a bound is always sound: the proof then has more plans to rule out.
        """
        length, cost, steps = self.max_length, self.max_cost, self.max_steps
        cheapest, dearest = (min(costs := task.costs.tolist() or [1]), max(costs))
        implied = [] if length is None else [length]
        too_low = cost is not None and cost < self.min_length * cheapest
        if cost is not None and (too_low or (cheapest > 0 and cost < MAX_BUDGET)):
            implied.append(cost // max(cheapest, 1))
        if steps is not None and steps <= 0:
            implied.append(steps)
        length = min(implied, default=None)
        if cost is not None and length is not None and length * dearest <= cost:
            cost = None
        if steps is not None and length is not None and length <= steps:
            steps = None
        # Otherwise cutting out a loop leaves a plan within the bounds.
        loops_matter = self.min_length > 0 or task.num_monitors > 0
        return Bounds(self.min_length, length, cost, steps, self.no_revisit and loops_matter)

    @property
    def are_contradictory(self) -> bool:
        return self.max_length is not None and self.max_length < self.min_length

    def budget(self, task: Task, measure: int) -> tuple[Ints, int]:
        """A weight for each action, and the most that a plan within the bounds may weigh."""
        limit = (0, self.max_length, self.max_cost)[measure] if measure in list(Measure) else None
        if limit is None or limit < 0:
            raise Rejected("the proof counts against a bound that the claim does not have")
        if measure == Measure.NOTHING or limit >= MAX_BUDGET:
            return np.zeros(task.num_actions, np.int64), 0
        weights = task.costs if measure == Measure.COST else np.ones(task.num_actions)
        return weights.astype(np.int64), limit

    def allow_prefix(self, task: Task, actions: Sequence[int]) -> bool:
        """Whether legal actions keep to the bounds that no further action could restore."""
        if self.no_revisit and len(set(map(task.world, task.trajectory(actions)))) <= len(actions):
            return False
        return (
            (self.max_length is None or len(actions) <= self.max_length)
            and (self.max_cost is None or task.plan_cost(actions) <= self.max_cost)
            and (self.max_steps is None or count_steps(task, actions) <= self.max_steps)
        )

    def extensions(self, task: Task, prefix: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        state = task.trajectory(prefix)[-1]
        for action in range(task.num_actions):
            if task.is_applicable(action, state) and self.allow_prefix(task, (*prefix, action)):
                yield (*prefix, action)

    def admit(self, task: Task, actions: Sequence[int]) -> bool:
        """Whether the actions are a plan within the bounds."""
        states = task.trajectory(actions)
        is_plan = len(states) > len(actions) and task.is_goal(states[-1])
        return is_plan and len(actions) >= self.min_length and self.allow_prefix(task, actions)
