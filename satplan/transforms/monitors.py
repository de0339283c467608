"""Posing a query: its bounds in the task's units, the actions that it names, and its conditions."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from math import floor

import numpy as np

from satplan.errors import InputError
from satplan.options import Objective, Query
from satplan.problem import Problem
from satplan.rows import Bools, Rows
from satplan.task import MAX_TOTAL, Task, literal
from satplan.task.features import CLASSICAL, NUMERIC, Feature
from satplan.task.question import Question
from satplan.task.renumbering import with_monitors
from satplan.transforms import Keeps, Transformed, transformation


def pose(problem: Problem, query: Query) -> tuple[Transformed, Question]:
    """The task whose plans within the question's bounds are those that the query asks about."""
    posed, question = pose_unenforced(problem, query)
    if posed.task.constraints:
        from satplan.transforms.constraints import enforce

        may_drop = not problem.model.kinds  # its forms with bits and with numbers share their plans
        posed = enforce(posed, query.objective is Objective.STEPS, may_drop)
    return posed, question


def pose_unenforced(problem: Problem, query: Query) -> tuple[Transformed, Question]:
    """The same, with the constraints not yet compiled away."""
    posed = Transformed.of(problem.under(query).task)
    if query.deadline is not None or query.objective is Objective.MAKESPAN:
        raise InputError("a deadline or a makespan needs a problem with durative actions")
    if query.require or query.forbid:
        names = list(posed.task.action_names)
        required, forbidden = (
            {str(each): np.array([name in each for name in names], bool) for each in patterns}
            for patterns in map(problem.patterns, (query.require, query.forbid))
        )
        posed = require(posed, required)
        posed = forbid(posed, np.any([np.zeros(len(names), bool), *forbidden.values()], axis=0))
    task, question = posed.task, _question(posed.task, query)
    if query.exact_cost is None:
        return posed, question
    from satplan.transforms.exact_cost import costing_exactly

    _refuse_negative(task, "exact-cost", query.exact_cost)
    task, question = costing_exactly(task, question, task.cost_in_units(query.exact_cost))
    return Transformed(task, posed.origins), question


@transformation(Keeps.ALL, CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def forbid(source: Transformed, actions: Bools) -> Transformed:
    """The plans without these actions."""
    return source.restricted(~actions)


@transformation(Keeps.ALL, CLASSICAL | NUMERIC | Feature.CONSTRAINTS)
def require(source: Transformed, groups: Mapping[str, Bools]) -> Transformed:
    """The plans with an action of each group. Each gets a monitor, which the goal needs."""
    first = source.task.num_fluents
    task = with_monitors(source.task, [f"the plan uses {name}" for name in groups])
    for monitor, actions in enumerate(groups.values(), first):
        effects = task.effects.beside(Rows.marked(actions, literal(monitor)))
        task = replace(task, effects=effects, goal=np.append(task.goal, np.int32(literal(monitor))))
    return Transformed(task, source.origins)


def _refuse_negative(task: Task, name: str, cost: Decimal) -> None:
    if cost < 0 <= min(task.metric.start, task.metric.factor) and not task.numbers.cost_may_fall:
        raise InputError(f"{name} must be a number from 0 up, since no cost here is negative")


def _question(task: Task, query: Query) -> Question:
    least = query.exactly or 0
    counts_cost = query.objective is Objective.COST or query.max_cost is not None
    if counts_cost and least * int(task.costs.max(initial=0)) >= MAX_TOTAL:
        most = task.written_cost(MAX_TOTAL)
        raise InputError(f"{least:,} actions may cost {most:,} or more, which is past the limit")
    lengths = [bound for bound in (query.exactly, query.at_most) if bound is not None]
    max_cost = None
    if query.max_cost is not None:
        if task.metric.factor < 0:
            raise InputError("max-cost has no meaning for a metric that is maximised")
        _refuse_negative(task, "max-cost", query.max_cost)
        max_cost = task.cost_in_units(query.max_cost)
        max_cost = max_cost if Feature.FRACTIONS in task.features else floor(max_cost)
        if max_cost < 0 and not task.numbers.cost_may_fall:  # the metric starts above the bound
            return Question(1, 0, objective=query.objective)
    return Question(least, min(lengths, default=None), max_cost, query.no_revisit, query.objective)
