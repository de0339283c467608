"""Breadth-first search through every reachable state, and then back from the goals."""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints
from satplan.runtime.bits import has_bit
from satplan.runtime.native import Kernel
from satplan.search import driver
from satplan.search.nodes import Nodes, add_if_new, load, new_nodes, room
from satplan.search.space import StateSpace, apply, derive, list_applicable, matches, state_space
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports

NO_WAY = -1
_EDGES = driver.FIRST_OWN


class _Census(NamedTuple):
    space: StateSpace
    allowed: int
    """The bit of a working state without which it is not entered, or -1."""
    registers: Ints
    nodes: Nodes
    """In the order of their depth, so they are the queue too."""
    distances: Ints
    """By node: 0 at a goal, else `NO_WAY` until the search has come back."""
    ends: Ints
    """By node: where its successors end in `targets`."""
    targets: Ints
    actions: Ints
    """Like `targets`, or empty if they are not needed."""
    state: Ints
    successor: Ints
    applicable: Ints


class Census(driver.Driver[_Census]):
    @supports(CLASSICAL | NUMERIC)
    def __init__(self, task: Task, allowed: int | None = None, unordered: bool = False) -> None:
        """`allowed` is a derived fact. If `unordered`, plans with the same actions are one."""
        space, capacity = state_space(task), 1024
        nodes = new_nodes(space.width, capacity)
        add_if_new(nodes, space.start.tolist(), -1, -1)
        data = _Census(
            space,
            -1 if allowed is None else 64 * space.width + allowed - task.num_fluents,
            np.zeros(_EDGES + 1, np.int64),
            nodes,
            np.empty(capacity, np.int32),
            np.empty(capacity, np.int64),
            np.empty(capacity, np.int32),
            np.empty(capacity * unordered, np.int32),
            space.start.copy(),
            space.start.copy(),
            np.zeros(task.num_actions + 1, np.int32),
        )
        super().__init__(_enumerate, data, data.registers)

    def rooms(self) -> dict[tuple[str, ...], int]:
        by_edge = ("targets", "actions") if len(self.data.actions) else ("targets",)
        return {
            ("nodes", "distances", "ends"): room(self.data.nodes),
            by_edge: len(self.data.targets) - int(self.registers[_EDGES]),
        }

    @property
    def num_states(self) -> int:
        return int(self.data.nodes.count_[0])

    @property
    def megabytes(self) -> float:
        """What it will have taken once it has come back."""
        per_state, per_edge = 8 * self.data.space.width + 70, 12 if len(self.data.actions) else 8
        return (self.num_states * per_state + per_edge * int(self.registers[_EDGES])) / 2**20

    def from_the_goals(self) -> tuple[Ints, Ints]:
        """By node, once all are expanded: the length of its shortest plans, and 0, 1 or 2 for
        their number."""
        size, data = self.num_states, self.data
        targets, distances = data.targets[: self.registers[_EDGES]], data.distances[:size]
        ways, queue = np.zeros(size, np.int8), np.empty(size, np.int32)
        reverse = np.zeros(size + 1, np.int64), np.empty_like(targets)
        come_back = _come_back.bind(data.ends[:size], targets, *reverse, distances, ways, queue)
        come_back.sized(10 * len(targets)).run()
        if len(data.actions):
            codes = np.random.default_rng(0).integers(2**62, size=len(data.applicable))
            queue, sums = queue[: (distances != NO_WAY).sum()], np.zeros(size, np.int64)
            _compare_actions.bind(data, queue, codes, sums, ways).sized(5 * len(targets)).run()
        return distances, ways

    def ways_nearer(self, node: int) -> list[tuple[int, int]]:
        """After that, if `unordered`: the first actions of its shortest plans, with their ends."""
        data = self.data
        edges = slice(data.ends[node - 1] if node else 0, data.ends[node])
        ways = zip(data.actions[edges].tolist(), data.targets[edges].tolist(), strict=True)
        return [way for way in ways if 0 <= data.distances[way[1]] < data.distances[node]]


@Kernel
def _enumerate(data: _Census) -> int:
    space, nodes, registers, state = data.space, data.nodes, data.registers, data.state
    while registers[driver.EXPANDED] < nodes.count_[0]:
        if registers[driver.BUDGET] <= 0:
            return driver.PAUSED
        node, edge = registers[driver.EXPANDED], registers[_EDGES]
        load(nodes, node, state)
        derive(space, state)
        count = list_applicable(space, state, data.applicable)
        if count > room(nodes) or edge + count > len(data.targets):
            return driver.FULL
        for action in data.applicable[:count]:
            apply(space, action, state, data.successor)
            if data.allowed >= 0:
                derive(space, data.successor)
                if not has_bit(data.successor, data.allowed):
                    continue
            data.targets[edge] = add_if_new(nodes, data.successor, node, action)[0]
            if len(data.actions):
                data.actions[edge] = action
            edge += 1
        data.distances[node] = 0 if matches(space.goal, 0, state) else NO_WAY
        data.ends[node] = registers[_EDGES] = edge
        registers[driver.EXPANDED] += 1
        registers[driver.BUDGET] -= 1 + count
    return driver.EXHAUSTED


@Kernel
def _come_back(
    ends: Ints, targets: Ints, starts: Ints, sources: Ints, distances: Ints, ways: Ints, queue: Ints
) -> int:
    """`starts` and `sources` get the edges by target."""
    for target in targets:
        starts[target] += 1
    for node in range(len(ends)):
        starts[node + 1] += starts[node]
    edge = size = 0
    for node in range(len(ends)):
        while edge < ends[node]:
            starts[targets[edge]] -= 1
            sources[starts[targets[edge]]] = node
            edge += 1
        if distances[node] == 0:
            ways[node] = 1
            queue[size] = node
            size += 1
    done = 0
    while done < size:
        node = queue[done]
        done += 1
        for source in sources[starts[node] : starts[node + 1]]:
            if distances[source] == NO_WAY:
                distances[source] = distances[node] + 1
                queue[size] = source
                size += 1
            if distances[source] == distances[node] + 1:
                ways[source] = min(2, ways[source] + ways[node])
    return 0


@Kernel
def _compare_actions(data: _Census, queue: Ints, codes: Ints, sums: Ints, ways: Ints) -> int:
    """Set `ways` to 2 only where shortest plans differ in the sum of their actions' codes.

    So a 2 is proved. A 1 may be a collision, so a level is looked at more closely.
    """
    for node in queue:
        ways[node] = 1
        for edge in range(data.ends[node - 1] if node else 0, data.ends[node]):
            target = data.targets[edge]
            if 0 <= data.distances[target] < data.distances[node]:
                total = (sums[target] + codes[data.actions[edge]]) & (2**62 - 1)
                if ways[target] == 2 or (sums[node] != 0 and sums[node] != total):
                    ways[node] = 2
                sums[node] = total
    return 0
