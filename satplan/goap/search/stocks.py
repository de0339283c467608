"""Counting what integers demand, which the delete relaxation cannot: five logs take five chops.

Each integer is two stocks: its level, and the headroom above it. A term is a set of actions that
every plan uses some number of times: a cut, or the producers of a stock that falls short. What all
the actions of a term use up is demanded of a stock, and a shortfall must be produced. The stock's
account prices that from the producers' costs, before the cuts get the rest. This is a greedy
solution to the dual of the state equation (Bonet 2013), whole numbers kept.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.relaxation import DEAD_END
from satplan.goap.search.goals import NEGATED, TESTED, Target, level
from satplan.rows import Ints
from satplan.runtime.native import jitable

ACCOUNTS, CUTS = 10, 52
TERMS = ACCOUNTS + CUTS
"""Accounts come first. A set of terms fits in a word."""

_STOCK, _PER_UNIT, _PER_ACTION, _MOST_GAINED, _DEMANDS = range(5)
_ACCOUNT_SIZE = _DEMANDS + 2 * TERMS
"""An account's items. The demands are, for each term, what it uses up and what it needs at hand."""

_ACTION, _GAIN, _USE, _NEED, _UNCLAIMED, ENTRY_SIZE = range(6)
_MAX_COUNTED, _MAX_PRICE = 2**20, 2**56
"""Caps that keep the sums below `DEAD_END`."""


class Flows(NamedTuple):
    """What actions do to stocks. Stock 2i is the level of integer i, and 2i + 1 its headroom."""

    order: Ints
    """Products before their ingredients."""
    starts: Ints
    entries: Ints


class Stocks(NamedTuple):
    flows: Flows
    accounts: Ints
    times: Ints
    """By term: how often the state in hand has yet to use it."""
    sizes: Ints
    """By term: how many actions it has."""
    terms_of: Ints
    """By action."""


def new_stocks(flows: Flows, collections: int, actions: int) -> Stocks:
    sizes = collections * ACCOUNTS * _ACCOUNT_SIZE, TERMS, TERMS, actions
    return Stocks(
        flows._replace(entries=flows.entries.copy()), *(np.zeros(n, np.int64) for n in sizes)
    )


@jitable
def owed(
    stocks: Stocks, target: Target, collection: int, number: int, cuts: int, state: Ints
) -> int:
    """What an account adds to the estimate, given `times` for the cuts and the earlier accounts."""
    accounts, at = stocks.accounts, (collection * ACCOUNTS + number) * _ACCOUNT_SIZE
    stock = accounts[at + _STOCK]
    held, wanted = level(target, stock >> 1, state), target.record[2 * target.width + stock]
    if stock & 1:
        held = target.integers[3 * (stock >> 1) + 2] - held
    wanted = (
        0 if target.record[2 * target.width + (stock & ~1)] & NEGATED else wanted & (TESTED - 1)
    )
    peak = 0
    for i in range(number + cuts):
        term = i if i < number else i - number + ACCOUNTS
        wanted += stocks.times[term] * accounts[at + _DEMANDS + 2 * term]
        peak = max(peak, accounts[at + _DEMANDS + 2 * term + 1] if stocks.times[term] else 0)
    short = min(max(wanted, peak) - held, _MAX_COUNTED)
    stocks.times[number] = 0
    if short <= 0:
        return 0
    if accounts[at + _MOST_GAINED] == 0:
        return DEAD_END
    times = (short - 1) // accounts[at + _MOST_GAINED] + 1
    stocks.times[number] = times
    price = max(short * accounts[at + _PER_UNIT], times * accounts[at + _PER_ACTION])
    return int(min(price, _MAX_PRICE))


@jitable
def draft_account(
    stocks: Stocks, collection: int, number: int, cuts: int, stock: int, left: Ints
) -> None:
    """Write what the terms demand of a stock, and the prices that the costs in `left` allow."""
    accounts, at = stocks.accounts, (collection * ACCOUNTS + number) * _ACCOUNT_SIZE
    entries, first, end = (
        stocks.flows.entries,
        stocks.flows.starts[stock],
        stocks.flows.starts[stock + 1],
    )
    per_unit, per_action, most_gained = _MAX_PRICE, _MAX_PRICE, 0
    shared = 0
    for entry in range(first, end, ENTRY_SIZE):
        entries[entry + _UNCLAIMED] = entries[entry + _USE]
        cost, gain = left[entries[entry + _ACTION]], entries[entry + _GAIN]
        if entries[entry + _NEED]:
            shared |= stocks.terms_of[entries[entry + _ACTION]]
        if cost >= 0 and gain:
            per_unit, per_action = min(per_unit, cost // gain), min(per_action, cost)
            most_gained = max(most_gained, gain)
    accounts[at + _STOCK], accounts[at + _MOST_GAINED] = stock, most_gained
    accounts[at + _PER_UNIT], accounts[at + _PER_ACTION] = per_unit, per_action

    for term in range(ACCOUNTS + cuts):
        count, use, need = 0, _MAX_PRICE, _MAX_PRICE
        for entry in range(first, end if shared >> term & 1 else first, ENTRY_SIZE):
            if stocks.terms_of[entries[entry + _ACTION]] >> term & 1:
                count += 1
                use, need = min(use, entries[entry + _UNCLAIMED]), min(need, entries[entry + _NEED])
        if count == 0 or count < stocks.sizes[term]:
            use = need = 0
        accounts[at + _DEMANDS + 2 * term], accounts[at + _DEMANDS + 2 * term + 1] = use, need
        for entry in range(first, end if use else first, ENTRY_SIZE):
            if stocks.terms_of[entries[entry + _ACTION]] >> term & 1:
                entries[entry + _UNCLAIMED] -= use


@jitable
def open_account(stocks: Stocks, collection: int, number: int, left: Ints) -> None:
    """Take a drafted account's prices out of `left`, and make its producers a term."""
    accounts, at = stocks.accounts, (collection * ACCOUNTS + number) * _ACCOUNT_SIZE
    entries, stock = stocks.flows.entries, accounts[at + _STOCK]
    stocks.sizes[number] = 0
    for entry in range(stocks.flows.starts[stock], stocks.flows.starts[stock + 1], ENTRY_SIZE):
        action, gain = entries[entry + _ACTION], entries[entry + _GAIN]
        if left[action] >= 0 and gain:
            left[action] -= max(gain * accounts[at + _PER_UNIT], accounts[at + _PER_ACTION])
            stocks.terms_of[action] |= 1 << number
            stocks.sizes[number] += 1
