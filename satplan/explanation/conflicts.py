"""Why there is no plan: the goals and constraints that conflict, and the bounds to loosen."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from satplan import tuning
from satplan.explanation import Cause, Explanation, Remedy, Shortage
from satplan.explanation.roots import Reach, with_roots
from satplan.explanation.shortfalls import find_shortfalls
from satplan.options import CONDITIONS, MAX_LENGTH_BOUND, Objective, Query, Settings
from satplan.portfolio.settle import settle
from satplan.problem import Problem
from satplan.results import Result, Status, as_written
from satplan.solving import solve_problem
from satplan.strategies.gap import Gap
from satplan.task import Task, holds
from satplan.task.features import Feature
from satplan.task.polynomials import common_divisor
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
    reach = _reach(problem, query, task)
    constraints, lost = [~index for index in range(len(task.constraints))], reach.lost_goal()
    goals = [*dict.fromkeys(task.goal.tolist()), *constraints] if lost is None else [lost]
    unsettled: list[list[int]] = []
    for conflict in _shrink(task, question, goals, settings, unsettled):
        described = _as_equations([_describe(problem, task, lit) for lit in conflict])
        explanation = replace(explanation, conflict=described)
        yield explanation
    yield (explanation := replace(explanation, minimal=not unsettled))
    if lost is not None and conflict:
        yield (explanation := with_roots(explanation, reach.roots(lost)))
    for remedy in _remedies(problem, query, settings):
        yield (explanation := replace(explanation, remedies=[*explanation.remedies, remedy]))
    if query.is_narrowed and not explanation.remedies:
        unbounded = solve_problem(problem, Query(), settings)
        if unbounded.plan is not None:
            yield (
                explanation := replace(explanation, remedies=[Remedy("all", None, unbounded.plan)])
            )
    is_bound_at_fault = any(remedy.value is not None for remedy in explanation.remedies)
    if (
        is_bound_at_fault
        or not conflict
        or any(r.cause is not Cause.NEVER for r in explanation.roots)
    ):
        return
    aiming = _aiming_at(task, conflict).task
    if shortages := list(_strides(aiming)):
        yield replace(explanation, shortages=shortages)
        return
    for shortfalls in find_shortfalls(problem, query, settings):
        yield (explanation := replace(explanation, shortfalls=shortfalls, roots=[]))
    if explanation.shortfalls:
        return
    if lost is None and min(conflict) >= 0:
        yield (
            explanation := replace(
                explanation, roots=_reach(problem, query, task, conflict).attempt()
            )
        )
    for shortage in _shortages(aiming, question, settings):
        yield (explanation := replace(explanation, shortages=[*explanation.shortages, shortage]))


def _reach(problem: Problem, query: Query, task: Task, goal: list[int] | None = None) -> Reach:
    """It sees the forbidden actions too, so that it can name one."""
    whole, allowed = task, set(task.action_names)
    if query.forbid and query.exact_cost is None:  # which would number the facts differently
        whole = pose_unenforced(problem, replace(query, forbid=(), objective=Objective.NONE))[
            0
        ].task
    forbidden = [action for action, name in enumerate(whole.action_names) if name not in allowed]
    whole = replace(whole.unconstrained, goal=np.array(goal or task.goal, np.int32))
    return Reach(problem.model, whole, partial(_describe, problem, task), forbidden, _never(task))


def _never(task: Task) -> set[int]:
    """The literals of comparisons that the variables' ranges rule out."""
    box, found = ranges_of(task.unconstrained) if task.numbers else [], set()
    for fact, polynomial, is_strict in task.numbers.conditions:
        low, high = range_of(polynomial, box)
        if high < 0 or (high == 0 and is_strict):
            found.add(2 * fact)
        elif low > 0 or (low == 0 and not is_strict):
            found.add(2 * fact + 1)
    return found


def _strides(task: Task) -> Iterator[Shortage]:
    """A variable whose changes all step over the range that the goal leaves it."""
    numbers, goal = task.numbers, set(task.goal.tolist())
    sides = [
        c.polynomial for c in numbers.conditions if 2 * c.fact in goal and c.polynomial.degree == 1
    ]
    for variable, (name, start, unit, _) in enumerate(numbers.variables):
        ends = [(p.coefficients[variable], p.constant) for p in sides if p.variables == {variable}]
        lows, highs = ([Fraction(-b, a) for a, b in ends if a * sign > 0] for sign in (1, -1))
        every = chain.from_iterable(numbers.effects if lows and highs else ())
        effects = [effect for effect in every if effect.variable == variable]
        if effects and not any(e.amount.variables or e.divisor.variables for e in effects):
            stride = common_divisor(effect.amount.constant for effect in effects)
            if stride and (start - max(lows)) % stride > min(highs) - max(lows):
                yield Shortage(
                    name, None, None, as_written(start * unit), as_written(stride * unit)
                )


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

    for lit in sorted(_never(task).intersection(goals))[:1]:
        yield from map(shortage, sorted(by_fact[lit >> 1].polynomial.variables))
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
        fewest = best(exactly=None, at_most=None, objective=Objective.LENGTH)
        shortest, given = fewest.plan, query.at_most if fewest.status is Status.OPTIMAL else None
        if shortest is not None and query.exactly is not None:
            yield from other_lengths(query.exactly, shortest)
        elif shortest is not None:
            yield Remedy.over("at_most", len(shortest), shortest, given)
    for bound in ("max_cost", "exact_cost"):
        if getattr(query, bound) is not None:
            cheapest = best(**{bound: None}, objective=Objective.COST)
            if cheapest.plan is not None:
                is_least = bound == "max_cost" and cheapest.status is Status.OPTIMAL
                yield Remedy.over(
                    bound, cheapest.cost, cheapest.plan, query.max_cost if is_least else None
                )
    for bound in ("require", "forbid", *CONDITIONS, "no_revisit"):
        if getattr(query, bound) and (plan := best(**{bound: None}).plan) is not None:
            yield Remedy(bound, None, plan)
