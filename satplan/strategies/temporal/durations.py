"""Better values for the durations that a plan chooses, and that its effects or conditions read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil

from satplan.analysis.temporal.footprints import Part
from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.model.world import Inapplicable
from satplan.task.polynomials import Number, exact


def improve_durations(
    scheduler: Scheduler, sequence: Sequence[Event], offer: Callable[[list[Event]], bool]
) -> Iterator[None]:
    """Merge the runs of each action, and then bisect each duration. `offer` tests a sequence."""
    events, step = list(sequence), scheduler.epsilon

    def fits(trial: list[Event]) -> bool:
        if is_valid := offer(trial):
            events[:] = trial
        return is_valid

    def lasting(place: int, duration: Number) -> list[Event]:
        return [
            *events[:place],
            events[place]._replace(duration=exact(duration)),
            *events[place + 1 :],
        ]

    for name in dict.fromkeys(event.name for event in events if _chosen(event)):
        with suppress(Inapplicable):  # its limits may have no value in the initial state
            if len(merged := _merged(events, name, *scheduler.limits(Event(name)))) < len(events):
                fits(merged)
        yield
    for place in reversed(range(len(events))):
        if (duration := _chosen(events[place])) > 0:
            low, high = -1, ceil(Fraction(duration) / step)
            while low + 1 < high:
                middle = high - 1 if high * step >= duration else (low + high) // 2
                low, high = (low, middle) if fits(lasting(place, middle * step)) else (middle, high)
                yield
            if low * step < (simple := Fraction(high * step).limit_denominator(100)) < duration:
                fits(lasting(place, simple))


def _chosen(event: Event) -> Number:
    return event.duration if isinstance(event.duration, int | Fraction) else 0


def _merged(events: list[Event], name: str, least: Number, most: Number | None) -> list[Event]:
    """The first runs of the action take as long as they may, and those left with no time go."""
    left, running, merged = sum(_chosen(e) for e in events if e.action == name), 0, []
    for event in events:
        if event.action != name:
            merged.append(event)
        elif event.part is Part.START and left > 0:
            duration = max(least, left if most is None else min(left, most))
            merged.append(event._replace(duration=duration))
            left, running = left - duration, running + 1
        elif event.part is Part.END and running:
            merged.append(event)
            running -= 1
    return merged
