"""The incumbent and the lower bound that strategies share, until the gap between them closes."""

from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter
from typing import NamedTuple

from satplan import tuning
from satplan.analysis.relaxation import total_too_high
from satplan.errors import InternalError
from satplan.options import Objective
from satplan.results import Attempt, Result, TimedAction
from satplan.results.words import number, plural
from satplan.runtime import log
from satplan.runtime.clock import process_time
from satplan.task import Task
from satplan.task.interference import split_into_steps
from satplan.task.polynomials import Number
from satplan.task.question import Question

INFINITY = 2**62


class Credit(NamedTuple):
    """Who found a plan or proved a bound, in the names that the options take."""

    strategy: str = ""
    engine: str = ""


class Incumbent(NamedTuple):
    """A plan within the bounds, and its value under the objective."""

    plan: tuple[int, ...]
    value: Number
    by: Credit
    schedule: tuple[TimedAction, ...] = ()
    """In place of `plan`, for durative actions."""


class Bound(NamedTuple):
    """Every plan within the bounds has at least this value; `INFINITY` if there is none."""

    value: Number
    by: Credit
    unsolvable: bool = False
    """Proved without the help of the bounds: the task has no plan at all."""


News = Incumbent | Bound | Attempt
_formula = attrgetter("strategy", "engine", "encoding", "horizon")


class BaseGap(ABC):
    """What does not depend on the form of a plan."""

    announce: Callable[[News], None]
    attempts: list[Attempt]
    incumbent: Incumbent | None = None
    bound: Bound = Bound(0, Credit())
    settled_by: Credit | None = None
    working: Credit = Credit()
    """Whose turn it is. What is posted counts as theirs."""

    @property
    def lower_bound(self) -> Number:
        return self.bound.value

    @property
    @abstractmethod
    def upper_bound(self) -> Number:
        """Only a plan of a value strictly below this is still of interest."""

    @property
    def is_settled(self) -> bool:
        return self.lower_bound >= self.upper_bound

    def raise_bound(self, value: Number) -> None:
        """Record that no plan within the bounds has a lower value."""
        self.publish(Bound(value if isinstance(value, Fraction) else int(value), self.working))

    def rule_out_better(self) -> None:
        """Record that no plan lies below `upper_bound`: the best is optimal, or there is none."""
        self.raise_bound(self.upper_bound)

    def declare_unsolvable(self) -> None:
        """Record that the task has no plan at all, whatever the bounds."""
        self.publish(Bound(INFINITY, self.working, unsolvable=True))

    def absorb(self, news: News) -> bool:
        """Take in news, perhaps from another process, and say whether it changed anything."""
        if isinstance(news, Attempt):
            self._keep(news)
            return True
        if isinstance(news, Incumbent) and (
            self.incumbent is None or news.value < self.incumbent.value
        ):
            self.incumbent = news
        elif isinstance(news, Bound) and news.value > self.bound.value:
            self.bound = news
        else:
            return False
        if self.incumbent is not None and self.incumbent.value < self.bound.value:
            raise InternalError(
                f"the engines disagree: {self.incumbent.by.strategy} found a plan of value "
                f"{self.incumbent.value}, which {self.bound.by.strategy} had ruled out"
            )
        if self.is_settled and self.settled_by is None:
            self.settled_by = news.by
        return True

    def publish(self, news: News) -> None:
        if self.absorb(news):
            self.announce(news)

    def _keep(self, attempt: Attempt) -> None:
        """It replaces its unfinished self. The oldest make room, but for the last with a plan."""
        kept = [a for a in self.attempts if a.finished or _formula(a) != _formula(attempt)]
        kept.append(attempt)
        if len(kept) > tuning.ATTEMPTS_KEPT:
            del kept[kept[0].answer == "sat" and all(a.answer != "sat" for a in kept[1:])]
        self.attempts = kept

    def log(self, news: News, result: Result) -> None:
        """For the gap of the question as it was asked, once `result` has taken the news in."""
        if log.is_on() and isinstance(news, Incumbent):
            timing = "" if result.makespan is None else f", makespan {number(result.makespan)}"
            size = f"length {result.length}, cost {number(result.cost or 0)}{timing}"
            log.say(f"a plan of {size}", news.by.strategy)
        elif log.is_on() and isinstance(news, Bound):
            if self.is_settled and self.incumbent is None:
                log.say("there is no plan", news.by.strategy)
            elif result.lower_bound is not None:
                measure = result.query.objective
                sign = "<=" if result.maximises and measure is Objective.COST else ">="
                log.say(f"bound: {measure} {sign} {number(result.lower_bound)}", news.by.strategy)


@dataclass(eq=False)
class Gap(BaseGap):
    """Values are in the objective's units: cost, actions or steps. Without one, all are 0."""

    task: Task
    question: Question
    announce: Callable[[News], None] = lambda _: None

    def __post_init__(self) -> None:
        self.attempts = []
        if self.task.numbers.cost_may_fall and self.question.objective is Objective.COST:
            self.bound = Bound(-INFINITY, Credit())
        self._start, self._bounds = process_time(), [(0.0, self.lower_bound)]
        self.plans_at: list[float] = []
        """The `age` at which each incumbent came."""

    @property
    def upper_bound(self) -> Number:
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
    def age(self) -> float:
        """In seconds of this process's processor time."""
        return process_time() - self._start

    def describe_bounds(self, beats_incumbent: bool = True) -> str:
        """What a plan must keep to, in words."""
        question, words = self.question, []
        if question.max_length is not None:
            how = "exactly" if question.min_length else "at most"
            words.append(f"{how} {plural(question.max_length, 'action')}")
        if question.max_cost is not None:
            words.append(f"cost {number(self.task.written_cost(question.max_cost))} or better")
        if beats_incumbent and self.incumbent is not None:
            value, is_cost = self.incumbent.value, question.objective is Objective.COST
            best = number(self.task.written_cost(value) if is_cost else value)
            words.append(f"{question.objective} better than {best}")
        return ", ".join(words)

    def bound_at(self, age: float) -> Number:
        """The lower bound as it was."""
        return self._bounds[bisect(self._bounds, age, key=lambda entry: entry[0]) - 1][1]

    def absorb(self, news: News) -> bool:
        if (has_changed := super().absorb(news)) and isinstance(news, Bound):
            self._bounds.append((self.age, news.value))
        elif has_changed and isinstance(news, Incumbent):
            self.plans_at.append(self.age)
        return has_changed

    def offer_plan(self, plan: Sequence[int]) -> None:
        """Offer a legal plan. It is ignored if no better, or past a length or cost bound."""
        value, objective = self.task.plan_cost(plan), self.question.objective
        if not self.question.admits(len(plan), value):
            return
        if objective is Objective.STEPS:
            value = len(split_into_steps(self.task, plan))
        elif objective is not Objective.COST:
            value = len(plan) * (objective is Objective.LENGTH)
        if value <= -INFINITY:
            raise total_too_high()
        self.publish(Incumbent(tuple(map(int, plan)), value, self.working))
