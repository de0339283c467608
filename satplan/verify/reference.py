"""The reference: textbook A* on the task as it was grounded, in plain Python.

It checks the solvers, so it uses no transformation, analysis or kernel, and reads the query itself.
A state is an integer with one bit for each true fact.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from decimal import Decimal
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from satplan.options import Objective, Query
from satplan.problem import Problem
from satplan.runtime.scheduler import Work
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_WORK_PER_SLICE = 100_000
"""Tests of a condition, which take some five milliseconds together."""
_WORK_PER_SUCCESSOR = 40
"""What a successor takes, in those tests."""


class _Test(NamedTuple):
    """Holds where `state & read == true`."""

    read: int
    true: int

    @staticmethod
    def of(literals: Iterable[int]) -> "_Test":
        sides = [0, 0]
        for lit in literals:
            sides[lit & 1] |= 1 << (lit >> 1)
        true, false = sides
        return _Test(true | false, -1 if true & false else true)


class _Move(NamedTuple):
    action: int
    cost: int
    effects: list[tuple[_Test, _Test]]
    """Each is a condition, and the literals that it sets."""
    duty: int
    """The bit of this action among the required ones, if it is one."""


class _Path(NamedTuple):
    """All that the future of a sequence of actions depends on, apart from its sums."""

    state: int
    duties: int
    length: int = 0
    """Only for an exact length."""
    visited: frozenset[int] = frozenset()
    """Only where revisits are banned and cutting out a loop could break a bound."""
    step: tuple[int, frozenset[int]] = (0, frozenset())
    """Only for parallel steps: the state in which the last one began, and its actions."""


class Reference:
    """`steps` advances the search. Once that has ended, `value` is the optimum in the task's units
    (0 without an objective), or None if there is no plan, and `length` is that plan's."""

    def __init__(self, problem: Problem, query: Query) -> None:
        self.value: int | None = None
        self.length = 0
        self.is_finished = False
        self._problem, self._query = problem, query
        self._longest = min(inf if k is None else k for k in (query.exactly, query.at_most))
        self._dearest = inf if query.max_cost is None else _in_units(query.max_cost, problem.task)
        self.steps = self._search()

    def _search(self) -> Work[None]:
        query, space = self._query, _Space(self._problem.task, *self._named_actions())
        watches_states = query.no_revisit and bool(query.exactly or query.require)
        start = _Path(space.start, 0, visited=frozenset([space.start] * watches_states))
        tickets, expanded = count(), defaultdict[_Path, list[tuple[float, float]]](list)
        queue = [(0, 0, next(tickets), 0, 0, start)]
        while queue:
            if space.is_slice_over():
                yield
            _, negative_value, _, length, cost, path = heappop(queue)
            # The estimates are consistent, so earlier paths to here had no higher value.
            sums = (length * (self._longest < inf), cost * (self._dearest < inf))
            if any(a <= sums[0] and b <= sums[1] for a, b in expanded[path]):
                continue
            expanded[path].append(sums)
            if space.is_goal(path.state, path.duties) and length >= (query.exactly or 0):
                self.value = 0 if query.objective is Objective.NONE else -negative_value
                self.length = length
                break
            for move, state in space.successors(path.state):
                left = max(space.moves_left(state), (query.exactly or 0) - length - 1)
                least_cost = cost + move.cost + left * space.cheapest
                if length + 1 + left > self._longest or least_cost > self._dearest:
                    continue
                if state in path.visited:
                    continue
                visited = path.visited | {state} if watches_states else path.visited
                step, value, estimate = path.step, length + 1, length + 1 + left
                if query.objective is Objective.COST:
                    value, estimate = cost + move.cost, least_cost
                elif query.objective is Objective.STEPS:
                    joins = space.may_join(move.action, *step)
                    began, actions = step if joins else (path.state, frozenset())
                    step = began, actions | {move.action}
                    value = estimate = -negative_value + (not joins)
                exact_length = length + 1 if query.exactly else 0
                longer = _Path(state, path.duties | move.duty, exact_length, visited, step)
                entry = (estimate, -value, next(tickets), length + 1, cost + move.cost, longer)
                heappush(queue, entry)
        self.is_finished = True

    def plans(self) -> Iterator[tuple[int, ...] | None]:
        """Every plan within the bounds, shortest first. Nones come in between, as pauses."""
        query, space = self._query, _Space(self._problem.task, *self._named_actions())
        start = (space.start, 0)
        moves: dict[tuple[int, int], list[tuple[_Move, tuple[int, int]]]] = {}
        depth, pending = {start: 0}, deque([start])
        while pending:
            state, duties = node = pending.popleft()
            following = space.successors(state) if depth[node] < self._longest else []
            moves[node] = [(move, (after, duties | move.duty)) for move, after in following]
            for _, target in moves[node]:
                if target not in depth:
                    depth[target] = depth[node] + 1
                    pending.append(target)
            if space.is_slice_over():
                yield None

        entering = defaultdict(list)
        for node, leaving in moves.items():
            for move, target in leaving:
                entering[target].append((move, node))

        def to_goal(by_cost: bool) -> dict[tuple[int, int], int]:
            distances: dict[tuple[int, int], int] = {}
            queue = sorted((0, node) for node in moves if space.is_goal(*node))
            while queue:
                distance, node = heappop(queue)
                if node not in distances:
                    distances[node] = distance
                    for move, source in entering[node]:
                        heappush(queue, (distance + (move.cost if by_cost else 1), source))
            return distances

        moves_left, cost_left = to_goal(by_cost=False), to_goal(by_cost=True)
        paths = deque([(tuple[int, ...](), 0, start, frozenset([space.start]))])
        while paths:
            plan, cost, node, visited = paths.popleft()
            if node not in moves_left or len(plan) + moves_left[node] > self._longest:
                continue
            if cost + cost_left[node] > self._dearest:
                continue
            is_plan = space.is_goal(*node) and len(plan) >= (query.exactly or 0)
            yield plan if is_plan else None
            for move, target in moves[node]:
                if not (query.no_revisit and target[0] in visited):
                    seen = visited | {target[0]} if query.no_revisit else visited
                    paths.append(((*plan, move.action), cost + move.cost, target, seen))

    def _named_actions(self) -> tuple[list[str], set[str]]:
        resolve = self._problem.resolve_action
        return sorted(set(map(resolve, self._query.require))), set(map(resolve, self._query.forbid))


def _in_units(cost: Decimal, task: Task) -> int:
    return task.cost_in_units(cost) // 1


class _Space:
    @supports(CLASSICAL)
    def __init__(self, task: Task, required: list[str], forbidden: set[str]) -> None:
        self._task, self._work = task, 0
        self._fluents, self._all_duties = 2**task.num_fluents - 1, 2 ** len(required) - 1
        self._goal = _Test.of(task.goal.tolist())
        self._strata: dict[int, list[tuple[int, _Test]]] = defaultdict(list)
        heads, bodies, strata = task.rules
        for head, body, level in zip(heads.tolist(), bodies.lists(), strata.tolist(), strict=True):
            self._strata[level].append((1 << head, _Test.of(body)))
        self.start = self._derive(sum(1 << fact for fact in task.initial.nonzero()[0].tolist()))

        effects = [[(_Test(0, 0), _Test.of(row))] for row in task.effects.lists()]
        owners, conditions, literals = task.conditional
        for action, condition, lit in zip(owners, conditions.lists(), literals, strict=True):
            effects[action].append((_Test.of(condition), _Test.of([int(lit)])))
        names = task.action_names if required or forbidden else [""] * task.num_actions
        duties = {name: 1 << index for index, name in enumerate(required)}
        self._preconditions = list(map(_Test.of, task.preconditions.lists()))
        self._moves = [
            (
                *self._preconditions[action],
                _Move(action, cost, effects[action], duties.get(name, 0)),
            )
            for action, (name, cost) in enumerate(zip(names, task.costs.tolist(), strict=True))
            if name not in forbidden
        ]
        self.cheapest = int(min(task.costs.tolist(), default=0))
        self._counted_goals = goals = self._goal.read & self._fluents if self._goal.true >= 0 else 0
        touched = (sum((e.read & goals).bit_count() for _, e in each) for each in effects)
        self._most_goals_at_once = max([1, *touched])
        self._footprints: list[tuple[set[int], set[int]]] = []

    def is_slice_over(self) -> bool:
        self._work += _WORK_PER_SUCCESSOR // 4
        slices, self._work = divmod(self._work, _WORK_PER_SLICE)
        return slices > 0

    def is_goal(self, state: int, duties: int) -> bool:
        return state & self._goal.read == self._goal.true and duties == self._all_duties

    def moves_left(self, state: int) -> int:
        """At least the unmet goals, over the most that one action can change."""
        unmet = ((state ^ self._goal.true) & self._counted_goals).bit_count()
        return -(-unmet // self._most_goals_at_once)

    def successors(self, state: int) -> list[tuple[_Move, int]]:
        self._work += len(self._moves)
        following = []
        for move in [move for read, true, move in self._moves if state & read == true]:
            changed = added = 0
            for condition, effect in move.effects:
                if state & condition.read == condition.true:
                    changed, added = changed | effect.read, added | effect.true
            following.append((move, self._derive(state & self._fluents & ~changed | added)))
            self._work += _WORK_PER_SUCCESSOR + 2 * len(move.effects)
        return following

    def may_join(self, action: int, began: int, step: frozenset[int]) -> bool:
        """The rule is the certificate checker's, which shares nothing with the planner either."""
        if not self._footprints:
            from satplan.verify.checker.steps import footprints

            self._footprints = list(footprints(self._task, range(self._task.num_actions)))
        (read, true), (undoes, keeps) = self._preconditions[action], self._footprints[action]
        others = [self._footprints[other] for other in step]
        self._work += _WORK_PER_SUCCESSOR * len(step)
        interferes = any(undoes & kept or keeps & undone for undone, kept in others)
        return bool(step) and action not in step and began & read == true and not interferes

    def _derive(self, state: int) -> int:
        for rules in self._strata.values():
            before = None
            while state != before:
                before = state
                self._work += 2 * len(rules)
                for head, (read, true) in rules:
                    if state & read == true:
                        state |= head
        return state
