"""What a strategy is given, and how it takes turns with others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from satplan.analysis.structure import Structure
from satplan.options import Encoding
from satplan.strategies.gap import Gap
from satplan.task import Task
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

    @staticmethod
    def of(task: Task, question: Question, encoding: Encoding = Encoding.AUTO) -> "Job":
        return Job(task, question, Structure(task), Gap(task, question), encoding)


Strategy = Callable[[Job], Iterator[None]]
"""A generator that posts to the job's gap and yields every few tens of milliseconds.

The gap may improve at each yield. A strategy is closed once the gap is settled, and may end
before that if it has nothing more to add.
"""


def run_alone(strategy: Strategy, job: Job) -> Gap:
    """Run one strategy until it ends or the question is settled."""
    if not job.gap.is_settled:
        for _ in strategy(job):
            if job.gap.is_settled:
                break
    return job.gap
