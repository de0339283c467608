"""One order for the actions that commute with all others, such as the presses of Lights Out.

Stubborn sets miss these where they toggle the same fluents.
"""

from dataclasses import replace

import numpy as np

from satplan import tuning
from satplan.analysis.copies import next_values
from satplan.rows import Bools, Ints, Rows
from satplan.task import ConditionalEffects, Task, literal
from satplan.task.features import CLASSICAL
from satplan.task.interference import relied_on
from satplan.task.renumbering import with_monitors
from satplan.transforms import Keeps, Transformed, transformation


@transformation(Keeps.EXISTENCE | Keeps.OPTIMA, CLASSICAL)
def order_commuting(source: Transformed) -> tuple[Transformed, Ints]:
    """Keeps just the plans in which the actions' ranks never fall, and returns those ranks.

    Any plan stays one when it is sorted by them. A goal must hold once its achievers have had
    their turn, which cuts a hopeless prefix short.
    """
    task = source.task
    size = task.num_actions * max(task.num_actions, task.num_fluents)
    if size > tuning.PUZZLE_ENTRIES or not (commutes := _commute_with_all(task)).any():
        return source, np.zeros(task.num_actions, np.int64)
    goals = task.goal[task.goal < 2 * task.num_fluents]
    achievers = task.possible_effects.transposed(2 * task.num_fluents).take(goals)
    ranks, last = _ranks(commutes, achievers), int(commutes.sum())
    due = np.array([ranks[row].max(initial=-1) for row in achievers.lists()], int)
    passed = literal(task.num_fluents) + 2 * np.arange(last)
    task = with_monitors(task, [f"<past rank {rank}>" for rank in range(last)])
    needs = Rows.of([*goals[due < rank], *passed[rank : rank + 1] ^ 1] for rank in ranks)
    effects = task.effects.beside(Rows.of(passed[:rank].tolist() for rank in ranks))
    task = replace(task, preconditions=task.preconditions.beside(needs).distinct(), effects=effects)
    return Transformed(task, source.origins), ranks


def _commute_with_all(task: Task) -> Bools:
    """Those that share a fluent only with actions that all read it, toggle it, or set it alike."""
    toggled = [
        [fluent for fluent, new in next_values(task, a, {}).items() if new == literal(fluent) ^ 1]
        for a in range(task.num_actions)
    ]
    owners, conditions, literals = task.conditional
    kept = np.flatnonzero([e >> 1 not in toggled[a] for a, e in zip(owners, literals, strict=True)])
    rest = ConditionalEffects(owners[kept], conditions.take(kept), literals[kept])
    plain = replace(task, conditional=rest)
    reads, sets = relied_on(plain), plain.possible_effects
    reads = reads.with_items(reads.items >> 1)
    sets_to = [sets.with_items(sets.items >> 1).where(sets.items & 1 == sign) for sign in (0, 1)]
    touches, kinds = Rows.of([[]] * task.num_actions), np.zeros(task.num_fluents, int)
    for use in (Rows.of(toggled), reads, *sets_to):
        touches = touches.beside(use)
        kinds[use.items] += 1  # once, however often the fluent is there
    users = np.bincount(touches.distinct().items, minlength=task.num_fluents)
    return np.asarray(touches.count_where(((kinds > 1) & (users > 1))[touches.items]) == 0)


def _ranks(commutes: Bools, achievers: Rows) -> Ints:
    """Next come the achievers of the goal that has the fewest left. The others share the last."""
    order, ranked = list[int](), set[int]()
    waiting = [set(row) for row in achievers.lists() if commutes[row].all()]
    while waiting := [rest for each in waiting if (rest := each - ranked)]:
        order += sorted(ranked := min(waiting, key=len))
    order += sorted({*np.flatnonzero(commutes).tolist()}.difference(order))
    ranks = np.full(len(commutes), len(order))
    ranks[order] = np.arange(len(order))
    return ranks
