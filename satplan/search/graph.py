"""A search that keeps every transition and goes on past the goal, for questions about all plans.

It expands states in the order of A*, as K* does (Aljazzar and Leue 2011), so every plan that is
lighter than the lightest queued node lies within the expanded states.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import DEAD_END, SATURATED, total_too_high
from satplan.rows import Bools, Ints
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, jitable
from satplan.search import nodes as store
from satplan.search.astar import BLIND, NO_PRUNING, Ending, Heuristic, Pruning
from satplan.search.nodes import Nodes, add_node, hash_state, load, node_in, probe, register, room
from satplan.search.space import StateSpace, apply, derive, list_applicable, matches

_PAUSED, _NEEDS_NODES, _NEEDS_EDGES, _NEEDS_HEAP = range(4)
_CEILING, _BUDGET, _EDGES, _VERSION = range(4)
_URGENT = -1
"""A key that comes before every estimate."""
_LAST = 0x7FFFFFFF
_SLICE = 500
"""Steps between which the kernel may switch to machine code."""


class Limit(NamedTuple):
    """A sum over a plan's actions, and the most that it may come to."""

    weights: Ints
    most: int = SATURATED
    """`SATURATED` admits every sum."""
    is_capped: bool = False
    """The real bound lies beyond `SATURATED`, so a sum that gets there cannot be judged."""

    def admits(self, before: Ints | int, weights: Ints | int, after: Ints) -> Bools:
        """Of paths in three parts. The outer two are `DEAD_END` where they do not exist."""
        totals = np.minimum(before + weights + after, SATURATED)
        fits: Bools = (np.maximum(before, after) < DEAD_END) & (totals <= self.most)
        if self.is_capped and (totals[fits] == SATURATED).any():
            raise total_too_high()
        return fits


class _Labels(NamedTuple):
    """By node. The two sums are each the least known, perhaps along different paths."""

    main: Ints
    side: Ints
    estimate: Ints
    first_edge: Ints
    """-1 until the node is expanded."""
    degree: Ints
    version: Ints
    """That of the heuristic which gave `estimate`."""
    is_goal: Ints
    is_queued: Ints


class Edges(NamedTuple):
    sources: Ints
    targets: Ints
    actions: Ints


class _Exploration(NamedTuple):
    space: StateSpace
    main: Limit
    side: Limit
    least_side: int
    most_main: int
    """Their ratio turns an estimate of the main sum into one of the side sum."""
    heuristic: Heuristic
    pruning: Pruning
    dials: Ints
    nodes: Nodes
    labels: _Labels
    edges: Edges
    open: Ints
    state: Ints
    successor: Ints
    applicable: Ints


class Explorer:
    """Explores the states that a plan within both limits may visit. Node 0 is the start."""

    def __init__(
        self,
        space: StateSpace,
        main: Limit,
        side: Limit,
        heuristic: Heuristic = BLIND,
        pruning: Pruning = NO_PRUNING,
    ) -> None:
        """`heuristic` estimates `main`. Of `pruning`, only `select` is used."""
        if side.most == SATURATED:  # zeros never improve, which spares the search work
            side = Limit(np.zeros_like(side.weights))
        capacity = 1024
        nodes = store.new_nodes(space.width, capacity)
        digest = hash_state(space.start.tolist(), space.width, 0)
        register(nodes, add_node(nodes, space.start, -1, -1), digest, digest % len(nodes.table))
        kinds = [np.int64] * 4 + [np.int32, np.int16, np.int8, np.int8]
        labels = _Labels(*(np.zeros(capacity, kind) for kind in kinds))
        labels.first_edge[0] = -1
        self._data = _Exploration(
            space,
            main,
            side,
            int(side.weights.min()) if len(side.weights) else 0,
            int(main.weights.max(initial=1)),
            heuristic,
            pruning,
            np.zeros(4, np.int64),
            nodes,
            labels,
            Edges(*(np.empty(4 * capacity, np.int32) for _ in range(3))),
            new_heap(capacity),
            space.start.copy(),
            space.start.copy(),
            np.zeros(len(main.weights) + 1, np.int32),
        )
        self._call = _explore.bind(self._data)
        self._hurry(0)

    @property
    def num_edges(self) -> int:
        return int(self._data.dials[_EDGES])

    @property
    def floor(self) -> int:
        """Every plan of a lower main sum has been explored. `DEAD_END` once all have."""
        return top_key(self._data.open) if self._data.open[0] else DEAD_END

    @property
    def ending(self) -> Ending | None:
        return None if self._data.open[0] else Ending.EXHAUSTED

    def advance(self, until_edges: int, ceiling: int = SATURATED) -> None:
        """Expand nodes whose estimate is at most `ceiling`, until there are this many edges."""
        self._data.dials[_CEILING] = ceiling
        while self.floor <= ceiling and self.num_edges < until_edges:
            budget = until_edges - self.num_edges
            self._data.dials[_BUDGET] = budget if self._call.is_compiled else min(budget, _SLICE)
            if (outcome := self._call.run()) != _PAUSED:
                self._grow(outcome)

    def run_for(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while not self.ending and time.perf_counter() < deadline:
            self.advance(self.num_edges + 4 * _SLICE)

    def widen(self, until_edges: int) -> None:
        """Expand all that is queued now, whatever its estimate: one more ring of neighbours."""
        heap = self._data.open
        heap[2 : 2 + 2 * heap[0] : 2] = _URGENT
        self.advance(until_edges, _URGENT)

    def follow(self, plan: Sequence[int]) -> None:
        """Expand the states along a plan, or along that reordering of it which pruning keeps."""
        node, rest = 0, list(plan)
        while True:
            self._hurry(node)
            self.advance(DEAD_END, _URGENT)
            labels, edges = self._data.labels, self._data.edges
            leaving = slice(labels.first_edge[node], labels.first_edge[node] + labels.degree[node])
            moves = dict(
                zip(edges.actions[leaving].tolist(), edges.targets[leaving].tolist(), strict=True)
            )
            action = next((action for action in rest if action in moves), None)
            if action is None:
                return
            rest.remove(action)
            node = moves[action]

    def use(self, heuristic: Heuristic) -> None:
        """Go on with another heuristic. A node is estimated again before it is expanded."""
        self._data.dials[_VERSION] += 1
        self._data = self._data._replace(heuristic=heuristic)
        self._call = _explore.bind(self._data)

    @property
    def next_state(self) -> Ints:
        data = self._data
        node = _LAST - (top_payload(data.open) & _LAST) if data.open[0] else 0
        return data.nodes.states[node * data.space.width : (node + 1) * data.space.width].copy()

    def expanded(self) -> tuple[Edges, Bools, Ints]:
        """The edges among the expanded nodes, numbered afresh; which are goals; their states."""
        data, count = self._data, int(self._data.nodes.count_[0])
        is_expanded = data.labels.first_edge[:count] >= 0
        is_expanded[0] = True
        number = np.cumsum(is_expanded, dtype=np.int32) - 1
        (inside,) = np.nonzero(is_expanded[data.edges.targets[: self.num_edges]])
        sources, targets, actions = (column[inside] for column in data.edges)
        states = data.nodes.states.reshape(-1, data.space.width)[:count][is_expanded]
        is_goal = data.labels.is_goal[:count][is_expanded] > 0
        return Edges(number[sources], number[targets], actions), is_goal, states

    def _hurry(self, node: int) -> None:
        if not heap_room(self._data.open):
            self._grow(_NEEDS_HEAP)
        self._data.labels.is_queued[node] = 1
        push(self._data.open, _URGENT, _LAST - node)

    def _grow(self, need: int) -> None:
        data = self._data
        if need == _NEEDS_NODES:
            labels = _Labels(*map(store.doubled, data.labels))
            data = data._replace(nodes=store.with_more_room(data.nodes), labels=labels)
        elif need == _NEEDS_EDGES:
            data = data._replace(edges=Edges(*map(store.doubled, data.edges)))
        else:
            data = data._replace(open=store.doubled(data.open))
        self._data, self._call = data, _explore.bind(data)


@Kernel
def _explore(data: _Exploration) -> int:
    dials, labels = data.dials, data.labels
    while data.open[0] and top_key(data.open) <= dials[_CEILING] and dials[_BUDGET] > 0:
        node = _LAST - (top_payload(data.open) & _LAST)
        if labels.is_queued[node] and labels.first_edge[node] < 0:
            if top_key(data.open) != _URGENT and labels.version[node] != dials[_VERSION]:
                pop(data.open)
                labels.is_queued[node] = 0
                dials[_BUDGET] -= 1
                load(data.nodes, node, data.state)
                _estimate(data, node, data.state)
                _queue(data, node, labels.main[node], labels.side[node])
                continue
            need = _expand(data, node)
            if need != _PAUSED:
                return need
        if labels.degree[node] > heap_room(data.open):
            return _NEEDS_HEAP
        pop(data.open)
        dials[_BUDGET] -= 1
        if labels.is_queued[node]:
            labels.is_queued[node] = 0
            dials[_BUDGET] -= labels.degree[node]
            _relax_edges(data, node)
    return _PAUSED


@jitable
def _expand(data: _Exploration, node: int) -> int:
    """Record a node's edges, or say what room that needs."""
    space, nodes, labels, edges = data.space, data.nodes, data.labels, data.edges
    state, successor, edge = data.state, data.successor, data.dials[_EDGES]
    load(nodes, node, state)
    derive(space, state)
    count = list_applicable(space, state, data.applicable)
    if count > room(nodes):
        return _NEEDS_NODES
    if edge + count > len(edges.sources):
        return _NEEDS_EDGES
    if matches(space.goal, 0, state):
        labels.is_goal[node] = 1
    else:
        count = data.pruning.select(data.pruning.data, state, data.applicable, count)
    labels.first_edge[node] = edge
    for i in range(count):
        action = data.applicable[i]
        apply(space, action, state, successor)
        digest = hash_state(successor, nodes.width, 0)
        slot = probe(nodes, successor, digest, digest)
        child = node_in(nodes, slot)
        if child < 0:
            child = add_node(nodes, successor, node, action)
            register(nodes, child, digest, slot)
            labels.main[child] = labels.side[child] = DEAD_END
            labels.estimate[child] = 0
            _estimate(data, child, successor)
            labels.first_edge[child] = -1
            labels.degree[child] = 0
            labels.is_goal[child] = labels.is_queued[child] = 0
        if labels.estimate[child] < DEAD_END:
            edges.sources[edge], edges.targets[edge], edges.actions[edge] = node, child, action
            edge += 1
    labels.degree[node] = edge - labels.first_edge[node]
    data.dials[_EDGES] = edge
    return _PAUSED


@jitable
def _relax_edges(data: _Exploration, node: int) -> None:
    """Queue each child that this node reaches within the bounds and with a lower sum."""
    labels = data.labels
    for edge in range(labels.first_edge[node], labels.first_edge[node] + labels.degree[node]):
        child, action = data.edges.targets[edge], data.edges.actions[edge]
        main = min(labels.main[node] + data.main.weights[action], SATURATED)
        side = labels.side[node] + data.side.weights[action]
        if main < labels.main[child] or side < labels.side[child]:
            _queue(data, child, main, side)


@jitable
def _estimate(data: _Exploration, node: int, state: Ints) -> None:
    estimate = data.heuristic.estimate(data.heuristic.data, state)
    data.labels.estimate[node] = max(data.labels.estimate[node], estimate)
    data.labels.version[node] = data.dials[_VERSION]


@jitable
def _queue(data: _Exploration, node: int, main: int, side: int) -> None:
    """Take in a path with these sums, unless no plan within the bounds can start with it."""
    labels, estimate = data.labels, data.labels.estimate[node]
    spare = data.side.most - side
    if spare < 0 or min(main + estimate, SATURATED) > data.main.most:
        return
    if data.least_side and (estimate - 1) // data.most_main >= spare // data.least_side:
        return
    labels.main[node] = min(labels.main[node], main)
    labels.side[node] = min(labels.side[node], side)
    labels.is_queued[node] = 1
    key = min(labels.main[node] + estimate, SATURATED)
    push(data.open, key, min(estimate, _LAST) << 31 | (_LAST - node))
