"""State-space search as strategies."""

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from satplan import tuning
from satplan.analysis.lmcut import cut_space, h_max
from satplan.options import Objective
from satplan.rows import Ints
from satplan.runtime.scheduler import Work
from satplan.search.astar import BLIND, BOUND, AStar, Heuristic
from satplan.search.driver import Ending
from satplan.search.formulation import Formulation, formulate
from satplan.search.space import is_exact
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job
from satplan.task import MAX_TOTAL
from satplan.task.features import ANY_QUESTION, CLASSICAL, supports

if TYPE_CHECKING:
    from satplan.search.heuristics.pattern_databases import Collection


class Guidance(NamedTuple):
    """What a certificate reuses of a search. It holds on to none of the nodes."""

    collection: "Collection"
    registers: Ints


@supports(CLASSICAL | ANY_QUESTION)
def astar(job: Job) -> Iterator[None]:
    """A* with pattern databases and whatever pruning the question allows. It is complete."""
    formulation = formulate(job.task, job.question)
    if job.question.objective is Objective.STEPS:
        heuristic = Heuristic(h_max, cut_space(formulation.task, formulation.weights))
        yield from fewest_steps(job.gap, formulation, heuristic)
    elif not (yield from ends_blindly(job.gap, formulation)):
        yield from informed_astar(job, formulation)


def ends_blindly(gap: Gap, formulation: Formulation) -> Work[bool]:
    first_try = formulation.start(BLIND)
    for _ in range(5):
        first_try.run(tuning.BLIND_NODES // 5)
        if post(gap, first_try, first_try.path):
            return True
        yield
    return False


def informed_astar(job: Job, formulation: Formulation) -> Iterator[None]:
    from satplan.search.heuristics.pattern_databases import Collection
    from satplan.search.heuristics.pattern_selection import improving
    from satplan.search.pruning.pruner import Pruner

    pruner = Pruner(job.structure, job.question)
    yield
    collection = Collection(job.task, job.structure, formulation.weights)
    search = formulation.start(collection.heuristic(), pruner.pruning)
    if job.evidence and not job.evidence.send:  # the tables are too large to send
        job.evidence.keep(Guidance(collection, search.registers))
    for _ in improving(collection, search):
        if post(job.gap, search, pruner.plan_back(search.data.space, search.path)):
            return
        yield


def fewest_steps(gap: Gap, formulation: Formulation, heuristic: Heuristic) -> Iterator[None]:
    search = formulation.start(heuristic)
    while not post(gap, search, formulation.moves(search.path)):
        yield
        search.run_for(tuning.SLICE)


def post(gap: Gap, search: AStar, plan: list[int]) -> bool:
    """Exchange news between the search and the gap, and say whether the search has ended."""
    if not is_exact(search.data.space):
        return True
    if search.ending is Ending.FOUND:
        most = gap.question.max_cost
        if most is not None and gap.task.plan_cost(plan) > most >= MAX_TOTAL:
            search.give_up()
            return True
        gap.offer_plan(plan)
    if search.ending:
        gap.rule_out_better()
    elif gap.question.objective is not Objective.NONE:
        gap.raise_bound(min(search.lower_bound, int(search.registers[BOUND]), gap.upper_bound))
        search.registers[BOUND] = min(search.registers[BOUND], ceil(gap.upper_bound))
    return search.ending is not None
