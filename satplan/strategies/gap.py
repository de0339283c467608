"""Where strategies share their best plan and their lower bound, until the two meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from satplan.errors import InternalError
from satplan.options import Objective
from satplan.results import Attempt
from satplan.rows import Ints
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.question import Question

INFINITY = 2**62


@dataclass(frozen=True)
class Found:
    """A plan within the bounds, and its value under the objective."""

    plan: tuple[int, ...]
    value: int
    engine: str


@dataclass(frozen=True)
class Bound:
    """Every plan within the bounds has at least this value; `INFINITY` if there is none."""

    value: int
    engine: str
    unsolvable: bool = False
    """Proved without the help of the bounds: the task has no plan at all."""


News = Found | Bound | Attempt


def weights(task: Task, objective: Objective) -> Ints:
    """What each action adds to the objective. Steps are not such a sum, and get zeros."""
    if objective is Objective.COST:
        return task.costs
    return np.full(task.num_actions, objective is Objective.LENGTH, np.int64)


class Gap:
    """Values are in the objective's units: cost, actions or steps. Without one, all are 0."""

    def __init__(
        self, task: Task, question: Question, announce: Callable[[News], None] = lambda _: None
    ) -> None:
        self.task = task
        self.question = question
        self.announce = announce
        self.incumbent: Found | None = None
        self.bound = Bound(0, "")
        self.attempts: list[Attempt] = []
        self.settled_by: str | None = None

    @property
    def lower_bound(self) -> int:
        return self.bound.value

    @property
    def upper_bound(self) -> int:
        """Only a plan of a value strictly below this is still of interest."""
        if self.incumbent is not None:
            return self.incumbent.value
        limit = {
            Objective.COST: self.question.max_cost,
            Objective.LENGTH: self.question.max_length,
            Objective.STEPS: self.question.max_length,
            Objective.NONE: 0,
        }[self.question.objective]
        return INFINITY if limit is None else min(limit + 1, INFINITY)

    @property
    def is_settled(self) -> bool:
        return self.lower_bound >= self.upper_bound

    def offer_plan(self, plan: Sequence[int], engine: str) -> None:
        """Offer a legal plan. It is ignored if no better, or past a length or cost bound."""
        if not self.question.admits(len(plan), self.task.plan_cost(plan)):
            return
        if self.question.objective is Objective.STEPS:
            value = len(split_into_steps(self.task, plan))
        else:
            value = sum(weights(self.task, self.question.objective)[list(plan)].tolist())
        self._publish(Found(tuple(map(int, plan)), value, engine))

    def raise_bound(self, value: int, engine: str) -> None:
        """Record that no plan within the bounds has a lower value."""
        self._publish(Bound(int(value), engine))

    def rule_out_better(self, engine: str) -> None:
        """Record that no plan lies below `upper_bound`: the best is optimal, or there is none."""
        self.raise_bound(self.upper_bound, engine)

    def declare_unsolvable(self, engine: str) -> None:
        """Record that the task has no plan at all, whatever the bounds."""
        self._publish(Bound(INFINITY, engine, unsolvable=True))

    def note_attempt(self, attempt: Attempt) -> None:
        self._publish(attempt)

    def absorb(self, news: News) -> bool:
        """Take in news, perhaps from another process, and say whether it changed anything."""
        if isinstance(news, Attempt):
            self.attempts.append(news)
            return True
        if isinstance(news, Found) and (
            self.incumbent is None or news.value < self.incumbent.value
        ):
            self.incumbent = news
        elif isinstance(news, Bound) and news.value > self.bound.value:
            self.bound = news
        else:
            return False
        if self.incumbent is not None and self.incumbent.value < self.bound.value:
            raise InternalError(
                f"the engines disagree: {self.incumbent.engine} found a plan of value "
                f"{self.incumbent.value}, which {self.bound.engine} had ruled out"
            )
        if self.is_settled and self.settled_by is None:
            self.settled_by = news.engine
        return True

    def _publish(self, news: News) -> None:
        if self.absorb(news):
            self.announce(news)
