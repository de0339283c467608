"""The kernels of optimal search."""

from satplan.options import Engine, Objective, Query, Settings
from satplan.precompile.samples import BLOCKS, blocks_job, run
from satplan.search.formulation import formulate
from satplan.solving import solve_problem
from satplan.strategies.search import informed_astar


def _optimal_search() -> None:
    job = blocks_job()
    run(informed_astar(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


def _other_searches() -> None:
    for query in (Query(at_most=2), Query(objective=Objective.STEPS)):
        solve_problem(BLOCKS, query, Settings(Engine.ASTAR))


PARTS = [_optimal_search, _other_searches]
