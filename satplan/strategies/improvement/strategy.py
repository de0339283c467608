"""The strategy that keeps improving the incumbent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from satplan import tuning
from satplan.options import Engine, Strategy
from satplan.runtime.clock import perf_counter
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.agile import GREEDY, GreedySearch, Guidance
from satplan.search.simulation import shorten, without_loops
from satplan.search.weighted import priced_planner
from satplan.strategies import implementation
from satplan.strategies.gap import Gap
from satplan.strategies.improvement.improver import Improver
from satplan.strategies.improvement.replanners import by_search, by_solver
from satplan.strategies.job import Job
from satplan.task import Task
from satplan.task.features import CLASSICAL, Feature, supports
from satplan.task.question import Question
from satplan.transforms import Transformed
from satplan.transforms.shuffling import shuffle


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def neighbourhoods(job: Job) -> Iterator[None]:
    """Without an incumbent it finds a plan, which may break the bounds, and improves that."""
    if (plan := (yield from _first_plan(job))) is None:
        return

    def admits(plan: Sequence[int]) -> bool:
        return job.question.admits(len(plan), job.task.plan_cost(plan))

    costs, names = job.question.weights(job.task), [""] * job.task.num_facts
    task = replace(job.task, costs=costs, fact_names=names, action_names=())
    if job.engine != Engine.ASTAR:
        replan = partial(by_solver, job.engine)
        yield from _improve(job.gap, Improver(task, plan, replan, tuning.SOLVER_ATTEMPT, admits))
        return
    improver, start = Improver(task, plan, by_search, tuning.SEARCH_ATTEMPT, admits), job.gap.age

    def fading() -> float:
        return 1 / (1 + (job.gap.age - start) / 2 + improver.considered)

    fresh: Turn[bool] = Turn(_fresh_plans(task, improver), 1, tuning.FIRST_PLAN_DELAY, fading)
    yield from take_turns([Turn(_improve(job.gap, improver)), fresh])


def _improve(gap: Gap, improver: Improver) -> Work[bool]:
    """Exchange plans with the gap between attempts, until there seems to be nothing to gain."""
    offered, quiet_until = None, 0.0
    while True:
        best, plan, start = improver.best, improver.best.plan.tolist(), perf_counter()
        is_over = improver.in_vain >= tuning.ATTEMPTS_IN_VAIN or best.cost <= gap.lower_bound
        if best.cost != offered and (is_over or start > quiet_until):
            gap.offer_plan(shorten(best.task, plan))
            # Each incumbent is replayed, perhaps by another process, so small gains are gathered.
            took = max(perf_counter() - start, tuning.REPLAY_SECONDS * len(plan))
            offered, quiet_until = best.cost, perf_counter() + tuning.QUIET_REPORTS * took
        if is_over:
            return True
        if gap.incumbent and (gap.incumbent.value < best.cost or not improver.admits(plan)):
            improver.adopt(gap.incumbent.plan)
        else:
            yield from improver.attempt()


def _fresh_plans(task: Task, improver: Improver) -> Work[None]:
    """The quickest plan can cost twice as much as one from a search that minds costs."""
    for seed in count():
        shuffled = shuffle(Transformed.of(task), seed)
        guidance = Guidance(shuffled.task)
        if np.ptp(task.costs):
            known = shuffled.origins.argsort()[improver.best.plan].tolist()
            guidance.planner = priced_planner(shuffled.task, known)
        yield
        search = GreedySearch(guidance, GREEDY)
        while search.ending is None:
            yield
            search.run_for(tuning.SLICE)
        improver.consider(shorten(task, without_loops(task, shuffled.plan_back(search.plan))))


def _first_plan(job: Job) -> Work[Sequence[int] | None]:
    loose = Gap(job.task, Question(objective=job.question.objective))
    if job.gap.incumbent is None:
        for _ in _finders(replace(job, question=loose.question, gap=loose)):
            if job.gap.incumbent or loose.incumbent or loose.is_settled:
                break
            yield
    if loose.bound.unsolvable:
        job.gap.declare_unsolvable()
    found = job.gap.incumbent or loose.incumbent
    return None if found is None else found.plan


def _finders(job: Job) -> Work[None]:
    names = (Strategy.GREEDY, Strategy.LOOKAHEAD)
    if job.engine != Engine.ASTAR:
        names = (Strategy.GOAL_AGENDA, Strategy.GEOMETRIC_HORIZONS)
    return take_turns(Turn(implementation(name)(job)) for name in names)
