"""What a strategy is given, and how it takes turns with others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from satplan.analysis.structure import Structure
from satplan.engines.board import Board
from satplan.query import Encoding, Question
from satplan.task import Task


@dataclass(frozen=True)
class Job:
    task: Task
    question: Question
    structure: Structure
    board: Board
    encoding: Encoding = Encoding.AUTO
    shorter_plan: Sequence[int] | None = None
    """For "exactly k": a plan of at most k actions, if one is known."""

    @staticmethod
    def of(task: Task, question: Question, encoding: Encoding = Encoding.AUTO) -> "Job":
        return Job(task, question, Structure(task), Board(task, question), encoding)


Strategy = Callable[[Job], Iterator[None]]
"""A generator that posts to the job's board and yields every few tens of milliseconds.

The board may improve at each yield. A strategy is closed once the board is settled, and may end
before that if it has nothing more to add.
"""


def run_alone(strategy: Strategy, job: Job) -> Board:
    """Run one strategy until it ends or the question is settled."""
    if not job.board.is_settled:
        for _ in strategy(job):
            if job.board.is_settled:
                break
    return job.board
