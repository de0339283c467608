"""Replays lemmas by reverse unit propagation (Goldberg and Novikov 2003).

A lemma is accepted if assuming it false propagates to a conflict, so every lemma is implied by
the clauses. There are no RAT steps, and forgetting a clause can therefore never make a wrong
lemma pass. Clauses are watched by two literals, each watch with a blocking literal.
"""

from typing import NamedTuple

import numpy as np

from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, jitable
from satplan.verify.checker.audit import require, require_within

_RUNNING, _REFUTED, _NOT_IMPLIED = range(3)
_NEXT, _TRAIL, _PROPAGATED, _USED = range(4)
_SIZE, _LIFETIME, _FIRST = range(3)
_WORK_PER_CALL = 20_000


class _Checker(NamedTuple):
    arena: Ints
    """For each stored clause its size, its lifetime and its literals, the watched two first."""
    watches: Ints
    """Pairs of a blocking literal and a place in the arena."""
    watch_starts: Ints
    watch_ends: Ints
    true: Ints
    """1 for each literal that is true."""
    seen: Ints
    trail: Ints
    counters: Ints


def replay(clauses: Rows, num_variables: int, lemmas: Rows, lifetimes: Ints) -> int:
    """Raise `Rejected` unless the lemmas refute the clauses. Returns how many were needed."""
    total, num_literals = clauses.height + lemmas.height, 2 * num_variables
    require_within(lemmas.items, 0, num_literals, "a literal of a lemma")
    require(len(lifetimes) == total, "the refutation belongs to another formula")
    require_within(lifetimes, 0, 2**31, "the lifetime of a clause")
    size = len(clauses.items) + len(lemmas.items) + _FIRST * total
    require(size < 2**31, "the refutation is too large")

    # A literal can watch only the clauses that hold it, so its list never outgrows this room.
    room = np.zeros(num_literals, np.int64)
    for items in (clauses.items, lemmas.items):
        np.add.at(room, items, 2)
    starts = np.cumsum(room) - room
    checker = _Checker(
        arena=np.empty(size, np.int32),
        watches=np.empty(room.sum(), np.int32),
        watch_starts=starts,
        watch_ends=starts.copy(),
        true=np.zeros(num_literals, np.int8),
        seen=np.full(num_literals, -1, np.int32),
        trail=np.zeros(num_variables, np.int32),
        counters=np.zeros(4, np.int64),
    )
    call = _advance.bind(checker, clauses, lemmas, lifetimes).sized(3 * size)
    outcome = _RUNNING
    while outcome == _RUNNING and checker.counters[_NEXT] < total:
        outcome = call.run()
    needed = max(0, int(checker.counters[_NEXT]) - clauses.height)
    require(outcome != _NOT_IMPLIED, f"lemma {needed} does not follow by unit propagation")
    require(outcome == _REFUTED, "the lemmas do not end in a conflict")
    return needed


@Kernel
def _advance(checker: _Checker, clauses: Rows, lemmas: Rows, lifetimes: Ints) -> int:
    """Take in the next clauses and lemmas, for a bounded while."""
    counters, given = checker.counters, len(clauses.starts) - 1
    work = 0
    while counters[_NEXT] < len(lifetimes) and work < _WORK_PER_CALL:
        index = counters[_NEXT]
        counters[_NEXT] += 1
        lemma = index - given
        literals = clauses.row(index) if lemma < 0 else lemmas.row(lemma)
        work += 1 if lemma < 0 else 1000
        if lemma >= 0 and not _is_implied(checker, literals, lemma):
            return _NOT_IMPLIED
        if not _store(checker, literals, lifetimes[index]) or not _propagate(checker, lemma):
            return _REFUTED
    return _RUNNING


@jitable
def _is_implied(checker: _Checker, literals: Ints, lemma: int) -> bool:
    true, counters = checker.true, checker.counters
    settled = counters[_TRAIL]
    conflict = False
    for lit in literals:
        if true[lit]:
            conflict = True
        elif not true[lit ^ 1]:
            _assign(checker, lit ^ 1)
    conflict = conflict or not _propagate(checker, lemma)
    for lit in checker.trail[settled : counters[_TRAIL]]:
        true[lit] = 0
    counters[_TRAIL] = counters[_PROPAGATED] = settled
    return conflict


@jitable
def _store(checker: _Checker, literals: Ints, lifetime: int) -> bool:
    """Keep a clause without its repeated and false literals. False if none is left."""
    arena, clause, size = checker.arena, checker.counters[_USED], 0
    for lit in literals:
        if checker.true[lit]:
            return True
        if not checker.true[lit ^ 1] and checker.seen[lit] != checker.counters[_NEXT]:
            checker.seen[lit] = checker.counters[_NEXT]
            arena[clause + _FIRST + size] = lit
            size += 1
    if size == 1:
        _assign(checker, arena[clause + _FIRST])
    elif size > 1:
        arena[clause + _SIZE], arena[clause + _LIFETIME] = size, lifetime
        checker.counters[_USED] += _FIRST + size
        _watch(checker, arena[clause + _FIRST], arena[clause + _FIRST + 1], clause)
        _watch(checker, arena[clause + _FIRST + 1], arena[clause + _FIRST], clause)
    return size > 0


@jitable
def _assign(checker: _Checker, lit: int) -> None:
    checker.true[lit] = 1
    checker.trail[checker.counters[_TRAIL]] = lit
    checker.counters[_TRAIL] += 1


@jitable
def _watch(checker: _Checker, lit: int, blocker: int, clause: int) -> None:
    end = checker.watch_ends[lit]
    checker.watches[end], checker.watches[end + 1] = blocker, clause
    checker.watch_ends[lit] = end + 2


@jitable
def _propagate(checker: _Checker, lemma: int) -> bool:
    """Draw the consequences of the trail. False at a conflict."""
    arena, watches, true, counters = checker.arena, checker.watches, checker.true, checker.counters
    while counters[_PROPAGATED] < counters[_TRAIL]:
        false = checker.trail[counters[_PROPAGATED]] ^ 1
        counters[_PROPAGATED] += 1
        place, end = checker.watch_starts[false], checker.watch_ends[false]
        while place < end:
            if true[watches[place]]:
                place += 2
                continue
            clause = watches[place + 1]
            first = clause + _FIRST
            other = arena[first] ^ arena[first + 1] ^ false
            if arena[clause + _LIFETIME] > lemma:
                if true[other]:
                    watches[place] = other
                    place += 2
                    continue
                free, last = first + 2, first + arena[clause + _SIZE]
                while free < last and true[arena[free] ^ 1]:
                    free += 1
                if free == last:
                    if true[other ^ 1]:
                        return False
                    _assign(checker, other)
                    place += 2
                    continue
                arena[first], arena[first + 1], arena[free] = other, arena[free], false
                _watch(checker, arena[first + 1], other, clause)
            end -= 2  # the clause is forgotten, or has another watch now
            watches[place], watches[place + 1] = watches[end], watches[end + 1]
            checker.watch_ends[false] = end
    return True
