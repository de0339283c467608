"""A search that keeps every transition and goes on past the goal, for questions about all plans.

It expands states in the order of A*, as K* does (Aljazzar and Leue 2011), so every plan that is
lighter than the lightest queued node lies within the expanded states.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import DEAD_END, SATURATED, total_too_high
from satplan.rows import Bools, Ints
from satplan.runtime.heap import heap_room, new_heap, pop, top_key
from satplan.runtime.native import Kernel, jitable
from satplan.search import driver
from satplan.search.astar import Heuristic, Pruning
from satplan.search.nodes import Nodes, add_if_new, enqueue, first_node, load, new_nodes, room
from satplan.search.space import StateSpace, apply, derive, list_applicable, matches

_CEILING, _EDGES = driver.FIRST_OWN, driver.FIRST_OWN + 1
_URGENT = -1
"""A key that comes before every estimate."""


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
    registers: Ints
    nodes: Nodes
    labels: _Labels
    edges: Edges
    open: Ints
    state: Ints
    successor: Ints
    applicable: Ints


class Explorer(driver.GuidedDriver[_Exploration]):
    """Explores the states that a plan within both limits may visit. Node 0 is the start."""

    def __init__(
        self, space: StateSpace, main: Limit, side: Limit, heuristic: Heuristic, pruning: Pruning
    ) -> None:
        """`heuristic` estimates `main`. Of `pruning`, only `select` is used."""
        if side.most == SATURATED:  # zeros never improve, which spares the search work
            side = Limit(np.zeros_like(side.weights))
        capacity = 1024
        nodes = new_nodes(space.width, capacity)
        add_if_new(nodes, space.start.tolist(), -1, -1)
        kinds = [np.int64] * 4 + [np.int32, np.int16, np.int8, np.int8]
        labels = _Labels(*(np.zeros(capacity, kind) for kind in kinds))
        labels.first_edge[0] = -1
        data = _Exploration(
            space,
            main,
            side,
            int(side.weights.min()) if len(side.weights) else 0,
            int(main.weights.max(initial=1)),
            heuristic,
            pruning,
            np.array([0, 0, 0, SATURATED, 0], np.int64),
            nodes,
            labels,
            Edges(*(np.empty(4 * capacity, np.int32) for _ in range(3))),
            new_heap(capacity),
            space.start.copy(),
            space.start.copy(),
            np.zeros(len(main.weights) + 1, np.int32),
        )
        super().__init__(_explore, data, data.registers)
        self._hurry(0)

    def rooms(self) -> dict[tuple[str, ...], int]:
        return {
            ("nodes", "labels"): room(self.data.nodes),
            ("edges",): len(self.data.edges.sources) - self.num_edges,
            ("open",): heap_room(self.data.open),
        }

    @property
    def num_edges(self) -> int:
        return int(self.registers[_EDGES])

    @property
    def floor(self) -> int:
        """Every plan of a lower main sum has been explored. `DEAD_END` once all have."""
        return top_key(self.data.open) if self.data.open[0] else DEAD_END

    def advance(self, until_edges: int, ceiling: int = SATURATED) -> None:
        """Expand nodes whose estimate is at most `ceiling`, until there are this many edges."""
        self.registers[_CEILING] = ceiling
        while self.floor <= ceiling and self.num_edges < until_edges:
            budget = until_edges - self.num_edges
            self.run(budget if self._call.is_compiled else min(budget, tuning.EXPLORER_STEPS))
        self.registers[_CEILING] = SATURATED

    def widen(self, until_edges: int) -> None:
        """Expand all that is queued now, whatever its estimate: one more ring of neighbours."""
        heap = self.data.open
        heap[2 : 2 + 2 * heap[0] : 2] = _URGENT
        self.advance(until_edges, _URGENT)

    def follow(self, plan: Sequence[int]) -> None:
        """Expand the states along a plan, or along that reordering of it which pruning keeps."""
        node, rest = 0, list(plan)
        while True:
            self._hurry(node)
            self.advance(DEAD_END, _URGENT)
            labels, (_, targets, actions) = self.data.labels, self.data.edges
            leaving = slice(labels.first_edge[node], labels.first_edge[node] + labels.degree[node])
            moves = dict(zip(actions[leaving].tolist(), targets[leaving].tolist(), strict=True))
            action = next((action for action in rest if action in moves), None)
            if action is None:
                return
            rest.remove(action)
            node = moves[action]

    def expanded(self) -> tuple[Edges, Bools, Ints]:
        """The edges among the expanded nodes, numbered afresh; which are goals; their states."""
        data, count = self.data, int(self.data.nodes.count_[0])
        is_expanded = data.labels.first_edge[:count] >= 0
        is_expanded[0] = True
        number = np.cumsum(is_expanded, dtype=np.int32) - 1
        (inside,) = np.nonzero(is_expanded[data.edges.targets[: self.num_edges]])
        sources, targets, actions = (column[inside] for column in data.edges)
        states = data.nodes.states.reshape(-1, data.space.width)[:count][is_expanded]
        is_goal = data.labels.is_goal[:count][is_expanded] > 0
        return Edges(number[sources], number[targets], actions), is_goal, states

    def _hurry(self, node: int) -> None:
        while not heap_room(self.data.open):
            self._grow()
        self.data.labels.is_queued[node] = 1
        enqueue(self.data.open, node, _URGENT, 0)


@Kernel
def _explore(data: _Exploration) -> int:
    registers, labels, heap = data.registers, data.labels, data.open
    while heap[0] and top_key(heap) <= registers[_CEILING] and registers[driver.BUDGET] > 0:
        node = first_node(heap)
        if labels.is_queued[node] and labels.first_edge[node] < 0:
            if top_key(heap) != _URGENT and labels.version[node] != registers[driver.VERSION]:
                pop(heap)
                labels.is_queued[node] = 0
                registers[driver.BUDGET] -= 1
                load(data.nodes, node, data.state)
                _estimate(data, node, data.state)
                _queue(data, node, labels.main[node], labels.side[node])
                continue
            if not _expand(data, node):
                return driver.FULL
        if labels.degree[node] > heap_room(heap):
            return driver.FULL
        pop(heap)
        registers[driver.BUDGET] -= 1
        if labels.is_queued[node]:
            labels.is_queued[node] = 0
            registers[driver.BUDGET] -= labels.degree[node]
            _relax_edges(data, node)
    return driver.PAUSED if heap[0] else driver.EXHAUSTED


@jitable
def _expand(data: _Exploration, node: int) -> bool:
    """Record a node's edges, if there is room."""
    space, nodes, labels, edges = data.space, data.nodes, data.labels, data.edges
    state, successor, edge = data.state, data.successor, data.registers[_EDGES]
    load(nodes, node, state)
    derive(space, state)
    count = list_applicable(space, state, data.applicable)
    if count > room(nodes) or edge + count > len(edges.sources):
        return False
    data.registers[driver.EXPANDED] += 1
    if matches(space.goal, 0, state):
        labels.is_goal[node] = 1
    else:
        count = data.pruning.select(data.pruning.data, state, data.applicable, count)
    labels.first_edge[node] = edge
    for action in data.applicable[:count]:
        apply(space, action, state, successor)
        child, is_new = add_if_new(nodes, successor, node, action)
        if is_new:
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
    data.registers[_EDGES] = edge
    return True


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
    data.labels.version[node] = data.registers[driver.VERSION]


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
    enqueue(data.open, node, min(labels.main[node] + estimate, SATURATED), estimate)
