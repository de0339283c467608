"""Lifted searches under several orders of their nodes, in turns. They prove nothing."""

from math import factorial
from random import Random

from satplan import tuning
from satplan.runtime.choices import chosen
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.lifted.driver import LiftedSearch, literal_goals
from satplan.strategies.lifted.job import LiftedJob
from satplan.task.features import Feature, supports


@supports(Feature.AXIOMS | Feature.UPPER_BOUNDS | Feature.NO_OBJECTIVE)
def lifted_search(job: LiftedJob) -> Work[None]:
    """Once all have run out of room without a plan, they start again with the goals shuffled."""
    goals, random = literal_goals(job.problem.model), Random(chosen().seed)

    def run(search: LiftedSearch) -> Work[bool | None]:
        for plan in search.plans(lambda: job.longest_wanted):
            if plan is not None:
                job.offer_plan(plan)
            yield
        return search.is_exhausted or None  # which ends the others too

    def turn(in_order: bool, largest: int, delay: float) -> Turn[bool]:
        search = LiftedSearch(job.relations, goals, in_order, largest)
        return Turn(
            run(search), 1, delay, lambda: tuning.ADVANCING_SHARE if search.is_advancing else 1
        )

    for _ in range(factorial(min(len(goals), 20))):  # few goals have few orders
        turns = [turn(*kind) for kind in tuning.LIFTED_SEARCHES]
        if (yield from take_turns(turns)) or job.best or job.query.is_narrowed:
            return
        random.shuffle(goals)
