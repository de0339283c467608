"""The task of a blocks world, built directly as arrays.

Blocks are numbered in the order of their names. No block is ever on itself, so "b is on b" stands
for "b is on the table". With n blocks, fact `b * n + s` says that b is on s, and fact `n * n + b`
that b is clear.
"""

import numpy as np

from satplan.errors import InputError
from satplan.frontends.blocks.problem import TABLE, BlocksProblem, Fact
from satplan.frontends.limits import MAX_GROUND_SIZE
from satplan.frontends.names import Names
from satplan.rows import Ints, Rows
from satplan.task import Task


def ground(problem: BlocksProblem) -> Task:
    blocks = sorted(problem.supports)
    n = len(blocks)
    if n**3 + n > MAX_GROUND_SIZE:
        raise InputError(
            f"{n} blocks give {n**3 + n:,} moves and facts, over the limit of {MAX_GROUND_SIZE:,}"
        )
    number = {block: i for i, block in enumerate(blocks)}

    def fact_number(fact: Fact) -> int:
        block = number[fact[1]]
        return n * n + block if fact[0] == "clear" else block * n + number.get(fact[2], block)

    def on(block: Ints, support: Ints) -> Ints:
        return 2 * (block * n + support)

    def clear(block: Ints) -> Ints:
        return 2 * (n * n + block)

    def arguments(block: Ints, *supports: Ints) -> Ints:
        return np.column_stack([block, *(np.where(s == block, n, s) for s in supports)])

    triples = np.indices((n, n, n), np.int32).reshape(3, -1)
    block, source, target = triples[:, triples[1] != triples[2]]
    covered = np.where(target == block, -2, clear(target))
    uncovered = np.where(source == block, -2, clear(source))
    initial = np.zeros(n * n + n, bool)
    initial[[fact_number(fact) for fact in problem.initial_facts()]] = True
    places = [*blocks, TABLE]
    pairs = arguments(*np.indices((n, n)).reshape(2, -1))
    return Task(
        fact_names=Names(places, [("on", pairs), ("clear", np.arange(n)[:, None])]),
        action_names=Names(places, [("move", arguments(block, source, target))]),
        initial=initial,
        goal=np.array([2 * fact_number(fact) for fact in problem.goal], np.int32),
        preconditions=_rows(on(block, source), clear(block), covered),
        effects=_rows(on(block, target), on(block, source) + 1, uncovered, covered + 1),
        costs=np.ones(len(block), np.int64),
    )


def _rows(*columns: Ints) -> Rows:
    """A row for each move, without the negative entries that stand for the table."""
    table = np.column_stack(columns)
    return Rows.sized((table >= 0).sum(axis=1), table[table >= 0])
