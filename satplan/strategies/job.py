"""What a strategy is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from satplan.analysis.structure import Structure
from satplan.options import Encoding
from satplan.runtime.scheduler import Work
from satplan.search.simulation import shorten, without_loops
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

    @property
    def has_numbers(self) -> bool:
        return bool(self.task.numbers)

    def offer_first_plan(self, finder: Work[list[int] | None]) -> Iterator[None]:
        """Run the finder until there is an incumbent. A plan that breaks a bound is ignored."""
        try:
            while self.gap.incumbent is None:
                yield next(finder)
        except StopIteration as end:
            if end.value is not None:
                self.gap.offer_plan(shorten(self.task, without_loops(self.task, end.value)))
