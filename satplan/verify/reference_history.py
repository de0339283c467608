"""The reference's own account of a task's constraints, with one bit for each in every mask."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from satplan.task.constraints import GroundConstraint, GroundFormula


class History:
    """A history is an integer. Its lowest `first` bits are the caller's. Then come a mask of the
    conditions that have held, a mask of marks, and a bit that says that something is broken.

    A mark says that the one time is over, that what must come before has come, or that what must
    come after is still due.
    """

    def __init__(self, constraints: Sequence[GroundConstraint], first: int) -> None:
        self._constraints, self._first, self._size = constraints, first, len(constraints)
        self._of = defaultdict[str, int](int)
        for index, constraint in enumerate(constraints):
            self._of[constraint.kind] |= 1 << index
        self.broken = 1 << first + 2 * self._size
        self.wanted = self._of["sometime"] << first
        self.judged = self.wanted | self._of["sometime-after"] << first + self._size | self.broken
        """A plan may end where `history & judged == wanted`."""
        self.work = sum(len(each.literals) + 1 for each in constraints)
        self._truths = lru_cache(100_000)(self._evaluate)

    def after(self, history: int, state: int) -> int:
        of, size, (holds, others) = self._of, self._size, self._truths(state)
        marks, held = divmod(history >> self._first, 1 << size)
        once, before, after = of["at-most-once"], of["sometime-before"], of["sometime-after"]
        if of["always"] & ~holds or holds & (of["never"] | once & marks | before & ~marks):
            return history | self.broken
        marks |= once & held & ~holds | before & others | after & holds
        marks &= ~(after & others)
        held |= holds & (of["sometime"] | once)
        return history % (1 << self._first) | (held | marks << size) << self._first

    def _evaluate(self, state: int) -> tuple[int, int]:
        holds = others = 0
        for index, (_, condition, other, _) in enumerate(self._constraints):
            holds |= _is_true(condition, state) << index
            others |= _is_true(other, state) << index
        return holds, others


def _is_true(formula: GroundFormula, state: int) -> bool:
    if isinstance(formula, int):
        return state >> (formula >> 1) & 1 != formula & 1
    for part in formula.parts:
        if _is_true(part, state) != formula.needs_all:
            return not formula.needs_all
    return formula.needs_all
