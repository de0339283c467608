"""Listing plans, each replayed on the problem as written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from satplan.answers.optimum import as_good_as
from satplan.answers.replays import Replays
from satplan.answers.solve import solve_task
from satplan.enumeration.listing import list_by_steps, list_models, list_over_states
from satplan.frontends.load import load_problem
from satplan.model.problem import Problem
from satplan.options import Engine, Objective, Query, Settings
from satplan.results import Status, without_plan
from satplan.results.ranked_plan import ListingState, RankedPlan, Selection
from satplan.task.interference import split_into_steps
from satplan.transforms.monitors import pose

_LARGEST_BATCH = 200


def list_sources(
    sources: Sequence[str | Path | Problem],
    query: Query,
    settings: Settings,
    limit: int | None,
    optimal: bool,
    selection: Selection,
) -> Iterator[tuple[list[RankedPlan], ListingState]]:
    """Batches of plans, since each message costs more than a plan. None waits for a slow plan."""
    problem = load_problem(sources)
    if query.objective is Objective.NONE:
        # Without an objective every plan is a best one. The shortest come first.
        query, optimal = replace(query, objective=Objective.LENGTH), False
    task, question = pose(problem, query)
    gap = solve_task(task, question, settings)
    state = ListingState(engine=gap.settled_by, query=query, kind=problem.kind)
    if gap.incumbent is None:
        yield [], replace(state, status=without_plan(query), complete=True)
        return
    best = gap.incumbent.plan
    if optimal:
        query = as_good_as(query, task.written_cost(task.plan_cost(best)), len(best))
        task, question = pose(problem, query)
    by_steps = query.objective is Objective.STEPS
    if by_steps:
        state = replace(
            state, engine=Engine.ASTAR.value, steps=gap.incumbent.value if optimal else None
        )
        listing = list_by_steps(task, question, best, selection, optimal)
    elif settings.engine in (Engine.SAT, Engine.CPSAT):
        state = replace(state, query=query, engine=settings.engine.value)
        listing = list_models(task, question, best, selection, settings.engine.value)
    else:
        state = replace(state, query=query, engine=Engine.ASTAR.value)
        listing = list_over_states(task, question, best, selection)

    replays, name, prices = (
        Replays(problem, query),
        cache(task.action_names.__getitem__),
        task.costs.tolist(),
    )
    batch: list[RankedPlan] = []
    rank = 0
    for plan in listing:
        if plan is not None:
            rank += 1
            names = list(map(name, plan))
            cost = task.written_cost(sum(map(prices.__getitem__, plan)))
            replays.check(plan, names, cost)
            steps = len(split_into_steps(task, plan)) if by_steps else None
            batch.append(RankedPlan(names, cost, len(names), rank, steps))
        if rank == limit:
            break
        if batch and (plan is None or len(batch) > min(rank // 2, _LARGEST_BATCH)):
            yield batch, state
            batch = []
    yield batch, replace(state, status=Status.OPTIMAL, complete=rank != limit)
