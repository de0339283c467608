"""The kernels of optimal search."""

from satplan.options import Objective
from satplan.precompile.samples import BLOCKS, blocks_job, run
from satplan.search.astar import BLIND
from satplan.search.formulation import formulate
from satplan.search.meeting import lightest_meeting
from satplan.strategies.job import Job
from satplan.strategies.search import astar, informed_astar
from satplan.task.question import Question


def _optimal_search() -> None:
    job = blocks_job()
    run(informed_astar(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


def _other_searches() -> None:
    for question in (Question(), Question(objective=Objective.STEPS)):
        run(astar(Job.of(BLOCKS.task, question)), 1)


def _bidirectional_search() -> None:
    job = blocks_job()
    search = formulate(job.task, job.question).start(BLIND)
    search.run(0)
    lightest_meeting(search, search)


PARTS = [_optimal_search, _other_searches, _bidirectional_search]
