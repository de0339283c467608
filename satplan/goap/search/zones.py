"""LM-cut, computed for a few states and reused for all the others.

Each cut parts the literals into those before it and a zone beyond it. Every state that has no
literal of the zone has yet to use an action of the cut, so it owes the cut's share. The cuts of
one state thus give an admissible estimate for any state, at the price of a few mask tests. The
heuristic is the highest estimate among the last such collections that were an improvement. A
collection also has accounts, which `stocks` describes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.analysis.lmcut import BEFORE_CUT, CutSpace, cut_once, cut_space, h_max
from satplan.analysis.relaxation import DEAD_END
from satplan.goap.search.goals import Target
from satplan.goap.search.stocks import (
    ACCOUNTS,
    CUTS,
    Flows,
    Stocks,
    draft_account,
    new_stocks,
    open_account,
    owed,
)
from satplan.rows import Ints, Rows
from satplan.runtime.native import bit, jitable
from satplan.task import Task

_COLLECTIONS = 8
"""Room for one more is kept, where the next is drafted."""

KEPT, _DRAFT, _INPUTS = range(3)


class Zones(NamedTuple):
    space: CutSpace
    target: Target
    stocks: Stocks
    never: int
    """A fluent that is always false."""
    dials: Ints
    """How many collections are KEPT, which is the _DRAFT, and how many _INPUTS are in use."""
    sizes: Ints
    """By collection: its number of cuts, and of accounts."""
    cuts: Ints
    """Each is its share and then, for every word, the zone's true and its false literals."""


def new_zones(task: Task, weights: Ints, target: Target, flows: Flows, never: int) -> Zones:
    """The task's last action must always be switched off."""
    # A goal of every literal leaves room in the relaxation for whichever goal comes.
    space = cut_space(replace(task, goal=np.arange(2 * task.num_fluents, dtype=np.int32)), weights)
    room = _COLLECTIONS + 1
    sizes = 3, 2 * room, room * CUTS * (1 + 2 * target.width)
    stocks = new_stocks(flows, room, task.num_actions)
    return Zones(space, target, stocks, never, *(np.zeros(size, np.int64) for size in sizes))


@jitable
def aim(zones: Zones, relies_on: Rows, marks: Ints) -> None:
    """Give the relaxation this goal, and as its inputs only the literals that are read."""
    relaxation, target = zones.space.relaxation, zones.target
    needs, needed_by, inputs = relaxation.needs, relaxation.needed_by, relaxation.inputs
    goal_operator, idle_operator = len(needs.starts) - 2, len(zones.space.weights) - 1
    always = 2 * zones.never + 1
    for lit in range(len(inputs)):
        marks[lit] = lit == always
    for i in range(1, target.literals[0] + 1):
        marks[target.literals[i]] = 1
    for action in range(idle_operator):
        if zones.space.weights[action] >= 0:
            for i in range(relies_on.starts[action], relies_on.starts[action + 1]):
                marks[relies_on.items[i]] = 1
    count = 0
    for lit in range(len(inputs)):
        needed_by.items[needed_by.starts[lit + 1] - 1] = idle_operator
        if marks[lit]:
            inputs[count] = lit
            count += 1
    zones.dials[_INPUTS], zones.dials[_DRAFT] = count, 0
    for i in range(count, len(inputs)):
        inputs[i] = always ^ 1
    first = needs.starts[goal_operator]
    for i in range(target.literals[0] + 1):
        lit = target.literals[i] if i else always
        needs.items[first + i] = lit
        needed_by.items[needed_by.starts[lit + 1] - 1] = goal_operator
    needs.starts[goal_operator + 1] = first + target.literals[0] + 1


@jitable
def estimate(zones: Zones, state: Ints) -> int:
    best = 0
    for collection in range(zones.dials[KEPT] + (zones.dials[_DRAFT] < zones.dials[KEPT])):
        if collection != zones.dials[_DRAFT]:
            best = max(best, _owed(zones, collection, state))
    return best


@jitable
def _owed(zones: Zones, collection: int, state: Ints) -> int:
    cuts, width, size = zones.cuts, zones.target.width, zones.sizes[2 * collection]
    total = 0
    for cut in range(size):
        at = (collection * CUTS + cut) * (1 + 2 * width)
        inside = 0
        for word in range(width):
            true, false = cuts[at + 1 + 2 * word], cuts[at + 2 + 2 * word]
            inside |= state[word] & true | ~state[word] & false
        zones.stocks.times[ACCOUNTS + cut] = inside == 0
        total += 0 if inside else cuts[at]
    for account in range(zones.sizes[2 * collection + 1]):
        total += owed(zones.stocks, zones.target, collection, account, size, state)
        total = min(total, DEAD_END)
    return total


@jitable
def refine(zones: Zones, state: Ints) -> bool:
    """Compute a collection for a state, and keep it if it raises that state's estimate."""
    dials, draft = zones.dials, zones.dials[_DRAFT]
    best = estimate(zones, state)
    total = _draft_cuts(zones, state)
    if total < DEAD_END and len(zones.stocks.flows.order):
        total = _draft_accounts(zones, state, total)
    if total <= best:
        return False
    # The first collection, which is the start's, stays. The others take turns to go.
    dials[KEPT] = min(dials[KEPT] + 1, _COLLECTIONS)
    dials[_DRAFT] = draft % _COLLECTIONS + 1
    return True


@jitable
def _draft_cuts(zones: Zones, state: Ints) -> int:
    space, stocks, draft = zones.space, zones.stocks, zones.dials[_DRAFT]
    stride = 1 + 2 * zones.target.width
    for action in range(len(stocks.terms_of)):
        stocks.terms_of[action] = 0
    is_dead_end = h_max(space, state) == DEAD_END
    size = total = 0
    while size < CUTS and total < DEAD_END:
        if is_dead_end:  # the empty cut, whose zone is all that is out of reach
            share, space.cut[0] = DEAD_END, 0
            for atom in range(len(space.zone)):
                space.zone[atom] = BEFORE_CUT * (space.distance[atom] < DEAD_END)
        else:
            share = cut_once(space, state)
            if share == 0:
                break
        at = (draft * CUTS + size) * stride
        for i in range(stride):
            zones.cuts[at + i] = 0 if i else share
        for i in range(zones.dials[_INPUTS]):
            lit = space.relaxation.inputs[i]
            if space.zone[lit] != BEFORE_CUT:
                zones.cuts[at + 1 + 2 * (lit >> 7) + (lit & 1)] |= bit(lit >> 1)
        stocks.sizes[ACCOUNTS + size], stocks.times[ACCOUNTS + size] = space.cut[0], 1
        for i in range(1, space.cut[0] + 1):
            stocks.terms_of[space.cut[i]] |= 1 << (ACCOUNTS + size)
        size, total = size + 1, total + share
    zones.sizes[2 * draft], zones.sizes[2 * draft + 1] = size, 0
    return total


@jitable
def _draft_accounts(zones: Zones, state: Ints, without: int) -> int:
    """Add accounts to the draft, if its estimate is then at least what it is `without` them."""
    stocks, left, draft = zones.stocks, zones.space.left, zones.dials[_DRAFT]
    size, stride = zones.sizes[2 * draft], 1 + 2 * zones.target.width
    for action in range(len(zones.space.weights)):
        left[action] = zones.space.weights[action]
    accounts = total = 0
    for i in range(len(stocks.flows.order)):
        if accounts < ACCOUNTS and total < DEAD_END:
            draft_account(stocks, draft, accounts, size, stocks.flows.order[i], left)
            price = owed(stocks, zones.target, draft, accounts, size, state)
            if price or stocks.times[accounts]:
                open_account(stocks, draft, accounts, left)
                accounts, total = accounts + 1, total + price
    if accounts == 0:
        return without
    for term in range(ACCOUNTS, ACCOUNTS + size):
        share = zones.cuts[(draft * CUTS + term - ACCOUNTS) * stride]
        for action in range(len(stocks.terms_of)):
            share = min(share, left[action]) if stocks.terms_of[action] >> term & 1 else share
        for action in range(len(stocks.terms_of)):
            left[action] -= share * (stocks.terms_of[action] >> term & 1)
        stocks.times[term] = share  # put aside until the draft is known to be better
        total += share
    if total < without:
        return without
    for cut in range(size):
        zones.cuts[(draft * CUTS + cut) * stride] = stocks.times[ACCOUNTS + cut]
    zones.sizes[2 * draft + 1] = accounts
    return total
