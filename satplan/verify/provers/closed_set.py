"""Finds a closed set of states, and tables of lower bounds that keep it small.

Its kernel is not A*'s: the set must be closed under the checker's own successors and tables, which
forget fluents and allow no pruning, and no state may be expanded twice.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relevance import regress
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import pack
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel
from satplan.search.driver import BUDGET, EXHAUSTED, FIRST_OWN, FULL, PAUSED, Ending, GuidedDriver
from satplan.search.heuristics.pattern_selection import improving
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
)
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.closed_set import are_too_few
from satplan.verify.checker.kinds import ClosedSet
from satplan.verify.checker.projections import Projector
from satplan.verify.checker.states import (
    Space,
    Tables,
    apply,
    inspect,
    is_goal,
    is_out_of_bounds,
    list_applicable,
    make_space,
    make_tables,
)
from satplan.verify.provers.obligation import Obligation, Prover
from satplan.verify.provers.tables import CheckableCollection

_MEMBERS = FIRST_OWN
_OPEN = -1


class _Frontier(NamedTuple):
    space: Space
    heuristic: Tables
    nodes: Nodes
    spent: Ints
    numbers: Ints
    """Each node's number in the closed set, or `_OPEN`."""
    heap: Ints
    registers: Ints
    pair: Ints
    """A successor, and then the state that it came from."""


@supports(CLASSICAL)
def close_set(obligation: Obligation, blind_successors: int = tuning.BLIND_SUCCESSORS) -> Prover:
    """Leaving the number of moves out of the states makes a smaller set, if that suffices."""
    bounds = obligation.bounds
    proof = yield from _Closing(obligation, timed=False).finish(blind_successors)
    limits_both = bounds.max_cost is not None and bounds.max_length is not None
    if proof is None and (bounds.min_length or limits_both):
        proof = yield from _Closing(obligation, timed=True).finish(blind_successors)
    return proof


class _Closing(GuidedDriver[_Frontier]):
    """Collects the states that are within the bounds, cheapest first."""

    _tables: CheckableCollection

    def __init__(self, obligation: Obligation, timed: bool) -> None:
        task, bounds, variables = obligation.task, obligation.bounds, obligation.structure.variables
        if not bounds.min_length:
            variables = variables.where(_relevant_facts(task)[variables.items])
            variables = variables.take(np.flatnonzero(variables.sizes))
        exclusions, none = obligation.invariants.exclusions, np.zeros(0, np.int64)
        self._obligation = obligation
        self._proof = ClosedSet(
            obligation.measure, timed, exclusions, variables, Rows.of([]), none, none, none, none
        )
        space = make_space(task, bounds, variables, obligation.measure, timed)
        capacity, width = 256, len(space.start)
        frontier = _Frontier(
            space,
            make_tables(self._proof),
            new_nodes(width, capacity),
            np.zeros(capacity, np.int64),
            np.full(capacity, _OPEN, np.int32),
            new_heap(capacity),
            np.zeros(_MEMBERS + 1, np.int64),
            np.zeros(2 * width, np.int64),
        )
        super().__init__(_advance, frontier, frontier.registers)
        self._met_goal = False
        self._rng = np.random.default_rng(0)

    def finish(self, blind_successors: int) -> Prover:
        obligation, weights = self._obligation, self.data.space.weights
        self.run(blind_successors)
        if not self.ending:
            projector = Projector(obligation.task, obligation.invariants, self._proof.variables)
            self._tables = CheckableCollection(projector, obligation.structure, weights)
            yield from improving(self._tables, self)
        if self.ending is Ending.FOUND:
            return None
        nodes = self.data.nodes
        numbers = self.data.numbers[: nodes.count_[0]]
        members = np.flatnonzero(numbers > 0)
        ordered = np.empty_like(members)
        ordered[numbers[members] - 1] = members
        parents = numbers[nodes.parents[ordered]]
        return self._proof._replace(parents=parents, actions=nodes.actions[ordered])

    def rooms(self) -> dict[tuple[str, ...], int]:
        by_node = "nodes", "spent", "numbers"
        return {by_node: room(self.data.nodes), ("heap",): heap_room(self.data.heap)}

    def run(self, budget: int) -> None:
        """A goal ends the search, unless the states are still too few to avoid a revisit."""
        super().run(budget)
        task, bounds, size = (
            self._obligation.task,
            self._obligation.bounds,
            self.registers[_MEMBERS],
        )
        if self.ending is Ending.FOUND:
            self._obligation.confirm_no_counterexample(self.path)
            self._met_goal, self.ending = True, None
        if self._met_goal and not are_too_few(task, bounds, self._proof, int(size)):
            self.ending = Ending.FOUND

    def use(self, heuristic: object) -> None:
        """Take the new tables in the checker's form instead. They rule out all that the old did."""
        self._proof = self._tables.added_to(self._proof)
        super().use(make_tables(self._proof))

    @property
    def next_state(self) -> Ints:
        """Any state that waits to be expanded, in the search's layout."""
        heap, space = self.data.heap, self.data.space
        words, layout, variables = space.start, space.layout, space.variables
        if heap[0]:
            node = heap[2 * self._rng.integers(1, heap[0] + 1) + 1]
            words = self.data.nodes.states[node * len(words) :]
        values = words[layout.words] >> layout.shifts & layout.masks
        true = np.zeros(max(1, self._obligation.task.num_fluents), bool)
        true[variables.items[(variables.starts[:-1] + values - 1)[values > 0]]] = True
        return pack(true)


def _relevant_facts(task: Task) -> Bools:
    """What the goal or a rule reads, and what is read by the actions that change any of that."""
    _, conditions, literals = task.conditional
    needs = Rows.stacked(task.preconditions, conditions)
    makes = Rows.stacked(task.possible_effects, Rows.sized(np.ones(len(literals)), literals))
    needs, makes = (rows.with_items(rows.items >> 1) for rows in (needs, makes))
    wanted = np.append(task.goal, task.rules.bodies.items) >> 1
    return regress(needs, makes, wanted, task.num_facts)[1]


@Kernel
def _advance(frontier: _Frontier) -> int:
    space, tables, nodes, spent, numbers, heap, registers, pair = frontier
    width = nodes.width
    if not nodes.count_[0]:
        add_if_new(nodes, space.start, 0, 0)
        push(heap, 0, 0)
    while heap[0]:
        if registers[BUDGET] <= 0:
            return PAUSED
        registers[BUDGET] -= 1
        node = top_payload(heap)
        for word in range(width):
            pair[width + word] = nodes.states[node * width + word]
        # The tables may have improved since the node was queued. The start is always a member.
        if top_key(heap) > spent[node] or (
            node > 0 and is_out_of_bounds(space, tables, pair, width, spent[node])
        ):
            pop(heap)
            continue
        inspect(space, pair, width)
        count = list_applicable(space)
        if count > room(nodes) or count > heap_room(heap):
            return FULL
        pop(heap)
        numbers[node] = registers[_MEMBERS]
        registers[_MEMBERS] += 1
        registers[BUDGET] -= count
        for i in range(count):
            action = space.applicable[i]
            apply(space, pair, width, action, 0)
            total, digest = spent[node] + space.weights[action], hash_state(pair, width, 0)
            slot = probe(nodes, pair, digest, digest)
            child = node_in(nodes, slot)
            if child < 0:
                if is_out_of_bounds(space, tables, pair, 0, total):
                    continue
                child = add_node(nodes, pair, node, action)
                register(nodes, child, digest, slot)
                numbers[child] = _OPEN
            elif spent[child] <= total:
                continue
            spent[child], nodes.parents[child], nodes.actions[child] = total, node, action
            push(heap, total, child)
        if is_goal(space, pair, width):
            return node
    return EXHAUSTED
