"""Landmarks that cut the way to a distant goal into parts, and that cannot be lost again."""

import numpy as np

from satplan.rows import Bools
from satplan.task import Task


class Milestones:
    """A milestone of a literal is needed by all its achievers, and undone by no other action."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._made_by = task.possible_effects.transposed(2 * task.num_facts)
        self._known: dict[int, list[int]] = {}

    def next_toward(self, goal: int, holds: Bools) -> int:
        """The first milestone on the way to `goal` that is still false, or else `goal` itself."""
        seen = {goal}
        while pending := [lit for lit in self._before(goal) if not holds[lit] and lit not in seen]:
            goal = pending[0]
            seen.add(goal)
        return goal

    def _before(self, lit: int) -> list[int]:
        if lit not in self._known:
            achievers = self._made_by.row(lit)
            needs, counts = np.unique(
                self._task.preconditions.take(achievers).items, return_counts=True
            )
            shared = needs[(counts == len(achievers)) & (needs < 2 * self._task.num_fluents)]
            self._known[lit] = [
                need
                for need in shared.tolist()
                if np.isin(self._made_by.row(need ^ 1), achievers).all()
            ]
        return self._known[lit]
