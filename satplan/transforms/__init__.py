"""Transformations of a task. Each maps plans back, and declares what it keeps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property
from typing import Generic, ParamSpec, TypeVar

import numpy as np

from satplan.analysis.structure import Structure
from satplan.options import Objective
from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.features import Feature, supports
from satplan.task.question import Question
from satplan.task.renumbering import restrict

_Params = ParamSpec("_Params")
_Output = TypeVar("_Output")


class Keeps(Flag):
    EXISTENCE = auto()
    """Whether there is a plan."""
    OPTIMA = auto()
    """For each plan, one that is no longer and no dearer."""
    PLANS = auto()
    """Every plan, and so their lengths and their number."""
    STATES = auto()
    """Which states are equal and which actions interfere, as revisits and steps need."""
    ALL = EXISTENCE | OPTIMA | PLANS | STATES


def needed_for(question: Question) -> Keeps:
    """What a transformation must keep if the answer is to stay the same."""
    needed = Keeps.EXISTENCE
    if question.is_bounded or question.objective is not Objective.NONE:
        needed |= Keeps.OPTIMA
    if not question.is_monotone:
        needed |= Keeps.PLANS
    if question.no_revisit or question.objective is Objective.STEPS:
        needed |= Keeps.STATES
    return needed


@dataclass(frozen=True, eq=False)
class Transformed:
    """A task that was made from another, with the way back."""

    task: Task
    origins: Ints
    """For each action, the original one; -1 if it stands for none."""

    @staticmethod
    def of(task: Task) -> "Transformed":
        return Transformed(task, np.arange(task.num_actions))

    @property
    def features(self) -> Feature:
        return self.task.features

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.task)

    def plan_back(self, plan: Iterable[int]) -> list[int]:
        return [action for action in self.origins[list(plan)].tolist() if action >= 0]

    def plan_forward(self, plan: Iterable[int]) -> list[int]:
        """An original plan in this task's numbers. Actions must only have been dropped."""
        return list(self.origins.searchsorted(list(plan)).tolist())

    def restricted(self, actions: Bools, facts: Bools | None = None) -> "Transformed":
        """With only the marked actions and facts."""
        facts = np.ones(self.task.num_facts, bool) if facts is None else facts
        smaller = restrict(self.task, actions, facts)
        return self if smaller is self.task else Transformed(smaller, self.origins[actions])


@dataclass(frozen=True)
class Transformation(Generic[_Params, _Output]):
    apply: Callable[_Params, _Output]
    keeps: Keeps
    supports: Feature

    def __call__(self, *args: _Params.args, **keywords: _Params.kwargs) -> _Output:
        return supports(self.supports)(self.apply)(*args, **keywords)

    def may_run(self, source: Transformed, needed: Keeps) -> bool:
        return needed in self.keeps and source.features in self.supports


def transformation(
    keeps: Keeps, supports: Feature
) -> Callable[[Callable[_Params, _Output]], Transformation[_Params, _Output]]:
    return lambda function: Transformation(function, keeps, supports)
