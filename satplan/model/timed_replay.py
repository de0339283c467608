"""Running a timed plan on the model as written, by PDDL 2.1 (Fox and Long 2003).

A durative action is two events. Events at one time form a happening, and all read the state before
it. Events that interfere must be at least epsilon apart. `over all` must hold before each
happening after the start, the end included. The goal is tested after the last timed literal.
Constraints are about the start, and the state after each happening.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from satplan.model import expressions as ex
from satplan.model.calls import Notation, join_call
from satplan.model.constraints import Tracker
from satplan.model.costs import cost_of
from satplan.model.happening import Access, Happening, access_of
from satplan.model.replay import (
    MalformedAction,
    Validation,
    bind_action,
    broken_in_words,
    false_parts,
    in_words,
    judged,
)
from satplan.model.schemas import Model, Schema
from satplan.model.world import Binding, Changes, Inapplicable, World
from satplan.results import WRITTEN_DECIMALS, Cost, TimedAction, as_written
from satplan.results.mistakes import Mistake
from satplan.results.words import number

_FEWEST_DECIMALS = 3
"""A duration may be rounded to so many places, as other planners write it, but to no fewer."""
ROUNDING = Fraction(2, 10**WRITTEN_DECIMALS)
"""How far apart two equal times may be written, each a sum of two rounded numbers."""
_SIMPLE_DENOMINATOR = 10**4


class _Event(NamedTuple):
    time: Fraction
    step: int
    """Counted from 1. Timed literals count down from -1."""
    is_end: bool
    schema: Schema
    binding: Binding


@dataclass
class _Fault(Exception):
    event: _Event
    mistake: Mistake
    text: str
    condition: str | None = None
    values: dict[str, Cost | None] = field(default_factory=dict)


def replay_timed(
    model: Model,
    notation: Notation,
    plan: Sequence[TimedAction],
    epsilon: Fraction,
    exactly: bool = False,
) -> Validation:
    """Unless `exactly`, a decimal may be the rounding of a time that has more places."""
    replay = TimedReplay(model, notation, plan, epsilon, exactly)
    if not (result := replay.run()).valid and replay.drift:
        return TimedReplay(model, notation, plan, epsilon, exactly, replay.drift).run()
    return result


class TimedReplay:
    def __init__(
        self,
        model: Model,
        notation: Notation,
        plan: Sequence[TimedAction],
        epsilon: Fraction,
        exactly: bool,
        slack: Fraction = Fraction(0),
    ) -> None:
        self._model, self._notation, self._plan = model, notation, plan
        self._names = [join_call(notation.words(each.action)) for each in plan]
        self._world, self._epsilon = World(model), epsilon
        self._tracker = Tracker(model)
        self._durations: dict[int, ex.Number] = {}
        """What `?duration` stands for in each step."""
        self._running: dict[int, tuple[_Event, Changes]] = {}
        """The start of each step that is under way, and what its end must remember."""
        self._recent: deque[tuple[_Event, Access]] = deque()
        self._cost: ex.Number = 0
        self._costs: list[ex.Number] | None = None
        self._changed: Changes = {}
        self._may_round, self._last = not exactly, Fraction(0)
        is_full = self._may_round and any(map(_fills_all_places, _numbers_in(plan)))
        self._slack = max(slack, ROUNDING * is_full)
        self._is_rounded = self._slack > 0
        self.drift = Fraction(0)
        """As `ROUNDING`, for the places of the durations that have turned out to be rounded."""

    def run(self, costs: list[ex.Number] | None = None) -> Validation:
        """If `costs` has a 0 for each step, it gets what that step's effects add to the metric."""
        self._costs = costs if self._model.has_metric or self._model.metric is not None else None
        events: list[_Event] = []
        for step, each in enumerate(self._plan, 1):
            try:
                events += self._events(step, each)
            except MalformedAction as error:
                reason = f"at time {_shown(each.start)}, step {step} cannot be taken: {error.cause}"
                return self._invalid(step, error.mistake, reason, time=each.start)
        makespan = max((event.time for event in events), default=Fraction(0))
        for index, (time, effects) in enumerate(self._model.timed, 1):
            events.append(
                _Event(Fraction(time), -index, False, Schema("", {}, ex.TRUE, effects), {})
            )
        if broken := self._tracker.observe(self._world):
            text, values = broken_in_words(self._world, broken)
            reason = f"the start {text}{in_words(values)}"
            return self._invalid(
                0, Mistake.CONSTRAINT, reason, condition=str(broken), values=values
            )
        try:
            for _, happening in groupby(self._snapped(events), lambda event: event.time):
                self._happen(list(happening))
        except _Fault as fault:
            when, step = as_written(fault.event.time), fault.event.step
            reason = f"at time {_shown(when)}, {fault.text}{in_words(fault.values)}"
            details = {"time": when, "condition": fault.condition, "values": fault.values}
            return self._invalid(step if step > 0 else None, fault.mistake, reason, **details)
        cost = makespan if not self._model.has_metric else self._cost
        cost = cost if self._model.metric is None else self._world.metric(makespan)
        timing = {"makespan": as_written(makespan), "is_rounded": self._is_rounded}
        return judged(self._world, self._tracker, self._names, cost, **timing)

    def _invalid(self, step: int | None, mistake: Mistake, reason: str, **more: Any) -> Validation:
        names = self._names
        return Validation(False, names, len(names), None, step, reason, mistake=mistake, **more)

    def state(self) -> list[str]:
        """What holds now, of all that can change. Hidden facts have a `;` in their names."""
        model = self._model
        now: Changes = {(p, row): True for p in model.changing for row in model.init[p]}
        now |= {f: value for f, value in model.values.items() if f.function in model.assigned}
        now |= self._changed
        named = sorted((ex.show_expression(ex.Fluent(*f), {}), v) for f, v in now.items())
        return [name for name, value in named if value is True and ";" not in name] + [
            f"(= {name} {number(as_written(value))})"
            for name, value in named
            if isinstance(value, int | Fraction) and not isinstance(value, bool)
        ]

    def _events(self, step: int, written: TimedAction) -> Iterator[_Event]:
        schema, binding = bind_action(self._model, self._notation, written.action)
        start, duration = Fraction(written.start), Fraction(written.duration)
        if min(start, duration) < 0:
            cause = f"{self._names[step - 1]} has a negative start or duration"
            raise MalformedAction.of(Mistake.TIMING, cause)
        yield _Event(start, step, False, schema, binding)
        if (durative := self._model.durative.get(schema.name)) is not None:
            yield _Event(start + duration, step, True, durative.end, binding)

    def _snapped(self, events: list[_Event]) -> list[_Event]:
        """In order of time. Times that only rounding tells apart become one."""
        events.sort(key=lambda event: (event.time, event.is_end, event.step))
        for index, event in enumerate(events[1:] if self._slack else ()):
            if event.time - events[index].time <= self._slack:
                events[index + 1] = event._replace(time=events[index].time)
        return sorted(events, key=lambda event: (event.time, event.is_end))

    def _happen(self, events: list[_Event]) -> None:
        now, world = events[0].time, self._world
        for event in events:
            if not event.is_end and event.schema.name in self._model.durative:
                self._begin(event)
        ends = {event.step for event in events if event.is_end}
        for start, _ in self._running.values():
            if start.time < now or start.step in ends:
                invariant = self._model.durative[start.schema.name].invariant
                self._require(start._replace(time=self._since(start)), invariant, "over all")
        while self._recent and now - self._recent[0][0].time >= self._epsilon - self._slack:
            self._recent.popleft()
        near = Happening(self._model)
        for earlier, access in self._recent:
            near.add(earlier.step, access)
        for event in events:
            self._keep_apart(event, near)
        changed: dict[ex.Fact, _Event] = {}
        for event in events:  # they do not interfere, so any order gives the same state
            self._recall(event)
            is_durative = event.schema.name in self._model.durative
            when = ("at end" if event.is_end else "at start") if is_durative else ""
            self._require(event, event.schema.precondition, when)
            try:
                changes = world.changes(event.schema, event.binding)
            except Inapplicable as fault:
                text = f"{self._called(event)} {fault}"
                raise _Fault(event, Mistake.UNDEFINED_EFFECT, text) from None
            costs = self._costs if event.step > 0 else None
            before = 0 if costs is None else self._spent()
            self._cost += cost_of(world, event.schema, event.binding) if event.step > 0 else 0
            changed |= dict.fromkeys(world.update(changes), event)
            if costs is not None:
                costs[event.step - 1] += self._spent() - before
            self._changed |= changes
            if event.is_end:
                del self._running[event.step]
        self._last = now
        if broken := self._tracker.observe(world, changed):
            text, values = broken_in_words(world, broken)
            culprit = next(
                (e for fact, e in changed.items() if self._tracker.reads(broken, fact)), events[0]
            )
            text = f"{self._called(culprit)} {text}"
            raise _Fault(culprit, Mistake.CONSTRAINT, text, str(broken), values)

    def _spent(self) -> ex.Number:
        """The metric so far, but for time."""
        return self._cost if self._model.metric is None else self._world.metric(0)

    def _since(self, start: _Event) -> Fraction:
        """When the present state came about, or the action began in it."""
        return max(start.time, self._last)

    def _begin(self, event: _Event) -> None:
        """Settle the duration, and note the start's conditions that the end's effects depend on."""
        durative, world = self._model.durative[event.schema.name], self._world
        written = self._plan[event.step - 1].duration
        duration = Fraction(written)
        if self._may_round and _fills_all_places(written):
            simple = duration.limit_denominator(_SIMPLE_DENOMINATOR)
            duration = simple if _is_rounding(written, simple) else duration
        for _, sign, limit in durative.duration:
            try:
                exact = world.number(limit, event.binding)
            except Inapplicable as fault:
                text = f"the duration of {self._called(event, False)} {fault}"
                raise _Fault(event, Mistake.UNDEFINED_EFFECT, text) from None
            is_met = ex.OPERATORS[sign](duration, exact)
            if self._may_round and not is_met and _is_rounding(written, exact):
                duration, self._is_rounded = Fraction(exact), True
                drift = Fraction(2, 10 ** _places(written))
                self.drift = max(self.drift, drift * (2 * drift < self._epsilon))
        self._durations[event.step] = int(duration) if duration.denominator == 1 else duration
        limits = ex.junction(True, list(durative.duration))
        self._require(event, limits, "for its duration", Mistake.TIMING)
        memory = Schema("", {}, ex.TRUE, list(durative.memory))
        self._running[event.step] = event, world.changes(memory, event.binding)

    def _recall(self, event: _Event) -> None:
        self._world.set_duration(self._durations.get(event.step))
        if event.is_end:
            self._world.update(self._running[event.step][1])

    def _keep_apart(self, event: _Event, near: Happening) -> None:
        self._recall(event)
        durative = self._model.durative.get(event.schema.name)
        also = (durative.duration, durative.memory) if durative and not event.is_end else ((), ())
        try:
            access = access_of(self._world, event.schema, event.binding, *also)
        except Inapplicable:
            return  # running the event says why
        clash = near.clash(access, event.step < 0)
        if clash is not None:
            other = next(e for e, _ in reversed(self._recent) if e.step == clash[0])
            apart = event.time - other.time
            how = f"only {_shown(apart)} after" if apart else "at the same time as"
            rule = f"such events must be {_shown(self._epsilon)} apart (--epsilon)"
            which = self._called(other).rstrip(",")
            text = f"{self._called(event)} comes {how} {which}, and {clash[1]}; {rule}"
            culprit = event if event.step > 0 else other._replace(time=event.time)
            raise _Fault(culprit, Mistake.TIMING, text)
        near.add(event.step, access)
        self._recent.append((event, access))

    def _require(
        self, event: _Event, formula: ex.Formula, when: str, mistake: Mistake = Mistake.PRECONDITION
    ) -> None:
        self._world.set_duration(self._durations.get(event.step))
        for part, instance in false_parts(self._world, ex.conjuncts(formula), event.binding):
            condition = ex.show(part, instance)
            needs = " ".join(filter(None, (condition, when)))
            values = self._world.values_read(part, instance)
            text = f"{self._called(event, False)} needs {needs}"
            raise _Fault(event, mistake, text, condition, values)

    def _called(self, event: _Event, with_part: bool = True) -> str:
        if event.step < 0:
            return f"the timed literal of time {_shown(event.time)}"
        name = f"step {event.step}, {self._names[event.step - 1]},"
        if with_part and event.schema.name in self._model.durative:
            return f"the {'end' if event.is_end else 'start'} of {name}"
        return name


def _shown(time: Cost) -> str:
    return number(as_written(Fraction(time)))


def _numbers_in(plan: Sequence[TimedAction]) -> list[Cost]:
    return [value for each in plan for value in (each.start, each.duration)]


def _places(written: Cost) -> int:
    return -int(written.as_tuple().exponent) if isinstance(written, Decimal) else 0


def _fills_all_places(written: Cost) -> bool:
    return _places(written) >= WRITTEN_DECIMALS


def _is_rounding(written: Cost, exact: ex.Number) -> bool:
    """To the nearest, or cut short as OPTIC does."""
    places = min(_places(written), WRITTEN_DECIMALS)
    return places >= _FEWEST_DECIMALS and -1 <= 2 * 10**places * (exact - Fraction(written)) < 2
