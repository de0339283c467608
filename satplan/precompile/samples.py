"""What the areas share."""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

from satplan.frontends.load import load_problem
from satplan.strategies.job import Job
from satplan.task.question import Question

BLOCKS = load_problem("""
kind = "blocks"
initial = ["on(a, table)", "on(b, a)", "on(c, b)", "on(d, c)", "on(e, table)", "on(f, table)"]
goal = ["on(a, b)", "on(b, d)", "on(d, c)", "on(c, table)"]
""")
TANKS = load_problem("""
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


def run(steps: Iterable[object], most: int = 200) -> None:
    deque(islice(steps, most), maxlen=0)


def run_until(steps: Iterable[object], is_done: Callable[[], object]) -> None:
    """For strategies whose number of steps depends on how their work is sliced."""
    for _ in steps:
        if is_done():
            return


def blocks_job() -> Job:
    return Job.of(BLOCKS.task, Question())
