"""Turning "the best plans" into a bound, for questions about all of them."""

from dataclasses import replace
from decimal import Decimal

from satplan.answers.solve import solve_task
from satplan.model.problem import Problem
from satplan.options import Objective, Query, Settings
from satplan.results import Cost
from satplan.strategies.gap import Found
from satplan.transforms.monitors import pose


def as_good_as(query: Query, cost: Cost, length: int) -> Query:
    """The query narrowed to the plans that are no worse than one within its bounds."""
    if query.objective is Objective.COST:
        return replace(query, max_cost=Decimal(cost))
    if query.objective is Objective.LENGTH:
        return replace(query, at_most=length)
    return query


def only_optimal(problem: Problem, query: Query, settings: Settings) -> tuple[Query, Found | None]:
    """The query narrowed to its best plans. No bound speaks of steps, so for those a best plan."""
    task, question = pose(problem, query)
    best = solve_task(task, question, settings).incumbent
    if best is None or query.objective is Objective.STEPS:
        return query, best
    return as_good_as(query, task.written_cost(task.plan_cost(best.plan)), len(best.plan)), None
