"""The kernels of optimal search."""

from satplan.options import Engine, Objective, Query, Settings
from satplan.precompile.samples import BLOCKS, blocks_job, run
from satplan.search.astar import BLIND
from satplan.search.formulation import formulate
from satplan.search.meeting import lightest_meeting
from satplan.solving import solve_problem
from satplan.strategies.search import informed_astar


def _optimal_search() -> None:
    job = blocks_job()
    run(informed_astar(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


def _other_searches() -> None:
    for query in (Query(at_most=2), Query(objective=Objective.STEPS)):
        solve_problem(BLOCKS, query, Settings(Engine.ASTAR))


def _bidirectional_search() -> None:
    job = blocks_job()
    search = formulate(job.task, job.question).start(BLIND)
    search.run(0)
    lightest_meeting(search, search)


PARTS = [_optimal_search, _other_searches, _bidirectional_search]
