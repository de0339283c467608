"""What to aim for next: reasonable orders of goals (Koehler and Hoffmann 2000), and landmarks."""

import numpy as np

from satplan.analysis.mutexes import Mutexes
from satplan.rows import Bools, Ints
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


@supports(CLASSICAL)
def goal_depths(task: Task, mutexes: Mutexes | None) -> Ints:
    """For each goal, the length of the longest chain of goals that it should wait for."""
    depths = np.zeros(len(task.goal), np.int32)
    if mutexes is None:
        return depths
    spoils = _spoils(task, mutexes)
    waiting = np.ones(len(depths), bool)
    blockers = spoils.sum(axis=0)
    while (ready := waiting & (blockers == 0)).any():
        waiting &= ~ready
        blockers -= spoils[ready].sum(axis=0)
        depths += waiting
    return depths


def _spoils(task: Task, mutexes: Mutexes) -> Bools:
    """Whether every way to reach goal i needs something that excludes goal j."""
    atom_of = np.full(2 * task.num_facts, -1)
    atom_of[mutexes.literals] = np.arange(len(mutexes.literals))
    goals = atom_of[task.goal]
    # Atom -1 stands for the derived facts, which exclude nothing.
    excludes = np.pad(~mutexes.matrix(), (0, 1))[:, goals]
    made_by = task.possible_effects.transposed(2 * task.num_facts)
    spoils = np.zeros((len(goals), len(goals)), bool)
    for i, lit in enumerate(task.goal.tolist()):
        needs = task.preconditions.take(made_by.row(lit))
        if needs.height and needs.sizes.all():
            clashes = np.logical_or.reduceat(excludes[atom_of[needs.items]], needs.starts[:-1])
            spoils[i] = clashes.all(axis=0)
    return spoils & ~spoils.T


class FactLandmarks:
    """Literals that cut the way to a distant one into parts, and that cannot be lost again.

    Each is needed by all achievers of the next, and undone by no other action.
    """

    @supports(CLASSICAL)
    def __init__(self, task: Task) -> None:
        self._task = task
        self._made_by = task.possible_effects.transposed(2 * task.num_facts)
        self._known: dict[int, list[int]] = {}

    def next_toward(self, goal: int, holds: Bools) -> int:
        """The first landmark on the way to `goal` that is still false, or else `goal` itself."""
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
