"""Why there is no plan: the goals and constraints that conflict, and the bounds to loosen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain
from math import inf

import numpy as np

from satplan import tuning
from satplan.explanation import NONE_WITHOUT_BOUNDS, Cause, Finding, Link, Remedy, Root, Shortage
from satplan.explanation.remedies import find_remedies
from satplan.explanation.roots import Reach, may_be_short, of_roots
from satplan.explanation.shortfalls import find_shortfalls
from satplan.explanation.trials import shrink
from satplan.options import Objective, Query, Settings
from satplan.portfolio.settle import settle
from satplan.problem import Problem
from satplan.results import Status, as_written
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

_PlanTest = Callable[[list[int]], bool | None]
"""Whether some goals have a plan, if that is settled. A goal is a literal, or `~i` for the task's
constraint i."""


def explain_no_plan(problem: Problem, query: Query, settings: Settings) -> Iterator[Finding]:
    """For a proved "no": which goals conflict, then what would help, then the cause."""
    narrowed, question = pose_unenforced(problem, replace(query, objective=Objective.NONE))
    task = narrowed.task
    reach, has_plan = _reach(problem, query, task), _plan_test(task, question, settings)
    lost, constraints = reach.lost_goals(), [~index for index in range(len(task.constraints))]
    goals = lost[:1] or [*dict.fromkeys(task.goal.tolist()), *constraints]
    for conflict, is_minimal in shrink(goals, has_plan):
        described = _as_equations([_describe(problem, task, lit) for lit in conflict])
        yield {"conflict": described, "minimal": is_minimal}
    yield of_roots(roots := reach.roots(lost) if lost and conflict else [])
    remedies: list[Remedy] = []
    for remedy in find_remedies(problem, query, settings):
        yield {"remedies": (remedies := [*remedies, remedy])}
    if query.is_narrowed and not remedies:
        unbounded = solve_problem(problem, Query(), settings)
        if unbounded.plan is not None:
            yield {"remedies": [Remedy("all", None, unbounded.plan)]}
        elif unbounded.status is Status.UNSOLVABLE:  # the bounds are beside the point
            yield {"message": NONE_WITHOUT_BOUNDS}
            findings = explain_no_plan(problem.under(Query()), Query(), settings)
            yield from (finding for finding in findings if "conflict" not in finding)
            return
    if not conflict or any(remedy.value is not None for remedy in remedies):
        return
    # A model file's action is dropped if its numbers are out of range, and then seems missing.
    if not may_be_short(roots) and not problem.model.kinds:
        return
    aiming = _aiming_at(task, conflict).task
    if shortages := list(_strides(aiming)):
        yield {"shortages": shortages}
        return
    shortfalls = []
    for shortfalls in find_shortfalls(problem, query, settings, roots):
        yield {"shortfalls": shortfalls, **of_roots([])}
    if shortfalls:
        yield {"shortages": _caps(aiming, {each.name for each in shortfalls if lost})}
        return
    if not lost and min(conflict) >= 0:
        yield {"roots": (roots := _reach(problem, query, task, conflict).attempt())}
        if not roots and len(conflict) == 1 and not query.is_narrowed and not constraints:
            describe = partial(_describe, problem, task)
            yield {"roots": _exclusive_needs(conflict[0], reach, has_plan, describe)}
    for shortage in _shortages(aiming, question, settings):
        yield {"shortages": (shortages := [*shortages, shortage])}


def _exclusive_needs(
    goal: int, reach: Reach, has_plan: _PlanTest, describe: Callable[[int], str]
) -> list[Root]:
    """Go down the earliest ways to a goal that never holds, until needs fail only together."""
    conflict, links = [goal], list[Link]()
    while len(conflict) == 1 and len(links) < tuning.LONGEST_ATTEMPT:
        link, needs = reach.earliest_way(conflict[0])
        if has_plan(needs) is not False:
            break
        links.append(link)
        *_, (conflict, _) = shrink(needs, has_plan)
    needed = _as_equations([*map(describe, conflict)])
    cause = Cause.EXCLUSIVE if len(needed) > 1 else Cause.NEVER
    return [Root(" and ".join(needed), cause, links)] if links else []


def _reach(problem: Problem, query: Query, task: Task, goal: list[int] | None = None) -> Reach:
    """It sees the forbidden actions too, so that it can name one."""
    whole, allowed = task, set(task.action_names)
    if query.forbid and query.exact_cost is None:  # which would number the facts differently
        unforbidden = replace(query, forbid=(), objective=Objective.NONE)
        whole = pose_unenforced(problem, unforbidden)[0].task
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


def _ranges(task: Task) -> list[Shortage]:
    """By variable."""
    return [
        Shortage(
            name, *(None if isinstance(end, float) else as_written(end * unit) for end in ends)
        )
        for (name, _, unit, _), ends in zip(task.numbers.variables, ranges_of(task), strict=True)
    ]


def _caps(task: Task, names: set[str]) -> list[Shortage]:
    """Of these variables, those that actions raise, but only so far."""
    starts = {name: as_written(start * unit) for name, start, unit, _ in task.numbers.variables}
    named = (each for each in (_ranges(task) if starts else ()) if each.fluent in names)
    return [each for each in named if each.most not in (None, starts[each.fluent])]


def _shortages(task: Task, question: Question, settings: Settings) -> Iterator[Shortage]:
    """The variables whose ranges rule out a goal; failing that, those that hold the actions up."""
    if not task.numbers.variables:
        return
    ranges, by_fact = _ranges(task), task.numbers.by_fact
    if never := _never(task).intersection(task.goal.tolist()):
        yield from (ranges[v] for v in sorted(by_fact[min(never) >> 1].polynomial.variables))
        return
    if task.features & (Feature.NONLINEAR | Feature.VARIABLE_COSTS):
        return  # preconditions also keep divisors from 0, and costs from falling
    needs = task.preconditions
    compared = [by_fact[fact] for fact in by_fact.keys() & set((needs.items >> 1).tolist())]
    read = sorted({variable for each in compared for variable in each.polynomial.variables})
    for variable in read[: tuning.SHORTAGES_TRIED]:
        facts = [each.fact for each in compared if variable in each.polynomial.variables]
        freed = replace(task, preconditions=needs.where(~np.isin(needs.items >> 1, facts)))
        if _tried(freed, question, settings).incumbent is not None:
            yield ranges[variable]


def _plan_test(task: Task, question: Question, settings: Settings) -> _PlanTest:
    met_together: list[set[int]] = []

    def has_plan(goals: list[int]) -> bool | None:
        if any(met.issuperset(goals) for met in met_together):
            return True
        aiming = _aiming_at(task, goals)
        gap = _tried(aiming.task, question, settings)
        if gap.incumbent is None:
            return False if gap.is_settled else None
        end = task.trajectory(aiming.plan_back(gap.incumbent.plan))[-1]
        met_together.append({*goals, *(goal for goal in task.goal.tolist() if holds([goal], end))})
        return True

    return has_plan
