"""Exchanges of facts and actions that map a task onto itself.

Such a *symmetry* maps each plan to a plan of the same length and cost, and the states along the
one to those along the other.
"""

from collections.abc import Hashable

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import bit, jitable
from satplan.task import Task
from satplan.verify.checker.audit import Audit, require, require_within

MAX_SWAPS = 1000
"""Symmetries applied to one state."""


def verify_symmetries(task: Task, fact_swaps: Rows, action_swaps: Rows, audit: Audit) -> None:
    """Row i of each lists the pairs that symmetry i exchanges. The task has no numbers."""
    require(fact_swaps.height == action_swaps.height, "the halves of symmetries do not pair up")
    for number in range(fact_swaps.height):
        facts = _permutation(fact_swaps.row(number), task.num_facts)
        actions = _permutation(action_swaps.row(number), task.num_actions)
        _verify_symmetry(task, facts, actions)
    audit.passed("symmetries that map the task onto itself", fact_swaps.height)


def _permutation(pairs: Ints, size: int) -> Ints:
    require_within(pairs, 0, size, "an item of a symmetry")
    is_paired = len(pairs) % 2 == 0 and np.bincount(pairs).max(initial=0) <= 1
    require(is_paired, "a symmetry is not made of disjoint pairs")
    image = np.arange(size)
    image[pairs] = pairs.reshape(-1, 2)[:, ::-1].ravel()
    return image


def _verify_symmetry(task: Task, facts: Ints, actions: Ints) -> None:
    literals = np.column_stack([2 * facts, 2 * facts + 1]).ravel()

    def mapped(rows: Rows) -> Rows:
        return rows.with_items(literals[rows.items])

    def keeps(condition: object, what: str) -> None:
        require(condition, f"a symmetry does not preserve {what}")

    fluents = facts[: task.num_fluents]
    keeps((fluents < task.num_fluents).all(), "which facts are derived")
    keeps((task.initial[fluents] == task.initial).all(), "the start")
    keeps(set(literals[task.goal].tolist()) == set(task.goal.tolist()), "the goal")
    keeps((task.costs[actions] == task.costs).all(), "the costs")
    for rows, what in (task.preconditions, "the preconditions"), (task.effects, "the effects"):
        images, theirs = mapped(rows).distinct(), rows.take(actions).distinct()
        keeps(all(map(np.array_equal, images, theirs)), what)

    owners, conditions, results = task.conditional
    effects = conditions, owners, results
    effect_images = mapped(conditions), actions[owners], literals[results]
    keeps(_are_same_set(effects, effect_images), "the conditional effects")
    heads, bodies, _ = task.rules
    rule_images = mapped(bodies), facts[heads], 0 * heads
    keeps(_are_same_set((bodies, heads, 0 * heads), rule_images), "the rules")


_Statements = tuple[Rows, Ints, Ints]
"""Each is a set of literals and two numbers."""


def _are_same_set(one: _Statements, other: _Statements) -> bool:
    """`other` is the image of `one`, row by row, so only the rows that it changes are compared."""
    differs: Bools = (one[1] != other[1]) | (one[2] != other[2])
    differs[one[0].owners[one[0].items != other[0].items]] = True
    changed = np.flatnonzero(differs)

    def as_set(rows: Rows, first: Ints, second: Ints) -> set[Hashable]:
        sets = map(frozenset, rows.take(changed).lists())
        return set(zip(sets, first[changed].tolist(), second[changed].tolist(), strict=True))

    return as_set(*one) == as_set(*other)


def fluent_swaps(task: Task, fact_swaps: Rows) -> Rows:
    return fact_swaps.where(fact_swaps.items < task.num_fluents)


@jitable
def choose_image(swaps: Rows, state: Ints) -> None:
    """Replace packed fluents by their image under some of the symmetries.

    Any choice is sound. Mirror images mostly end up alike if a symmetry is applied whenever the
    first of its pairs that differ has the true fluent second.
    """
    pairs, count = swaps.items, len(swaps.starts) - 1
    symmetry = applied = idle = 0
    while idle < count and applied < MAX_SWAPS:
        idle += 1
        is_applied = False
        for at in range(swaps.starts[symmetry], swaps.starts[symmetry + 1], 2):
            one, other = pairs[at], pairs[at + 1]
            first = state[one >> 6] >> (one & 63) & 1
            if first != state[other >> 6] >> (other & 63) & 1:
                if first and not is_applied:
                    break
                is_applied = True
                state[one >> 6] ^= bit(one)
                state[other >> 6] ^= bit(other)
        if is_applied:
            applied, idle = applied + 1, 1
        symmetry = symmetry + 1 if symmetry + 1 < count else 0
