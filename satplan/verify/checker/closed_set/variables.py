"""Groups of fluents with at most one true along any plan, and what the actions do to each.

A variable's value is 0 if none of its fluents is true, and else the position of the true one, from
1. If it is never empty, positions count from 0. Variables may share fluents.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from satplan.rows import Bools, Ints, Rows
from satplan.verify.checker.audit import require, require_within
from satplan.verify.checker.closed_set.states import all_effects
from satplan.verify.checker.invariants import Invariants, as_set

MAX_VARIABLES_PER_FLUENT = 16

_Key = TypeVar("_Key", bound=Hashable)
_Falsehoods = NDArray[np.uint8]
"""By condition, one bit for each literal that is false when it holds."""


class Moves(NamedTuple):
    """Of one variable. Each step of a plan makes one of the moves of its action's class."""

    start: int
    is_goal: Bools
    is_changed: Bools
    classes: Ints
    """These two are by action."""
    by_class: Rows
    before: Ints
    after: Ints
    guards: Ints
    """These three are by move. A guard is a literal that must hold for it, or -1."""


class _Effects(NamedTuple):
    actions: Ints
    conditions: Rows
    literals: Ints
    cases: Ints
    """These four are by effect. Equal conditions are one case, which is a row of `falsehoods`."""
    by_fluent: Rows
    falsehoods: _Falsehoods
    """Of each action's precondition, then each case, and last the goal."""


class Variables:
    def __init__(self, invariants: Invariants, fluents: Rows, never_empty: Ints) -> None:
        self.task, self.invariants, self.fluents = invariants.task, invariants, fluents
        require_within(fluents.items, 0, self.task.num_fluents, "a fluent of a variable")
        require_within(never_empty, 0, fluents.height, "a variable that is never empty")
        require(fluents.sizes.all(), "a variable is empty")
        most = MAX_VARIABLES_PER_FLUENT * self.task.num_fluents
        require(fluents.height <= most, "there are too many variables")
        for row in fluents.lists():
            require(len(set(row)) == len(row), "a variable repeats a fluent")
            group = as_set(2 * fluent for fluent in row)
            for fluent in row:
                others = group & ~self._false_given([2 * fluent]) & ~(1 << 2 * fluent)
                require(not others, "two fluents of a variable are not proved exclusive")
        self.first_values = np.ones(fluents.height, np.int64)
        """By variable, the value of its first fluent."""
        self.first_values[never_empty] = 0
        self.sizes: list[int] = (fluents.sizes + self.first_values).tolist()
        self.moves, self.together = cache(self._moves), cache(self._together)

    def values(self, variable: int, facts: Ints) -> Ints:
        """The value that each is of the variable, or else -1. The fact -1 is none of them."""
        value_of, own = np.full(self.task.num_facts + 1, -1, np.int32), self.fluents.row(variable)
        value_of[own] = self.first_values[variable] + np.arange(len(own))
        return value_of[facts]

    def _false_given(self, condition: Sequence[int]) -> int:
        """Everything, if the condition never holds."""
        false = self.invariants.false_given(condition)
        return (1 << 2 * self.task.num_facts) - 1 if false & as_set(condition) else false

    def _falsehoods(self, conditions: Iterable[Sequence[int]]) -> _Falsehoods:
        width = self.task.num_facts // 4 + 1
        packed = b"".join(self._false_given(each).to_bytes(width, "little") for each in conditions)
        return np.asfortranarray(np.frombuffer(packed, np.uint8).reshape(-1, width))

    def _allowed(self, falsehoods: _Falsehoods, variable: int) -> Bools:
        """By condition and value: whether the two may hold together."""

        def are_false(literals: Ints) -> Bools:
            masks = (1 << (literals & 7)).astype(np.uint8)
            return np.asarray(falsehoods[:, literals >> 3] & masks != 0)

        true = 2 * self.fluents.row(variable)
        none = [are_false(true + 1).any(axis=1)] if self.first_values[variable] else []
        return ~np.column_stack([*none, are_false(true)])

    def _together(self, variable: int, other: int) -> Bools:
        """By value of each: whether the two may hold together."""
        values = [(), *((2 * fluent,) for fluent in self.fluents.row(variable).tolist())]
        return self._allowed(self._falsehoods(values[-self.sizes[variable] :]), other)

    @cached_property
    def _effects(self) -> _Effects:
        task, (actions, conditions, literals) = self.task, all_effects(self.task)
        cases, distinct = _numbered(
            [(), *map(tuple, task.conditional.conditions.distinct().lists())]
        )
        return _Effects(
            actions,
            conditions,
            literals,
            task.num_actions + np.append(cases[1:], 0 * task.effects.items),
            Rows.grouped(literals >> 1, np.arange(len(literals)), task.num_fluents),
            self._falsehoods([*task.preconditions.lists(), *distinct, task.goal.tolist()]),
        )

    def _moves(self, variable: int) -> Moves:
        task, effects, fluents = self.task, self._effects, self.fluents.row(variable)
        own = np.sort(effects.by_fluent.take(fluents).items)
        actions, literals, cases = effects.actions[own], effects.literals[own], effects.cases[own]
        is_add, values = literals & 1 == 0, self.values(variable, literals >> 1)
        conditions = effects.conditions.take(own)
        foreign = conditions.where(self.values(variable, conditions.items >> 1) < 0).distinct()
        guards = np.where(foreign.sizes > 0, np.append(foreign.items, 0)[foreign.starts[:-1]], -1)
        allowed = self._allowed(effects.falsehoods, variable)
        domain = np.arange(self.sizes[variable], dtype=np.min_scalar_type(-len(fluents) - 1))

        # A delete matters at its own value, unless an add has the same action and condition.
        occasions = actions * np.int64(len(allowed)) + cases
        clears = (values[:, None] == domain) & ~np.isin(occasions, occasions[is_add])[:, None]
        effect, before = np.nonzero(allowed[actions] & allowed[cases] & (is_add[:, None] | clears))
        actor, after, guard = actions[effect], (values * is_add)[effect], guards[effect]
        # An effect without a guard is sure to fire at that value. If it adds, it has the last word.
        usual = np.where(allowed[: task.num_actions], domain, -1)
        sure_adds, is_forced = (guard < 0) & is_add[effect], np.zeros(usual.shape, bool)
        for sure in (guard < 0) & ~sure_adds, sure_adds:
            usual[actor[sure], before[sure]] = after[sure]
        is_forced[actor[sure_adds], before[sure_adds]] = True
        is_open = ~is_forced[actor, before]
        is_never_empty = task.initial[fluents].any() and is_add[effect[is_open]].all()
        require(self.first_values[variable] or is_never_empty, "a variable may be empty after all")

        is_optional = is_open & (guard >= 0)
        optional = np.column_stack([before, after, guard])[is_optional]
        return Moves(
            int(self.values(variable, fluents[task.initial[fluents]]).max(initial=0)),
            allowed[-1].copy(),
            np.bincount(actions, minlength=task.num_actions) > 0,
            *_in_classes(usual, actor[is_optional], optional),
        )


def _in_classes(usual: Ints, actors: Ints, optional: Ints) -> tuple[Ints, Rows, Ints, Ints, Ints]:
    """The last fields of `Moves`. `usual` has the value after, by action and value before, or -1.
    Each row of `optional` is a further move, of that item of `actors`."""
    keys = _as_bytes(usual)
    for action, move in zip(actors.tolist(), _as_bytes(optional), strict=True):
        keys[action] += move
    classes, _ = _numbered(keys)
    examples = np.unique(classes, return_index=True)[1]
    owners, before = np.nonzero(usual[examples] >= 0)
    moves = np.column_stack([before, usual[examples[owners], before], np.full(len(before), -1)])
    is_example = examples[classes[actors]] == actors
    owners = np.append(owners, classes[actors[is_example]])
    before, after, guards = np.vstack([moves, optional[is_example]]).T.astype(np.int32, order="C")
    return (
        classes,
        Rows.grouped(owners, np.arange(len(owners)), len(examples)),
        before,
        after,
        guards,
    )


def _as_bytes(table: Ints) -> list[bytes]:
    rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}")
    return rows.ravel().tolist()  # type: ignore[no-any-return]


def _numbered(keys: Sequence[_Key]) -> tuple[Ints, list[_Key]]:
    """The number of each key among the distinct ones, and those."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)), list(numbers)
