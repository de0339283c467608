"""Anytime weighted A* for plans that cost less than a bound (Hansen and Zhou 2007).

Successors are evaluated only when their turn comes, and those in the relaxed plan have a second
queue (Richter and Helmert 2009). It prunes by estimates that may be too high, so running out of
states proves nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan import tuning
from satplan.analysis.relaxation import relax
from satplan.rows import Bools, Ints
from satplan.runtime.heap import heap_room, new_heap, pop, push, top_payload
from satplan.runtime.native import Kernel, jitable
from satplan.search.driver import BUDGET, EXHAUSTED, EXPANDED, FIRST_OWN, FULL, PAUSED, Driver
from satplan.search.heuristics.ff import RelaxedPlanner, planner_for, relaxed_plan
from satplan.search.nodes import Nodes, add_if_new, load, new_nodes, room
from satplan.search.randomness import random
from satplan.search.space import StateSpace, apply, derive, list_applicable, matches, state_space
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_SEED, _BOUND, _BEST, _CREDIT = range(FIRST_OWN, FIRST_OWN + 4)
"""_BEST is the lowest estimate yet. The preferred queue goes next while _CREDIT is positive."""


_UNIT = 64
"""What a typical action weighs in the queues. Noise below this breaks ties."""


class Weighted(NamedTuple):
    space: StateSpace
    planner: RelaxedPlanner
    costs: Ints
    steps: Ints
    """By action: its cost on the scale of the queues."""
    guides: Ints
    """By action: what it adds to the weighted estimate."""
    trust: int
    """In sixteenths."""
    registers: Ints
    nodes: Nodes
    g: Ints
    walked: Ints
    """By node: `g` on the scale of the queues."""
    preferred: Ints
    everything: Ints
    """Both queues hold edges: a node above an action."""
    is_preferred: Bools
    state: Ints
    successor: Ints
    applicable: Ints


class Temper(NamedTuple):
    weight: float
    """Of the estimate in the queues."""
    trust: float
    """A state is left if this part of its relaxed plan's cost would already pass the bound."""
    discount: float
    """A factor on the actions of the known plan, when relaxed plans are chosen."""


def _sizes(task: Task, known: Sequence[int]) -> NDArray[np.float64]:
    """The costs, in average steps of a plan."""
    return np.minimum(task.costs / max(1, int(task.plan_cost(known))) * len(known), 100)


@supports(CLASSICAL)
def priced_planner(task: Task, known: Sequence[int], discount: float = 1) -> RelaxedPlanner:
    """One that seeks cheap relaxed plans, in which the `known` plan's actions have a discount."""
    relaxation, prices = relax(task), np.append(8 * (_sizes(task, known) + tuning.STEP_WEIGHT), 0)
    prices[list(known)] *= discount
    by_operator = np.ceil(prices).astype(np.int64)[relaxation.action_of]
    return planner_for(relaxation, task.num_actions, by_operator)


class WeightedSearch(Driver[Weighted]):
    @supports(CLASSICAL)
    def __init__(self, task: Task, known: list[int], temper: Temper) -> None:
        """It seeks plans that cost no more than the `known` one."""
        space, capacity, cost = state_space(task), 1024, int(task.plan_cost(known))
        sizes, planner = _sizes(task, known), priced_planner(task, known, temper.discount)
        guides = sizes + tuning.STEP_WEIGHT
        search = Weighted(
            space,
            planner,
            np.ascontiguousarray(task.costs, np.int64),
            (_UNIT * sizes).astype(np.int64),
            (_UNIT * temper.weight * guides).astype(np.int64),
            round(16 * temper.trust),
            registers=np.array([0, 0, 0, 0, cost + 1, 2**62, 0], np.int64),
            nodes=new_nodes(space.width, capacity),
            g=np.empty(capacity, np.int64),
            walked=np.empty(capacity, np.int64),
            preferred=new_heap(8 * capacity),
            everything=new_heap(8 * capacity),
            is_preferred=np.zeros(task.num_actions, bool),
            state=space.start.copy(),
            successor=space.start.copy(),
            applicable=np.zeros(task.num_actions + 1, np.int32),
        )
        self.steps_of_work = 100
        work = self.steps_of_work * len(planner.relaxation.needs.items)
        super().__init__(_advance, search, search.registers, work)

    def rooms(self) -> dict[tuple[str, ...], int]:
        data = self.data
        return {
            ("nodes", "g", "walked"): room(data.nodes),
            ("preferred",): heap_room(data.preferred) - len(data.costs),
            ("everything",): heap_room(data.everything) - len(data.costs),
        }

    @property
    def words(self) -> int:
        """About the memory that it uses."""
        nodes = self.data.nodes
        return int(nodes.count_[0] * (nodes.width + 6) + 3 * self.data.everything[0])

    def go_on_below(self, bound: int) -> None:
        self.registers[_BOUND], self.ending = bound, None


@Kernel
def _advance(search: Weighted) -> int:
    space, nodes, registers = search.space, search.nodes, search.registers
    state, successor = search.state, search.successor
    while True:
        edges = min(heap_room(search.preferred), heap_room(search.everything))
        if not room(nodes) or edges <= len(search.costs):
            return FULL
        parent, action, g, walked = -1, 0, 0, 0
        if nodes.count_[0]:
            if not search.everything[0]:
                return EXHAUSTED
            if registers[BUDGET] <= 0:
                return PAUSED
            registers[BUDGET] -= 1
            prefers = registers[_CREDIT] > 0 and search.preferred[0] > 0
            registers[_CREDIT] = registers[_CREDIT] - 1 if prefers else max(1, registers[_CREDIT])
            queue = search.preferred if prefers else search.everything
            parent, action = top_payload(queue) >> 31, top_payload(queue) & 0x7FFFFFFF
            pop(queue)
            g = search.g[parent] + search.costs[action]
            walked = search.walked[parent] + search.steps[action]
            if g >= registers[_BOUND]:
                continue
            load(nodes, parent, state)
            derive(space, state)
            apply(space, action, state, successor)
        node, is_new = add_if_new(nodes, successor, parent, action)
        if not is_new and g >= search.g[node]:
            continue
        search.g[node], search.walked[node] = g, walked
        nodes.parents[node], nodes.actions[node] = parent, action
        derive(space, successor)
        if matches(space.goal, 0, successor):
            return node
        _expand(search, node)


@jitable
def _expand(search: Weighted, node: int) -> None:
    """Queue the edges from the node of `successor`, unless it seems to lead past the bound."""
    planner, registers = search.planner, search.registers
    action_of = planner.relaxation.action_of
    length = relaxed_plan(planner, search.successor)
    if length < 0:
        return
    cost = estimate = 0
    for operator in planner.plan[:length]:
        cost += search.costs[action_of[operator]]
        estimate += search.guides[action_of[operator]]
    if search.g[node] + (cost * search.trust >> 4) >= registers[_BOUND]:
        return
    registers[EXPANDED] += 1
    if estimate < registers[_BEST]:
        registers[_BEST], registers[_CREDIT] = estimate, tuning.BOOST
    for operator in planner.plan[:length]:
        search.is_preferred[action_of[operator]] = True
    count = list_applicable(search.space, search.successor, search.applicable)
    for action in search.applicable[:count]:
        key = search.walked[node] + search.steps[action] + estimate
        key += random(registers[_SEED:]) % (_UNIT // 8)
        if search.is_preferred[action]:
            key -= search.guides[action]
            push(search.preferred, key, node << 31 | action)
        push(search.everything, key, node << 31 | action)
    for operator in planner.plan[:length]:
        search.is_preferred[action_of[operator]] = False
