"""State-space search as strategies."""

from collections.abc import Iterator

from satplan.analysis.lmcut import cut_space, h_max
from satplan.analysis.relaxation import total_too_high
from satplan.options import Objective
from satplan.runtime.scheduler import Work
from satplan.search.astar import BLIND, BOUND, AStar, Ending, Heuristic
from satplan.search.formulation import Formulation, formulate
from satplan.strategies.first_plan import offer_first_plan
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.task import MAX_TOTAL
from satplan.task.features import ANY_QUESTION, CLASSICAL, MONOTONE, supports

_SLICE = 0.02
_FIRST_TRY = 2_500
"""Nodes of blind search. They settle a small problem sooner than any heuristic is built."""


@supports(CLASSICAL | ANY_QUESTION)
def astar(job: Job) -> Iterator[None]:
    """A* with pattern databases and whatever pruning the question allows. It is complete."""
    question, posed = job.question, formulate(job.task, job.question)
    if question.objective is Objective.STEPS:
        yield from _fewest_steps(job.gap, posed)
        return
    first_try = posed.start(BLIND)
    for _ in range(5):
        first_try.run(_FIRST_TRY // 5)
        if _post(job.gap, first_try, first_try.plan):
            return
        yield

    from satplan.search.informed import InformedSearch

    symmetries = [] if question.no_revisit else job.structure.symmetries
    yield
    search = InformedSearch(posed, job.structure, question.is_monotone, symmetries)
    for _ in search.steps():
        if _post(job.gap, search.astar, search.plan):
            return
        yield


def _fewest_steps(gap: Gap, posed: Formulation) -> Iterator[None]:
    search = posed.start(Heuristic(h_max, cut_space(posed.task, posed.weights)))
    while not _post(gap, search, posed.moves(search.plan)):
        yield
        search.run_for(_SLICE)


@supports(CLASSICAL | MONOTONE)
def greedy(job: Job) -> Iterator[None]:
    return offer_first_plan(job, _greedy_search(job, looks_ahead=False))


@supports(CLASSICAL | MONOTONE)
def lookahead(job: Job) -> Iterator[None]:
    return offer_first_plan(job, _greedy_search(job, looks_ahead=True))


def _greedy_search(job: Job, looks_ahead: bool) -> Work[list[int] | None]:
    """Find some plan, whatever the bounds, or prove that there is none."""
    from satplan.search.greedy import GreedySearch

    search = GreedySearch(job.task, looks_ahead)
    while not search.ending:
        yield
        search.run_for(_SLICE)
    if search.ending is Ending.EXHAUSTED:
        job.gap.declare_unsolvable()
    return search.plan if search.ending is Ending.FOUND else None


def _post(gap: Gap, search: AStar, plan: list[int]) -> bool:
    """Exchange news between the search and the gap, and say whether the search has ended."""
    if search.ending is Ending.FOUND:
        if (most := gap.question.max_cost) is not None and gap.task.plan_cost(
            plan
        ) > most >= MAX_TOTAL:
            raise total_too_high()
        gap.offer_plan(plan)
    if search.ending:
        gap.rule_out_better()
    elif gap.question.objective is not Objective.NONE:
        dials = search.search.dials
        gap.raise_bound(min(search.lower_bound, int(dials[BOUND])))
        dials[BOUND] = min(dials[BOUND], gap.upper_bound)
    return search.ending is not None
