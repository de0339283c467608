"""The task of replacing some steps of a plan.

Each run of steps that stay is one action of the subtask, a *block* (Siddiqui and Haslum 2015). It
is free, must be taken once, needs what the run reads and does what the run does. The first run
gives the start instead, and the last gives the goal.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.strategies.improvement.trace import Trace
from satplan.task import Task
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

    @property
    def cost(self) -> int:
        return int(self.task.plan_cost(self.plan))

    def whole_plan(self, plan: Sequence[int]) -> list[int]:
        return [*self.before, *self.parts.take(np.array(plan, int)).items.tolist(), *self.after]


def subtask_for(trace: Trace, removed: Bools, offered: Bools, keeps_order: bool) -> Subtask:
    """Some steps must be `removed`, and the `offered` actions must include theirs."""
    first, actions = int(removed.argmax()), np.flatnonzero(offered)
    stays = np.append(~removed, True) & (np.arange(len(removed) + 1) > first)
    opens = stays & np.append(False, removed)
    block_of = np.where(stays, np.cumsum(opens) - 1, -1)
    blocks = int(block_of[-1])  # not counting the one that has the goal
    task = restrict(trace.task, offered, np.ones(trace.task.num_facts, bool))
    task = replace(task, initial=trace.before(first))
    needs, effects = _blocks(trace, task, block_of, keeps_order)

    done = 2 * (task.num_fluents + np.arange(blocks))
    waits = Rows.sized([0] + [1] * blocks if keeps_order else [0] * blocks + [blocks], done)
    own = Rows.sized([1] * blocks + [0], done)
    needs = needs.beside(waits).beside(own.with_items(done + 1))
    task, inner = with_monitors(task, [""] * blocks), np.arange(blocks)
    task = replace(
        task,
        action_names=(),
        goal=task.goal if removed.all() else needs.row(blocks),  # which may be met in other ways
        preconditions=Rows.stacked(task.preconditions, needs.take(inner)),
        effects=Rows.stacked(task.effects, effects.beside(own).take(inner)),
        costs=np.append(task.costs, np.zeros(blocks, np.int64)),
    )
    relevant = drop_irrelevant(Transformed.of(task))

    runs = Rows.grouped(block_of[:-1][stays[:-1]], trace.plan[stays[:-1]], blocks + 1)
    parts = Rows.stacked(Rows.sized(np.ones_like(actions), actions), runs).take(relevant.origins)
    old = np.where(removed, actions.searchsorted(trace.plan), len(actions) + block_of[:-1])
    old = old[(removed | opens[:-1]) & np.isin(old, relevant.origins)]
    before, after = trace.plan[:first].tolist(), runs.row(blocks).tolist()
    return Subtask(relevant.task, relevant.plan_forward(old), before, parts, after)


def _blocks(trace: Trace, task: Task, block_of: Ints, keeps_order: bool) -> tuple[Rows, Rows]:
    """What each needs and does, in a task that has the start and the other actions."""
    stays, height = block_of[trace.accesses.steps] >= 0, int(block_of[-1]) + 1
    steps, literals, is_write = (column[stays] for column in trace.accesses)
    facts, blocks = literals >> 1, block_of[steps]
    keys, is_goal = facts * height + blocks, blocks == height - 1
    last = np.flatnonzero(is_write)[np.diff(keys[is_write], append=-1) != 0]

    # What the start or an earlier block provides need not be asked for, if nothing undoes it.
    follows = (np.diff(facts, prepend=-1) == 0) & (is_goal | keeps_order)
    provided = np.where(follows, np.roll(literals, 1), 2 * facts + ~task.initial[facts])
    is_undone = np.zeros(2 * task.num_facts, bool)
    is_undone[task.possible_effects.items ^ 1] = True
    if not keeps_order:
        is_undone[literals[is_write & ~is_goal] ^ 1] = True
    needed = ~is_write & (np.diff(keys, prepend=-1) != 0)
    needed &= (provided != literals) | is_undone[literals]
    needs, effects = (Rows.grouped(blocks[at], literals[at], height) for at in (needed, last))
    return needs, effects
