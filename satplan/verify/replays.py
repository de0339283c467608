"""Checking many plans against the problem as written and the query as asked."""

from collections.abc import Sequence
from functools import cache, lru_cache

from satplan.errors import InternalError
from satplan.options import Query
from satplan.problem import Problem
from satplan.results import Cost
from satplan.transforms import Transformed


class Replays:
    def __init__(self, problem: Problem, query: Query, posed: Transformed) -> None:
        """Plans come in the numbers of the `posed` task."""
        self._query, self._posed = query, posed
        self._required = set(map(problem.resolve_action, query.require))
        self._forbidden = set(map(problem.resolve_action, query.forbid))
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
        if not (self._required.issubset(names) and self._forbidden.isdisjoint(names)):
            return "it lacks a required action or has a forbidden one"
        if query.no_revisit:
            states = [self._start()]
            for action in self._posed.plan_back(plan):
                states.append(self._successor(action, states[-1]))
            if len(set(states)) < len(states):
                return "it revisits a state"
        return None
