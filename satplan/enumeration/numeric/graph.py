"""A graph whose paths from node 0 to a goal node are plans, with exact weights on its edges."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from satplan import tuning
from satplan.task.polynomials import Number
from satplan.task.ranges import End

BY_LENGTH, BY_COST, BY_STEPS = range(3)
Sums = tuple[Number, ...]
"""Length, cost and parallel steps."""


class Arc(NamedTuple):
    action: int
    target: int
    sums: Sums


class PathBounds(NamedTuple):
    most: tuple[End, ...] = (inf, inf, inf)
    """For each of the sums."""
    min_length: int = 0
    no_revisit: bool = False


class _Head(NamedTuple):
    """Where a path ends, and as much of its past as the bounds ask about."""

    node: int = 0
    sums: Sums = (0, 0, 0)
    left: frozenset[int] = frozenset()
    """The places before this one."""


@dataclass(frozen=True, eq=False)
class ExactGraph:
    """Its plans are the paths within its bounds."""

    arcs: list[list[Arc]]
    goals: set[int]
    places: list[int]
    """By node: what must not occur twice in a plan without revisits."""
    bounds: PathBounds
    is_complete: bool
    """Whether it holds every plan asked about."""

    def to_goal(self, measure: int, without: int = -1) -> dict[int, tuple[End, int]]:
        """By node that leads to a goal: a lower bound on the sum, and the length of that route.

        With negative weights, nodes are taken in the order of Bellman and Ford.
        """
        entering = defaultdict[int, list[tuple[int, Number]]](list)
        for source, arcs in enumerate(self.arcs):
            for action, target, sums in arcs:
                entering[target] += [(source, sums[measure])] * (action != without)
        falls = any(weight < 0 for each in entering.values() for _, weight in each)
        best: dict[int, tuple[End, int]] = dict.fromkeys(self.goals, (0, 0))
        queue: list[tuple[Number, Number, int, int]] = [(0, 0, 0, g) for g in sorted(self.goals)]
        while queue:
            _, total, hops, node = heappop(queue)
            if falls and hops >= self.bounds.most[BY_LENGTH]:
                break
            if hops >= len(self.arcs):  # a cycle of negative weight
                return dict.fromkeys(best, (-inf, 0))
            for source, weight in entering[node] if falls or best[node] == (total, hops) else ():
                if (route := (total + weight, hops + 1)) < best.get(source, (inf, 0)):
                    best[source] = route
                    heappush(queue, (route[falls], *route, source))
        return best

    @cached_property
    def _room(self) -> dict[int, list[End]]:
        """By node that leads to a goal: the highest sums at which one may still be in reach."""
        room = {node: list(self.bounds.most) for node in self.to_goal(BY_LENGTH)}
        for measure, most in enumerate(self.bounds.most):
            rest = self.to_goal(measure) if most < inf else {}
            for node in room if rest else ():
                room[node][measure] = most - rest[node][0] if node in rest else -inf
        return room

    @cached_property
    def _may_revisit(self) -> bool:
        order, places = TopologicalSorter[int](), self.places
        for node in self._room if self.bounds.no_revisit else ():
            order.add(places[node], *(places[arc.target] for arc in self.arcs[node]))
        return _sorted(order) is None

    def _moves(self, head: _Head) -> Iterator[tuple[Arc, _Head]]:
        left = head.left | {self.places[head.node]} if self._may_revisit else head.left
        for arc in self.arcs[head.node]:
            if (room := self._room.get(arc.target)) and self.places[arc.target] not in left:
                parts = zip(head.sums, arc.sums, self.bounds.most, strict=True)
                sums = tuple(old + new if most < inf else 0 for old, new, most in parts)
                if all(total <= most for total, most in zip(sums, room, strict=True)):
                    yield arc, _Head(arc.target, sums, left)

    def _is_plan(self, head: _Head) -> bool:
        is_long = head.sums[BY_LENGTH] >= self.bounds.min_length
        is_cheap = head.sums[BY_COST] <= self.bounds.most[BY_COST]
        return head.node in self.goals and is_long and is_cheap

    def unfolded(self, most_nodes: End) -> "ExactGraph":
        """The graph that needs no bounds, or as much of it as has about this many nodes."""
        heads, number, size = [_Head()], {_Head(): 0}, 0
        arcs: list[list[Arc]] = []
        for head in heads:
            arcs.append([])
            size += 1 + len(head.left) // 16
            for (action, _, sums), after in self._moves(head) if size <= most_nodes else ():
                if (target := number.setdefault(after, len(heads))) == len(heads):
                    heads.append(after)
                arcs[-1].append(Arc(action, target, sums))
        goals = {node for node, head in enumerate(heads) if self._is_plan(head)}
        places = [self.places[head.node] for head in heads]
        graph = ExactGraph(arcs, goals, places, PathBounds(), False)
        live = graph.to_goal(BY_LENGTH)
        arcs = [[arc for arc in each if arc.target in live] for each in arcs]
        return replace(graph, arcs=arcs, is_complete=self.is_complete and size <= most_nodes)

    def count_paths(self) -> int | None:
        """Of an unfolded graph. None if they are infinitely many."""
        targets = {node: [arc.target for arc in arcs] for node, arcs in enumerate(self.arcs)}
        if (order := _sorted(TopologicalSorter(targets))) is None:
            return None
        paths, total = {0: 1}, 0
        for node in reversed(order):
            here = paths.pop(node, 0)
            total += here * (node in self.goals)
            for target in targets[node]:
                paths[target] = paths.get(target, 0) + here
        return total

    def ranked(
        self, measure: int, most: End = inf, merges_reorderings: bool = False
    ) -> Iterator[tuple[int, ...] | None]:
        """The plans whose sum is at most `most`, the lightest first. None marks a slow spell.

        This is A* over paths. Ties go to the shortest plan, so free cycles never hold it up.
        """
        graph, longest = self, self.bounds.most[BY_LENGTH]
        falls = any(arc.sums[measure] < 0 for arcs in self.arcs for arc in arcs)
        if self.bounds.min_length or falls or (measure and longest <= tuning.UNFOLDED_LENGTH):
            lengths = PathBounds((longest, inf, inf), self.bounds.min_length)
            graph = replace(replace(self, bounds=lengths).unfolded(inf), bounds=self.bounds)
        rest, tickets, pops = graph.to_goal(measure), count(), count(1)
        digits: dict[int, int] = {}
        merged: set[tuple[_Head, int]] = set()
        queue: list[tuple[End, int, int, int, Number, _Head | None, int, _Trail]]
        queue = [(-inf, 0, 0, 0, 0, _Head(), 0, None)]
        while queue:
            _, _, depth, _, spent, head, multiset, trail = heappop(queue)
            if next(pops) % tuning.DEAD_PREFIXES == 0:
                yield None
            if head is None:
                yield _actions(trail)
                continue
            if graph._is_plan(head) and spent <= most:
                heappush(queue, (spent, -depth, depth, next(tickets), spent, None, 0, trail))
            for (action, target, sums), after in graph._moves(head):
                total, (more, hops), longer = spent + sums[measure], rest[target], 0
                if merges_reorderings:  # a multiset is a number, with 32 bits for each action
                    longer = multiset + (1 << digits.setdefault(action, 32 * len(digits)))
                    if (after, longer) in merged:
                        continue
                    merged.add((after, longer))
                if total + more <= most:
                    order = total + more, 1 - depth + hops, depth - 1, next(tickets)
                    heappush(queue, (*order, total, after, longer, (action, trail)))


_Trail = tuple[int, "_Trail"] | None
"""A path's last action, and those before it."""


def _actions(trail: _Trail) -> tuple[int, ...]:
    backward = []
    while trail is not None:
        action, trail = trail
        backward.append(action)
    return tuple(reversed(backward))


def _sorted(order: "TopologicalSorter[int]") -> list[int] | None:
    try:
        return list(order.static_order())
    except CycleError:
        return None
