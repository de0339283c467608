"""Smaller tasks with the same answer. Each step says what it preserves; the question picks."""

from dataclasses import dataclass, replace

import numpy as np

from satplan.analysis import mutexes
from satplan.analysis.structure import Structure
from satplan.options import Objective
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.native import Kernel, jitable
from satplan.task import Task
from satplan.task.question import Question
from satplan.task.renumbering import restrict

_MUTEX_WORK = 40_000_000
"""Up to about this many word operations, dead actions are sought even if any plan will do."""


@dataclass(frozen=True)
class Simplified:
    task: Task
    structure: Structure
    actions: Ints
    """The original number of each action."""
    unsolvable: bool = False


def simplify(task: Task, question: Question) -> Simplified:
    # Steps depend on every fact that two actions fight over, and revisits on every fact at all.
    may_drop_facts = not question.no_revisit and question.objective is not Objective.STEPS

    def reduced(before: Simplified, candidates: Bools) -> Simplified:
        relevant, needed = _relevance(before.task, candidates, drop_actions=question.is_monotone)
        smaller = restrict(before.task, relevant, needed | (not may_drop_facts))
        return Simplified(smaller, Structure(smaller), before.actions[relevant])

    whole = Simplified(task, Structure(task), np.arange(task.num_actions))
    relevant = reduced(whole, np.ones(task.num_actions, bool))
    wants_proof = question.is_bounded or question.objective is not Objective.NONE
    if mutexes.work(relevant.task) > _MUTEX_WORK * (25 if wants_proof else 1):
        return relevant
    pairs = relevant.structure.along_plans
    if pairs is not None and not pairs.goal_possible:
        return replace(relevant, unsolvable=True)
    # Dead actions occur in no plan, so dropping them preserves the set of plans.
    return relevant if pairs is None or pairs.alive.all() else reduced(relevant, pairs.alive)


def _relevance(task: Task, candidates: Bools, drop_actions: bool) -> tuple[Bools, Bools]:
    """The actions that can help toward the goal, and the facts that they or the goal read.

    Dropping the other actions preserves existence and every optimum, but not exact lengths.
    """
    # An effect that may undo something needed is steered around by making its condition false.
    read = task.effect_conditions
    needs = task.preconditions
    if len(read.items):
        needs = needs.beside(read).beside(read.with_items(read.items ^ 1))
    bodies, heads = task.rules.bodies, 2 * task.rules.heads
    needs = Rows.stacked(needs, bodies, bodies.with_items(bodies.items ^ 1))
    helps = task.possible_effects
    helps = helps.where(candidates[helps.owners] & ~helps.within(task.preconditions))
    derives = Rows.sized(np.ones(2 * len(heads)), np.concatenate([heads, heads + 1]))
    made_by = Rows.stacked(helps, derives).transposed(2 * task.num_facts)

    needed = np.zeros(2 * task.num_facts, bool)
    needed[task.goal] = True
    relevant = np.zeros(needs.height, bool)
    if not drop_actions:
        relevant[: task.num_actions] = candidates
        needed[needs.items[relevant[needs.owners]]] = True
    stack = np.zeros(len(needed) + 1, np.int32)
    _regress.bind(needs, made_by, needed, relevant, stack).sized(4 * len(needs.items)).run()
    return relevant[: task.num_actions], needed[::2] | needed[1::2]


@Kernel
def _regress(needs: Rows, made_by: Rows, needed: Bools, relevant: Bools, stack: Ints) -> int:
    size = 0
    for lit in range(len(needed)):
        stack[size] = lit
        size += needed[lit]
    while size:
        size -= 1
        lit = stack[size]
        for i in range(made_by.starts[lit], made_by.starts[lit + 1]):
            if not relevant[made_by.items[i]]:
                relevant[made_by.items[i]] = True
                size = _push_needs(needs, made_by.items[i], needed, stack, size)
    return 0


@jitable
def _push_needs(needs: Rows, row: int, needed: Bools, stack: Ints, size: int) -> int:
    for i in range(needs.starts[row], needs.starts[row + 1]):
        if not needed[needs.items[i]]:
            needed[needs.items[i]] = True
            stack[size] = needs.items[i]
            size += 1
    return size
