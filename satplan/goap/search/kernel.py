"""Answers a batch of questions with A*, reading and writing nothing but arrays.

A search starts blind, which is quickest for the small questions that games mostly ask. If that
does not settle it, the heuristic and the pruning come in. Every such decision counts steps and not
seconds, so the plan is the same on any machine, compiled or not, however the run is sliced.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.goap.search.goals import GoalPruning, keep_relevant, list_literals, update_in_range
from satplan.goap.search.heuristic import KEPT, LandmarkPool, refine, set_goal
from satplan.rows import Ints
from satplan.runtime.native import Kernel, copy, jitable
from satplan.search.astar import BOUND_USED, Search, advance
from satplan.search.driver import BUDGET, EXHAUSTED, FULL, MAX_VERSION, PAUSED, VERSION
from satplan.search.nodes import first_node, hash_state, load, state_of
from satplan.search.pruning.stubborn import switch
from satplan.search.space import apply, derive, matches

UNSOLVABLE, GAVE_UP, NO_ROOM, BROKEN = -1, -2, -3, -4
"""What stands in `Batch.costs` for a question without a plan. BROKEN: its plan failed replay."""

COUNT, SHARES_GOAL, ALLOWANCE, SLICE, CURRENT, UNDERWAY, _LEFT, _UNTIL, _INTERVAL = range(9)
"""The items of `Batch.registers`. Each of COUNT questions may take ALLOWANCE steps; a run returns
after SLICE steps. CURRENT and UNDERWAY say where to go on, and are 0 again after the last one."""

MAX_QUESTIONS = 256


class Batch(NamedTuple):
    registers: Ints
    starts: Ints
    goals: Ints
    """A record for each question, or one that all share."""
    prices: Ints
    """By action; negative if it is switched off."""
    costs: Ints
    ends: Ints
    """Plan i is `steps[ends[i]:ends[i + 1]]`."""
    steps: Ints


def new_batch(search: Search) -> Batch:
    return Batch(
        registers=np.zeros(9, np.int64),
        starts=np.zeros(MAX_QUESTIONS * search.space.width, np.int64),
        goals=np.zeros(MAX_QUESTIONS * len(search.pruning.data.target.record), np.int64),
        prices=np.zeros(len(search.weights), np.int64),
        costs=np.zeros(MAX_QUESTIONS, np.int64),
        ends=np.zeros(MAX_QUESTIONS + 1, np.int64),
        steps=np.zeros(len(search.g) + 32 * MAX_QUESTIONS, np.int32),
    )


@Kernel
def answer_batch(batch: Batch, search: Search) -> int:
    """Returns 1 once every question is answered, and 0 after a slice."""
    registers = batch.registers
    budget = registers[SLICE]
    while registers[CURRENT] < registers[COUNT]:
        if budget <= 0:
            return 0
        if not registers[UNDERWAY]:
            _begin(batch, search)
        granted = min(budget, registers[_LEFT], registers[_UNTIL])
        search.registers[BUDGET] = granted
        outcome = advance(search)
        used = granted - search.registers[BUDGET]
        budget -= used
        registers[_LEFT] -= used
        registers[_UNTIL] -= used
        if outcome != PAUSED or registers[_LEFT] <= 0:
            _conclude(batch, search, outcome)
        elif registers[_UNTIL] <= 0:
            _refine_heuristic(batch, search)
            budget -= tuning.GOAP_BLIND_STEPS
    registers[CURRENT] = 0
    return 1


@jitable
def _begin(batch: Batch, search: Search) -> None:
    registers, space = batch.registers, search.space
    pool: LandmarkPool = search.heuristic.data
    pruning: GoalPruning = search.pruning.data
    target, width, question = pruning.target, space.width, registers[CURRENT]
    if question == 0 or not registers[SHARES_GOAL]:
        copy(batch.goals[question * len(target.record) :][: len(target.record)], target.record)
        for word in range(width):
            space.goal.triples[3 * word + 1] = target.record[word]
            space.goal.triples[3 * word + 2] = target.record[width + word]
        list_literals(target)
    copy(batch.starts[question * width :][:width], space.start)
    update_in_range(target, space.start)
    keep_relevant(pruning, space.start, batch.prices, search.weights)
    _forget(search)
    pool.registers[KEPT] = 0
    switch(pruning.stubborn, 0)
    search.registers[VERSION] = search.registers[BOUND_USED] = 0
    registers[UNDERWAY], registers[_LEFT] = 1, registers[ALLOWANCE]
    registers[_UNTIL], registers[_INTERVAL] = tuning.GOAP_BLIND_STEPS, 0


@jitable
def _forget(search: Search) -> None:
    """Clear only the used runs of the hash table, which is far larger than most searches."""
    nodes = search.nodes
    for node in range(nodes.count_[0]):
        slot = hash_state(state_of(nodes, node), nodes.width, 0) & (len(nodes.table) - 1)
        while nodes.table[slot]:
            nodes.table[slot] = 0
            slot = (slot + 1) & (len(nodes.table) - 1)
    nodes.count_[0] = search.open[0] = 0  # so `advance` begins again at the start


@jitable
def _refine_heuristic(batch: Batch, search: Search) -> None:
    """Refine the heuristic where the search is: more often while that helps, else less often."""
    registers, pruning = batch.registers, search.pruning.data
    node = first_node(search.open)
    if registers[_INTERVAL] == 0:
        set_goal(search.heuristic.data, pruning.stubborn.links.relies_on, pruning.marks)
        switch(pruning.stubborn, 1)
        node, registers[_INTERVAL] = 0, 4 * tuning.GOAP_BLIND_STEPS
    load(search.nodes, node, search.state)
    if search.registers[VERSION] < MAX_VERSION and refine(search.heuristic.data, search.state):
        search.registers[VERSION] += 1
        registers[_INTERVAL] = max(tuning.GOAP_FIRST_INTERVAL, registers[_INTERVAL] // 2)
    else:
        registers[_INTERVAL] = min(tuning.GOAP_LAST_INTERVAL, registers[_INTERVAL] * 2)
    registers[_UNTIL] = registers[_INTERVAL]


@jitable
def _conclude(batch: Batch, search: Search, outcome: int) -> None:
    question = batch.registers[CURRENT]
    batch.ends[question + 1] = batch.ends[question]
    if outcome >= 0:
        batch.costs[question] = _write_plan(batch, search, outcome)
    elif outcome == EXHAUSTED and not search.registers[BOUND_USED]:
        batch.costs[question] = UNSOLVABLE
    else:
        batch.costs[question] = NO_ROOM if outcome == FULL else GAVE_UP
    batch.registers[CURRENT], batch.registers[UNDERWAY] = question + 1, 0


@jitable
def _write_plan(batch: Batch, search: Search, goal_node: int) -> int:
    """Write the plan, without the free actions that it can do without, and return its cost."""
    nodes, steps = search.nodes, batch.steps
    first = end = batch.ends[batch.registers[CURRENT]]
    node = goal_node
    while node:
        node, end = nodes.parents[node], end + 1
    if end > len(steps):
        return NO_ROOM
    node = goal_node
    for at in range(end - 1, first - 1, -1):
        node, steps[at] = nodes.parents[node], nodes.actions[node]

    cost = search.g[goal_node]
    if end - first <= tuning.GOAP_TIDIED_LENGTH:
        for skipped in range(end - 1, first - 1, -1):
            is_free = batch.prices[steps[skipped]] == 0
            if is_free and _replay(batch, search, first, end, skipped) == cost:
                copy(steps[skipped + 1 : end], steps[skipped:])
                end -= 1
    if _replay(batch, search, first, end, -1) != cost:
        return BROKEN
    batch.ends[batch.registers[CURRENT] + 1] = end
    return int(cost)


@jitable
def _replay(batch: Batch, search: Search, first: int, end: int, skipped: int) -> int:
    """The cost of these steps from the start, or -1 if they are no plan."""
    space, state, successor = search.space, search.state, search.successor
    copy(space.start[: space.width], state)
    cost = 0
    for at in range(first, end):
        action = batch.steps[at]
        if at != skipped:
            derive(space, state)
            if batch.prices[action] < 0 or not matches(space.preconditions, action, state):
                return -1
            apply(space, action, state, successor)
            copy(successor[: space.width], state)
            cost += batch.prices[action]
    update_in_range(search.pruning.data.target, state)
    return cost if matches(space.goal, 0, state) else -1
