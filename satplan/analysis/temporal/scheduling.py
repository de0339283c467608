"""From a sequence of events to its earliest schedule, in exact arithmetic.

What only timed literals change may be read in any window in which it has the same value as in the
sequence (Gerevini, Saetti and Serina 2006). All else is a simple temporal network.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from math import inf, lcm
from typing import NamedTuple

from satplan.analysis.temporal.footprints import Footprint, Footprints, Part, Use
from satplan.analysis.temporal.network import (
    CELLS_PER_WORD,
    POINT,
    Network,
    Scripts,
    append,
    delay,
    time_of,
)
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, Inapplicable, World
from satplan.results import TimedAction
from satplan.task.polynomials import Number, exact


class Event(NamedTuple):
    action: str | int
    """A ground action, or an index into `Model.timed`."""
    part: Part = Part.START
    """An end belongs to the oldest start of its action that has none yet."""
    duration: ex.Expression | None = None
    """For a start: the duration to take. If None, it is the least that fits."""

    @property
    def is_timed(self) -> bool:
        return isinstance(self.action, int)

    @property
    def name(self) -> str:
        return str(self.action)


def reads_duration(model: Model, name: str) -> bool:
    """Whether anything but its own limits depends on the duration of this schema."""
    durative = model.durative[name]
    over_all = Schema(name, {}, durative.invariant, list(durative.memory))
    parts = model.schemas[name], over_all, durative.end
    return any(part.substituted({ex.DURATION: 0}) != part for part in parts)


class _Span(NamedTuple):
    """An action of the plan. `start` and `end` are places in the sequence."""

    name: str
    start: int
    end: int
    least: Number
    most: Number | None


class _Reading(NamedTuple):
    """Two events that must lie in one window, at least `margin` from its ends."""

    first: int
    last: int
    margin: int
    windows: list[tuple[float, float]]


class Scheduler:
    def __init__(self, model: Model, footprints: Footprints, epsilon: Number) -> None:
        self.model, self.footprints, self.epsilon = model, footprints, epsilon
        self._start = World(model)
        self.depends_on_state = {
            name
            for name, durative in model.durative.items()
            if not all(model.is_static(limit) for _, _, limit in durative.duration)
        }
        """The schemas whose duration does."""
        self._chosen = {
            name
            for name, durative in model.durative.items()
            if all(sign != "=" for _, sign, _ in durative.duration) and reads_duration(model, name)
        }

    def of_events(self, events: Iterable[Event]) -> list[TimedAction] | None:
        """None if they do not fit. Timed literals that are left out come last."""
        sequence = list(events)
        passed = {event.action for event in sequence if event.is_timed}
        sequence += [Event(index) for index in range(len(self.model.timed)) if index not in passed]
        try:
            spans = self._spans(sequence)
        except Inapplicable:
            return None
        return _Deordering(self, sequence, spans).earliest()

    def events_of(self, schedule: Iterable[TimedAction]) -> list[Event]:
        """The sequence of a valid schedule, with its timed literals and the durations it chose."""
        keyed = [(Fraction(time), 1, Event(i)) for i, (time, _) in enumerate(self.model.timed)]
        for each in schedule:
            start, duration = Fraction(each.start), Fraction(each.duration)
            name = split_call(each.action)[0]
            kept = exact(duration) if name in self._chosen or not duration else None
            keyed.append((start, 2, Event(each.action, Part.START, kept)))
            if name in self.model.durative:
                keyed.append((start + duration, 0 if duration else 3, Event(each.action, Part.END)))
        keyed.sort(key=lambda entry: entry[:2])
        happenings = groupby(keyed, key=lambda entry: entry[0])
        return [
            event for _, group in happenings for event in self._in_order([e for *_, e in group])
        ]

    def _in_order(self, events: list[Event]) -> list[Event]:
        """Of one time: what is read over all is written before the start, and after the end."""
        if len(events) == 1:
            return events
        writers: defaultdict[int, list[int]] = defaultdict(list)
        for index, event in enumerate(events):
            for item, use in self.footprint(event).possible:
                writers[item] += [index] * (use is not Use.READ)
        order = TopologicalSorter({index: list[int]() for index in range(len(events))})
        instant = {e.name: i for i, e in enumerate(events) if e.duration == 0}
        for index, event in enumerate(events):
            if event.part is Part.END and event.name in instant:
                order.add(index, instant[event.name])
            if not event.is_timed and event.name not in instant:
                for other in {w for item in self.held(event.name) for w in writers[item]} - {index}:
                    order.add(*((other, index) if event.part is Part.END else (index, other)))
        try:
            return [events[index] for index in order.static_order()]
        except CycleError:
            return events

    def limits(self, start: Event, world: World | None = None) -> tuple[Number, Number | None]:
        """The least and the greatest duration, by default in the initial state."""
        (schema, binding), world = self.bound(start), world or self._start
        if schema.name not in self.model.durative:
            return 0, 0
        if start.duration is not None:
            return (chosen := world.number(start.duration, binding)), chosen
        least, most = list[Number](), list[Number]()
        for _, sign, limit in self.model.durative[schema.name].duration:
            value, margin = world.number(limit, binding), 0 if "=" in sign else self.epsilon
            least += [value + margin] * (sign[0] != "<")
            most += [value - margin] * (sign[0] != ">")
        return max([0, *least]), min(most, default=None)

    def bound(self, event: Event) -> tuple[Schema, Binding]:
        if isinstance(event.action, int):
            return Schema("", {}, ex.TRUE, self.model.timed[event.action][1]), {}
        name, *objects = split_call(event.action)
        schema = self.model.durative[name].end if event.part else self.model.schemas[name]
        return schema, dict(zip(schema.parameters, objects, strict=True))

    def _spans(self, sequence: Sequence[Event]) -> list[_Span]:
        """The events are only run if some duration depends on the state."""
        world = World(self.model) if self.depends_on_state else None
        spans: list[_Span] = []
        running: defaultdict[str, deque[int]] = defaultdict(deque)
        for place, event in enumerate(sequence):
            index = -1
            if event.part is Part.END:
                index = running[event.name].popleft()
                spans[index] = spans[index]._replace(end=place)
            elif not event.is_timed:
                running[event.name].append(len(spans))
                spans.append(_Span(event.name, place, place, *self.limits(event, world)))
            if world is not None:
                schema, binding = self.bound(event)
                if event.part is Part.START and (own := self.model.durative.get(schema.name)):
                    schema = schema._replace(effects=[*schema.effects, *own.memory])
                world.set_duration(spans[index].least if spans else None)
                world.update(world.changes(schema, binding))
        return spans

    def footprint(self, event: Event) -> Footprint:
        if isinstance(event.action, int):
            return self.footprints.of_timed(event.action)
        return self.footprints.of(event.action, event.part)

    def held(self, action: str) -> list[int]:
        """The items that a durative action reads over all."""
        return [item for item, _ in self.footprints.of(action, Part.INVARIANT).possible]

    @cached_property
    def timelines(self) -> dict[int, list[tuple[int, object]]]:
        """By item: each timed literal that sets it, with the value. The first value comes as -1."""
        world, lines = World(self.model), dict[int, list[tuple[int, object]]]()
        for index in range(len(self.model.timed)):
            self.footprints.of_timed(index)
            changes = world.changes(*self.bound(Event(index)))
            old = world.update(changes)
            for fact, value in changes.items():
                line = lines.setdefault(self.footprints.items[fact], [(-1, old.get(fact, value))])
                line.append((index, value))
        return lines


class _Deordering:
    """Times are whole multiples of one small unit."""

    def __init__(self, scheduler: Scheduler, sequence: list[Event], spans: list[_Span]) -> None:
        self._scheduler, self._sequence, self._spans = scheduler, sequence, spans
        self._timed = [time for time, _ in scheduler.model.timed]
        limits = [limit for span in spans for limit in (span.least, span.most or 0)]
        scale = lcm(*{time.denominator for time in (scheduler.epsilon, *limits, *self._timed)})
        self._scripts = Scripts(scale, scheduler.epsilon)
        self._timelines = dict(scheduler.timelines)
        """Of the items that only timed literals change. The network does not hear of these."""
        for event in sequence if self._timed else ():
            for item, use in () if event.is_timed else scheduler.footprint(event).possible:
                if use is not Use.READ:
                    self._timelines.pop(item, None)
        self._readings: list[_Reading] = []

    def earliest(self) -> list[TimedAction] | None:
        scripts, firsts = self._scripts, list(self._written())
        cells = [scripts.size] + [0] * (scripts.size + CELLS_PER_WORD * len(scripts.words))
        network, points = Network(cells, [0], scripts.words, scripts.epsilon), []
        for first in firsts:
            if not append(network, first):
                return None
            points.append(cells[POINT])
        if not self._choose_windows(network, points):
            return None
        times = [exact(Fraction(time_of(network, point), scripts.scale)) for point in points]
        return [
            TimedAction(times[start], name, exact(times[end] - times[start]))
            for name, start, end, _, _ in self._spans
        ]

    def _written(self) -> Iterator[int]:
        """The script of each event."""
        scripts, passed = self._scripts, dict.fromkeys(self._timelines, -1)
        spans = {place: span for span in self._spans for place in (span.start, span.end)}
        for place, event in enumerate(self._sequence):
            uses = self._scheduler.footprint(event)
            if outside := {pair for pair in uses.possible if pair[0] in self._timelines}:
                uses = Footprint(uses.possible - outside, frozenset())
            if isinstance(event.action, int):
                passed |= {item: event.action for item, _ in outside}
                yield scripts.timed(event, self._timed[event.action], uses)
                continue
            span = spans[place]
            for item, _ in outside:
                self._read(item, passed[item], place, place, scripts.epsilon)
            held = self._scheduler.held(span.name) if span.start < span.end else []
            own = [item for item in held if item not in self._timelines]
            if place > span.start:
                yield scripts.end(span, uses, own)
                continue
            for item in self._timelines.keys() & held:
                self._read(
                    item, passed[item], place, span.end, 0 if span.least else scripts.epsilon
                )
            yield scripts.start(span, span.least, span.most, uses, own)

    def _read(self, item: int, passed: int, first: int, last: int, margin: int) -> None:
        """It must have the value that it had after the timed literal `passed`."""
        line, windows = self._timelines[item], list[tuple[float, float]]()
        seen = dict(line)[passed]
        ends = [-inf, *(self._scripts.whole(self._timed[index]) for index, _ in line[1:]), inf]
        for (_, value), opens, closes in zip(line, ends, ends[1:], strict=False):
            if value == seen:
                is_unbroken = not margin and windows and windows[-1][1] == opens
                windows.append((windows.pop()[0] if is_unbroken else opens, closes))
        self._readings.append(_Reading(first, last, margin, windows[::-1]))

    def _choose_windows(self, network: Network, points: list[int]) -> bool:
        """Times only rise, so a window that has closed too soon never helps again."""
        is_stable = False
        while not is_stable:
            is_stable = True
            for first, last, margin, windows in self._readings:
                while windows and time_of(network, points[last]) + margin > windows[-1][1]:
                    windows.pop()
                if not windows:
                    return False
                if time_of(network, points[first]) - margin < windows[-1][0]:
                    is_stable = False
                    if not delay(network, points[first], int(windows[-1][0]) + margin, 0):
                        return False
        return True
