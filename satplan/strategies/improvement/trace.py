"""What each step of a plan reads and writes, in the state where the plan takes it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import unpack, words_for
from satplan.search.simulation import Simulation
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_LITERAL = 2**32 - 1
"""A literal at a step is one number, which has the step above these bits."""


class Accesses(NamedTuple):
    """Sorted by fluent and then by step. A step reads, then deletes, and then adds, which wins."""

    steps: Ints
    literals: Ints
    is_write: Bools


class Trace:
    """In any state where what a step read here holds, it applies and has the same effects.

    So conditional effects and derived facts are gone. The goal is one more step, which only reads.
    """

    @supports(CLASSICAL)
    def __init__(self, task: Task, plan: Sequence[int]) -> None:
        self.task, self.plan, self.cost = task, np.array(plan, int), int(task.plan_cost(plan))
        self._states = Simulation(task, plan).states()
        self._places = np.arange(task.num_facts)
        self._places[task.num_fluents :] += 64 * words_for(task.num_fluents or 1) - task.num_fluents

        needs = Rows.stacked(task.preconditions.take(self.plan), Rows.of([task.goal.tolist()]))
        effects = task.effects.take(self.plan)
        conditional = task.conditional_by_action.take(self.plan)
        conditions = task.conditional.conditions.take(conditional.items)
        fires, tested = self._decided(conditions, conditional.owners)
        read = self._on_fluents(np.append(_at(needs.owners, needs.items), tested))
        fired = _at(conditional.owners, task.conditional.literals[conditional.items])[fires]
        both = np.concatenate([read, fired, _at(effects.owners, effects.items)])
        steps, literals, is_write = both >> 32, both & _LITERAL, np.arange(len(both)) >= len(read)
        order = np.argsort(literals >> 1 << 32 | steps << 2 | is_write << 1 | ~literals & 1)
        self.accesses = Accesses(steps[order], literals[order], is_write[order])

    def _decided(self, conditions: Rows, steps: Ints) -> tuple[Bools, Ints]:
        """Whether each row holds at its step, and why: by all its literals, or by one opposite."""
        when, places = steps[conditions.owners], self._places[conditions.items >> 1]
        values = self._states[when, places >> 6] >> (places & 63) & 1
        false = conditions.where(values == conditions.items & 1)
        holds = false.sizes == 0
        against = _at(steps[~holds], false.items[false.starts[:-1][~holds]] ^ 1)
        return holds, np.append(_at(when, conditions.items)[holds[conditions.owners]], against)

    def _on_fluents(self, read: Ints) -> Ints:
        """In place of a derived fact, read what decides each of its rules."""
        heads, bodies, _ = self.task.rules
        rules_of = Rows.grouped(heads, np.arange(len(heads)), self.task.num_facts)
        first_derived, fresh = 2 * self.task.num_fluents, read
        while len(fresh := np.unique(fresh[fresh & _LITERAL >= first_derived])):
            rules = rules_of.take((fresh & _LITERAL) >> 1)
            fresh = self._decided(bodies.take(rules.items), fresh[rules.owners] >> 32)[1]
            fresh = fresh[~np.isin(fresh, read)]
            read = np.append(read, fresh)
        return read[read & _LITERAL < first_derived]

    @cached_property
    def written(self) -> Rows:
        """For each step, the fluents that it writes."""
        steps, literals, is_write = self.accesses
        return Rows.grouped(steps[is_write], literals[is_write] >> 1, len(self.plan))

    @cached_property
    def users(self) -> Rows:
        """For each fluent, the steps that read or write it."""
        steps = Rows.grouped(
            self.accesses.literals >> 1, self.accesses.steps, self.task.num_fluents
        )
        return steps.where(steps.items < len(self.plan)).distinct()

    @cached_property
    def neighbours(self) -> Rows:
        """For each step, those that are the last before it or the next to use one of its facts."""
        steps, follows = self.users.items, np.diff(self.users.owners) == 0
        one, other = steps[:-1][follows], steps[1:][follows]
        return Rows.grouped(np.append(one, other), np.append(other, one), len(self.plan))

    def before(self, step: int) -> Bools:
        """The value of each fluent."""
        return unpack(self._states[step], self.task.num_fluents)

    def around(self, steps: Bools) -> Bools:
        """The literals that hold just before or after one of these steps."""
        states = self._states[np.append(steps, False) | np.append(False, steps)]
        words = np.stack([np.bitwise_or.reduce(states), np.bitwise_or.reduce(~states)])
        return unpack(words, 64 * states.shape[1]).T[self._places].ravel()


def _at(steps: Ints, literals: Ints) -> Ints:
    return steps.astype(np.int64) << 32 | literals
