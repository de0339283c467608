"""Goals that had better wait for others (reasonable orders, Koehler and Hoffmann 2000)."""

import numpy as np

from satplan.analysis.mutexes import Mutexes
from satplan.rows import Bools, Ints
from satplan.task import Task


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
