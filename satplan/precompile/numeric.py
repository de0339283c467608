"""The kernels of numeric search."""

from satplan.frontends.load import load_problem
from satplan.options import Strategy
from satplan.precompile.samples import run, run_until
from satplan.search.formulation import formulate
from satplan.search.simulation import Simulation
from satplan.strategies import implementation
from satplan.strategies.job import Job
from satplan.strategies.numeric.astar import with_numeric_patterns
from satplan.task.question import Question

_NUMERIC_SAMPLE = load_problem("""
(define (domain tanks) (:predicates (open ?t) (lit)) (:functions (level ?t))
  (:action light :effect (lit))
  (:action open :parameters (?t) :effect (open ?t))
  (:action fill :parameters (?t) :precondition (and (open ?t) (< (level ?t) 9))
    :effect (increase (level ?t) 1))
  (:action drain :parameters (?t) :precondition (> (level ?t) 0) :effect (decrease (level ?t) 1)))
(define (problem two) (:domain tanks) (:objects a b)
  (:init (= (level a) 0) (= (level b) 0))
  (:goal (and (>= (level a) 5) (>= (level b) 5) (lit))))
""")


def _numeric_job() -> Job:
    return Job.of(_NUMERIC_SAMPLE.task, Question())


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
