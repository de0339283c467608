"""The kernels of search with durative actions."""

from fractions import Fraction
from functools import partial

from satplan.frontends.load import load_problem
from satplan.options import Strategy
from satplan.precompile.samples import run, run_until
from satplan.strategies import implementation
from satplan.strategies.temporal.job import TimedJob, TimedQuestion

_TIMED_SAMPLE = """
(define (domain tank) (:predicates (open) (done)) (:functions (level))
  (:durative-action hold :duration (= ?duration 5)
    :effect (and (at start (open)) (at end (not (open)))))
  (:durative-action fill :duration (= ?duration 2) :condition (over all (open))
    :effect (and (at end (done)) (at end (increase (level) 1)))))
(define (problem one) (:domain tank) (:init (= (level) 0)) (:goal {}))
"""


def _timed_search(goal: str) -> None:
    job = TimedJob.of(load_problem(_TIMED_SAMPLE.format(goal)).model, TimedQuestion(Fraction(1)))
    run_until(implementation(Strategy.GREEDY, job.features)(job), lambda: job.gap.incumbent)
    run(implementation(Strategy.NEIGHBOURHOODS, job.features)(job), 10)


PARTS = [partial(_timed_search, goal) for goal in ("(done)", "(>= (level) 2)")]
