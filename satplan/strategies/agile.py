"""Greedy search as strategies. Each finds some plan, or proves that there is none."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from satplan import tuning
from satplan.analysis.structure import Structure
from satplan.runtime.scheduler import Work
from satplan.search.agile import GREEDY, LOOKAHEAD, WIDTH, GreedySearch, Guidance, Recipe
from satplan.search.driver import Ending
from satplan.strategies.job import Job
from satplan.task.features import CLASSICAL, MONOTONE, supports

_guidance: WeakKeyDictionary[Structure, Guidance] = WeakKeyDictionary()
"""The strategies of a job have one structure, which lasts as long as the job."""


@supports(CLASSICAL | MONOTONE)
def greedy(job: Job) -> Iterator[None]:
    return job.offer_first_plan(_search(job, GREEDY))


@supports(CLASSICAL | MONOTONE)
def lookahead(job: Job) -> Iterator[None]:
    return job.offer_first_plan(_search(job, LOOKAHEAD))


@supports(CLASSICAL | MONOTONE)
def width(job: Job) -> Iterator[None]:
    return job.offer_first_plan(_search(job, WIDTH))


def _search(job: Job, recipe: Recipe) -> Work[list[int] | None]:
    """It ignores the question's bounds."""
    if job.structure not in _guidance:
        _guidance[job.structure] = Guidance(job.task)
    search = GreedySearch(_guidance[job.structure], recipe)
    while not search.ending:
        yield
        search.run_for(tuning.SLICE)
    if search.ending is Ending.EXHAUSTED:
        job.gap.declare_unsolvable()
    return search.plan if search.ending is Ending.FOUND else None
