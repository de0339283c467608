"""The kernels of numeric search."""

from satplan.options import Strategy
from satplan.precompile.samples import TANKS, run, run_until
from satplan.search.formulation import formulate
from satplan.search.simulation import Simulation
from satplan.strategies import implementation
from satplan.strategies.job import Job
from satplan.strategies.numeric.astar import with_numeric_patterns
from satplan.task.question import Question


def _numeric_job() -> Job:
    return Job.of(TANKS.task, Question())


def _numeric_greedy_search() -> None:
    job = _numeric_job()
    run_until(implementation(Strategy.LOOKAHEAD, job.features)(job), lambda: job.gap.incumbent)
    assert job.gap.incumbent
    fill, drain = map(job.task.action_names.index, ("(fill a)", "(drain a)"))
    simulation = Simulation(job.task, [*job.gap.incumbent.plan, drain, fill])
    simulation.states()
    simulation.needed_steps()


def _numeric_optimal_search() -> None:
    job = _numeric_job()
    run(implementation(Strategy.ASTAR, job.features)(job))
    job = _numeric_job()
    run(with_numeric_patterns(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


PARTS = [_numeric_greedy_search, _numeric_optimal_search]
