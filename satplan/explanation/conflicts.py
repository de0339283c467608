"""Why there is no plan: the goals and constraints that conflict, and the bounds to loosen."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import RelaxedPlanningGraph, regress, relax
from satplan.explanation import Explanation, Remedy, Shortage
from satplan.options import CONDITIONS, MAX_LENGTH_BOUND, Objective, Query, Settings
from satplan.portfolio.settle import settle
from satplan.problem import Problem
from satplan.results import Result, as_written
from satplan.solving import solve_problem
from satplan.strategies.gap import Gap
from satplan.task import Task, holds
from satplan.task.features import Feature
from satplan.task.question import Question
from satplan.task.ranges import range_of, ranges_of
from satplan.transforms import Transformed
from satplan.transforms.constraints import enforce
from satplan.transforms.monitors import pose_unenforced


def explain_no_plan(problem: Problem, result: Result, settings: Settings) -> Iterator[Explanation]:
    """Ever better explanations of a proved "no". Each stands if a limit comes next."""
    query, problem = result.query, problem.under(result.query)
    narrowed, question = pose_unenforced(problem, replace(query, objective=Objective.NONE))
    task = narrowed.task
    explanation = Explanation(
        result.status, query=query, kind=problem.kind, initial_state=result.initial_state
    )
    explanation = replace(explanation, initial_board=result.initial_board)
    out_of_reach = [] if task.numbers else _out_of_reach(task.unconstrained)
    constraints = [~index for index in range(len(task.constraints))]
    goals = out_of_reach[:1] or [*dict.fromkeys(task.goal.tolist()), *constraints]
    unsettled: list[list[int]] = []
    for conflict in _shrink(task, question, goals, settings, unsettled):
        described = _as_equations([_describe(problem, task, lit) for lit in conflict])
        explanation = replace(explanation, conflict=described)
        yield explanation
    unachievable = _causes(problem, task, out_of_reach[1:] if conflict else [])
    explanation = replace(explanation, minimal=not unsettled, unachievable=unachievable)
    yield explanation
    for shortage in _shortages(_aiming_at(task, conflict).task, question, settings):
        explanation = replace(explanation, shortages=[*explanation.shortages, shortage])
        yield explanation
    for remedy in _remedies(problem, query, settings):
        explanation = replace(explanation, remedies=[*explanation.remedies, remedy])
        yield explanation
    if query.is_narrowed and not explanation.remedies:
        unbounded = solve_problem(problem, Query(), settings)
        if unbounded.plan is not None:
            yield replace(explanation, remedies=[Remedy("all", None, unbounded.plan)])


def _aiming_at(task: Task, goals: list[int]) -> Transformed:
    """Here and below, a goal is a literal, or `~i` for the task's constraint i."""
    literals = np.array([goal for goal in goals if goal >= 0], np.int32)
    constraints = [task.constraints[~goal] for goal in goals if goal < 0]
    return enforce(Transformed.of(replace(task, goal=literals, constraints=constraints)))


def _original(task: Task, lit: int) -> int | None:
    """A literal in the problem's numbers. Monitors, which follow the fluents, have none."""
    if lit >> 1 >= task.num_fluents:
        return lit - 2 * task.num_monitors
    return lit if lit >> 1 < task.num_fluents - task.num_monitors else None


def _describe(problem: Problem, task: Task, lit: int) -> str:
    if lit < 0:
        return str(task.constraints[~lit].written)
    original = _original(task, lit)
    if original is None or original >> 1 >= problem.task.num_facts:  # or an exact cost's own goal
        return task.fact_names[lit >> 1]
    return problem.describe_literal(original)


def _as_equations(goals: list[str]) -> list[str]:
    """The task holds an equation as two comparisons."""
    sides = {goal[4:] for goal in goals if goal.startswith("(>= ") and f"(<= {goal[4:]}" in goals}
    halves = {f"({sign} {both}": f"(= {both}" for both in sides for sign in (">=", "<=")}
    return list(dict.fromkeys(halves.get(goal, goal) for goal in goals))


def _tried(task: Task, question: Question, settings: Settings) -> Gap:
    gap = Gap(task, question)
    settle(gap, settings, tuning.NUMERIC_TRIAL_SECONDS if task.numbers else inf)
    return gap


def _shortages(task: Task, question: Question, settings: Settings) -> Iterator[Shortage]:
    """The variables whose ranges rule out a goal; failing that, those that hold the actions up."""
    if not task.numbers.variables:
        return
    box, by_fact, goals = ranges_of(task), task.numbers.by_fact, task.goal.tolist()

    def shortage(variable: int) -> Shortage:
        name, _, unit, _ = task.numbers.variables[variable]
        ends = (None if isinstance(end, float) else as_written(end * unit) for end in box[variable])
        return Shortage(name, *ends)

    for lit in (lit for lit in goals if lit >> 1 in by_fact):
        _, polynomial, is_strict = by_fact[lit >> 1]
        best = range_of(-polynomial if lit & 1 else polynomial, box).high
        if best < 0 or (best == 0 and is_strict != lit & 1):
            yield from map(shortage, sorted(polynomial.variables))
            return
    if task.features & (Feature.NONLINEAR | Feature.VARIABLE_COSTS):
        return  # preconditions also keep divisors from 0, and costs from falling
    needs = task.preconditions
    compared = [by_fact[fact] for fact in by_fact.keys() & set((needs.items >> 1).tolist())]
    for variable in sorted({v for c in compared for v in c.polynomial.variables})[
        : tuning.SHORTAGES_TRIED
    ]:
        facts = [each.fact for each in compared if variable in each.polynomial.variables]
        freed = replace(task, preconditions=needs.where(~np.isin(needs.items >> 1, facts)))
        if _tried(freed, question, settings).incumbent is not None:
            yield shortage(variable)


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
    task: Task, question: Question, goals: list[int], settings: Settings, unsettled: list[list[int]]
) -> Iterator[list[int]]:
    """Ever smaller sets of goals without a plan. The last is minimal, unless some are `unsettled`.

    Goals are dropped in halving batches, so a small conflict among many takes few solves.
    """
    met_together: list[set[int]] = []

    def may_have_plan(subset: list[int]) -> bool:
        if any(met.issuperset(subset) for met in met_together):
            return True
        aiming = _aiming_at(task, subset)
        gap = _tried(aiming.task, question, settings)
        if gap.incumbent is not None:
            end = task.trajectory(aiming.plan_back(gap.incumbent.plan))[-1]
            met_together.append({*subset, *(g for g in goals if g >= 0 and holds([g], end))})
        elif not gap.is_settled:
            unsettled.append(subset)
        return gap.incumbent is not None or not gap.is_settled

    yield goals
    size = len(goals)
    while size:
        size = (size + 1) // 2
        for batch in [goals[first : first + size] for first in range(0, len(goals), size)]:
            rest = [goal for goal in goals if goal not in batch]
            if not may_have_plan(rest):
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
    for bound in ("max_cost", "exact_cost"):
        if getattr(query, bound) is not None:
            cheapest = best(**{bound: None}, objective=Objective.COST)
            if cheapest.plan is not None:
                yield Remedy(bound, cheapest.cost, cheapest.plan)
    for bound in ("require", "forbid", *CONDITIONS, "no_revisit"):
        if getattr(query, bound) and (plan := best(**{bound: None}).plan) is not None:
            yield Remedy(bound, None, plan)
