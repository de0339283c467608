"""Checking a set of plans: each one is replayed, and the other engine enumerates the set anew.

After a solver that is the reference. After search it is SAT, on the checker's form of the task and
with invariants that the checker has proved. With numbers or a metric, it is always the reference.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from math import inf
from typing import Any

from satplan import tuning
from satplan.errors import InternalError
from satplan.model.patterns import names_test
from satplan.options import Engine, Objective, Query, Settings
from satplan.problem import Problem
from satplan.results import Cost, Result, Status, without_plan
from satplan.runtime.clock import process_time
from satplan.task import State, Task
from satplan.task.constraints import is_met
from satplan.task.question import Question
from satplan.task.ranges import End
from satplan.transforms import Transformed
from satplan.verify.cross_check import CrossChecker
from satplan.verify.reference import Reference

_Judge = Callable[[Task, Iterator[Sequence[int]]], None]
"""Goes through the other engine's plans. Raises `InternalError` if they do not fit the answer."""


class Replays:
    def __init__(self, problem: Problem, query: Query, posed: Transformed) -> None:
        """Plans come in the numbers of the `posed` task."""
        self._query, self._posed, problem = query, posed, problem.under(query)
        self._is_as_named = names_test(*map(problem.patterns, (query.require, query.forbid)))
        self._replayer = cache(problem.replayer)
        self._start = cache(problem.task.initial_state)
        self._successor = lru_cache(100_000)(problem.task.successor)

    def check(self, plan: Sequence[int], names: list[str], cost: Cost) -> None:
        """Raise `InternalError` unless this is a plan within the bounds, at this cost."""
        fault: str | None
        if (replayed := self._replayer()(names)) == cost:
            fault = self.broken_bound(plan, names, cost)
        else:
            fault = "it is invalid" if replayed is None else f"it costs {replayed}, not {cost}"
        if fault:
            raise InternalError(f"a listed plan fails replay: {fault}: {' '.join(names)}")

    def broken_bound(self, plan: Sequence[int], names: list[str], cost: Cost) -> str | None:
        """Why a legal plan is not one that the query asks about, if it is not."""
        query = self._query
        is_too_long = query.at_most is not None and len(plan) > query.at_most
        if is_too_long or query.exactly not in (None, len(plan)):
            return "its length is out of bounds"
        if query.max_cost is not None and cost > query.max_cost:
            return "it costs too much"
        if query.exact_cost not in (None, cost):
            return "it does not cost exactly what was asked"
        if not self._is_as_named(names):
            return "it lacks a required action or has a forbidden one"
        if query.no_revisit:
            states = [self._start()]
            for action in self._posed.plan_back(plan):
                states.append(self._successor(action, states[-1]))
            if len(set(states)) < len(states):
                return "it revisits a state"
        return None


@dataclass(frozen=True)
class PlanSetCheck:
    """Of an answer that `engine` gave. Each check returns the method that agrees, if one ended."""

    problem: Problem
    """Under the query's conditions."""
    query: Query
    engine: Engine
    settings: Settings
    metric: Cost | None = None
    """Under `maximize`: only the plans that reach this are asked about."""
    listed: list[tuple[list[str], Cost]] = field(default_factory=list)

    def count(self, count: int | None) -> str | None:
        """A count of None is infinite."""
        counts_cost = (self.query.max_cost, self.query.exact_cost, self.metric) != (None,) * 3

        def judge(task: Task, plans: Iterator[Sequence[int]]) -> None:
            found: float = 0
            multisets, orders = set(), []
            for plan in plans:
                if self.settings.unordered:
                    multisets.add(tuple(sorted(plan)))
                    orders.append([task.action_names[action] for action in plan])
                found = len(multisets) or found + 1
                found += inf if _can_be_pumped(task, self.query, plan, counts_cost) else 0
                if found == inf or (count is not None and found > count):
                    break
            else:
                found = _count_up_to_swaps(self.problem.task, orders) or found
            if found != (inf if count is None else count):
                ours = f"{'infinitely many' if count is None else count} plans were counted"
                raise InternalError(f"the engines disagree: {ours}, {found} listed")

        if count == 0:
            return self._answer(Result(without_plan(self.query), query=self.query))
        return self._plans(self.query, count or 0, judge, needs_orders=count is not None)

    def usage(self, always: set[str], used: set[str]) -> str | None:
        """Of the actions in every plan, and those in any. Only finitely many can confirm them."""

        def judge(task: Task, plans: Iterator[Sequence[int]]) -> None:
            in_all, in_any = set(task.action_names), set[str]()
            for plan in plans:
                names = {task.action_names[action] for action in plan}
                in_all, in_any = in_all & names, in_any | names
                if not always <= names <= used:
                    break
            if (in_all, in_any) != (always, used):
                raise InternalError("the engines disagree on which actions the plans have")

        return self._plans(self.query, 0, judge)

    def note(self, plan: list[str], cost: Cost) -> None:
        self.listed.append((plan, cost))
        if len(self.listed) > tuning.CHECKED_PLANS and not self.settings.cross_check:
            del self.listed[tuning.CHECKED_PLANS : -1]  # the last still tells whether all are best

    def listing(self, is_complete: bool) -> str | None:
        """The plans noted hold every plan that is better than the last or, if complete, all."""
        query, listed = self.query, self.listed
        if not listed:
            return self.count(0)
        if query.objective is Objective.STEPS:
            return None  # no bound speaks of steps
        by_cost = query.objective is Objective.COST
        values = [cost if by_cost else len(plan) for plan, cost in listed]
        if not is_complete and values[0] == values[-1]:
            plan, cost = listed[0]
            return self._answer(Result(Status.OPTIMAL, plan, cost, len(plan), query=query))
        whole = self.problem.task
        last: End = inf
        if not is_complete and by_cost:
            last = units = whole.cost_in_units(values[-1])
            if whole.metric.factor > 0:
                dearest: Any = whole.written_cost(units - (not whole.numbers))
                query = replace(query, max_cost=dearest)
        elif not is_complete:
            query = replace(query, at_most=len(listed[-1][0]) - 1)
        order = sorted if self.settings.unordered else list
        keys = {tuple(order(plan)) for plan, _ in listed}

        def judge(task: Task, plans: Iterator[Sequence[int]]) -> None:
            for plan in plans:
                names = [task.action_names[action] for action in plan]
                if tuple(order(names)) not in keys and task.plan_cost(plan) < last:
                    missing = " ".join(names) or "the empty plan"
                    raise InternalError(f"the engines disagree: the listing lacks {missing}")

        return self._plans(query, len(listed), judge)

    def _answer(self, result: Result) -> str | None:
        checker = CrossChecker(self.problem, self.query, self.settings)
        checker.start()
        return checker.check(replace(result, engine=self.engine.value))

    def _plans(
        self, query: Query, expected: int, judge: _Judge, needs_orders: bool = False
    ) -> str | None:
        task, must_finish = self.problem.task, self.settings.cross_check
        is_small = expected <= tuning.CHECKED_PLANS and task.num_actions <= tuning.LISTED_ACTIONS
        if not (is_small or must_finish):
            return None
        unordered = self.settings.unordered and not needs_orders
        if self.engine is Engine.ASTAR and not (task.numbers or task.metric):
            method, (task, plans) = Engine.SAT, _models(self.problem, query, unordered)
        else:
            method, plans = Engine.ASTAR, Reference(self.problem, query, unordered).plans()
        found = _within(inf if must_finish else tuning.LISTING_CHECK_SECONDS, plans)
        if (least := self.metric) is not None:
            found = (plan for plan in found if task.written_cost(task.plan_cost(plan)) >= least)
        try:
            judge(task, found)
        except TimeoutError:
            return None
        return method.value


def _within(seconds: float, found: Iterator[object]) -> Iterator[Sequence[int]]:
    """The plans among an engine's signs of life, for this much processor time."""
    deadline = process_time() + seconds
    for each in found:
        if isinstance(each, Sequence):
            yield each
        if process_time() >= deadline:
            raise TimeoutError


def _models(problem: Problem, query: Query, unordered: bool) -> tuple[Task, Iterator[object]]:
    from satplan.enumeration.models import enumerate_models
    from satplan.verify.checker.audit import Audit, Rejected
    from satplan.verify.checker.claim import Claim
    from satplan.verify.checker.invariants import Invariants
    from satplan.verify.checker.posing import pose_claim
    from satplan.verify.provers import Obligation

    task, bounds = pose_claim(problem, Claim(Status.NO_PLAN, query))
    obligation = Obligation(task, bounds)
    try:
        Invariants(task).with_proved(obligation.unproved, Audit())
    except Rejected as error:
        raise InternalError(f"the answer cannot be checked: {error}") from None
    question = Question(bounds.min_length, bounds.max_length, bounds.max_cost, bounds.no_revisit)
    return task, enumerate_models(obligation.structure, question, Engine.SAT, unordered)


def _count_up_to_swaps(task: Task, plans: list[list[str]]) -> int:
    """The components of the graph that joins two plans if they swap neighbours that commute."""
    numbers = {name: action for action, name in enumerate(task.action_names)}
    unseen = {tuple(numbers[name] for name in plan) for plan in plans}
    successor, count = cache(task.successor), 0

    @cache
    def outcome(state: State, first: int, second: int) -> object:
        between = successor(first, state)
        cost = task.step_cost(first, state) + task.step_cost(second, between)
        return successor(second, between), cost

    while unseen:
        component, start, count = [unseen.pop()], task.initial_state(), count + 1
        for plan in component:
            state = start
            for place, (a, b) in enumerate(pairwise(plan)):
                swapped = (*plan[:place], b, a, *plan[place + 2 :])
                if swapped in unseen and outcome(state, a, b) == outcome(state, b, a):
                    unseen.remove(swapped)
                    component.append(swapped)
                state = successor(a, state)
    return count


def _can_be_pumped(task: Task, query: Query, plan: Sequence[int], counts_cost: bool) -> bool:
    """Whether the plan has a loop that no bound or constraint keeps it from repeating."""
    if query.exactly is not None or query.at_most is not None or query.no_revisit:
        return False
    states = task.trajectory(plan)
    costs = map(task.step_cost, plan, states) if counts_cost else [0] * len(plan)
    once = [each.condition for each in task.constraints if each.kind == "at-most-once"]
    flips = (any(is_met(c, a) != is_met(c, b) for c in once) for a, b in pairwise(states))
    sums = accumulate(costs, initial=0), accumulate(flips, initial=0)
    return len(set(zip(states, *sums, strict=True))) <= len(plan)
