"""Pairs of literals that never hold together, proved by induction over the actions.

A set of literals is a Python integer with one bit for each.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import cached_property, reduce
from operator import or_

import numpy as np

from satplan.rows import Rows
from satplan.task import Task, literal
from satplan.verify.checker.audit import Audit, require, require_within


def as_set(literals: Iterable[int]) -> int:
    return sum(1 << lit for lit in set(literals))


class Invariants:
    """A literal that excludes itself is never true."""

    def __init__(self, task: Task, exclusions: Rows | None = None) -> None:
        """This proves nothing. Row i has literals that are false whenever literal i is true."""
        limit, exclusions = 2 * task.num_fluents, exclusions or Rows.of([])
        require(exclusions.height <= limit, "a literal of an invariant is out of range")
        require_within(exclusions.items, 0, limit, "a literal of an invariant")
        self.task = task
        padding = np.full(limit - exclusions.height, len(exclusions.items), np.int32)
        self.exclusions = Rows(np.append(exclusions.starts, padding), exclusions.items)
        self.rivals = [0] * (2 * task.num_facts)
        """For each literal, those that are false whenever it is true."""
        for rows in (exclusions, exclusions.transposed(limit)):
            for lit in np.flatnonzero(rows.sizes).tolist():
                flags = np.packbits(np.bincount(rows.row(lit)) > 0, bitorder="little")
                self.rivals[lit] |= int.from_bytes(flags.tobytes(), "little")
        self.never = as_set(lit for lit, rivals in enumerate(self.rivals) if rivals >> lit & 1)

    def false_given(self, literals: Iterable[int]) -> int:
        """What is false in each state of a plan in which all these literals hold."""
        false = self.never
        for lit in literals:
            false |= self.rivals[lit] | 1 << (lit ^ 1)
        return false

    @cached_property
    def transitions(self) -> list[tuple[list[int], list[int], list[int]]]:
        """For each action: what holds before it, what it may set, and what surely holds after."""
        needs, sure, may_set = (
            self.task.preconditions,
            self.task.effects,
            self.task.possible_effects,
        )
        may_undo = may_set.with_items(may_set.items ^ 1)
        sure = sure.where((sure.items & 1 == 0) | ~sure.within(may_undo))  # an add wins
        stays = needs.where((needs.items < 2 * self.task.num_fluents) & ~needs.within(may_undo))
        return list(zip(needs.lists(), may_set.lists(), sure.beside(stays).lists(), strict=True))

    def with_proved(self, exclusions: Rows, audit: Audit) -> "Invariants":
        """These invariants and further ones, which must follow from them by induction."""
        new = Invariants(self.task, exclusions)
        if not len(exclusions.items):
            return self
        both = self | new
        require(not any(both._violations(new, self)), "an invariant cannot be proved by induction")
        audit.passed("invariants proved by induction over the actions", len(exclusions.items))
        return both

    def __or__(self, other: "Invariants") -> "Invariants":
        both = copy(self)
        both.exclusions = other.exclusions.beside(self.exclusions)
        both.rivals = [*map(or_, self.rivals, other.rivals)]
        both.never = self.never | other.never
        return both

    def _violations(self, new: "Invariants", known: "Invariants") -> Iterator[int]:
        """For each way in which a literal comes true, its rivals that may be true as well."""
        task = self.task
        start = [literal(fact, value) for fact, value in enumerate(task.initial.tolist())]
        true_at_start = as_set(start)
        for lit in start:
            yield new.rivals[lit] & true_at_start

        conditions = task.conditional.conditions.lists()
        literals = task.conditional.literals.tolist()
        tables = known.transitions, task.effects.lists(), task.conditional_by_action.lists()
        for (precondition, may_change, after), plain, conditional in zip(*tables, strict=True):
            if not any(map(new.rivals.__getitem__, may_change)):
                continue
            if (barred := known.false_given(after)) & as_set(after):
                continue
            by_condition: dict[tuple[int, ...], list[int]] = {(): plain}
            for effect in conditional:
                by_condition.setdefault(tuple(conditions[effect]), []).append(literals[effect])
            sets = {condition: as_set(effects) for condition, effects in by_condition.items()}
            needs = {condition: as_set(condition) for condition in by_condition}
            # What ends as soon as it holds is false afterwards, unless an effect sets it anew.
            ended = as_set(c[0] for c in sets if len(c) == 1 and sets[c] >> (c[0] ^ 1) & 1)
            possible = [c for c in sets if not self.false_given([*precondition, *c]) & needs[c]]
            for condition in possible:
                effects, given = by_condition[condition], [*precondition, *condition]
                false_before, true_before = self.false_given(given), as_set(given)
                may_set = reduce(or_, (sets[c] for c in possible if not needs[c] & false_before))
                # A delete counts for sure only if no add can win over it.
                made_false = barred | as_set(
                    lit ^ 1 for lit in plain + effects if not (lit & 1 and may_set >> (lit ^ 1) & 1)
                )
                for lit in effects:
                    # A pair breaks only as one of its literals turns from false to true.
                    false = false_before | self.rivals[lit ^ 1] | 1 << lit
                    if not (false & (true_before | 1 << (lit ^ 1)) or made_false >> lit & 1):
                        false_after = (false | ended) & ~may_set | made_false | 1 << (lit ^ 1)
                        yield new.rivals[lit] & ~false_after
