"""`satplan.action_usage`."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any

from satplan.commands import LIMITS, QUERY, Report, Request, command, refuse_steps_by_solver
from satplan.frontends.load import Source
from satplan.options import Engine, Objective, Option, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, CrossCheck, Status, without_plan


@dataclass(frozen=True)
class ActionUsage:
    """With a plan, each action is in one of the four lists. Without one, they are all empty."""

    status: Status
    """`feasible` once every action is placed; `no_plan`, `unsolvable` or `unknown`."""
    always: list[str] = field(default_factory=list)
    """These occur in every plan within the bounds."""
    sometimes: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    """Those that a limit left open."""
    query: Query = field(default_factory=Query)
    """With `optimal`, the optimum is among its bounds."""
    kind: str | None = None
    seconds: float = 0.0
    message: str | None = None
    """The limit that came first."""
    steps: int | None = None
    """With `optimal` and the objective `steps`, the parallel steps of each plan."""
    cross_check: CrossCheck = CrossCheck.SKIPPED
    checked_by: str | None = None
    metric: Cost | None = None
    """With `optimal` under `maximize`, the metric of each plan."""


@command(*QUERY, "engine", "solver", "seed", "verbose", *LIMITS)
def action_usage(
    *problem: Source,
    optimal: Annotated[bool, Option("Consider only the best plans.")] = False,
    **options: Any,
) -> ActionUsage:
    """Find the actions that are in every plan, and those in none.

    Without bounds, `never` has the actions that can never be used on the way to the goal.
    """
    request = Request.of(problem, options)
    if optimal:
        refuse_steps_by_solver(request)
    outcome = request.run(_classify, request.query, request.settings, optimal)
    result: ActionUsage = outcome.value or ActionUsage(Status.UNKNOWN, query=request.query)
    return replace(result, seconds=outcome.seconds, message=outcome.message)


def _classify(
    problem: Problem, query: Query, settings: Settings, optimal: bool, report: Report[ActionUsage]
) -> ActionUsage:
    from satplan.enumeration.usage import find_usage, usage_with_steps_of
    from satplan.solving import any_plan, as_good_as, best_plan
    from satplan.verify.plan_sets import PlanSetCheck

    problem = problem.under(query)
    best = best_plan(problem, query, settings) if optimal else None
    query, posed, question, metric = as_good_as(problem, query, best)
    question = replace(question, objective=Objective.NONE)
    names = list(posed.task.action_names)
    forbidden = set(problem.task.action_names).difference(names)

    def named(marks: Any) -> list[str]:
        return sorted(names[action] for action in marks.nonzero()[0].tolist())

    engine = settings.enumerating_engine
    result = ActionUsage(without_plan(query), query=query, kind=problem.kind, metric=metric)
    if best is not None and query.objective is Objective.STEPS:
        result = replace(result, steps=int(best.value))
        usages = usage_with_steps_of(posed.task, question, best.plan)
    else:
        may_search = engine is Engine.ASTAR
        usages = find_usage(posed.task, question, partial(any_plan, settings), may_search)
    for usage in usages:
        sometimes = usage.used & usage.avoidable
        undecided = named(~(usage.always | usage.never | sometimes))
        result = replace(
            result,
            status=Status.UNKNOWN if undecided else Status.FEASIBLE,
            always=named(usage.always),
            sometimes=named(sometimes),
            never=sorted([*named(usage.never), *forbidden]),
            undecided=undecided,
        )
        report(result)
    report(result := replace(result, cross_check=CrossCheck.GAVE_UP))
    if result.steps is not None:  # no bound speaks of steps
        return result
    check = PlanSetCheck(problem, query, engine, settings, metric)
    always, used = set(result.always), {*result.always, *result.sometimes}
    method = check.usage(always, used) if result.status is Status.FEASIBLE else check.count(0)
    return replace(result, cross_check=CrossCheck.of(method), checked_by=method)
