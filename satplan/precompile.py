"""Filling the kernel cache, by putting a small problem through every part that has kernels."""

from collections import deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from itertools import islice

from satplan.commands.count import count_plans
from satplan.enumeration.plan_set import PlanSet
from satplan.frontends.load import load_problem
from satplan.options import Encoding, Engine, Objective, Query, Settings, Strategy
from satplan.results import Status
from satplan.runtime.native import compiling_at_once
from satplan.runtime.scheduler import finish
from satplan.search.formulation import formulate
from satplan.search.simulation import Simulation
from satplan.solving import solve_problem
from satplan.strategies import implementation
from satplan.strategies.job import Job
from satplan.strategies.numeric.astar import with_numeric_patterns
from satplan.strategies.search import informed_astar
from satplan.strategies.temporal.job import TimedJob, TimedQuestion
from satplan.task.question import Question
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.claim import Claim, denied_plans, pose_claim
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.refutation import refute

_SAMPLE = load_problem("""
kind = "blocks"
initial = ["on(a, table)", "on(b, a)", "on(c, b)", "on(d, c)", "on(e, table)", "on(f, table)"]
goal = ["on(a, b)", "on(b, d)", "on(d, c)", "on(c, table)"]
""")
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
_TIMED_SAMPLE = """
(define (domain tank) (:predicates (open) (done)) (:functions (level))
  (:durative-action hold :duration (= ?duration 5)
    :effect (and (at start (open)) (at end (not (open)))))
  (:durative-action fill :duration (= ?duration 2) :condition (over all (open))
    :effect (and (at end (done)) (at end (increase (level) 1)))))
(define (problem one) (:domain tank) (:init (= (level) 0)) (:goal {}))
"""


def _run(steps: Iterable[object], most: int = 200) -> None:
    deque(islice(steps, most), maxlen=0)


def _job() -> Job:
    return Job.of(_SAMPLE.task, Question())


def _optimal_search() -> None:
    job = _job()
    _run(informed_astar(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


def _other_searches() -> None:
    for query in (Query(at_most=2), Query(objective=Objective.STEPS)):
        solve_problem(_SAMPLE, query, Settings(Engine.ASTAR))
    _run(implementation(Strategy.LOOKAHEAD)(_job()))


def _solvers() -> None:
    for strategy in ("operator-counting", "cost-deepening", "goal-agenda", "geometric-horizons"):
        _run(implementation(Strategy(strategy))(_job()))
    solve_problem(_SAMPLE, Query(at_most=2), Settings(encoding=Encoding.EXISTS))


def _counting() -> None:
    for query in (Query(exactly=7, no_revisit=True), Query()):
        count_plans(_SAMPLE, query, Settings(), False, lambda _: None)
    _run(PlanSet(_SAMPLE.task, Question()).guided_subgraphs((), 1))


def _proofs() -> None:
    claim = Claim(Status.NO_PLAN, Query(at_most=3), None, None)
    task, bounds = pose_claim(_SAMPLE, claim)
    denied = denied_plans(_SAMPLE, task, bounds, claim, Audit())
    assert denied is not None
    for prover in (partial(close_set, blind_successors=0), refute):
        verify_no_plan(task, denied, finish(prover(Obligation(task, denied))), Audit())


def _numeric_job() -> Job:
    return Job.of(_NUMERIC_SAMPLE.task, Question())


def _numeric_greedy_search() -> None:
    job = _numeric_job()
    _run(implementation(Strategy.LOOKAHEAD, job.features)(job), 5)
    assert job.gap.incumbent
    fill, drain = map(job.task.action_names.index, ("(fill a)", "(drain a)"))
    simulation = Simulation(job.task, [*job.gap.incumbent.plan, drain, fill])
    simulation.states()
    simulation.needed_steps()


def _numeric_optimal_search() -> None:
    job = _numeric_job()
    _run(implementation(Strategy.ASTAR, job.features)(job))
    job = _numeric_job()
    _run(with_numeric_patterns(job, formulate(job.task, job.question)))
    assert job.gap.incumbent


def _timed_search() -> None:
    for goal in ("(done)", "(>= (level) 2)"):
        job = TimedJob.of(
            load_problem(_TIMED_SAMPLE.format(goal)).model, TimedQuestion(Fraction(1))
        )
        _run(implementation(Strategy.GREEDY, job.features)(job), 5)
        assert job.gap.incumbent
        _run(implementation(Strategy.NEIGHBOURHOODS, job.features)(job), 10)


PARTS: list[Callable[[], None]] = [
    _optimal_search,
    _other_searches,
    _proofs,
    _numeric_optimal_search,
    _numeric_greedy_search,
    _solvers,
    _timed_search,
    _counting,
]


def warm_up_share(worker: int, workers: int, channel: object) -> None:
    with compiling_at_once():
        for part in PARTS[worker::workers]:
            part()
