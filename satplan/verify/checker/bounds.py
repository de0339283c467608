"""The bounds within which a proof must find no plan."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from math import ceil, floor

import numpy as np

from satplan.options import Objective, Query
from satplan.rows import Ints
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.polynomials import Number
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
    max_cost: Number | None = None
    """In the task's units. It is whole unless a plan's cost need not be."""
    max_steps: int | None = None
    no_revisit: bool = False
    is_strict: bool = False
    """Whether `max_cost` itself is too much. Only where a plan's cost need not be whole."""
    allows: Callable[[Sequence[int]], bool] | None = None
    """A further test of a plan, which each of its prefixes passes too."""
    excepts: Callable[[Sequence[int]], bool] | None = None
    """Tells the plans that do not count."""

    @staticmethod
    def of(query: Query, task: Task) -> "Bounds":
        """Exact however large. Where plans cost whole units, a part of one is rounded down."""
        max_length = min((k for k in (query.exactly, query.at_most) if k is not None), default=None)
        max_cost = None
        if query.max_cost is not None:
            require(task.metric.factor > 0, "a metric that is maximised has no bound on its cost")
            max_cost = task.cost_in_units(query.max_cost)
            max_cost = floor(max_cost) if _costs_are_whole(task) else max_cost
        return Bounds(query.exactly or 0, max_length, max_cost, None, query.no_revisit)

    def as_good_as(self, task: Task, plan: Sequence[int], objective: Objective) -> "Bounds":
        """The plans within these bounds that are no worse than `plan`, which is one of them."""
        if objective is Objective.COST:
            return replace(self, max_cost=task.plan_cost(plan))
        if objective is Objective.STEPS:
            return replace(self, max_steps=count_steps(task, plan))
        return replace(self, max_length=len(plan)) if objective is Objective.LENGTH else self

    def better_than(self, task: Task, plan: Sequence[int], objective: Objective) -> "Bounds":
        """The plans within these bounds that beat `plan`, which is itself within them."""
        if objective is Objective.COST:
            is_whole = _costs_are_whole(task)
            return replace(self, max_cost=task.plan_cost(plan) - is_whole, is_strict=not is_whole)
        if objective is Objective.STEPS:
            return replace(self, max_steps=count_steps(task, plan) - 1)
        require(objective in (Objective.LENGTH, Objective.NONE), "the objective is not supported")
        return replace(self, max_length=len(plan) - 1 if objective is Objective.LENGTH else -1)

    def normalized(self, task: Task) -> "Bounds":
        """Add the length bound that the others imply, then drop each bound that adds nothing.

        Dropping a bound is always sound: the proof then has more plans to rule out.
        """
        length, cost, steps = self.max_length, self.max_cost, self.max_steps
        if cost is not None and _costs_are_whole(task) and (self.is_strict or cost % 1):
            return replace(self, max_cost=ceil(cost) - 1, is_strict=False).normalized(task)
        cheapest, dearest = (min(costs := task.costs.tolist() or [1]), max(costs))
        implied = [] if length is None else [length]
        if cost is not None and not task.numbers.cost_may_fall:
            if not self.allow_cost(self.min_length * cheapest):
                implied.append(min(cost // max(cheapest, 1), self.min_length - 1))
            elif cheapest > 0 and cost < MAX_BUDGET:
                implied.append(cost // cheapest)
        if steps is not None and steps <= 0:
            implied.append(steps)
        length = min(implied, default=None)
        is_fixed = Feature.VARIABLE_COSTS not in task.features
        if is_fixed and length is not None and self.allow_cost(length * dearest):
            cost = None
        if steps is not None and length is not None and length <= steps:
            steps = None
        # Otherwise cutting out a loop leaves a plan within the bounds.
        loops_matter = self.min_length > 0 or task.num_monitors > 0 or task.numbers.cost_may_fall
        no_revisit = self.no_revisit and loops_matter
        return replace(
            self, max_length=length, max_cost=cost, max_steps=steps, no_revisit=no_revisit
        )

    def allow_cost(self, total: Number) -> bool:
        most = self.max_cost
        return most is None or total < most or (total == most and not self.is_strict)

    @property
    def are_contradictory(self) -> bool:
        return self.max_length is not None and self.max_length < self.min_length

    def budget(self, task: Task, measure: int) -> tuple[Ints, int]:
        """A weight for each action, and the most that a plan within the bounds may weigh.

        A weight leaves out what the state adds to a cost, so that must never be negative.
        """
        is_falling = measure == Measure.COST and task.numbers.cost_may_fall
        require(not is_falling, "a cost that may fall is no budget")
        limit = (0, self.max_length, self.max_cost)[measure] if measure in list(Measure) else None
        if limit is None or limit < 0:
            raise Rejected("the proof counts against a bound that the claim does not have")
        if measure == Measure.NOTHING or limit >= MAX_BUDGET:
            return np.zeros(task.num_actions, np.int64), 0
        weights = task.costs if measure == Measure.COST else np.ones(task.num_actions)
        return weights.astype(np.int64), floor(limit)

    def allow_prefix(self, task: Task, actions: Sequence[int]) -> bool:
        """Whether legal actions keep to the bounds that no further action could restore."""
        if self.no_revisit and len(set(map(task.world, task.trajectory(actions)))) <= len(actions):
            return False
        return (
            (self.max_length is None or len(actions) <= self.max_length)
            and (task.numbers.cost_may_fall or self.allow_cost(task.plan_cost(actions)))
            and (self.max_steps is None or count_steps(task, actions) <= self.max_steps)
            and (self.allows is None or self.allows(actions))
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
        is_plan = is_plan and len(actions) >= self.min_length and self.allow_prefix(task, actions)
        is_plan = is_plan and not (self.excepts and self.excepts(actions))
        return is_plan and self.allow_cost(task.plan_cost(actions))


def _costs_are_whole(task: Task) -> bool:
    return Feature.VARIABLE_COSTS | Feature.FRACTIONS not in task.features
