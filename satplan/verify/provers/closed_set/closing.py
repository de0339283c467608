"""Collects the states that are within the bounds, lightest first, so none is expanded twice.

The set must be closed as the checker sees it. So the successors, their mirror images and the
stubborn sets are the checker's, and only the estimates are those of A*.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.rows import Ints, Rows
from satplan.runtime.bits import words_for
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel, jitable, prefetch
from satplan.search import driver
from satplan.search.driver import BUDGET, EXPANDED, Ending
from satplan.search.heuristics.cost_partitioning import COLUMNS, Lookup, estimate, new_lookup
from satplan.search.nodes import (
    Nodes,
    add_if_new,
    add_node,
    hash_state,
    new_nodes,
    node_in,
    probe,
    register,
    room,
    state_of,
)
from satplan.search.pruning.pruner import Pruner
from satplan.search.pruning.stubborn import is_worthwhile
from satplan.search.space import state_space
from satplan.task.question import Question
from satplan.verify.checker.closed_set import ClosedSet, are_too_few, states
from satplan.verify.checker.closed_set.stubborn_sets import Graph, keep_stubborn, make_graph
from satplan.verify.checker.symmetries import fluent_swaps
from satplan.verify.provers import Obligation
from satplan.verify.provers.closed_set.tables import Tables

_STALE, _STUBBORN, _OFFERED, _DROPPED = range(driver.FIRST_OWN, driver.FIRST_OWN + 4)
"""How many nodes were estimated by earlier tables, and how many expanded with stubborn sets."""
_OUTSIDE = -1


class _Frontier(NamedTuple):
    space: states.Space
    graph: Graph
    heuristic: Lookup
    limit: int
    nodes: Nodes
    spent: Ints
    numbers: Ints
    """Each node's number in the closed set, or `_OUTSIDE`."""
    open: Ints
    registers: Ints
    successors: Ints
    digests: Ints


class Closing(driver.GuidedDriver[_Frontier]):
    def __init__(
        self, obligation: Obligation, proof: ClosedSet, tables: Tables | None = None
    ) -> None:
        """`proof` has no states yet. If it has `stubborn` set, those sets get a trial."""
        task, capacity = obligation.task, 256
        kept, swaps = proof.variables.items, fluent_swaps(task, proof.fact_swaps)
        space = states.make_space(task, obligation.bounds, kept, swaps, proof.measure, proof.timed)
        none = np.zeros(0, np.int32)
        blind = new_lookup(none.reshape(0, COLUMNS), 1, none, Rows.of([]), none)
        frontier = _Frontier(
            space,
            make_graph(task, proof.stubborn > 0),
            tables.lookup() if tables else blind,
            tables.limit if tables else space.budget,
            new_nodes(len(space.start), capacity),
            np.zeros(capacity, np.int64),
            np.full(capacity, _OUTSIDE, np.int32),
            new_heap(capacity),
            np.zeros(_DROPPED + 1, np.int64),
            np.zeros(tuning.PREFETCHED * len(space.start), np.int64),
            np.zeros(tuning.PREFETCHED, np.int64),
        )
        super().__init__(_advance, frontier, frontier.registers)
        self._obligation, self._proof, self._tables = obligation, proof, tables
        self._met_goal = False

    def proof(self) -> ClosedSet | None:
        """Once it has ended. The tables are yet to be added."""
        if self.ending is Ending.FOUND:
            return None
        nodes = self.data.nodes
        numbers = self.data.numbers[: nodes.count_[0]]
        members = np.flatnonzero(numbers > 0)
        ordered = np.empty_like(members)
        ordered[numbers[members] - 1] = members
        return self._proof._replace(
            parents=numbers[nodes.parents[ordered]],
            actions=nodes.actions[ordered],
            stubborn=int(self.registers[_STUBBORN] if self.registers[_DROPPED] else 0),
        )

    def rooms(self) -> dict[tuple[str, ...], int]:
        by_node = "nodes", "spent", "numbers"
        return {by_node: room(self.data.nodes), ("open",): heap_room(self.data.open)}

    def run(self, budget: int) -> None:
        """A goal ends the search, unless the states are still too few to avoid a revisit."""
        super().run(budget)
        obligation, size = self._obligation, int(self.registers[EXPANDED])
        if self.ending is Ending.FOUND:
            if self._proof.fact_swaps.height:
                pruner = Pruner(obligation.structure, Question())
                self.path = pruner.plan_back(state_space(obligation.task), self.path)
            obligation.confirm_no_counterexample(self.path)
            self._met_goal, self.ending = True, None
        if self._met_goal and not are_too_few(
            obligation.task, obligation.bounds, self._proof, size
        ):
            self.ending = Ending.FOUND

    def use(self, heuristic: object) -> None:
        assert self._tables
        self._tables.keep(self._tables.collection.newest_partitioning)
        self.registers[_STALE] = self.data.nodes.count_[0]
        super().use(self._tables.lookup())

    @property
    def next_state(self) -> Ints:
        """One from the middle of the queue, as the lightest are all alike.

        It is as wide as a state of A*, whose samples the tables may hold. The checker's are wider.
        """
        heap, state = self.data.open, self.data.space.start
        if heap[0]:
            state = state_of(self.data.nodes, heap[(heap[0] + 1) | 1])
        return state[: max(1, words_for(self._obligation.task.num_fluents))].copy()


@Kernel
def _advance(frontier: _Frontier) -> int:
    space, graph, _, _, nodes, spent, numbers, heap, registers, _, _ = frontier
    if not nodes.count_[0]:
        add_if_new(nodes, space.start, 0, 0)
        push(heap, 0, 0)
    while heap[0]:
        if registers[BUDGET] <= 0:
            return driver.PAUSED
        registers[BUDGET] -= 1
        node = top_payload(heap)
        state = state_of(nodes, node)
        # The start is a member in any case.
        if top_key(heap) > spent[node] or (
            0 < node < registers[_STALE] and not _is_within(frontier, state, spent[node])
        ):
            pop(heap)
            continue
        states.inspect(space, state)
        count = states.list_applicable(space)
        if count > room(nodes) or count > heap_room(heap):
            return driver.FULL
        pop(heap)
        numbers[node] = registers[EXPANDED]
        registers[EXPANDED] += 1
        if len(graph.marks) and is_worthwhile(registers[_OFFERED], registers[_DROPPED]):
            offered, count = count, keep_stubborn(graph, space, count)
            registers[_STUBBORN] += 1
            registers[_OFFERED] += offered
            registers[_DROPPED] += offered - count
        for first in range(0, count, tuning.PREFETCHED):
            _follow(frontier, node, space.applicable[first : min(count, first + tuning.PREFETCHED)])
        if states.is_goal(space, state):
            return node
    return driver.EXHAUSTED


@jitable
def _follow(frontier: _Frontier, node: int, actions: Ints) -> None:
    """Successors that are out of bounds get a node too, which saves estimating them again."""
    space, _, _, _, nodes, spent, numbers, heap, registers, successors, digests = frontier
    for i, action in enumerate(actions):
        successor = successors[i * nodes.width :][: nodes.width]
        states.apply(space, state_of(nodes, node), action, successor)
        digests[i] = hash_state(successor, nodes.width, 0)
        prefetch(nodes.table, digests[i] & (len(nodes.table) - 1))
    for i, action in enumerate(actions):
        successor = successors[i * nodes.width :][: nodes.width]
        total, slot = (
            spent[node] + space.weights[action],
            probe(nodes, successor, digests[i], digests[i]),
        )
        child = node_in(nodes, slot)
        if child < 0:
            child = add_node(nodes, successor, node, action)
            register(nodes, child, digests[i], slot)
            numbers[child] = _OUTSIDE
        elif spent[child] <= total:
            continue
        spent[child], nodes.parents[child], nodes.actions[child] = total, node, action
        registers[BUDGET] -= 1
        if _is_within(frontier, successor, total):
            push(heap, total, child)


@jitable
def _is_within(frontier: _Frontier, state: Ints, spent: int) -> bool:
    space = frontier.space
    if spent > space.budget or states.clock(space, state) > space.latest:
        return False
    return estimate(frontier.heuristic, state) <= frontier.limit - spent
