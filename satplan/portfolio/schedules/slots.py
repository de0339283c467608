"""What a schedule is made of, and how it is fitted to the cores."""

from collections.abc import Callable
from typing import Any, NamedTuple

from satplan.options import Engine, Strategy


def _steady(gap: object) -> float:
    return 1


class Slot(NamedTuple):
    strategy: Strategy
    share: float = 1
    """Of its worker's time, relative to the others."""
    delay: float = 0
    """Seconds before it starts, unless the worker would be idle."""
    engine: Engine = Engine.AUTO
    """For a strategy that can run under several."""
    pace: Callable[[Any], float | None] = _steady
    """Of the job's gap: a factor on the share, as for a `Turn`. It must be picklable."""
    is_brief: bool = False
    """Whether it ends at the first plan, while the run goes on."""


class Schedule(NamedTuple):
    """The slots of each worker. Those of the first can settle any question by themselves."""

    first: list[Slot]
    second: list[Slot]


def on_one_core(schedule: Schedule, delay: float = 0.3) -> Schedule:
    first, second = schedule
    first = [slot for slot in first if not any(_is_same(slot, other) for other in second)]
    return Schedule(first + scaled(second, sum(slot.share for slot in second) / 3, delay), [])


def _is_same(one: Slot, other: Slot) -> bool:
    engines = {one.engine, other.engine} - {Engine.AUTO}
    return one.strategy == other.strategy and len(engines) < 2


def scaled(slots: list[Slot], share: float, delay: float = 0) -> list[Slot]:
    """The slots with this share among them, each starting that much later."""
    total = sum(slot.share for slot in slots)
    return [s._replace(share=s.share * share / total, delay=s.delay + delay) for s in slots]
