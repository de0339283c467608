"""What each action does to each single variable. A pattern's projection is the product of these.

A variable is a mutex group, or a fluent in no group. Variables may share fluents. Value 0 means
"none of them", unless one is always true. Transitions that a mutex rules out are left out
(Haslum, Bonet and Geffner 2005), so the abstraction keeps every path that is part of a plan.
"""

from typing import NamedTuple

import numpy as np

from satplan.analysis.mutexes import always_one_true
from satplan.analysis.structure import Structure
from satplan.rows import Bools, Ints, Rows
from satplan.runtime.bits import has_bit
from satplan.runtime.native import Kernel, equal, jitable, reserve
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports

_MAX_CLASS_ENTRIES = 60_000_000
_MAX_MOVES = 20_000_000
"""Each table reserves 240 MB of address space, of which only what is written takes memory."""


class Variables(NamedTuple):
    values: Rows
    """By variable, the fluent of each value; -1 for "none"."""
    start: Ints
    """By variable, its initial value."""
    is_goal: Bools
    """Like `values.items`: whether the goal allows this value."""
    together: Ints
    """The packed matrix of fluents that may hold together; empty if unknown."""
    width: int
    """Words in one of its rows."""
    changed_by: Rows
    """By variable, the actions that may change it."""
    slot: Ints
    """By variable: where its row of `classes` starts, or -1 before it has been classified."""
    classes: Ints
    """By action. The actions of one class have the same moves on the variable."""
    move_starts: Ints
    moves: Ints
    """By class, triples: value before, value after, and a literal that the move needs or -1."""
    used: Ints
    """How many items of `classes` are taken, and how many classes there are."""


class _Classing(NamedTuple):
    """The task's actions, and the variable that they are classified for."""

    preconditions: Rows
    effects: Rows
    conditional: Ints
    conditions: Rows
    literals: Ints
    num_fluents: int
    variable: Ints
    value_of: Ints
    """By fact: the value that it is of that variable, or -1. "None" has a spare last item."""
    table: Ints
    """A hash table of the variable's classes."""


class Classifier:
    """Classifies the actions for a variable when a pattern first needs it."""

    @supports(CLASSICAL)
    def __init__(self, task: Task, structure: Structure) -> None:
        groups = structure.mutex_groups
        loose = np.flatnonzero(np.bincount(groups.items, minlength=task.num_fluents) == 0)
        groups = Rows.stacked(groups, Rows.sized(np.ones(len(loose)), loose))
        may_be_none = ~always_one_true(task, groups) | (groups.sizes == 1)
        values = Rows.marked(may_be_none, -1).beside(groups)
        self.variables_of = groups.transposed(task.num_fluents)

        stated = np.zeros(2 * task.num_facts + 2, bool)  # "none" reads the last two, never stated
        stated[task.goal] = True
        wanted = stated[2 * values.items]
        is_goal = np.where(values.count_where(wanted)[values.owners] > 0, wanted, True)
        is_goal &= ~stated[2 * values.items + 1]
        start = np.zeros(values.height, np.int32)
        true = np.flatnonzero(np.append(task.initial, False)[values.items])
        start[values.owners[true]] = true - values.starts[values.owners[true]]

        mutexes = structure.along_plans
        together = np.zeros((0, 0), np.int64) if mutexes is None else mutexes.together
        self.variables = Variables(
            values,
            start,
            is_goal,
            together.ravel(),
            together.shape[1],
            self.touched(task.possible_effects).transposed(values.height),
            slot=np.full(values.height, -1, np.int64),
            classes=reserve(min(values.height * task.num_actions, _MAX_CLASS_ENTRIES), np.int32),
            move_starts=reserve(min(values.height * task.num_actions, _MAX_MOVES) + 2, np.int32),
            moves=reserve(3 * _MAX_MOVES, np.int32),
            used=np.zeros(2, np.int64),
        )
        self._work = _Classing(
            task.preconditions,
            task.effects,
            task.conditional_by_action.starts,
            task.conditional.conditions,
            task.conditional.literals,
            task.num_fluents,
            variable=np.zeros(1, np.int64),
            value_of=np.full(task.num_facts + 1, -1, np.int32),
            table=np.zeros(2 << task.num_actions.bit_length(), np.int32),
        )
        self._call = _classify.bind(self.variables, self._work)
        self._call.sized(10 * task.num_actions * len(values.items))

    def touched(self, literals: Rows) -> Rows:
        """For rows of literals, the variables that they mention."""
        fluents = literals.where(literals.items < 2 * self.variables_of.height)
        mentioned = self.variables_of.take(fluents.items >> 1)
        return Rows(mentioned.starts[fluents.starts], mentioned.items).distinct()

    def prepare(self, variable: int) -> bool:
        """False if there is no room for the variable."""
        if self.variables.slot[variable] < 0:
            work, fluents = self._work, self.variables.values.row(variable)
            work.variable[0] = variable
            work.table[:] = -1
            work.value_of[fluents] = np.arange(len(fluents))
            self._call.run()
            work.value_of[fluents] = -1
        return bool(self.variables.slot[variable] >= 0)


@jitable
def may_coexist(variables: Variables, one: int, other: int) -> bool:
    """Of two fluents, either of which may be -1 for "none"."""
    if one < 0 or other < 0 or not len(variables.together):
        return True
    return has_bit(variables.together, 64 * variables.width * one + other) != 0


@Kernel
def _classify(variables: Variables, work: _Classing) -> int:
    """Give the variable its row of `classes`, unless there is no room."""
    used, table = variables.used, work.table
    starts, moves = variables.move_starts, variables.moves
    num_values = len(variables.values.row(work.variable[0]))
    num_actions = len(work.conditional) - 1
    if used[0] + num_actions > len(variables.classes) or used[1] + num_actions >= len(starts):
        return 0
    for action in range(num_actions):
        begin = starts[used[1]]
        effects = work.conditional[action + 1] - work.conditional[action]
        if begin + 3 * num_values * (effects + 1) > len(moves):
            return 0
        end = _list_moves(variables, work, action, begin)
        digest = 0
        for item in moves[begin:end]:
            digest = (digest + item + 2) * 0x2545F491 & 0x7FFFFFFF
        slot = (digest >> 7) & (len(table) - 1)
        while table[slot] >= 0:
            known = moves[starts[table[slot]] : starts[table[slot] + 1]]
            if len(known) == end - begin and equal(known, moves[begin:end]):
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = used[1]
            used[1] += 1
            starts[used[1]] = end
        variables.classes[used[0] + action] = table[slot]
    variables.slot[work.variable[0]] = used[0]
    used[0] += num_actions
    return 0


@jitable
def _list_moves(variables: Variables, work: _Classing, action: int, end: int) -> int:
    """Append the action's moves on the variable to `moves` at `end`, and return the new end."""
    fluents, value_of = variables.values.row(work.variable[0]), work.value_of
    has_none = fluents[0] < 0
    for before, fluent in enumerate(fluents):
        if not _may_hold(variables, work, work.preconditions.row(action), fluent):
            continue
        added, is_deleted = -1, False
        for lit in work.effects.row(action):
            if lit & 1:
                is_deleted |= lit >> 1 == fluent
            elif value_of[lit >> 1] >= 0:
                added = value_of[lit >> 1]
        is_replaced = False
        for effect in range(work.conditional[action], work.conditional[action + 1]):
            lit = work.literals[effect]
            concerns_us = lit >> 1 == fluent if lit & 1 else value_of[lit >> 1] >= 0
            if added >= 0 or not concerns_us or (lit & 1 and not has_none):
                continue
            if _may_hold(variables, work, work.conditions.row(effect), fluent):
                guard = _foreign_literal(work.conditions.row(effect), value_of)
                end = _put(variables, end, before, 0 if lit & 1 else value_of[lit >> 1], guard)
                is_replaced |= guard < 0 and not lit & 1
                is_deleted |= guard < 0 and lit & 1 == 1
        if added >= 0:
            end = _put(variables, end, before, added, -1)
        elif not is_replaced and (has_none or not is_deleted):
            end = _put(variables, end, before, 0 if is_deleted else before, -1)
    return end


@jitable
def _put(variables: Variables, end: int, before: int, after: int, guard: int) -> int:
    variables.moves[end] = before
    variables.moves[end + 1] = after
    variables.moves[end + 2] = guard
    return end + 3


@jitable
def _may_hold(variables: Variables, work: _Classing, condition: Ints, fluent: int) -> bool:
    """Whether a condition can hold while the variable's value is `fluent`."""
    for lit in condition:
        fact, negated = lit >> 1, lit & 1
        if work.value_of[fact] >= 0:
            if (fact == fluent) == negated:
                return False
        elif not negated and fact < work.num_fluents and not may_coexist(variables, fact, fluent):
            return False
    return True


@jitable
def _foreign_literal(condition: Ints, value_of: Ints) -> int:
    """The lowest literal of the condition that is not about this variable, or -1.

    A certificate's checker takes the same one, however the condition is ordered.
    """
    lowest = -1
    for lit in condition:
        if value_of[lit >> 1] < 0 and not 0 <= lowest < lit:
            lowest = lit
    return lowest
