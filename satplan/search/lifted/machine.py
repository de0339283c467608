"""A backtracking machine that enumerates the bindings of a join, one at a time, as Prolog would.

An instruction is an operation, two numbers `a` and `b`, and a counted list of registers. The first
registers hold the objects themselves, so that constants need no instructions of their own.
"""

from typing import NamedTuple

from satplan.rows import Ints
from satplan.runtime.native import jitable
from satplan.search.lifted.database import (
    FACT,
    LINK_SIZE,
    NEXT,
    OBJECTS,
    TRUTH,
    Database,
    first_link,
    key_for,
    new_fact,
)
from satplan.search.lifted.store import find, room

A, B, COUNT, OPERANDS = range(1, 5)

FAIL = 0  # Go back to the last choice. The code starts with one, at `RESUME`.
BIND = 1  # Register a gets object b of the last fact, if it is in the domain that is listed.
SAME = 2  # Whether the two registers are equal must be b.
FIRST_TWIN = 3  # Register a holds the first of its twins that is unused. b is the last such check.
TEST = 4  # The truth of the fact of predicate a must be b.
SCAN = 5  # Choose each true fact in a bucket of index a.
EMIT = 6  # Note the fact of predicate a as an effect of kind b.
CHOICE = 7  # Go on, and later go to a.
JUMP = 8
MARK = 9  # Register a remembers which choices are open,
CUT = 10  # and all later ones are dropped.
WAKE = 11  # The last fact is again the one that the caller named.
YIELD = 12  # Hand a solution to the caller, who gives meaning to the rest of the instruction.

DELETE, ADD, HINT = range(3)

RESUME = 0
EXHAUSTED, PAUSED, FULL = 0, -1, -2
NO_PAUSE = 2**62

CHOICES, EMITTED, WORK = range(3)
"""The counters. `WORK` only grows, and the caller resets `EMITTED`."""

SCRATCH = 2**22
"""Items of a buffer whose need is unknown. A search that fills one ends."""
SPARE = 2**14
"""A store is full when it has fewer items left."""


class Machine(NamedTuple):
    database: Database
    code: Ints
    domains: Ints
    """For each domain in turn, a flag for each object."""
    registers: Ints
    choices: Ints
    """Pairs of where to go on, and the link of a scan or else 0."""
    effects: Ints
    """Pairs of a fact and a kind."""
    counters: Ints


@jitable
def operands_at(code: Ints, at: int) -> Ints:
    return code[at + OPERANDS : at + OPERANDS + code[at + COUNT]]


@jitable
def run(machine: Machine, at: int, trigger: int, pause: int) -> int:
    """The place of the next YIELD, or why there is none. It pauses once `WORK` passes `pause`."""
    database, code, domains, registers, choices, effects, counters = machine
    store, items, twins = database.store, database.store.items, database.twins
    top, work, fact, outcome = counters[CHOICES], counters[WORK], 0, EXHAUSTED
    spare = SPARE + LINK_SIZE * len(database.indexes.items)
    while True:
        operation, a, b = code[at], code[at + A], code[at + B]
        operands, holds = operands_at(code, at), True
        here, at = at, at + OPERANDS + len(operands)
        work += 1
        if operation == BIND:
            registers[a] = items[fact + OBJECTS + b]
            holds = domains[operands[0] + registers[a]] != 0
        elif operation == SAME:
            holds = (registers[operands[0]] == registers[operands[1]]) == b
        elif operation == FIRST_TWIN:
            twin = twins[registers[a]]
            while twin >= 0 and b and registers[code[b + A]] != twin:
                b = code[b + B]
            holds = twin < 0 or b != 0
        elif operation == SCAN:
            choices[top], choices[top + 1] = at, first_link(store, key_for(a, operands, registers))
            top, holds = top + 2 * (choices[top + 1] != 0), False
        elif TEST <= operation <= EMIT:
            key = key_for(a, operands, registers)
            fact = find(store, key)
            if operation == TEST:
                holds = (items[fact + TRUTH] if fact else 0) == b
            elif fact or b == ADD:
                if room(store) < spare or counters[EMITTED] == len(effects):
                    return FULL
                effects[counters[EMITTED]] = fact or new_fact(database, key, a, operands, registers)
                effects[counters[EMITTED] + 1] = b
                counters[EMITTED] += 2
        elif operation == CHOICE:
            choices[top], choices[top + 1] = a, 0
            top += 2
        elif operation == JUMP:
            at = a
        elif operation == MARK:
            registers[a] = top
        elif operation == CUT:
            top = registers[a]
        elif operation == WAKE:
            fact = trigger
        elif operation == YIELD:
            outcome = here
            break
        else:
            holds = False
        if holds:
            continue
        if top == 0 or work > pause:
            outcome = PAUSED if top else EXHAUSTED
            break
        at, link = choices[top - 2], choices[top - 1]
        if link:
            fact, choices[top - 1] = items[link + FACT], items[link + NEXT]
        top -= 2 * (choices[top - 1] == 0)
    counters[CHOICES], counters[WORK] = top, work
    return int(outcome)
