"""Spreading a schedule, which is written for two cores, over more."""

from collections.abc import Iterator
from itertools import count, cycle
from math import inf

from satplan.options import Strategy
from satplan.portfolio.schedules.slots import Schedule, Slot

_LUCKY = (
    Strategy.WIDTH,
    Strategy.GREEDY,
    Strategy.LOOKAHEAD,
    Strategy.WIDTH,
    Strategy.GOAL_AGENDA,
    Strategy.GEOMETRIC_HORIZONS,
    Strategy.NEIGHBOURHOODS,
)
"""How soon these find a plan turns on how ties fall, so a second try is worth a core."""


def spread(schedule: Schedule, cores: int) -> list[list[Slot]]:
    """The slots of each worker. Lasting ones with a large share of their core move out first."""
    workers = [list(slots) for slots in schedule if slots] or [[]]
    while len(workers) < cores and (crowded := [slots for slots in workers if len(slots) > 1]):
        followers = [(slot, slots) for slots in crowded for slot in _by_need(slots)[1:]]
        slot, slots = max(followers, key=lambda pair: _need(*pair))
        slots.remove(slot)
        workers.append([slot])
    # The first worker stays complete, should another run out of memory.
    workers[0] += [slot._replace(delay=inf) for slot in schedule.first if slot not in workers[0]]
    return workers


def second_tries(schedule: Schedule) -> Iterator[tuple[Slot, int]]:
    """For the cores that are left over: a slot, and a seed by which to shuffle the actions."""
    lucky = [slot for slot in (*schedule.first, *schedule.second) if slot.strategy in _LUCKY]
    return zip(cycle(_by_need(lucky)), count(1))


def _by_need(slots: list[Slot]) -> list[Slot]:
    return sorted(slots, key=lambda slot: _need(slot, slots), reverse=True)


def _need(slot: Slot, sharing: list[Slot]) -> tuple[bool, float]:
    alike = (other.share for other in sharing if other.is_brief == slot.is_brief)
    return not slot.is_brief, slot.share / sum(alike)
