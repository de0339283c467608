"""The strategy that keeps improving the incumbent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter

from satplan import tuning
from satplan.options import Engine, Strategy
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.simulation import shorten
from satplan.strategies import implementation
from satplan.strategies.gap import Gap
from satplan.strategies.improvement.improver import Improver
from satplan.strategies.improvement.replanners import by_search, by_solver
from satplan.strategies.job import Job
from satplan.task.features import CLASSICAL, Feature, supports
from satplan.task.question import Question


@supports(CLASSICAL | Feature.UPPER_BOUNDS)
def neighbourhoods(job: Job) -> Iterator[None]:
    """Without an incumbent it finds a plan, which may break the bounds, and improves that."""
    gap, question = job.gap, job.question
    if (plan := (yield from _first_plan(job))) is None:
        return

    def admits(plan: Sequence[int]) -> bool:
        return question.admits(len(plan), job.task.plan_cost(plan))

    costs, names = question.weights(job.task), [""] * job.task.num_facts
    task = replace(job.task, costs=costs, fact_names=names, action_names=())
    if job.engine == Engine.ASTAR:
        improver = Improver(task, plan, by_search, tuning.SEARCH_ATTEMPT, admits)
    else:
        improver = Improver(
            task, plan, partial(by_solver, job.engine), tuning.SOLVER_ATTEMPT, admits
        )
    offered, quiet_until = None, 0.0
    while True:
        best, start = improver.best, perf_counter()
        is_over = improver.in_vain >= tuning.ATTEMPTS_IN_VAIN or best.cost <= gap.lower_bound
        if best.cost != offered and (is_over or start > quiet_until):
            gap.offer_plan(shorten(task, best.plan.tolist()))
            # Each incumbent is replayed, perhaps by another process, so small gains are gathered.
            took = max(perf_counter() - start, tuning.REPLAY_SECONDS * len(best.plan))
            offered, quiet_until = best.cost, perf_counter() + tuning.QUIET_REPORTS * took
        if is_over:
            return
        if gap.incumbent and (gap.incumbent.value < best.cost or not admits(best.plan.tolist())):
            improver.adopt(gap.incumbent.plan)
        else:
            yield from improver.attempt()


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
