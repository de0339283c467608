"""The reference: textbook A* on the task as it was grounded, in plain Python.

It checks the solvers, so it uses no transformation, analysis or kernel, and reads the query itself.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from satplan.options import Objective, Query
from satplan.problem import Problem
from satplan.runtime.scheduler import Work
from satplan.task.polynomials import Number
from satplan.verify.reference_space import Move, ReferenceSpace, reference_space

_Node = tuple[int, int, Number]
"""A state, what the required actions and the constraints need to know of its history, and the cost
so far if that must be exact."""
_Graph = dict[_Node, list[tuple[Move, _Node]]]


class _Path(NamedTuple):
    """All that the future of a sequence of actions depends on, apart from its sums."""

    state: int
    history: int
    spent: Number
    length: int = 0
    """Only for an exact length."""
    visited: frozenset[int] = frozenset()
    """Only where revisits are banned and cutting out a loop could break a bound."""
    step: tuple[int, frozenset[int]] = (0, frozenset())
    """Only for parallel steps: the state in which the last one began, and its actions."""


class Reference:
    """`steps` advances the search. Once that has ended, `value` is the optimum in the task's units
    (0 without an objective), or None if there is no plan, and `length` is that plan's.

    Among endlessly many states it may never end."""

    def __init__(self, problem: Problem, query: Query, unordered: bool = False) -> None:
        """If `unordered`, `plans` need give only one order of each plan's actions."""
        self._merges = unordered and not query.no_revisit
        self.value: Number | None = None
        self.length = 0
        self.is_finished = False
        self._problem, self._query = problem.under(query), query
        self._longest = min(inf if k is None else k for k in (query.exactly, query.at_most))
        most, task = query.max_cost, self._problem.task
        self._dearest: Number | float = inf if most is None else task.cost_in_units(most)
        self._exact = None if query.exact_cost is None else task.cost_in_units(query.exact_cost)
        if self._exact is not None:
            self._dearest = min(self._dearest, self._exact)
        counts_cost = self._dearest < inf or query.objective is Objective.COST
        self._may_fall = task.numbers.cost_may_fall and counts_cost
        self._ceiling = inf if self._may_fall else self._dearest
        """No part of a plan costs more."""
        self.steps = self._search()

    def _search(self) -> Work[None]:
        query, space, may_fall = self._query, self._space(), self._may_fall
        needs_loops = query.exactly or query.require or self._problem.task.constraints or may_fall
        watches_states = query.no_revisit and (bool(needs_loops) or self._exact is not None)
        # Where costs fall, a later plan may be cheaper. Then all paths are tried, shortest first.
        is_ordered = not (may_fall and query.objective is Objective.COST)
        bounds_length, bounds_cost = self._longest < inf, self._dearest < inf or may_fall
        start = _Path(
            space.start, space.first_history, 0, 0, frozenset([space.start] * watches_states)
        )
        tickets, expanded = count(), defaultdict[_Path, list[tuple[int, Number]]](list)
        queue: list[tuple[Number | float, Number, int, int, Number, _Path]]
        queue = [(0, 0, next(tickets), 0, 0, start)]
        while queue:
            if space.is_slice_over():
                yield
            _, negative_value, _, length, cost, path = heappop(queue)
            # The estimates are consistent, so earlier paths to here had no higher value.
            sums = (length * bounds_length, cost * bounds_cost)
            if any(a <= sums[0] and b <= sums[1] for a, b in reversed(expanded[path])):
                continue
            expanded[path].append(sums)
            if self._is_plan(space, path[:3], length, cost):
                if self.value is None or cost < self.value:
                    self.value = 0 if query.objective is Objective.NONE else -negative_value
                    self.length = length
                if is_ordered or self._exact is not None:
                    break
            for move, (state, history, spent) in self._successors(space, path[:3]):
                left = max(space.moves_left(state), (query.exactly or 0) - length - 1)
                if left == inf or length + 1 + left > self._longest or state in path.visited:
                    continue
                if (least_cost := cost + move.cost + int(left) * space.cheapest) > self._ceiling:
                    continue
                visited = path.visited | {state} if watches_states else path.visited
                value: Number = length + 1
                step, estimate = path.step, value + int(left)
                if query.objective is Objective.COST:
                    value, estimate = cost + move.cost, least_cost if is_ordered else value
                elif query.objective is Objective.STEPS:
                    joins = space.may_join(move.action, *step)
                    began, actions = step if joins else (path.state, frozenset())
                    step = began, actions | {move.action}
                    value = estimate = -negative_value + (not joins)
                exact_length = length + 1 if query.exactly else 0
                longer = _Path(state, history, spent, exact_length, visited, step)
                entry = (estimate, -value, next(tickets), length + 1, cost + move.cost, longer)
                heappush(queue, entry)
        self.is_finished = True

    def plans(self) -> Iterator[tuple[int, ...] | None]:
        """Every plan within the bounds, shortest first. Nones come in between, as pauses.

        Since numbers may give endlessly many states, these are explored to doubling depths.
        """
        space, listed = self._space(), -1.0
        horizon = 1 if self._problem.task.numbers else inf
        while listed < self._longest:
            moves, is_whole = yield from self._explore(space, horizon)
            longest = self._longest if is_whole else horizon
            for plan in self._plans_in(space, moves, longest):
                yield plan if plan is not None and len(plan) > listed else None
            listed, horizon = longest, 2 * horizon

    def _explore(
        self, space: ReferenceSpace, horizon: float
    ) -> Generator[None, None, tuple[_Graph, bool]]:
        """The moves of the plans of up to this length, and whether longer plans have no others."""
        moves: _Graph = {}
        least: dict[_Node, tuple[int, Number]] = {(space.start, space.first_history, 0): (0, 0)}
        pending, is_whole = deque(least), True
        while pending:
            node = pending.popleft()
            depth, cost = least[node]
            moves.setdefault(node, [])
            left = space.moves_left(node[0])
            if left < inf and depth + max(left, 1) <= self._longest and cost <= self._ceiling:
                if depth >= horizon:
                    is_whole = False
                elif not moves[node]:
                    moves[node] = self._successors(space, node)
            for move, target in moves[node]:
                spent = cost + move.cost if self._ceiling < inf else 0
                known = least.get(target, (depth + 2, spent))
                if (better := (min(known[0], depth + 1), min(known[1], spent))) != known:
                    least[target] = better
                    pending.append(target)
            if space.is_slice_over():
                yield None
        return moves, is_whole

    def _plans_in(
        self, space: ReferenceSpace, moves: _Graph, longest: float
    ) -> Iterator[tuple[int, ...] | None]:
        entering = defaultdict(list)
        for node, leaving in moves.items():
            for move, target in leaving:
                entering[target].append((move, node))

        ends = [node for node in moves if self._is_end(space, node)]

        def to_goal(by_cost: bool) -> dict[_Node, Number]:
            distances: dict[_Node, Number] = {}
            queue: list[tuple[Number, _Node]] = sorted((0, node) for node in ends)
            while queue:
                distance, node = heappop(queue)
                if node not in distances:
                    distances[node] = distance
                    for move, source in entering[node]:
                        heappush(queue, (distance + (move.cost if by_cost else 1), source))
            return distances

        moves_left, cost_left = to_goal(by_cost=False), to_goal(by_cost=True)
        no_revisit = self._query.no_revisit
        paths: deque[tuple[tuple[int, ...], Number, _Node, frozenset[int]]]
        paths = deque([((), 0, (space.start, space.first_history, 0), frozenset([space.start]))])
        merged: set[tuple[_Node, Number, tuple[int, ...]]] = set()
        while paths:
            plan, cost, node, visited = paths.popleft()
            if self._merges:
                if (key := (node, cost, tuple(sorted(plan)))) in merged:
                    continue
                merged.add(key)
            if node not in moves_left or len(plan) + moves_left[node] > longest:
                continue
            if cost + cost_left[node] > self._ceiling:
                continue
            yield plan if self._is_plan(space, node, len(plan), cost) else None
            for move, target in moves[node]:
                if not (no_revisit and target[0] in visited):
                    seen = visited | {target[0]} if no_revisit else visited
                    paths.append(((*plan, move.action), cost + move.cost, target, seen))

    def _is_plan(self, space: ReferenceSpace, end: _Node, length: int, cost: Number) -> bool:
        is_long_enough = length >= (self._query.exactly or 0)
        return self._is_end(space, end) and is_long_enough and cost <= self._dearest

    def _is_end(self, space: ReferenceSpace, node: _Node) -> bool:
        return space.is_goal(*node[:2]) and node[2] == (self._exact or 0)

    def _successors(self, space: ReferenceSpace, node: _Node) -> list[tuple[Move, _Node]]:
        return [
            (move, (state, history, 0 if self._exact is None else node[2] + move.cost))
            for move, state, history in space.successors(*node[:2])
        ]

    def _space(self) -> ReferenceSpace:
        named = map(self._problem.patterns, (self._query.require, self._query.forbid))
        return reference_space(self._problem.task, *named)
