"""Slots for finding a first plan and for improving it, whose shares follow the gap."""

import os
from collections.abc import Callable
from functools import partial

from satplan import tuning
from satplan.options import Engine, Strategy
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.runtime.workers.memory import resident_megabytes, spare_megabytes
from satplan.strategies.gap import Gap
from satplan.strategies.job import Job

_Pace = Callable[[Gap], float | None]


def with_first_plan(job: Job, provers: Schedule, finders: Schedule) -> Schedule:
    """Until there is a plan, the finders get most of each core, in their own proportions.

    A prover cannot yield while it sets up. So on a large task they wait, unless there is a plan.
    """
    totals = [[sum(slot.share for slot in slots) for slots in each] for each in (provers, finders)]
    factor = tuning.FIRST_PLAN_LEAD * max(p / f for p, f in zip(*totals, strict=True) if f)
    is_large = job.task.num_actions > tuning.FIRST_PLAN_ACTIONS
    delay = 0 if is_large else tuning.FIRST_PLAN_DELAY

    def finder(slot: Slot) -> Slot:
        pace = partial(_until_a_plan, slot.pace)
        share, later = factor * slot.share, slot.delay + delay
        return slot._replace(share=share, delay=later, pace=pace, is_brief=True)

    def prover(slot: Slot) -> Slot:
        later = slot.delay * job.task.num_actions / tuning.FIRST_PLAN_ACTIONS
        return (
            slot._replace(delay=later, pace=partial(_after_a_plan, slot.pace)) if is_large else slot
        )

    pairs = zip(finders, provers, strict=True)
    return Schedule(*([*map(finder, finding), *map(prover, proving)] for finding, proving in pairs))


def improving(share: float, delay: float, engine: Engine) -> Slot:
    """It gets from a twentieth of this share, if a proof is near, to eight times it."""
    return Slot(Strategy.NEIGHBOURHOODS, share, delay, engine, _by_promise)


def improving_if_hopeless(share: float, delay: float) -> Slot:
    """It gets nothing while a proof is in sight, and at most four times this share."""
    return Slot(Strategy.NEIGHBOURHOODS, share, delay, Engine.ASTAR, _if_hopeless)


def while_memory_lasts(gap: Gap) -> float | None:
    """Ends a search that is about to fill the machine, which would end the improving as well."""
    if gap.incumbent is None or gap.age < 1:
        return 1
    size = resident_megabytes(os.getpid()) or 0
    return None if size > tuning.WORKER_MEGABYTES and spare_megabytes() < size / 3 else 1


def _until_a_plan(pace: _Pace, gap: Gap) -> float | None:
    return None if gap.incumbent else pace(gap)


def _after_a_plan(pace: _Pace, gap: Gap) -> float | None:
    return pace(gap) if gap.incumbent or gap.age > tuning.PROVER_WAIT * gap.task.num_actions else 0


def _by_promise(gap: Gap) -> float:
    """By what is left to gain, and by how lately something was gained."""
    if gap.incumbent is None:  # one that breaks a bound may be improved until it fits
        return 0.2 * gap.question.is_bounded
    start = gap.plans_at[0] - 0.3
    freshness = max(0.15, (gap.plans_at[-1] - start) / (gap.age - start))
    return (0.25 + min(8, 30 * _uncovered(gap) ** 2) * min(1, gap.age / 2)) * freshness


def _if_hopeless(gap: Gap) -> float:
    """The longer a proof has stayed out of sight, the less it is worth the memory."""
    return min(4, max(0, _uncovered(gap) - 0.25) * gap.age) if gap.incumbent else 0


def _uncovered(gap: Gap) -> float:
    """The part of the incumbent's value that the bound will not reach in nine times the time.

    A bound rises about evenly with the logarithm of the time.
    """
    rise = gap.lower_bound - gap.bound_at(gap.age / 3)
    return max(0, 1 - float(gap.lower_bound + 2 * rise + 1) / max(1, gap.upper_bound))
