"""Which steps of a plan to replace, and which actions to offer in their place."""

from random import Random

import numpy as np

from satplan.analysis.relaxation import relax
from satplan.rows import Bools
from satplan.strategies.improvement.trace import Trace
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


def by_fact(trace: Trace, size: int, rng: Random) -> Bools:
    """Short runs around the uses of some rare facts, such as those of one object."""
    removed, margin = np.zeros(len(trace.plan), bool), rng.choice([0, 1, 2, 4])
    step = rng.randrange(len(removed))
    for _ in range(size):
        facts = trace.written.row(step).tolist()
        uses = (trace.users.row(fact).tolist() for fact in rng.sample(facts, (len(facts) + 1) // 2))
        users: list[int] = min(uses, key=len, default=[])
        for user in [step, *rng.sample(users, min(len(users), 4))]:
            removed[max(0, user - margin) : user + margin + 1] = True
        if len(steps := np.flatnonzero(removed)) >= size:
            break
        step = rng.choice(steps)
    return removed


class Surroundings:
    def __init__(self, task: Task) -> None:
        self._task, self._relaxation = task, relax(task)
        deletes = task.effects.where(task.effects.items & 1 == 1)
        self._deleted_by = deletes.with_items(deletes.items >> 1).transposed(task.num_fluents)

    def actions(self, trace: Trace, removed: Bools, radius: int, thaw: float, rng: Random) -> Bools:
        """Those within `radius` relaxed steps of the states around the removed steps.

        Only the fraction `thaw` of the true fluents that those steps leave alone may be deleted.
        With everything removed and thawed, all actions are offered.
        """
        task, relaxation = self._task, self._relaxation
        if removed.all() and thaw == 1:
            return np.ones(task.num_actions, bool)
        reached = np.append(trace.around(removed), [True, False])
        draws = np.random.default_rng(rng.getrandbits(32)).random(task.num_fluents)
        frozen = reached[: 2 * task.num_fluents : 2] & (draws >= thaw)
        frozen[trace.written.take(np.flatnonzero(removed)).items] = False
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
        offered: Bools = missing[: task.num_actions] == 0
        offered[trace.plan[removed]] = True
        return offered
