"""From a sequence of events to its earliest schedule, in exact arithmetic.

Only events that interfere keep their order (Backstrom 1998), in a simple temporal network. What
only timed literals change may be read in any window with the same value (Gerevini et al. 2006).
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import inf, lcm
from typing import NamedTuple

from satplan.analysis.footprints import Footprints, Part, Use, interfere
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


class Network:
    """Lower bounds on differences of times. `times` is always the least solution."""

    def __init__(self, size: int) -> None:
        self.times = [0] * size
        self._after: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        self.is_consistent = True

    def new_point(self) -> int:
        self.times.append(0)
        self._after.append([])
        return len(self.times) - 1

    def require(self, first: int, second: int, gap: int) -> None:
        """A cycle shows when the delay comes round to `first` (Cesta and Oddi 1996)."""
        self._after[first].append((second, gap))
        self.delay(second, self.times[first] + gap, first)

    def delay(self, point: int, time: int, fixed: int = -1) -> None:
        times, pending = self.times, deque([(point, time)])
        while pending and self.is_consistent:
            point, time = pending.popleft()
            if time > times[point]:
                times[point], self.is_consistent = time, point != fixed
                pending.extend((later, time + gap) for later, gap in self._after[point])


class _Span(NamedTuple):
    """An action of the plan. `start` and `end` are places in the sequence."""

    name: str
    start: int
    end: int
    least: Number
    most: Number | None


class _Reading(NamedTuple):
    """Two points that must lie in one window, at least `margin` from its ends."""

    first: int
    last: int
    margin: int
    windows: list[tuple[float, float]]


class Scheduler:
    def __init__(self, model: Model, footprints: Footprints, epsilon: Number) -> None:
        self.model, self.footprints, self.epsilon = model, footprints, epsilon
        self._start = World(model)
        self._is_static = all(
            model.is_static(limit)
            for each in model.durative.values()
            for _, _, limit in each.duration
        )

    def of_actions(self, plan: Iterable[str]) -> list[TimedAction] | None:
        """For actions that could run one after another, before any timed literal."""
        is_durative = self.model.durative.__contains__
        return self.of_events(
            Event(name, part)
            for name in plan
            for part in (Part.START, Part.END)[: 1 + is_durative(split_call(name)[0])]
        )

    def of_events(self, events: Iterable[Event]) -> list[TimedAction] | None:
        """None if they do not fit. Timed literals that are left out come last."""
        sequence = list(events)
        passed = sum(event.is_timed for event in sequence)
        sequence += map(Event, range(passed, len(self.model.timed)))
        try:
            spans = self._spans(sequence)
        except Inapplicable:
            return None
        return _Deordering(self, sequence, spans).earliest()

    def events_of(self, schedule: Iterable[TimedAction]) -> list[Event]:
        """The sequence of a valid schedule, with its timed literals and its durations."""
        keyed = [(Fraction(time), 1, Event(i)) for i, (time, _) in enumerate(self.model.timed)]
        for each in schedule:
            start, duration = Fraction(each.start), Fraction(each.duration)
            keyed.append((start, 2, Event(each.action, Part.START, exact(duration))))
            if split_call(each.action)[0] in self.model.durative:
                keyed.append((start + duration, 0 if duration else 3, Event(each.action, Part.END)))
        return [event for *_, event in sorted(keyed, key=lambda entry: entry[:2])]

    def limits(self, start: Event, world: World | None = None) -> tuple[Number, Number | None]:
        """The least and the greatest duration, by default in the initial state."""
        (schema, binding), world = self._bound(start), world or self._start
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

    def _bound(self, event: Event) -> tuple[Schema, Binding]:
        if isinstance(event.action, int):
            return Schema("", {}, ex.TRUE, self.model.timed[event.action][1]), {}
        name, *objects = split_call(event.action)
        schema = self.model.durative[name].end if event.part else self.model.schemas[name]
        return schema, dict(zip(schema.parameters, objects, strict=True))

    def _spans(self, sequence: Sequence[Event]) -> list[_Span]:
        """The events are only run if some duration depends on the state."""
        world = None if self._is_static else World(self.model)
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
                schema, binding = self._bound(event)
                if event.part is Part.START and (own := self.model.durative.get(schema.name)):
                    schema = schema._replace(effects=[*schema.effects, *own.memory])
                world.set_duration(spans[index].least if spans else None)
                world.update(world.changes(schema, binding))
        return spans

    def timelines(self) -> dict[int, list[tuple[Number, object]]]:
        """For each item that timed literals set: its value at first, and after each of them."""
        world, lines = World(self.model), dict[int, list[tuple[Number, object]]]()
        for index, (time, _) in enumerate(self.model.timed):
            self.footprints.of_timed(index)
            changes = world.changes(*self._bound(Event(index)))
            old = world.update(changes)
            for fact, value in changes.items():
                line = lines.setdefault(self.footprints.items[fact], [(-1, old.get(fact, value))])
                line.append((time, value))
        return lines


class _Uses:
    """Of one item. Uses that agree form a run, and a point stands for all of the run before."""

    def __init__(self) -> None:
        self.use: Use | None = None
        self.run = self.previous = self.written = self.held = -1
        """Points no earlier than this run, the one before, any write, and any end of `over all`."""
        self.holders: list[int] = []
        """The starts of the running actions that read it over all."""


class _Deordering:
    """Points are the places in the sequence. Times are whole multiples of one small unit."""

    def __init__(self, scheduler: Scheduler, sequence: list[Event], spans: list[_Span]) -> None:
        self._sequence, self._spans, self._footprints = sequence, spans, scheduler.footprints
        self._timed = [time for time, _ in scheduler.model.timed]
        limits = [limit for span in spans for limit in (span.least, span.most or 0)]
        self._scale = lcm(*{n.denominator for n in (scheduler.epsilon, *limits, *self._timed)})
        self._epsilon = self._whole(scheduler.epsilon)
        self._network = Network(len(sequence))
        self._uses: defaultdict[int, _Uses] = defaultdict(_Uses)
        self._timelines = scheduler.timelines() if self._timed else {}
        for event in sequence if self._timed else ():
            for item, use in () if event.is_timed else self._touched(event):
                if use is not Use.READ:
                    self._timelines.pop(item, None)
        self._readings: list[_Reading] = []
        self._latest: dict[int, int] = {}
        """By start: the last change to a number that the action reads over all."""
        self._now: Number = -1
        """The time of the last timed literal so far."""

    def earliest(self) -> list[TimedAction] | None:
        network, times = self._network, self._network.times
        spans = {place: span for span in self._spans for place in (span.start, span.end)}
        fixed = {}
        for place, event in enumerate(self._sequence):
            if isinstance(event.action, int):
                self._now = self._timed[event.action]
                fixed[place] = self._whole(self._now)
                network.delay(place, fixed[place])
            elif event.part is Part.END:
                self._end(spans[place])
            for item, use in self._touched(event):
                if item not in self._timelines:
                    self._order(place, self._uses[item], use)
                elif not event.is_timed:
                    self._read(item, place, place, self._epsilon)
            if place in spans and place < spans[place].end:
                self._begin(spans[place])
        if not self._choose_windows() or any(times[p] > time for p, time in fixed.items()):
            return None
        return [
            TimedAction(self._time(times[start]), name, self._time(times[end] - times[start]))
            for name, start, end, _, _ in self._spans
        ]

    def _whole(self, time: Number) -> int:
        return time.numerator * (self._scale // time.denominator)

    def _time(self, units: int) -> Number:
        return exact(Fraction(units, self._scale))

    def _touched(self, event: Event) -> Iterable[tuple[int, Use]]:
        """An event that uses an item in two ways interferes with every other use of it."""
        if isinstance(event.action, int):
            footprint = self._footprints.of_timed(event.action)
        else:
            footprint = self._footprints.of(event.action, event.part)
        uses: dict[int, Use] = {}
        for item, use in footprint.possible:
            uses[item] = Use.ASSIGN if item in uses else use
        return uses.items()

    def _held(self, span: _Span) -> list[int]:
        return [item for item, _ in self._footprints.of(span.name, Part.INVARIANT).possible]

    def _after(self, point: int, earlier: int, gap: int = 0) -> None:
        if earlier >= 0:
            self._network.require(earlier, point, gap)

    def _joined(self, one: int, other: int) -> int:
        """A point that is no earlier than either."""
        if one < 0:
            return other
        point = self._network.new_point()
        self._after(point, one)
        self._after(point, other)
        return point

    def _order(self, place: int, uses: _Uses, use: Use) -> None:
        if uses.use is None or interfere(uses.use, use):
            uses.use, uses.previous, uses.run = use, uses.run, -1
        self._after(place, uses.previous, self._epsilon)
        uses.run = self._joined(uses.run, place)
        if use is not Use.READ:
            uses.written = uses.run
            self._after(place, uses.held)
        for start in uses.holders if use >= Use.INCREASE else ():
            self._after(place, self._latest[start])
            self._latest[start] = place

    def _begin(self, span: _Span) -> None:
        self._latest[span.start] = span.start
        for item in self._held(span):
            margin = 0 if span.least else self._epsilon
            if item in self._timelines:
                self._read(item, span.start, span.end, margin)
            else:
                uses = self._uses[item]
                self._after(span.start, uses.written, margin * (uses.written != span.start))
                uses.holders.append(span.start)

    def _end(self, span: _Span) -> None:
        self._after(span.end, span.start, self._whole(span.least))
        self._after(span.end, self._latest[span.start])
        if span.most is not None:
            self._after(span.start, span.end, -self._whole(span.most))
        for item in self._held(span):
            if item not in self._timelines:
                uses = self._uses[item]
                uses.holders.remove(span.start)
                uses.held = self._joined(uses.held, span.end)

    def _read(self, item: int, first: int, last: int, margin: int) -> None:
        line, windows = self._timelines[item], list[tuple[float, float]]()
        seen = line[bisect_right(line, self._now, key=lambda entry: entry[0]) - 1][1]
        ends = [-inf, *(self._whole(time) for time, _ in line[1:]), inf]
        for (_, value), opens, closes in zip(line, ends, ends[1:], strict=False):
            if value == seen:
                is_unbroken = not margin and windows and windows[-1][1] == opens
                windows.append((windows.pop()[0] if is_unbroken else opens, closes))
        self._readings.append(_Reading(first, last, margin, windows[::-1]))

    def _choose_windows(self) -> bool:
        """Times only rise, so a window that has closed too soon never helps again."""
        network, is_stable = self._network, False
        while network.is_consistent and not is_stable:
            is_stable = True
            for first, last, margin, windows in self._readings:
                while windows and network.times[last] + margin > windows[-1][1]:
                    windows.pop()
                if not windows:
                    return False
                if network.times[first] - margin < windows[-1][0]:
                    network.delay(first, int(windows[-1][0]) + margin)
                    is_stable = False
        return network.is_consistent
