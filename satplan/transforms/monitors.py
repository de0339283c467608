"""Turning a query into a task and a question: units, and required and forbidden actions."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from satplan.model.problem import Problem
from satplan.options import Query
from satplan.rows import Rows
from satplan.task import Task, literal
from satplan.task.question import Question
from satplan.task.renumbering import with_monitors

_NO_COST_BOUND = 2**61
"""No plan that fits in memory costs this much."""


def pose(problem: Problem, query: Query) -> tuple[Task, Question]:
    """The task whose plans within the question's bounds are just those that the query asks about.

    Its actions are numbered as in `problem.task`.
    """
    task = problem.task
    if query.require or query.forbid:
        required = [problem.resolve_action(text) for text in query.require]
        task = narrow(task, required, [problem.resolve_action(text) for text in query.forbid])
    lengths = [bound for bound in (query.exactly, query.at_most) if bound is not None]
    max_cost = None
    if query.max_cost is not None:
        max_cost = min(int(Fraction(query.max_cost) * 10**task.cost_decimals), _NO_COST_BOUND)
    return task, Question(
        query.exactly or 0, min(lengths, default=None), max_cost, query.no_revisit, query.objective
    )


def narrow(task: Task, required: Sequence[str], forbidden: Sequence[str]) -> Task:
    """Add a marker that the goal needs for each required action, and one that is never true."""
    required = sorted(set(required))
    first = task.num_fluents
    used = {name: literal(first + i) for i, name in enumerate(required)}
    never = dict.fromkeys(forbidden, literal(first + len(required)))
    task = with_monitors(task, [f"<used {name}>" for name in required] + ["<forbidden>"])

    def by_action(extra: dict[str, int]) -> Rows:
        return Rows.of([extra[name]] if name in extra else [] for name in task.action_names)

    return replace(
        task,
        goal=np.append(task.goal, np.array(list(used.values()), np.int32)),
        preconditions=task.preconditions.beside(by_action(never)),
        effects=task.effects.beside(by_action(used)),
    )
