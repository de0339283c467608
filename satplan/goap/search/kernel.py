"""Answers a batch of questions, reading and writing nothing but arrays.

A* starts blind, which is quickest for the small questions that games mostly ask. If that does not
settle it, the heuristic and the pruning come in, and A* takes turns with probes of greedy search.
These supply plans and A* the lower bound, so that a plan is proved good enough long before it could
be proved the cheapest. Every such decision counts steps and not seconds, so the plan is
the same on any machine, compiled or not, however the run is sliced.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.goap.search.goals import keep_relevant, relax_target, set_target
from satplan.rows import Bools, Ints
from satplan.runtime.heap import top_key
from satplan.runtime.native import Kernel, copy, fill, jitable
from satplan.search.astar import BOUND, BOUND_USED, NO_BOUND, Search, advance
from satplan.search.driver import BUDGET, EXHAUSTED, FULL, MAX_VERSION, PAUSED, VERSION
from satplan.search.greedy import Greedy
from satplan.search.nodes import Nodes, first_node, load
from satplan.search.numeric import greedy as probing
from satplan.search.numeric.landmark_pool import KEPT, drop_unreachable, estimate, focus, refine
from satplan.search.pruning.stubborn import switch
from satplan.search.randomness import random
from satplan.search.simulation import eliminate
from satplan.search.space import apply, derive, is_applicable, matches
from satplan.task import MAX_TOTAL

UNSOLVABLE, UNDECIDED, BROKEN = -1, -2, -3
"""What stands in `Batch.costs` for a question without a plan. BROKEN: its plan failed replay."""

COUNT, SHARES_GOAL, ALLOWANCE, WEIGHT, SLICE, CURRENT, UNDERWAY, USED, CHECKED = range(9)
"""The items of `Batch.registers`. Each of COUNT questions may take ALLOWANCE steps, and a run
returns after SLICE steps. CURRENT and UNDERWAY say where to go on, and are 0 again after the last
one. The current question has USED steps. If CHECKED is not 0, see `_check`."""

_REFINE_AT, _INTERVAL, _PROBE_AT, _PROBES, _IN_VAIN, _ORIGIN, _PROBE_WORK, _SEED = range(9, 17)
"""A probe sets out from the A* node _ORIGIN, which is -1 between probes."""

ONE_WEIGHT = 1024
MAX_QUESTIONS = 256


class Batch(NamedTuple):
    registers: Ints
    starts: Ints
    goals: Ints
    """A record for each question, or one that all share."""
    prices: Ints
    """By action; negative if it is switched off."""
    costs: Ints
    """Of the best plan so far."""
    bounds: Ints
    """No plan costs less."""
    cramped: Bools
    """Whether the search ended only for want of larger arrays."""
    ends: Ints
    """Plan i is `steps[ends[i]:ends[i + 1]]`."""
    steps: Ints
    draft: Ints
    keep: Bools
    trials: Ints
    """These three are for tidying a plan."""


def new_batch(search: Search) -> Batch:
    return Batch(
        registers=np.zeros(17, np.int64),
        starts=np.empty(MAX_QUESTIONS * search.space.width, np.int64),
        goals=np.empty(MAX_QUESTIONS * len(search.pruning.data.target.record), np.int64),
        prices=np.zeros(len(search.weights), np.int64),
        costs=np.empty(MAX_QUESTIONS, np.int64),
        bounds=np.empty(MAX_QUESTIONS, np.int64),
        cramped=np.empty(MAX_QUESTIONS, bool),
        ends=np.zeros(MAX_QUESTIONS + 1, np.int64),
        steps=np.empty(len(search.g) + 32 * MAX_QUESTIONS, np.int32),
        draft=np.empty(len(search.g), np.int32),
        keep=np.empty(2 * tuning.GOAP_TIDIED_LENGTH, bool),
        trials=np.zeros(1, np.int64),
    )


@Kernel
def answer_batch(batch: Batch, search: Search, greedy: Greedy) -> int:
    """Returns 1 once every question is answered, and 0 after a slice."""
    registers = batch.registers
    if registers[CHECKED]:
        return _check(batch, search)
    budget = registers[SLICE]
    while registers[CURRENT] < registers[COUNT]:
        if budget <= 0:
            return 0
        if not registers[UNDERWAY]:
            _begin(batch, search, greedy)
        before, due, outcome = registers[USED], _next_event(registers), PAUSED
        if before < due:
            search.registers[BUDGET] = granted = min(budget, due - before)
            outcome = advance(search)
            registers[USED] += granted - search.registers[BUDGET]
        elif before >= registers[_REFINE_AT]:
            _refine_heuristic(batch, search, greedy)
            budget -= tuning.GOAP_BLIND_STEPS
        else:
            _probe(batch, search, greedy)
        budget -= registers[USED] - before
        if _is_over(batch, search, greedy, outcome):
            registers[CURRENT], registers[UNDERWAY] = registers[CURRENT] + 1, 0
    registers[CURRENT] = 0
    return 1


@jitable
def _next_event(registers: Ints) -> int:
    return int(min(registers[_REFINE_AT], registers[_PROBE_AT], registers[ALLOWANCE]))


@jitable
def _check(batch: Batch, search: Search) -> int:
    """Say in `costs` which goals the first start meets. Returns whether the first `ends[1]` steps
    lead from the second start to goal CHECKED - 1."""
    space, state, target = search.space, search.state, search.pruning.data.target
    steps, checked = batch.steps[: batch.ends[1]], batch.registers[CHECKED] - 1
    is_met = False
    for question in range(batch.registers[COUNT] + 1):
        is_plan = question == batch.registers[COUNT]
        set_target(
            target, batch.goals[(checked if is_plan else question) * len(target.record) :], space
        )
        copy(batch.starts[is_plan * space.width :][: space.width], state)
        for action in steps[: is_plan * len(steps)]:
            search.weights[action] = 0
        is_met = _follow(search, steps[: is_plan * len(steps)])
        finish = target.record[len(target.record) - 1] - 1
        if finish >= 0:
            search.weights[finish] = 0
        is_met &= (
            is_applicable(space, finish, state) if finish >= 0 else matches(space.goal, 0, state)
        )
        batch.costs[question] = is_met
    return int(is_met)


@jitable
def _follow(search: Search, steps: Ints) -> bool:
    """Take the steps from `search.state`, if they can be taken."""
    space, state = search.space, search.state
    for at in range(len(steps) + 1):
        derive(space, state)
        if at < len(steps):
            if not is_applicable(space, steps[at], state):
                return False
            apply(space, steps[at], state, search.successor)
            copy(search.successor[: space.width], state)
    return True


@jitable
def _begin(batch: Batch, search: Search, greedy: Greedy) -> None:
    registers, space, pruning = batch.registers, search.space, search.pruning.data
    question = registers[CURRENT]
    if question == 0 or not registers[SHARES_GOAL]:
        set_target(pruning.target, batch.goals[question * len(pruning.target.record) :], space)
    copy(batch.starts[question * space.width :][: space.width], space.start)
    keep_relevant(pruning, space.start, batch.prices, search.weights)
    probing.forget(search.nodes)  # so `advance` begins again at the start
    search.open[0] = search.heuristic.data.registers[KEPT] = 0
    search.heuristic.data.arithmetic.inexact[0] = 0
    switch(pruning.stubborn, 0)
    search.registers[VERSION] = search.registers[BOUND_USED] = 0
    search.registers[BOUND] = NO_BOUND
    batch.costs[question], batch.bounds[question] = UNDECIDED, 0
    batch.ends[question + 1] = batch.ends[question]
    fill(registers[USED:], 0)
    wait = min(tuning.GOAP_FIRST_PROBE, registers[ALLOWANCE] // 2) * (
        registers[WEIGHT] == ONE_WEIGHT
    )
    registers[UNDERWAY], registers[_ORIGIN] = 1, -1
    registers[_REFINE_AT] = tuning.GOAP_BLIND_STEPS
    registers[_PROBE_AT] = max(tuning.GOAP_BLIND_STEPS, wait)


@jitable
def _refine_heuristic(batch: Batch, search: Search, greedy: Greedy) -> None:
    """Refine the heuristic where the search is: more often while that helps, else less often."""
    registers, pruning, pool = batch.registers, search.pruning.data, search.heuristic.data
    node = first_node(search.open)
    may_price = registers[_PROBES] > 0 or registers[USED] >= registers[_PROBE_AT]
    if registers[_INTERVAL] == 0:
        goal = relax_target(pruning.target, greedy.moves.data.planner, pool.equation)
        probing.aim(greedy, goal)
        focus(pool)
        if may_price:
            drop_unreachable(pool, search.space.start)
        switch(pruning.stubborn, 1)
        node, registers[_INTERVAL] = 0, 4 * tuning.GOAP_BLIND_STEPS
    load(search.nodes, node, search.state)
    if search.registers[VERSION] < MAX_VERSION and refine(pool, search.state, may_price):
        search.registers[VERSION] += 1
        registers[_INTERVAL] = max(tuning.GOAP_FIRST_INTERVAL, registers[_INTERVAL] // 2)
        at_start = min(estimate(pool, search.space.start), MAX_TOTAL)
        batch.bounds[registers[CURRENT]] = max(batch.bounds[registers[CURRENT]], at_start)
    else:
        registers[_INTERVAL] = min(tuning.GOAP_LAST_INTERVAL, registers[_INTERVAL] * 2)
    registers[_REFINE_AT] = registers[USED] + registers[_INTERVAL]


@jitable
def _probe(batch: Batch, search: Search, greedy: Greedy) -> None:
    """One turn of greedy search. Once there is a plan, probes are short, and grow rarer while they
    find no cheaper one."""
    registers, best = batch.registers, batch.costs[batch.registers[CURRENT]]
    if registers[_ORIGIN] < 0:
        is_aside = registers[_PROBES] & 1 and search.open[0] > 0
        registers[_ORIGIN] = first_node(search.open) if is_aside else 0
        load(search.nodes, registers[_ORIGIN], greedy.successor)
        _weigh(batch, search, greedy)
        probing.restart(greedy, registers[_PROBES])
        registers[_PROBES] += 1
    greedy.registers[BUDGET] = 1
    outcome, work = probing.advance(greedy), registers[_PROBE_WORK]
    if outcome >= 0:
        length = _write_path(batch, search.nodes, greedy.notes, registers[_ORIGIN], 0)
        length = _write_path(batch, greedy.nodes, greedy.notes, outcome, length)
        _offer(batch, search, length, True)
        work += min(max(length, 0), tuning.GOAP_TIDIED_LENGTH) ** 2 // 8
    if outcome != PAUSED or (best >= 0 and greedy.nodes.count_[0] > tuning.GOAP_PROBE_NODES):
        is_better = batch.costs[registers[CURRENT]] != best
        registers[_ORIGIN], registers[_IN_VAIN] = -1, registers[_IN_VAIN] + 1 - is_better
    is_urgent = registers[WEIGHT] > ONE_WEIGHT or (
        best < 0 and 2 * registers[USED] >= registers[ALLOWANCE]
    )
    pause = work * (registers[_IN_VAIN] + (0 if is_urgent else 8)) // 4
    registers[USED] += work
    registers[_REFINE_AT] += work
    registers[_PROBE_AT] = registers[USED] + pause + 1


@jitable
def _weigh(batch: Batch, search: Search, greedy: Greedy) -> None:
    """Give the relaxed plans small weights like the prices, with noise after the first probe."""
    planner, registers, weights = greedy.moves.data.planner, batch.registers, search.weights
    relaxation, total, count = planner.subgoaling.relaxation, 1.0, 0
    for weight in weights:
        total, count = total + max(weight, 0), count + (weight >= 0)
    for operator in range(len(relaxation.action_of)):
        action = relaxation.action_of[operator]
        planner.base.fresh[operator] = len(relaxation.needs.row(operator))
        if action < len(weights) and weights[action] < 0:
            planner.base.fresh[operator] += 1  # so it waits for ever
        elif action < len(weights):
            noise = 2 ** (random(registers[_SEED:]) >> 21) / 2 if registers[_PROBES] > 1 else 1.0
            share = min(float(weights[action]) * count / total, 64.0)
            planner.weights[operator] = 1 + int(tuning.GOAP_TYPICAL_WEIGHT * noise * share)
    registers[_PROBE_WORK] = 16 + len(relaxation.needs.items) // 16


@jitable
def _write_path(batch: Batch, nodes: Nodes, notes: Ints, node: int, first: int) -> int:
    """Write the actions that lead to a node to `draft`, from `first`. Returns their end, or -1."""
    draft, end = batch.draft, first
    while node > 0 and end >= 0:
        action, times = nodes.actions[node], 1
        at = stop = max(-action, 0)
        while notes[at] != -1:
            at += 1
        for i in range(max(at - stop, int(action >= 0))):
            note = action if action >= 0 else notes[at - 1 - i]
            if end + times > len(draft):
                return -1
            if note >= 0:
                fill(draft[end : end + times], note)
                end += times
            times = max(1, -note)
        node = nodes.parents[node]
    for i in range((end - first) // 2):
        draft[first + i], draft[end - 1 - i] = draft[end - 1 - i], draft[first + i]
    return end


@jitable
def _offer(batch: Batch, search: Search, length: int, is_rough: bool) -> bool:
    """Keep the draft, without the steps that it can do without, if it is the best plan so far.
    False if there is no room for it."""
    space, question, draft = search.space, batch.registers[CURRENT], batch.draft
    first, best = batch.ends[question], batch.costs[question]
    if length < 0 or first + length > len(batch.steps):
        return False
    for action in draft[:length]:
        is_rough |= batch.prices[action] == 0
    if is_rough and length <= tuning.GOAP_TIDIED_LENGTH:
        keep, spare = batch.keep[:length], batch.keep[length:][:length]
        fill(keep, True)
        batch.trials[0] = length * length
        state, trial = search.state, search.successor
        eliminate(
            space, draft[:length], True, keep, spare, batch.trials, state, trial, search.batch
        )
        length = 0
        for at in range(len(keep)):
            draft[length] = draft[at]
            length += keep[at]
    cost = 0
    for action in draft[:length]:
        cost = min(cost + batch.prices[action], MAX_TOTAL)
    if cost < (MAX_TOTAL if best < 0 else best):
        copy(space.start, search.state)
        is_plan = _follow(search, draft[:length]) and matches(space.goal, 0, search.state)
        copy(draft[:length], batch.steps[first:])
        batch.costs[question], batch.ends[question + 1] = (
            cost if is_plan else BROKEN,
            first + length,
        )
    return True


@jitable
def _is_over(batch: Batch, search: Search, greedy: Greedy, outcome: int) -> bool:
    """Note what A* has found or proved, and from now on have it prove only what the weight asks."""
    registers, question = batch.registers, batch.registers[CURRENT]
    bound = search.registers[BOUND]
    if outcome >= 0:
        length = _write_path(batch, search.nodes, greedy.notes, outcome, 0)
        outcome = outcome if _offer(batch, search, length, False) else FULL
    cost, weight = batch.costs[question], registers[WEIGHT]
    proved = min(top_key(search.open), bound) if search.open[0] else bound
    if outcome != PAUSED or registers[USED] >= _next_event(registers):  # not just a slice's end
        batch.bounds[question] = max(batch.bounds[question], proved)
    proved = batch.bounds[question]
    if search.heuristic.data.arithmetic.inexact[0]:
        batch.costs[question], batch.bounds[question], batch.cramped[question] = UNDECIDED, 0, False
        return True
    if cost >= 0:
        bound = cost // weight * ONE_WEIGHT + (cost % weight * ONE_WEIGHT + weight - 1) // weight
        search.registers[BOUND] = bound
    elif outcome == EXHAUSTED and not search.registers[BOUND_USED] and cost != BROKEN:
        batch.costs[question] = UNSOLVABLE
    batch.cramped[question] = outcome == FULL and proved < bound
    is_spent = registers[USED] >= registers[ALLOWANCE]
    return bool(outcome != PAUSED or is_spent or proved >= bound or cost == BROKEN)
