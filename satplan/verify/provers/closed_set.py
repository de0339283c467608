"""Finds a closed set of states, and tables of lower bounds that keep it small.

Its kernel is not A*'s: the set must be closed under the checker's own successors and tables, which
forget fluents and allow no pruning, and no state may be expanded twice.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import regress
from satplan.analysis.structure import Structure
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import pack
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_key, top_payload
from satplan.runtime.native import Kernel
from satplan.search.driver import BUDGET, EXHAUSTED, FIRST_OWN, FULL, PAUSED, Ending, GuidedDriver
from satplan.search.heuristics.pattern_databases import Collection, Pattern
from satplan.search.heuristics.pattern_selection import improving
from satplan.search.heuristics.projection import IMPOSSIBLE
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
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports
from satplan.verify.checker.closed_set import ClosedSet, are_too_few, states
from satplan.verify.checker.closed_set.projections import DEAD_END, MAX_SUMS, UNREACHABLE, Projector
from satplan.verify.provers import Obligation, Prover

_MEMBERS = FIRST_OWN
_OPEN = -1


class _Frontier(NamedTuple):
    space: states.Space
    heuristic: states.Tables
    nodes: Nodes
    spent: Ints
    numbers: Ints
    """Each node's number in the closed set, or `_OPEN`."""
    heap: Ints
    registers: Ints
    successor: Ints


@supports(CLASSICAL)
def close_set(obligation: Obligation, blind_successors: int = tuning.BLIND_SUCCESSORS) -> Prover:
    """Leaving the number of moves out of the states makes a smaller set, if that suffices."""
    bounds = obligation.bounds
    proof = yield from _Closing(obligation, timed=False).finish(blind_successors)
    limits_both = bounds.max_cost is not None and bounds.max_length is not None
    if proof is None and (bounds.min_length or limits_both):
        proof = yield from _Closing(obligation, timed=True).finish(blind_successors)
    return proof


class _CheckableCollection(Collection):
    """The search's cost partitionings, held back to what the checker can verify and in its layout.

    It sees no more than the checker: disjoint variables, forward mutexes, no effect conditions.
    Its projections then have every transition that the checker's have.
    """

    def __init__(self, projector: Projector, structure: Structure, weights: Ints) -> None:
        task = _with_opaque_conditions(projector.task)
        known = Structure(task)
        known.mutex_groups, known.along_plans = projector.variables, structure.mutexes
        super().__init__(task, known, weights)
        self._projector = projector
        self._kept: list[Ints] = []
        self._tables: list[list[tuple[Pattern, Ints]]] = []
        self._patterns_listed = 0

    def keep_candidate(self) -> None:
        if self._projector.transitions_by_action(self._candidate).sum() <= tuning.TABLE_TRANSITIONS:
            super().keep_candidate()

    def partition_for(self, state: Ints) -> bool:
        """Unlike a search, a proof must keep every sum by which it has ever left a state out."""
        is_full = len(self._kept) == MAX_SUMS or sum(map(len, self._kept)) > tuning.TABLE_ENTRIES
        if is_full or not self.patterns:
            return False
        super().partition_for(state)
        sums = self._sums[: self.num_states].astype(np.int64)
        if int(sums.max()) * self.unit >= DEAD_END:
            return False
        sums = np.where(sums < 0, DEAD_END, sums * self.unit)
        places = self._abstract_states(state[None])[0]
        best = max((old[places[places < len(old)]].sum() for old in self._kept), default=-1)
        if sums[places].sum() <= best:
            return False
        self._kept.append(sums.copy())
        sums[self.pool.kinds[: len(sums)] == IMPOSSIBLE] = UNREACHABLE
        parts = np.split(sums, self.pool.state_starts[1 : len(self.patterns)])
        tables = [
            (pattern, self._widened(pattern, table))
            for index, (pattern, table) in enumerate(zip(self.patterns, parts, strict=True))
            # A table that knows only dead ends is needed in just one sum.
            if (table[(table < DEAD_END) | (index >= self._patterns_listed)] > 0).any()
        ]
        self._patterns_listed = len(self.patterns)
        self._tables += [tables] if tables else []
        return True

    def _widened(self, pattern: Pattern, table: Ints) -> Ints:
        """The checker gives every variable a value for "none", even if it always has another."""
        shape = [self.domain_sizes[variable] for variable in reversed(pattern)]
        wide = np.full([self._projector.sizes[v] for v in reversed(pattern)], UNREACHABLE)
        wide[tuple(slice(-size, None) for size in shape)] = table.reshape(shape)
        return wide.ravel()

    def added_to(self, proof: ClosedSet) -> ClosedSet:
        listed = [item for tables in self._tables for item in tables]
        return proof._replace(
            patterns=Rows.of(pattern for pattern, _ in listed),
            entries=np.concatenate([np.zeros(0, np.int64), *(table for _, table in listed)]),
            partitions=np.array([len(tables) for tables in self._tables], np.int64),
        )


def _with_opaque_conditions(task: Task) -> Task:
    """Each effect's condition becomes one new derived fact, about which nothing is known."""
    count = len(task.conditional.actions)
    conditions = Rows.sized(np.ones(count), np.full(count, 2 * task.num_facts))
    return replace(
        task,
        fact_names=[*task.fact_names, "<unknown>"],
        conditional=task.conditional._replace(conditions=conditions),
    )


class _Closing(GuidedDriver[_Frontier]):
    """Collects the states that are within the bounds, cheapest first."""

    _tables: _CheckableCollection

    def __init__(self, obligation: Obligation, timed: bool) -> None:
        task, bounds, variables = obligation.task, obligation.bounds, obligation.structure.variables
        if not bounds.min_length:
            variables = variables.where(_relevant_facts(task)[variables.items])
            variables = variables.take(np.flatnonzero(variables.sizes))
        exclusions, none = obligation.unproved, np.zeros(0, np.int64)
        self._obligation = obligation
        self._proof = ClosedSet(
            obligation.measure, timed, exclusions, variables, Rows.of([]), none, none, none, none
        )
        space = states.make_space(task, bounds, variables, obligation.measure, timed)
        capacity, width = 256, len(space.start)
        frontier = _Frontier(
            space,
            states.make_tables(self._proof),
            new_nodes(width, capacity),
            np.zeros(capacity, np.int64),
            np.full(capacity, _OPEN, np.int32),
            new_heap(capacity),
            np.zeros(_MEMBERS + 1, np.int64),
            np.zeros(width, np.int64),
        )
        super().__init__(_advance, frontier, frontier.registers)
        self._met_goal = False
        self._rng = np.random.default_rng(0)

    def finish(self, blind_successors: int) -> Prover:
        obligation, weights = self._obligation, self.data.space.weights
        self.run(blind_successors)
        if not self.ending:
            projector = Projector(obligation.task, obligation.invariants, self._proof.variables)
            self._tables = _CheckableCollection(projector, obligation.structure, weights)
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
        obligation, size = self._obligation, int(self.registers[_MEMBERS])
        if self.ending is Ending.FOUND:
            obligation.confirm_no_counterexample(self.path)
            self._met_goal, self.ending = True, None
        if self._met_goal and not are_too_few(
            obligation.task, obligation.bounds, self._proof, size
        ):
            self.ending = Ending.FOUND

    def use(self, heuristic: object) -> None:
        """Take the new tables in the checker's form instead. They rule out all that the old did."""
        self._proof = self._tables.added_to(self._proof)
        super().use(states.make_tables(self._proof))

    @property
    def next_state(self) -> Ints:
        """Any state that waits to be expanded, in the search's layout."""
        heap, space = self.data.heap, self.data.space
        words, layout, variables = space.start, space.layout, space.variables
        if heap[0]:
            node = heap[2 * self._rng.integers(1, heap[0] + 1) + 1]
            words = state_of(self.data.nodes, node)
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
    space, tables, nodes, spent, numbers, heap, registers, successor = frontier
    if not nodes.count_[0]:
        add_if_new(nodes, space.start, 0, 0)
        push(heap, 0, 0)
    while heap[0]:
        if registers[BUDGET] <= 0:
            return PAUSED
        registers[BUDGET] -= 1
        node = top_payload(heap)
        state = state_of(nodes, node)
        # The tables may have improved since the node was queued. The start is always a member.
        if top_key(heap) > spent[node] or (
            node > 0 and states.is_out_of_bounds(space, tables, state, spent[node])
        ):
            pop(heap)
            continue
        states.inspect(space, state)
        count = states.list_applicable(space)
        if count > room(nodes) or count > heap_room(heap):
            return FULL
        pop(heap)
        numbers[node] = registers[_MEMBERS]
        registers[_MEMBERS] += 1
        registers[BUDGET] -= count
        for action in space.applicable[:count]:
            states.apply(space, state, action, successor)
            total = spent[node] + space.weights[action]
            digest = hash_state(successor, nodes.width, 0)
            slot = probe(nodes, successor, digest, digest)
            child = node_in(nodes, slot)
            if child < 0:
                if states.is_out_of_bounds(space, tables, successor, total):
                    continue
                child = add_node(nodes, successor, node, action)
                register(nodes, child, digest, slot)
                numbers[child] = _OPEN
            elif spent[child] <= total:
                continue
            spent[child], nodes.parents[child], nodes.actions[child] = total, node, action
            push(heap, total, child)
        if states.is_goal(space, state):
            return node
    return EXHAUSTED
