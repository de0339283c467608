"""`satplan.plans`."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Annotated, Any

from satplan import tuning
from satplan.commands import (
    LIMITS,
    QUERY,
    Request,
    command,
    refuse_steps_by_solver,
)
from satplan.frontends.load import Source
from satplan.options import Objective, Option, Query, Settings, whole_number
from satplan.problem import Problem
from satplan.results import Cost, CrossCheck, Status, without_plan
from satplan.runtime.workers import Stopped


@dataclass(frozen=True)
class RankedPlan:
    plan: list[str]
    cost: Cost
    length: int
    rank: int
    """Counted from 1. No later plan is better."""
    steps: int | None = None
    """Its parallel steps, if they are the objective."""


@dataclass(frozen=True)
class ListingState:
    """How far a listing has come."""

    status: Status = Status.UNKNOWN
    """`optimal` once all the plans asked for are listed; `unknown` if a limit comes first."""
    complete: bool = False
    """Whether it is proved that there are no further plans."""
    engine: str | None = None
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
    cross_check: CrossCheck = CrossCheck.SKIPPED
    """Whether another method agrees that no better plan is missing."""
    checked_by: str | None = None
    metric: Cost | None = None
    """With `optimal` under `maximize`, the metric of each plan."""


class Listing(Iterator[RankedPlan], AbstractContextManager["Listing"]):
    """A lazy iterator over plans. Once it has ended, `state` says why.

    Closing it, leaving its `with` block or dropping it stops the search.
    """

    def __init__(self, stream: Generator[Any, None, None], state: ListingState) -> None:
        self.state = state
        self._stream = stream
        self._ready: deque[RankedPlan] = deque()

    def __next__(self) -> RankedPlan:
        while not self._ready:
            try:
                batch, self.state = next(self._stream)
            except Stopped as stopped:
                if self.state.status is Status.UNKNOWN:
                    self.state = replace(self.state, message=str(stopped))
                raise StopIteration from None
            self._ready += batch
        return self._ready.popleft()

    def close(self) -> None:
        self._ready.clear()
        self._stream.close()

    def __exit__(self, *_: object) -> None:
        self.close()


@command(*QUERY, "engine", "solver", "seed", "cross_check", "unordered", *LIMITS)
def plans(
    *problem: Source,
    limit: Annotated[
        int | None, Option("List at most N plans.", "N", whole_number(1), ("-n",))
    ] = None,
    optimal: Annotated[bool, Option("List only the best plans.")] = False,
    must_end: bool = False,
    **options: Any,
) -> Listing:
    """List distinct plans, best first.

    There may be no end to them. `must_end` raises `InputError` if there is no limit and the plans
    turn out to be infinitely many.
    """
    request = Request.of(problem, options)
    refuse_steps_by_solver(request)
    choices = (limit, optimal, must_end and not limit)
    stream = request.stream(list_plans, request.query, request.settings, *choices)
    return Listing(stream, ListingState(query=request.query))


def list_plans(
    problem: Problem,
    query: Query,
    settings: Settings,
    limit: int | None,
    optimal: bool,
    must_end: bool,
) -> Iterator[tuple[list[RankedPlan], ListingState]]:
    """Batches of plans, each replayed on the problem as written. None waits for a slow plan."""
    from satplan.enumeration.listing import Selection, list_distinct
    from satplan.solving import as_good_as, best_plan
    from satplan.task.interference import split_into_steps
    from satplan.verify.plan_sets import PlanSetCheck, Replays

    if query.objective is Objective.NONE:
        # Without an objective every plan is a best one. The shortest come first.
        query, optimal = replace(query, objective=Objective.LENGTH), False
    problem = problem.under(query)
    best = best_plan(problem, query, settings)
    query, posed, question, metric = as_good_as(problem, query, best if optimal else None)
    task, by_steps = posed.task, query.objective is Objective.STEPS
    engine = settings.enumerating_engine
    fewest = int(best.value) if best is not None and by_steps and optimal else None
    state = ListingState(engine=engine.value, query=query, kind=problem.kind, steps=fewest)
    state = replace(state, metric=metric)
    selection = Selection(settings.unordered, must_end, optimal, engine)
    found = () if best is None else list_distinct(task, question, best.plan, selection)

    replays = Replays(problem, query, posed)
    check = PlanSetCheck(problem, query, engine, settings, metric)
    name, costs = cache(task.action_names.__getitem__), task.costs.tolist()
    batch: list[RankedPlan] = []
    rank = 0
    for plan in found:
        if plan is not None:
            rank += 1
            names = list(map(name, plan))
            units = task.plan_cost(plan) if task.numbers else sum(map(costs.__getitem__, plan))
            cost = task.written_cost(units)
            replays.check(plan, names, cost)
            steps = len(split_into_steps(task, plan)) if by_steps else None
            batch.append(RankedPlan(names, cost, len(names), rank, steps))
            check.note(names, cost)
        if rank == limit:
            break
        if batch and (plan is None or len(batch) > min(rank // 2, tuning.PLANS_PER_MESSAGE)):
            yield batch, state
            batch = []

    status = without_plan(query) if best is None else Status.OPTIMAL
    ended = replace(state, status=status, complete=rank != limit, cross_check=CrossCheck.GAVE_UP)
    yield batch, state if settings.cross_check else ended
    method = check.listing(ended.complete)
    yield [], replace(ended, cross_check=CrossCheck.of(method), checked_by=method)
