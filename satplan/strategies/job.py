"""What a strategy is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.options import Encoding
from satplan.runtime.scheduler import Work
from satplan.search.simulation import shorten, without_loops
from satplan.strategies.evidence import Evidence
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
    evidence: Evidence | None = None
    """If a certificate will be made."""

    @staticmethod
    def of(
        task: Task,
        question: Question,
        encoding: Encoding = Encoding.AUTO,
        shorter_plan: Sequence[int] | None = None,
    ) -> "Job":
        return Job(task, question, Structure(task), Gap(task, question), encoding, shorter_plan)

    @property
    def features(self) -> Feature:
        return self.task.features | self.question.features

    @property
    def has_numbers(self) -> bool:
        return bool(self.task.numbers)

    @property
    def is_large(self) -> bool:
        return self.task.num_actions > tuning.SOLO_ACTIONS

    def for_second_worker(self) -> tuple[Callable[..., "Job"], tuple[object, ...]]:
        """A function and its arguments, which make the same job in another process."""
        nameless = replace(self.task, fact_names=[""] * self.task.num_facts, action_names=())
        return Job.of, (nameless, self.question, self.encoding, self.shorter_plan)

    def offer_first_plan(self, finder: Work[list[int] | None]) -> Iterator[None]:
        """Run the finder until there is an incumbent. A plan that breaks a bound is ignored."""
        try:
            while self.gap.incumbent is None:
                yield next(finder)
        except StopIteration as end:
            if end.value is not None:
                self.gap.offer_plan(shorten(self.task, without_loops(self.task, end.value)))
