"""Why there is no plan: the goals that conflict, and the bounds that would let a plan through."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import RelaxedPlanningGraph, regress, relax
from satplan.explanation import Explanation, Remedy
from satplan.options import MAX_LENGTH_BOUND, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Result
from satplan.solving import any_plan, solve_problem
from satplan.task import Task, holds
from satplan.task.question import Question
from satplan.transforms.monitors import pose


def explain_no_plan(problem: Problem, result: Result, settings: Settings) -> Iterator[Explanation]:
    """Ever better explanations of a proved "no". Each stands if a limit comes next."""
    query = result.query
    narrowed, question = pose(problem, replace(query, objective=Objective.NONE))
    task = narrowed.task
    explanation = Explanation(
        result.status, query=query, kind=problem.kind, initial_state=result.initial_state
    )
    out_of_reach = _out_of_reach(task)
    goals = out_of_reach[:1] or list(dict.fromkeys(task.goal.tolist()))
    for conflict in _shrink(task, question, goals, settings):
        described = [_describe(problem, task, lit) for lit in conflict]
        explanation = replace(explanation, conflict=described)
        yield explanation
    unachievable = _causes(problem, task, out_of_reach[1:] if conflict else [])
    explanation = replace(explanation, minimal=True, unachievable=unachievable)
    yield explanation
    for remedy in _remedies(problem, query, settings):
        explanation = replace(explanation, remedies=[*explanation.remedies, remedy])
        yield explanation
    if query.is_narrowed and not explanation.remedies:
        unbounded = solve_problem(problem, Query(), settings)
        if unbounded.plan is not None:
            yield replace(explanation, remedies=[Remedy("all", None, unbounded.plan)])


def _original(task: Task, lit: int) -> int | None:
    """A literal in the problem's numbers. Monitors, which follow the fluents, have none."""
    if lit >> 1 >= task.num_fluents:
        return lit - 2 * task.num_monitors
    return lit if lit >> 1 < task.num_fluents - task.num_monitors else None


def _describe(problem: Problem, task: Task, lit: int) -> str:
    original = _original(task, lit)
    return task.fact_names[lit >> 1] if original is None else problem.describe_literal(original)


def _causes(problem: Problem, task: Task, unachievable: list[int]) -> list[str]:
    """The literals or, where the grounder dropped their actions, what those actions lacked."""
    causes = []
    for lit in unachievable:
        original, lacked = _original(task, lit), []
        if original is not None and original not in problem.task.possible_effects.items:
            lacked = problem.missing_facts(original)
        causes += lacked or [_describe(problem, task, lit)]
    return list(dict.fromkeys(causes))


def _shrink(
    task: Task, question: Question, goals: list[int], settings: Settings
) -> Iterator[list[int]]:
    """Ever smaller sets of goals without a plan. The last is minimal.

    Goals are dropped in halving batches, so a small conflict among many takes few solves.
    """
    met_together: list[set[int]] = []

    def has_plan(subset: list[int]) -> bool:
        if any(met.issuperset(subset) for met in met_together):
            return True
        plan = any_plan(settings, replace(task, goal=np.array(subset, np.int32)), question)
        if plan is not None:
            end = task.trajectory(plan)[-1]
            met_together.append({goal for goal in goals if holds([goal], end)})
        return plan is not None

    yield goals
    size = len(goals)
    while size:
        size = (size + 1) // 2
        for batch in [goals[first : first + size] for first in range(0, len(goals), size)]:
            rest = [goal for goal in goals if goal not in batch]
            if not has_plan(rest):
                goals = rest
                yield goals
        if size == 1:
            break


def _out_of_reach(task: Task) -> list[int]:
    """A goal that even the relaxation cannot reach, then the facts behind that which nothing makes.

    Empty if the relaxation reaches every goal.
    """
    relaxation = relax(task)
    needs, makes = relaxation.needs, relaxation.makes
    reached = RelaxedPlanningGraph(relaxation, task.initial).is_reached
    unmet = needs.where(~reached[needs.items])
    goal = unmet.row(unmet.height - 1)[:1]
    is_root = regress(unmet, makes, goal, len(reached))[1]
    is_root[makes.items] = False
    return [*goal.tolist(), *np.flatnonzero(is_root).tolist()]


def _remedies(problem: Problem, query: Query, settings: Settings) -> Iterator[Remedy]:
    """Each bound loosened by itself as little as will do."""

    def best(**changes: Any) -> Result:
        return solve_problem(problem, replace(query, **changes), settings)

    def other_lengths(asked: int, shortest: list[str]) -> Iterator[Remedy]:
        most = MAX_LENGTH_BOUND if query.at_most is None else query.at_most
        if len(shortest) <= most:
            yield Remedy("exactly", len(shortest), shortest)
        if most < asked:
            if (plan := best(at_most=None, objective=Objective.NONE).plan) is not None:
                yield Remedy("at_most", asked, plan)
        elif len(shortest) < asked:
            for length in range(asked + 1, min(asked + tuning.LONGER_LENGTHS, most) + 1):
                if (plan := best(exactly=length, objective=Objective.NONE).plan) is not None:
                    yield Remedy("exactly", length, plan)
                    return

    if query.exactly is not None or query.at_most is not None:
        shortest = best(exactly=None, at_most=None, objective=Objective.LENGTH).plan
        if shortest is not None and query.exactly is not None:
            yield from other_lengths(query.exactly, shortest)
        elif shortest is not None:
            yield Remedy("at_most", len(shortest), shortest)
    if query.max_cost is not None:
        cheapest = best(max_cost=None, objective=Objective.COST)
        if cheapest.plan is not None:
            yield Remedy("max_cost", cheapest.cost, cheapest.plan)
    for bound, unset in {"require": (), "forbid": (), "no_revisit": False}.items():
        if getattr(query, bound) and (plan := best(**{bound: unset}).plan) is not None:
            yield Remedy(bound, None, plan)
