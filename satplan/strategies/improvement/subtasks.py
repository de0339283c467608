"""The task of replacing some steps of a plan, while the others stay in their order.

Each run of steps that stay is one free action of the subtask, a *block*, which needs what the run
reads and does what it does (Siddiqui and Haslum 2015). The steps before the first gap give the
start, and those after the last gap give the goal.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import unpack, words_for
from satplan.search.simulation import Simulation
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports
from satplan.task.renumbering import restrict, with_monitors
from satplan.transforms import Transformed
from satplan.transforms.simplification import drop_irrelevant


class Subtask(NamedTuple):
    task: Task
    plan: list[int]
    """The old steps, without any that are of no use."""
    before: list[int]
    parts: Rows
    """The actions that each one stands for."""
    after: list[int]

    def whole_plan(self, plan: Sequence[int]) -> list[int]:
        return [*self.before, *self.parts.take(np.array(plan, int)).items.tolist(), *self.after]


class Trace:
    """The fluents that each step of a plan reads and writes. The goal is one more step.

    Whatever state a step meets, it applies and has the same effects if what it read here holds.
    """

    @supports(CLASSICAL)
    def __init__(self, task: Task, plan: Sequence[int]) -> None:
        self.task, self.plan = task, np.array(plan, int)
        self.cost = int(task.plan_cost(plan))
        self._states = Simulation(task, plan).states()
        self._places = np.arange(task.num_facts)
        self._places[task.num_fluents :] += (
            64 * max(1, words_for(task.num_fluents)) - task.num_fluents
        )

        needs = Rows.stacked(task.preconditions.take(self.plan), Rows.of([task.goal.tolist()]))
        effects, conditional = (
            task.effects.take(self.plan),
            task.conditional_by_action.take(self.plan),
        )
        conditions = task.conditional.conditions.take(conditional.items)
        fires, tested = self._decided(conditions, conditional.owners)
        read = self._on_fluents(np.append(_pairs(needs.owners, needs.items), tested))
        written = _pairs(conditional.owners, task.conditional.literals[conditional.items])[fires]
        pairs = np.concatenate([read, written, _pairs(effects.owners, effects.items)])

        # The events of a fluent, by step: first reads, then deletes, then adds, which win.
        steps, literals, writes = (
            pairs >> 32,
            pairs & 0xFFFFFFFF,
            np.arange(len(pairs)) >= len(read),
        )
        order = np.argsort(literals >> 1 << 32 | steps << 2 | writes << 1 | ~literals & 1)
        self._steps, self._literals, self._writes = steps[order], literals[order], writes[order]

    def _decided(self, conditions: Rows, steps: Ints) -> tuple[Bools, Ints]:
        """Whether each row holds at its step, and the steps and literals that make it so or not."""
        at, places = steps[conditions.owners], self._places[conditions.items >> 1]
        is_false = self._states[at, places >> 6] >> (places & 63) & 1 == conditions.items & 1
        false = conditions.where(is_false)
        holds = false.sizes == 0
        reasons = _pairs(at, conditions.items)[holds[conditions.owners]]
        return holds, np.append(
            reasons, _pairs(steps[~holds], false.items[false.starts[:-1][~holds]] ^ 1)
        )

    def _on_fluents(self, read: Ints) -> Ints:
        """In place of a derived fact, read what decides each of its rules."""
        heads, bodies, _ = self.task.rules
        rules_of = Rows.grouped(heads, np.arange(len(heads)), self.task.num_facts)
        first_derived, fresh = 2 * self.task.num_fluents, read
        while len(fresh := np.unique(fresh[fresh & 0xFFFFFFFF >= first_derived])):
            rules = rules_of.take((fresh & 0xFFFFFFFF) >> 1)
            fresh = self._decided(bodies.take(rules.items), fresh[rules.owners] >> 32)[1]
            fresh = fresh[~np.isin(fresh, read)]
            read = np.append(read, fresh)
        return read[read & 0xFFFFFFFF < first_derived]

    @cached_property
    def neighbours(self) -> Rows:
        """For each step, those that are the last before it or the next to use one of its facts."""
        one, other = self._steps[:-1], self._steps[1:]
        linked = (np.diff(self._literals >> 1) == 0) & (one < other) & (other < len(self.plan))
        one, other = one[linked], other[linked]
        return Rows.grouped(np.append(one, other), np.append(other, one), len(self.plan))

    def seen(self, steps: Bools) -> Bools:
        """The literals that hold just before or after one of these steps."""
        states = self._states[np.append(steps, False) | np.append(False, steps)]
        true, false = (np.bitwise_or.reduce(each) for each in (states, ~states))
        return np.stack(
            [unpack(each, 64 * len(each))[self._places] for each in (true, false)], 1
        ).ravel()

    def changed(self, steps: Bools) -> Ints:
        """The fluents that these steps write."""
        return self._literals[self._writes & np.append(steps, False)[self._steps]] >> 1

    def subtask(self, removed: Bools, offered: Bools) -> Subtask:
        """Some steps must be `removed`, and the `offered` actions must include theirs."""
        first, fluents = int(removed.argmax()), self.task.num_fluents
        stays = np.append(~removed, True) & (np.arange(len(removed) + 1) > first)
        opens = stays & np.append(False, removed)
        block_of = np.cumsum(opens) - 1
        blocks = int(block_of[-1])  # all but the last, which is the goal
        task = restrict(self.task, offered, np.ones(self.task.num_facts, bool))
        task = replace(task, initial=unpack(self._states[first], fluents))
        needs, effects = self._blocks(task, stays, block_of)

        done = 2 * (fluents + np.arange(blocks, dtype=np.int32))
        in_order = Rows.sized([0] + [1] * blocks, done)
        needs = needs.beside(in_order).beside(Rows.sized([1] * blocks + [0], done + 1))
        effects = effects.beside(Rows.sized([1] * blocks + [0], done))
        task, inner = with_monitors(task, [""] * blocks), np.arange(blocks)
        task = replace(
            task,
            action_names=(),
            goal=needs.row(blocks),
            preconditions=Rows.stacked(task.preconditions, needs.take(inner)),
            effects=Rows.stacked(task.effects, effects.take(inner)),
            costs=np.append(task.costs, np.zeros(blocks, np.int64)),
        )
        relevant = drop_irrelevant(Transformed.of(task))
        runs = Rows.grouped(block_of[:-1][stays[:-1]], self.plan[stays[:-1]], blocks + 1)
        parts = Rows.stacked(Rows.sized(np.ones(offered.sum()), np.flatnonzero(offered)), runs)
        before, after = self.plan[:first].tolist(), runs.row(blocks).tolist()
        old = np.where(removed, np.cumsum(offered)[self.plan] - 1, offered.sum() + block_of[:-1])
        old = old[removed | opens[:-1]]
        plan = relevant.plan_forward(old[np.isin(old, relevant.origins)])
        return Subtask(relevant.task, plan, before, parts.take(relevant.origins), after)

    def _blocks(self, task: Task, stays: Bools, block_of: Ints) -> tuple[Rows, Rows]:
        """What each needs and does, in a task that has the start and the other actions."""
        events = stays[self._steps]
        literals, writes, blocks = (
            self._literals[events],
            self._writes[events],
            block_of[self._steps[events]],
        )
        facts, height = literals >> 1, int(block_of[-1]) + 1
        keys = facts * height + blocks
        # What the start or an earlier block provides need not be asked for, if nothing undoes it.
        provided = np.where(
            np.diff(facts, prepend=-1), 2 * facts + ~task.initial[facts], np.roll(literals, 1)
        )
        is_undone = np.zeros(2 * task.num_facts, bool)
        is_undone[task.possible_effects.items ^ 1] = True
        needed = (
            ~writes
            & (np.diff(keys, prepend=-1) != 0)
            & ((provided != literals) | is_undone[literals])
        )
        last = np.flatnonzero(writes)[np.diff(keys[writes], append=-1) != 0]
        return Rows.grouped(blocks[needed], literals[needed], height), Rows.grouped(
            blocks[last], literals[last], height
        )


def _pairs(steps: Ints, literals: Ints) -> Ints:
    return steps.astype(np.int64) << 32 | literals
