"""A graph whose paths from node 0 to a goal node are plans."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.heap import new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel
from satplan.search.explorer import Edges, Limit

_Label = TypeVar("_Label")


class Routes(NamedTuple):
    distance: Ints
    """By node; `DEAD_END` without a route."""
    edge: Ints
    """By node: its edge in a tree of lightest routes; -1 at a root."""


@dataclass(frozen=True, eq=False)
class PlanGraph:
    """No two edges of a node share an action, so distinct paths are distinct plans."""

    edges: Edges
    is_goal: Bools
    worlds: Ints
    """By node, a row of words: what must not occur twice in a plan without revisits."""
    floor: int
    """Of the plans asked about, the graph has every one whose main sum is below this."""

    @property
    def is_complete(self) -> bool:
        return self.floor == DEAD_END

    @property
    def num_nodes(self) -> int:
        return len(self.is_goal)

    @property
    def num_edges(self) -> int:
        return len(self.edges.actions)

    @cached_property
    def leaving(self) -> Rows:
        """The edges of each node."""
        return Rows.grouped(self.edges.sources, np.arange(self.num_edges), self.num_nodes)

    @cached_property
    def places(self) -> Ints:
        """By node, a number below `num_nodes` that is equal just for equal worlds."""
        rows = np.ascontiguousarray(self.worlds).view(f"V{self.worlds[0].nbytes}").ravel()
        return np.unique(rows, return_inverse=True)[1]

    def to_goal(self, weights: Ints) -> Routes:
        sources, targets, actions = self.edges
        return _routes(targets, sources, weights[actions], self.is_goal)

    def from_start(self, weights: Ints) -> Routes:
        sources, targets, actions = self.edges
        return _routes(sources, targets, weights[actions], np.arange(self.num_nodes) == 0)

    def with_edges(self, keep: Bools) -> "PlanGraph":
        return replace(self, edges=Edges(*(column[keep] for column in self.edges)))

    def within(self, limit: Limit) -> "PlanGraph":
        """Node 0, and just the nodes and edges that lie on some path within the limit."""
        sources, targets, actions = self.edges
        behind = self.to_goal(limit.weights).distance
        ahead = self.with_edges(behind[targets] <= limit.most).from_start(limit.weights).distance
        keep = limit.admits(ahead[sources], limit.weights[actions], behind[targets])
        is_kept = limit.admits(ahead, 0, behind)
        is_kept[0] = True
        number = np.cumsum(is_kept, dtype=np.int32) - 1
        edges = Edges(number[sources[keep]], number[targets[keep]], actions[keep])
        is_goal = self.is_goal & (ahead <= limit.most)
        return PlanGraph(edges, is_goal[is_kept], self.worlds[is_kept], self.floor)

    def product(
        self, start: _Label, moves: Callable[[_Label, list[int]], Iterable[tuple[int, _Label]]]
    ) -> tuple["PlanGraph", list[_Label]]:
        """The graph whose nodes pair a node here with a label, and those labels.

        Of a label and its node's edges, `moves` gives the edges to keep, each with the next label.
        """
        leaving, targets = self.leaving.lists(), self.edges.targets.tolist()
        pairs, number = [(0, start)], {(0, start): 0}
        copies: list[int] = []
        for source, (node, label) in enumerate(pairs):
            for edge, after in moves(label, leaving[node]):
                target = number.setdefault(pair := (targets[edge], after), len(pairs))
                if target == len(pairs):
                    pairs.append(pair)
                copies += source, target, edge
        new_sources, new_targets, originals = np.array(copies, np.int32).reshape(-1, 3).T.copy()
        edges = Edges(new_sources, new_targets, self.edges.actions[originals])
        nodes, labels = [node for node, _ in pairs], [label for _, label in pairs]
        return PlanGraph(edges, self.is_goal[nodes], self.worlds[nodes], self.floor), labels

    def with_counter(self, limit: Limit, least: int = 0) -> "PlanGraph":
        """The graph of just the paths whose sum is from `least` to the limit's most."""
        room = (limit.most - self.to_goal(limit.weights).distance[self.edges.targets]).tolist()
        weights = limit.weights[self.edges.actions].tolist()

        def moves(spent: int, edges: list[int]) -> list[tuple[int, int]]:
            return [(e, total) for e in edges if (total := spent + weights[e]) <= room[e]]

        graph, sums = self.product(0, moves)
        return replace(graph, is_goal=graph.is_goal & (np.array(sums) >= least))

    def has_cycle(self) -> bool:
        return _has_cycle(self.edges.sources, self.edges.targets, self.num_nodes)

    def may_revisit(self) -> bool:
        places = self.places.astype(np.int32)
        return _has_cycle(places[self.edges.sources], places[self.edges.targets], self.num_nodes)


class _Chains(NamedTuple):
    """The edges of each node as a linked list, which takes no sorting to build."""

    first: Ints
    following: Ints


def _chains(tails: Ints, num_nodes: int) -> _Chains:
    chains = _Chains(np.full(num_nodes, -1, np.int32), np.empty(len(tails), np.int32))
    _link.bind(tails, chains).sized(tuning.STEPS_PER_EDGE * len(tails)).run()
    return chains


def _routes(tails: Ints, heads: Ints, weights: Ints, is_root: Bools) -> Routes:
    nodes, edges = len(is_root), len(tails)
    routes = Routes(np.where(is_root, 0, DEAD_END), np.full(nodes, -1, np.int32))
    call = _dijkstra.bind(_chains(tails, nodes), heads, weights, routes, new_heap(nodes + edges))
    call.sized(tuning.STEPS_PER_EDGE * edges).run()
    return routes


def _has_cycle(tails: Ints, heads: Ints, num_nodes: int) -> bool:
    entering = np.bincount(heads, minlength=num_nodes)
    call = _peel.bind(_chains(tails, num_nodes), heads, entering, np.empty(num_nodes + 1, np.int32))
    return call.sized(tuning.STEPS_PER_EDGE * len(tails)).run() < num_nodes


@Kernel
def _link(tails: Ints, chains: _Chains) -> int:
    for edge in range(len(tails)):
        chains.following[edge] = chains.first[tails[edge]]
        chains.first[tails[edge]] = edge
    return 0


@Kernel
def _dijkstra(chains: _Chains, heads: Ints, weights: Ints, routes: Routes, heap: Ints) -> int:
    distance = routes.distance
    for node in range(len(distance)):
        if distance[node] == 0:
            push(heap, 0, node)
    while heap[0]:
        reached, node = top_key(heap), top_payload(heap)
        pop(heap)
        edge = chains.first[node] if reached == distance[node] else -1
        while edge >= 0:
            total = min(reached + weights[edge], SATURATED)
            if total < distance[heads[edge]]:
                distance[heads[edge]] = total
                routes.edge[heads[edge]] = edge
                push(heap, total, heads[edge])
            edge = chains.following[edge]
    return 0


@Kernel
def _peel(chains: _Chains, heads: Ints, entering: Ints, stack: Ints) -> int:
    """Remove nodes that no edge enters, for as long as there are any, and count them."""
    size = removed = 0
    for node in range(len(entering)):
        stack[size] = node
        size += entering[node] == 0
    while size:
        size -= 1
        removed += 1
        edge = chains.first[stack[size]]
        while edge >= 0:
            entering[heads[edge]] -= 1
            stack[size] = heads[edge]
            size += entering[heads[edge]] == 0
            edge = chains.following[edge]
    return removed
