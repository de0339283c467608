"""Which steps of a plan to replace, and which actions to offer in their place."""

from random import Random

import numpy as np

from satplan.analysis.relaxation import relax
from satplan.rows import Bools
from satplan.strategies.improvement.subtasks import Trace
from satplan.task import Task


def window(trace: Trace, size: int, rng: Random) -> Bools:
    """Consecutive steps."""
    removed = np.zeros(len(trace.plan), bool)
    first = min(rng.randint(-size // 2, len(removed) - size // 2), len(removed) - size)
    removed[max(0, first) :][:size] = True
    return removed


def related(trace: Trace, size: int, rng: Random) -> Bools:
    """Steps that are linked by the facts that they use, however far apart they are."""
    length = len(trace.plan)
    removed, unseen = np.zeros(length, bool), rng.sample(range(length), size)
    frontier = unseen[: rng.choice([1, 1, 2, 3])]
    while size:
        step = frontier.pop(rng.randrange(len(frontier))) if frontier else unseen.pop()
        if not removed[step]:
            removed[step], size = True, size - 1
            frontier += set(trace.neighbours.row(step).tolist())
    return removed


class Surroundings:
    def __init__(self, task: Task) -> None:
        self._task, self._relaxation = task, relax(task)
        deletes = task.effects.where(task.effects.items & 1 == 1)
        self._deleted_by = deletes.with_items(deletes.items >> 1).transposed(task.num_fluents)

    def actions(self, trace: Trace, removed: Bools, radius: int, thaw: float, rng: Random) -> Bools:
        """Those within `radius` relaxed steps of the states around the removed steps.

        Only the fraction `thaw` of the true fluents that those steps leave alone may be deleted.
        """
        task, relaxation = self._task, self._relaxation
        reached = np.append(trace.seen(removed), [True, False])
        frozen = reached[: 2 * task.num_fluents : 2] & (
            np.random.default_rng(rng.getrandbits(32)).random(task.num_fluents) >= thaw
        )
        frozen[trace.changed(removed)] = False
        is_barred = np.zeros(task.num_actions + 1, bool)
        is_barred[self._deleted_by.take(np.flatnonzero(frozen)).items] = True
        missing = relaxation.needs.sizes + is_barred[relaxation.action_of]
        fresh = np.flatnonzero(reached)
        for _ in range(radius):
            woken = relaxation.needed_by.take(fresh).items
            missing -= np.bincount(woken, minlength=len(missing))
            made = relaxation.makes.take(woken[missing[woken] == 0]).items
            if not len(fresh := np.unique(made[~reached[made]])):
                break
            reached[fresh] = True
        offered = missing[: task.num_actions] == 0
        offered[trace.plan[removed]] = True
        return offered
