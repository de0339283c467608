"""What a strategy is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from satplan.analysis.structure import Structure
from satplan.options import Encoding
from satplan.strategies.gap import Gap
from satplan.task import Task
from satplan.task.features import Feature
from satplan.task.question import Question


@dataclass(frozen=True)
class Job:
    task: Task
    question: Question
    structure: Structure
    gap: Gap
    encoding: Encoding = Encoding.AUTO
    shorter_plan: Sequence[int] | None = None
    """For "exactly k": a plan of at most k actions, if one is known."""
    engine: str = "sat"
    """For the strategies that can run under several."""

    @staticmethod
    def of(task: Task, question: Question, encoding: Encoding = Encoding.AUTO) -> "Job":
        return Job(task, question, Structure(task), Gap(task, question), encoding)

    @property
    def features(self) -> Feature:
        return self.task.features | self.question.features
