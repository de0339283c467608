"""Filling the kernel cache, by putting a small problem through every part that has kernels."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from satplan.answers.count import count_sources
from satplan.answers.solve import solve_problem
from satplan.enumeration.plan_set import PlanSet
from satplan.frontends.blocks.problem import BlocksProblem
from satplan.options import Encoding, Query, Settings
from satplan.results import Status
from satplan.runtime.native import compiling_at_once
from satplan.search.formulation import formulate
from satplan.search.informed import InformedSearch
from satplan.strategies.any_plan import any_plan_strategies
from satplan.strategies.job import Job
from satplan.strategies.operator_counting.strategies import by_counting, by_deepening
from satplan.strategies.search import greedy_search
from satplan.task.question import Question
from satplan.verify.checker.audit import Audit
from satplan.verify.checker.checker import verify_no_plan
from satplan.verify.checker.claim import Claim, denied_plans, pose_claim
from satplan.verify.provers.closed_set import close_set
from satplan.verify.provers.obligation import Obligation
from satplan.verify.provers.refutation import refute
from satplan.verify.reference import HEURISTICS

_SAMPLE = BlocksProblem(
    "sample",
    {"a": "table", "b": "a", "c": "b", "d": "c", "e": "table", "f": "table"},
    [("on", "a", "b"), ("on", "b", "d"), ("on", "d", "c"), ("on", "c", "table")],
)


def _run(steps: Iterable[object], most: int = 200) -> None:
    deque(islice(steps, most), maxlen=0)


def _job() -> Job:
    return Job.of(_SAMPLE.task, Question())


def _optimal_search() -> None:
    job = _job()
    posed = formulate(job.task, job.question)
    search = InformedSearch(posed, job.structure, True, job.structure.symmetries)
    _run(search.steps())
    assert search.plan


def _other_searches() -> None:
    solve_problem(_SAMPLE, Query(at_most=2), Settings())
    _run(greedy_search(_job(), looks_ahead=True))
    posed = formulate(_SAMPLE.task, Question())
    for heuristic in HEURISTICS.values():
        posed.start(heuristic(posed)).run(1000)


def _solvers() -> None:
    for strategy in (by_counting, by_deepening, *any_plan_strategies(_job())):
        _run(strategy(_job()))
    solve_problem(_SAMPLE, Query(at_most=2), Settings(encoding=Encoding.EXISTS))


def _counting() -> None:
    for query in (Query(exactly=7, no_revisit=True), Query()):
        count_sources([_SAMPLE], query, Settings(), False, lambda _: None)
    _run(PlanSet(_SAMPLE.task, Question()).guided_sightings((), 1))


def _proofs() -> None:
    claim = Claim(Status.NO_PLAN, Query(at_most=3), None, None)
    task, bounds = pose_claim(_SAMPLE, claim)
    denied = denied_plans(_SAMPLE, task, bounds, claim, Audit())
    assert denied is not None
    for prover in (partial(close_set, blind_successors=0), refute):
        steps = prover(Obligation(task, denied))
        try:
            while True:
                next(steps)
        except StopIteration as end:
            verify_no_plan(task, denied, end.value, Audit())


PARTS: list[Callable[[], None]] = [_optimal_search, _other_searches, _proofs, _solvers, _counting]


def warm_up_share(worker: int, workers: int, channel: object) -> None:
    with compiling_at_once():
        for part in PARTS[worker::workers]:
            part()
