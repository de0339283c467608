"""Tables of lower bounds over a few variables each, and the proof that they may be added.

A variable's value is 0 if none of its fluents is true, and else the position of the true one,
from 1. Values index a table as digits do, the pattern's first variable being the lowest.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.verify.checker.audit import Audit, require, require_within
from satplan.verify.checker.closed_set.tables import Sums
from satplan.verify.checker.invariants import Invariants, as_set

UNREACHABLE = -1
"""The entry of an abstract state that no reachable state maps to."""

DEAD_END = 2**50
"""The largest entry: that of an abstract state from which no goal can be reached."""

MAX_TABLES_IN_SUM = 2**12
"""With `DEAD_END`, this keeps every sum within 64 bits."""
MAX_SUMS = 2**8
MAX_TRANSITIONS = 2**25


class Projection(NamedTuple):
    """A task seen through a pattern."""

    start: int
    is_goal: Bools
    changers: Bools
    """The actions that may change a variable of the pattern."""
    actions: Ints
    sources: Ints
    targets: Ints
    """Every real transition by a changer maps to one of these (action, source, target)."""


class _Moves(NamedTuple):
    """What the actions can do to one variable."""

    is_changed: Bools
    sources: Rows
    targets: Rows
    is_goal: Bools


class Projector:
    def __init__(self, task: Task, invariants: Invariants, variables: Rows) -> None:
        require_within(variables.items, 0, task.num_fluents, "a fluent of a variable")
        require(np.bincount(variables.items).max(initial=0) <= 1, "variables overlap")
        require(variables.sizes.all(), "a variable is empty")
        for fluents in variables.lists():
            group = as_set(2 * fluent for fluent in fluents)
            for fluent in fluents:
                others = group & ~invariants.false_given([2 * fluent]) & ~(1 << 2 * fluent)
                require(not others, "two fluents of a variable are not proved exclusive")
        self.task = task
        self.invariants = invariants
        self.variables = variables
        self.sizes: list[int] = (variables.sizes + 1).tolist()
        self._moves = cache(self._moves_of)
        self._sure_setters = task.effects.transposed(2 * task.num_fluents)
        self._possible_setters = task.possible_effects.transposed(2 * task.num_fluents)

    def transitions_by_action(self, pattern: Sequence[int]) -> NDArray[np.float64]:
        """How many transitions each action has that changes a variable of the pattern."""
        counts = self._changers(pattern).astype(np.float64)
        for variable in pattern:
            counts *= self._moves(variable).sources.sizes
        return counts

    def _changers(self, pattern: Sequence[int]) -> Bools:
        return np.asarray(np.any([self._moves(v).is_changed for v in pattern], axis=0))

    def project(self, pattern: Sequence[int]) -> Projection:
        """The product of the variables' moves, action by action."""
        by_action = self.transitions_by_action(pattern)
        require(by_action.sum() <= MAX_TRANSITIONS, "a pattern has too many transitions")
        actions = np.flatnonzero(by_action)
        sources = targets = np.zeros(len(actions), np.int32)
        start, is_goal = 0, np.ones(1, bool)
        for variable in pattern:
            moves, stride = self._moves(variable), len(is_goal)
            counts = moves.sources.starts[actions + 1] - moves.sources.starts[actions]
            sources = sources.repeat(counts) + stride * moves.sources.take(actions).items
            targets = targets.repeat(counts) + stride * moves.targets.take(actions).items
            actions = actions.repeat(counts)
            start += stride * initial_value(self.task, self.variables.row(variable))
            is_goal = np.outer(moves.is_goal, is_goal).ravel()
        return Projection(start, is_goal, self._changers(pattern), actions, sources, targets)

    @cached_property
    def _ruled_out(self) -> NDArray[np.uint8]:
        """For each action and last for the goal, one bit for each literal that is then false."""
        width = self.task.num_facts // 4 + 1
        rows = []
        for condition in [*self.task.preconditions.lists(), self.task.goal.tolist()]:
            false = self.invariants.false_given(condition)
            never_holds = false & as_set(condition)
            rows.append(b"\xff" * width if never_holds else false.to_bytes(width, "little"))
        return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, width)

    def _moves_of(self, variable: int) -> _Moves:
        fluents = self.variables.row(variable)
        num_actions, true, false = self.task.num_actions, 2 * fluents, 2 * fluents + 1

        def ruled_out(literals: Ints) -> Bools:
            masks = (1 << (literals & 7)).astype(np.uint8)
            return np.asarray(self._ruled_out[:, literals >> 3] & masks != 0)

        def sets(setters: Rows, literals: Ints) -> Bools:
            """By action and value: whether the action sets that value's literal."""
            rows, table = setters.take(literals), np.zeros((num_actions, len(literals) + 1), bool)
            table[rows.items, rows.owners + 1] = True
            return table

        possible = ~np.column_stack([ruled_out(false).any(axis=1), ruled_out(true)])
        before, surely, maybe = possible[:-1], self._sure_setters, self._possible_setters
        adds, deletes = sets(maybe, true), sets(maybe, false)
        without_add = before & ~sets(surely, true).any(axis=1, keepdims=True)

        # The value stays, or is cleared, or becomes one that is added.
        stay, kept = np.nonzero(without_add & ~sets(surely, false))
        clear, cleared = np.nonzero(without_add & deletes)
        adders, added = np.nonzero(adds)
        which, replaced = np.nonzero(before[adders])
        actions = np.concatenate([stay, clear, adders[which]])
        return _Moves(
            np.asarray((adds | deletes).any(axis=1)),
            Rows.grouped(actions, np.concatenate([kept, cleared, replaced]), num_actions),
            Rows.grouped(actions, np.concatenate([kept, 0 * cleared, added[which]]), num_actions),
            possible[-1],
        )


def initial_value(task: Task, fluents: Ints) -> int:
    return int(np.append(False, task.initial[fluents]).argmax())


def verify_tables(projector: Projector, proof: Sums, weights: Ints, audit: Audit) -> None:
    """Afterwards each sum of tables is a lower bound on the weight left, in any reachable state."""
    require_within(proof.patterns.items, 0, len(projector.sizes), "a variable of a pattern")
    require_within(proof.patterns.sizes, 1, 32, "the length of a pattern")
    require_within(proof.entries, UNREACHABLE, DEAD_END + 1, "an entry of a table")
    require_within(proof.partitions, 1, MAX_TABLES_IN_SUM + 1, "the number of tables in a sum")
    require(len(proof.partitions) <= MAX_SUMS, f"there are over {MAX_SUMS} sums")
    require(proof.partitions.sum() == proof.patterns.height, "sums and tables do not pair up")
    patterns = proof.patterns.lists()
    sizes = [prod(projector.sizes[variable] for variable in pattern) for pattern in patterns]
    require(sum(sizes) == len(proof.entries) < 2**31, "the tables have the wrong size")

    tables = np.split(proof.entries, np.cumsum(sizes, dtype=np.int64))
    sum_of = np.repeat(np.arange(len(proof.partitions)), proof.partitions)
    unspent = np.tile(weights, (len(proof.partitions), 1))
    transitions = 0
    by_pattern = sorted(range(len(patterns)), key=patterns.__getitem__)
    for pattern, numbers in groupby(by_pattern, key=patterns.__getitem__):
        projection = projector.project(pattern)
        for number in numbers:
            unspent[sum_of[number]] -= _shares(projection, tables[number])
            transitions += len(projection.actions)
    require((unspent >= 0).all(), "the tables charge an action more than its cost")
    audit.passed("tables of lower bounds that are zero at the goal", len(patterns))
    audit.passed("abstract transitions charged what they lower their table by", transitions)
    audit.passed("sums of tables that charge no action more than its cost", len(unspent))


def _shares(projection: Projection, table: Ints) -> Ints:
    """By action, the most that it lowers the table's entry. This can be negative."""
    before, after = table[projection.sources], table[projection.targets]
    real = before != UNREACHABLE
    reached = np.append(after[real], table[projection.start])
    require(UNREACHABLE not in reached, "a table calls a state unreachable that may be reached")
    require((table[projection.is_goal] <= 0).all(), "a table is not zero at the goal")
    dead = before == DEAD_END
    require((after[dead] == DEAD_END).all(), "a table calls a state a dead end that has a way out")
    # No plan makes a transition from an unreachable state or a dead end.
    shares, usable = np.where(projection.changers, -DEAD_END, 0), real & ~dead
    np.maximum.at(shares, projection.actions[usable], (before - after)[usable])
    return shares
