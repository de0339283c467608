"""Checking a claim about all plans, such as a count: the other engine enumerates the plans anew.

After a solver that is the reference. After search it is SAT, on the checker's form of the task and
with invariants that the checker has proved.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import MAX_PREC, Context, Decimal
from itertools import accumulate
from math import inf

from satplan import tuning
from satplan.errors import InternalError
from satplan.options import Engine, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, Result, Status, without_plan
from satplan.runtime.scheduler import Work, finish, within
from satplan.task import Task
from satplan.verify.cross_check import CrossChecker
from satplan.verify.reference import Reference

_Judge = Callable[[Task, Iterator[Sequence[int] | None]], Work[bool]]
"""Goes through the other engine's plans. Raises `InternalError` if they do not fit the answer."""


def check_count(
    problem: Problem, query: Query, count: int | None, engine: Engine, settings: Settings
) -> str | None:
    """The method that agrees, if one finished. A count of None is infinite."""

    def judge(task: Task, plans: Iterator[Sequence[int] | None]) -> Work[bool]:
        found: float = 0
        for plan in plans:
            if plan is not None:
                found += inf if _can_be_pumped(task, query, plan) else 1
            if found == inf or (count is not None and found > count):
                break
            yield
        if found != (inf if count is None else count):
            ours = "infinitely many" if count is None else count
            raise InternalError(f"the engines disagree: {ours} plans were counted, {found} listed")
        return True

    if count == 0:
        return _check_answer(problem, Result(without_plan(query), query=query), engine, settings)
    return _check_plans(problem, query, count or 0, judge, engine, settings)


def check_usage(
    problem: Problem,
    query: Query,
    always: set[str],
    used: set[str],
    engine: Engine,
    settings: Settings,
) -> str | None:
    """Of the actions in every plan, and those in any. Only finitely many can confirm them."""

    def judge(task: Task, plans: Iterator[Sequence[int] | None]) -> Work[bool]:
        in_all, in_any = set(task.action_names), set[str]()
        for plan in plans:
            if plan is not None:
                names = {task.action_names[action] for action in plan}
                in_all, in_any = in_all & names, in_any | names
                if not always <= names <= used:
                    break
            yield
        if (in_all, in_any) != (always, used):
            raise InternalError("the engines disagree on which actions the plans have")
        return True

    return _check_plans(problem, query, 0, judge, engine, settings)


class ListingCheck:
    """A listing claims to hold every plan that is better than its last or, if complete, all."""

    def __init__(self, problem: Problem, query: Query, unordered: bool, settings: Settings) -> None:
        self._problem, self._query, self._settings = problem, query, settings
        self._unordered = unordered
        self._listed: list[tuple[list[str], Cost]] = []

    def note(self, plan: list[str], cost: Cost) -> None:
        self._listed.append((plan, cost))
        if len(self._listed) > tuning.CHECKED_PLANS and not self._settings.cross_check:
            del self._listed[tuning.CHECKED_PLANS : -1]  # the last still tells whether all are best

    def run(self, engine: Engine, is_complete: bool) -> str | None:
        """The method that agrees, if one finished."""
        problem, query, settings, listed = self._problem, self._query, self._settings, self._listed
        if not listed:
            return check_count(problem, query, 0, engine, settings)
        if query.objective is Objective.STEPS:
            return None  # no bound speaks of steps
        by_cost = query.objective is Objective.COST
        values = [cost if by_cost else len(plan) for plan, cost in listed]
        if not is_complete and values[0] == values[-1]:
            plan, cost = listed[0]
            best = Result(Status.OPTIMAL, plan, cost, len(plan), query=query)
            return _check_answer(problem, best, engine, settings)
        if not is_complete and by_cost:
            unit = Decimal(1).scaleb(-problem.task.cost_decimals)
            query = replace(query, max_cost=Context(prec=MAX_PREC).subtract(values[-1], unit))
        elif not is_complete:
            query = replace(query, at_most=len(listed[-1][0]) - 1)
        order = sorted if self._unordered else list
        keys = {tuple(order(plan)) for plan, _ in listed}

        def judge(task: Task, plans: Iterator[Sequence[int] | None]) -> Work[bool]:
            for plan in plans:
                names = [task.action_names[action] for action in plan or ()]
                if plan is not None and tuple(order(names)) not in keys:
                    missing = " ".join(names) or "the empty plan"
                    raise InternalError(f"the engines disagree: the listing lacks {missing}")
                yield
            return True

        return _check_plans(problem, query, len(listed), judge, engine, settings)


def _check_answer(
    problem: Problem, result: Result, engine: Engine, settings: Settings
) -> str | None:
    checker = CrossChecker(problem, result.query, settings)
    checker.start()
    return checker.check(replace(result, engine=engine.value))


def _check_plans(
    problem: Problem, query: Query, expected: int, judge: _Judge, engine: Engine, settings: Settings
) -> str | None:
    is_small = (
        expected <= tuning.CHECKED_PLANS and problem.task.num_actions <= tuning.LISTED_ACTIONS
    )
    if not (is_small or settings.cross_check):
        return None
    if engine is Engine.ASTAR:
        method, work = Engine.SAT, judge(*_models(problem, query))
    else:
        method, work = Engine.ASTAR, judge(problem.task, Reference(problem, query).plans())
    agrees = finish(within(inf if settings.cross_check else tuning.LISTING_CHECK_SECONDS, work))
    return method.value if agrees else None


def _models(problem: Problem, query: Query) -> tuple[Task, Iterator[Sequence[int] | None]]:
    from satplan.enumeration.models import enumerate_models
    from satplan.task.question import Question
    from satplan.verify.checker.audit import Audit, Rejected
    from satplan.verify.checker.claim import Claim, pose_claim
    from satplan.verify.provers.obligation import Obligation

    task, bounds = pose_claim(problem, Claim(Status.NO_PLAN, query))
    obligation = Obligation(task, bounds)
    try:
        obligation.invariants.verify(Audit())
    except Rejected as error:
        raise InternalError(f"the answer cannot be checked: {error}") from None
    question = Question(bounds.min_length, bounds.max_length, bounds.max_cost, bounds.no_revisit)
    models = enumerate_models(obligation.structure, question, Engine.SAT)
    return task, (found if isinstance(found, tuple) else None for found in models)


def _can_be_pumped(task: Task, query: Query, plan: Sequence[int]) -> bool:
    """Whether the plan has a loop that no bound keeps it from repeating."""
    if query.exactly is not None or query.at_most is not None or query.no_revisit:
        return False
    is_free = query.max_cost is None
    spent = accumulate((0 if is_free else int(task.costs[action]) for action in plan), initial=0)
    return len(set(zip(task.trajectory(plan), spent, strict=True))) <= len(plan)
