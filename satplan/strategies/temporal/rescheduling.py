"""CP-SAT gives the actions of a schedule a new order, and drops those that it can do without.

Every fact that an event reads keeps its value, but any event may provide it: causal links and
threats as in partial-order planning (Do and Kambhampati 2003). Events that share a number keep
their order, unless they only borrow from it. Times are rounded, so only the order is used.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from math import inf, lcm
from typing import Any, NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.temporal.footprints import Part, Use, interfere
from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.world import World
from satplan.results import TimedAction
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import TRUE
from satplan.solvers.scheduling import OptionalInterval, SchedulingSolver
from satplan.strategies.temporal.prices import Prices, run_event
from satplan.task.polynomials import Number, exact


class _Access(NamedTuple):
    """Of an event to an item."""

    place: int
    uses: frozenset[Use]
    """Empty at the start and the end of reading it over all."""
    before: Any
    after: Any
    """None if the event does not write it."""


class Trace:
    """A valid schedule as a sequence of events, with what each does to each item."""

    def __init__(self, scheduler: Scheduler, schedule: Sequence[TimedAction]) -> None:
        self.scheduler, self.events = scheduler, scheduler.events_of(schedule)
        self.ends: dict[int, int] = {}
        """By the place of each start. An instantaneous action ends there too."""
        self.starts: dict[int, int] = {}
        """By the place of each event but timed literals."""
        self.durations: dict[int, Number] = {}
        self.costs: defaultdict[int, float] = defaultdict(float)
        self.accesses: defaultdict[int, list[_Access]] = defaultdict(list)
        self.makespan = max((Fraction(a.start) + Fraction(a.duration) for a in schedule), default=0)
        model, world = scheduler.model, World(scheduler.model)
        waiting, running = (
            defaultdict[str, deque[Number]](deque),
            defaultdict[str, deque[int]](deque),
        )
        for each in sorted(schedule, key=lambda each: Fraction(each.start)):
            waiting[each.action].append(exact(Fraction(each.duration)))
        uses = [scheduler.footprint(event).possible for event in self.events]
        self.facts = {item: fact for fact, item in scheduler.footprints.items.items()}
        for place, event in enumerate(self.events):
            schema, binding = scheduler.bound(event)
            if not event.is_timed:
                if event.part is Part.START:
                    running[event.name].append(place)
                    self.durations[place] = waiting[event.name].popleft()
                start = self.starts[place] = running[event.name].popleft() if event.part else place
                self.ends[start] = place
                world.set_duration(self.durations[start])
            if durative := model.durative.get(split_call(event.name)[0]):
                if event.part is Part.START:
                    schema = schema._replace(effects=[*schema.effects, *durative.memory])
                for item in scheduler.held(event.name):
                    self.accesses[item].append(_Access(place, frozenset(), None, None))
            changes, old, cost = run_event(world, schema, binding)
            self.costs[self.starts.get(place, -1)] += cost
            for item in {item for item, _ in uses[place]}:
                own, after = (
                    frozenset(u for i, u in uses[place] if i == item),
                    changes.get(self.facts[item]),
                )
                self.accesses[item].append(
                    _Access(place, own, old.get(self.facts[item], after), after)
                )


class Rescheduling:
    """Only the events in a window of the sequence change their order."""

    def __init__(self, trace: Trace, window: range) -> None:
        self._trace, self._window, self._solver = trace, window, SchedulingSolver()
        scheduler, solver = trace.scheduler, self._solver
        timed = [time for time, _ in scheduler.model.timed]
        limits = {start: self._limits(start) for start in trace.ends}
        known = [scheduler.epsilon, *timed, *(least for least, _ in limits.values())]
        horizon = max(trace.makespan, *known)
        self._scale = min(
            Fraction(lcm(*{t.denominator for t in known})),
            Fraction(tuning.RESCHEDULING_TICKS) / horizon,
        )
        self._gap, last = (
            max(1, self._ticks(scheduler.epsilon)),
            2 * self._ticks(horizon) + len(trace.events),
        )
        self._makespan = solver.new_integer(0, last)
        self._times = [
            solver.new_integer(
                *([self._ticks(timed[e.action])] * 2 if isinstance(e.action, int) else (0, last))
            )
            for e in trace.events
        ]
        self._present = [TRUE] * (len(trace.events) + 1)
        self._spans: dict[int, OptionalInterval] = {}
        for start, end in trace.ends.items():
            if start in window and end in window:
                self._present[start] = self._present[end] = solver.new_var()
            (least, most), first, second = limits[start], self._times[start], self._times[end]
            if start < end:
                longest = inf if most is None else self._ticks(most)
                solver.add_sum([second, first], [1, -1], self._ticks(least), longest)
            if least == most:
                self._spans[start] = OptionalInterval(
                    first, self._ticks(least) + self._gap, self._present[start]
                )
            solver.add_at_least({self._makespan: 1, second: -1}, 0, [self._present[end]])
        self._before, self._not_after = cache(self._new_before), cache(self._new_not_after)
        self._keep = cache(self._require)
        self._ties: list[tuple[int, int, int]] = []

    def _ticks(self, time: Number) -> int:
        return round(time * self._scale)

    def _limits(self, start: int) -> tuple[Number, Number | None]:
        event, scheduler = self._trace.events[start], self._trace.scheduler
        if split_call(event.name)[0] in scheduler.depends_on_state:
            return self._trace.durations[start], self._trace.durations[start]
        return scheduler.limits(event)

    def _require(self, first: int, second: int, gap: int, when: int = TRUE) -> None:
        terms = {self._times[second]: 1, self._times[first]: -1}
        self._solver.add_at_least(terms, gap, [when, self._present[first], self._present[second]])

    def _is_free(self, one: int, other: int) -> bool:
        starts = self._trace.starts
        return (
            one in self._window and other in self._window and starts.get(one) != starts.get(other)
        )

    def _new_before(self, first: int, second: int) -> int:
        """A literal for the order of two events that interfere."""
        if not self._is_free(first, second):
            return TRUE if first < second else -TRUE
        if first > second:
            return -self._before(second, first)
        literal = self._solver.new_var()
        self._require(first, second, self._gap, literal)
        self._require(second, first, self._gap, -literal)
        return literal

    def _new_not_after(self, first: int, second: int) -> int:
        if not self._is_free(first, second):
            return TRUE if first <= second else -TRUE
        self._require(first, second, 0, literal := self._solver.new_var())
        self._ties.append((first, second, literal))
        return literal

    def encode(self) -> Iterator[None]:
        goal = {item for item, _ in self._trace.scheduler.footprints.of_goal().possible}
        for item, accesses in self._trace.accesses.items():
            writes = [each for each in accesses if each.after is not None]
            is_read = item in goal or any(not a.uses or Use.READ in a.uses for a in accesses)
            is_unary = bool(writes) and self._as_unary(accesses)
            is_frozen = False
            if writes and is_read and not is_unary:
                if isinstance(writes[0].after, bool):
                    is_frozen = not self._link_all(accesses, writes, item in goal)
                else:
                    is_frozen = not self._as_cumulative(item, accesses, writes)
            for each in writes if is_frozen else ():
                self._solver.add_clause([self._present[each.place]])
            self._separate(accesses, is_frozen, is_unary)
            yield

    def _separate(self, accesses: list[_Access], is_frozen: bool, is_unary: bool) -> None:
        for index, (first, uses, _, _) in enumerate(accesses):
            for distance, (second, others, _, _) in enumerate(accesses[index + 1 :]):
                is_free = self._is_free(first, second) and not is_frozen
                is_same = self._trace.starts.get(first) == self._trace.starts.get(second)
                if not is_free and distance > tuning.FIXED_REACH and second not in self._window:
                    break
                if is_same or (is_free and is_unary):
                    continue
                if any(interfere(one, other) for one in uses for other in others):
                    if is_free:
                        self._before(first, second)
                    else:
                        self._keep(first, second, self._gap)
                elif not is_free and not (uses and others) and (uses | others) - {Use.READ}:
                    self._keep(first, second, 0)
                    self._ties.append((first, second, TRUE))

    def _borrowers(self, writes: list[_Access]) -> dict[int, tuple[_Access, _Access]]:
        """By start, if every write is by an action of one duration that writes at both ends."""
        by_place, ends = {each.place: each for each in writes}, self._trace.ends
        starts = [p for p in by_place if p in self._spans and p < ends[p] and ends[p] in by_place]
        pairs = {start: (by_place[start], by_place[ends[start]]) for start in starts}
        return pairs if 2 * len(pairs) == len(writes) else {}

    def _as_unary(self, accesses: list[_Access]) -> bool:
        """Whether all who touch it take it at their start, and give it back at their end."""
        pairs = self._borrowers(accesses)
        if 2 * len(pairs) < len(accesses) or not all(
            Use.READ in taken.uses and taken.before is given.after is True and taken.after is False
            for taken, given in pairs.values()
        ):
            return False
        self._solver.add_no_overlap([self._spans[start] for start in pairs])
        return True

    def _as_cumulative(self, item: int, accesses: list[_Access], writes: list[_Access]) -> bool:
        """Whether the number is only borrowed. The borrowers' conditions tell its capacity."""
        trace, pairs = self._trace, self._borrowers(writes)
        rise = {a.place: Fraction(a.after - (a.before or 0)) for a in writes}
        if not pairs or any(rise[start] != -rise[trace.ends[start]] for start in pairs):
            return False
        sign = 1 if max(map(rise.__getitem__, pairs)) > 0 else -1
        unit = sign * Fraction(1, lcm(*(amount.denominator for amount in rise.values())))
        demands = {start: int(rise[start] / unit) for start in pairs}
        readers = {
            a.place if a.uses else trace.starts[a.place]
            for a in accesses
            if a.uses <= {Use.READ} or Use.READ in a.uses
        }
        if (
            min(demands.values()) < 0
            or not readers <= set(pairs)
            or sum(demands.values()) > tuning.RESCHEDULING_TICKS
        ):
            return False
        capacity, model = sum(demands.values()), trace.scheduler.model
        world, fluent = World(model), ex.Fluent(*trace.facts[item])
        first = world.number(fluent, {})

        def allows(formula: ex.Formula, binding: dict[str, str], level: int) -> bool:
            world.update({fluent: exact(first + level * unit)})
            parts = ex.conjuncts(formula)
            read = [p for p in parts if fluent in (f.bound(binding) for f in ex.fluents_in(p))]
            return all(world.holds(part, binding) for part in read)

        for start, demand in demands.items():
            schema, binding = trace.scheduler.bound(trace.events[start])
            world.set_duration(trace.durations[start])
            invariant = model.durative[schema.name].invariant
            capacity = (
                demand
                - 1
                + bisect_left(
                    range(demand, capacity + 1),
                    True,
                    key=lambda level: (
                        not (
                            allows(schema.precondition, binding, level - demand)
                            and allows(invariant, binding, level)
                        )
                    ),
                )
            )
        if capacity < max(demands.values()):
            return False
        self._solver.add_cumulative(
            [self._spans[s] for s in demands], [*demands.values()], capacity
        )
        return True

    def _link_all(self, accesses: list[_Access], writes: list[_Access], is_goal: bool) -> bool:
        """False, with nothing stated, if the fact changes while an action reads it over all."""
        ends, value = self._trace.ends, writes[0].before
        needs: list[tuple[int, int | None, object]] = []
        for place, uses, _, after in accesses:
            if Use.READ in uses:
                needs.append((place, None, value))
            elif not uses and place in ends:
                held = next((w.after for w in writes if w.place == place), value)
                if any(place < w.place < ends[place] and w.after != held for w in writes):
                    return False
                needs.append((place, ends[place], held))
            value = value if after is None else after
        needs += [(len(self._trace.events), None, value)] * is_goal
        inside = [each for each in writes if each.place in self._window]
        later = min((w.place for w in writes if w.place >= self._window.stop), default=inf)
        for place, end, wanted in needs if inside else ():
            if (end or place) >= self._window.start and place + (end is not None) <= later:
                self._link(place, end, wanted, inside)
        return True

    def _link(self, reader: int, end: int | None, wanted: object, writes: list[_Access]) -> None:
        """The fact has this value at the reader, and until the end if there is one."""
        solver, present = self._solver, self._present
        threats = {
            w.place: self._before(reader, w.place) if end is None else self._not_after(end, w.place)
            for w in writes
            if w.after != wanted and w.place != (end or reader)
        }
        choices = []
        sources = [w.place for w in writes if w.after == wanted]
        for source in [-1] * (writes[0].before == wanted) + sources:
            order = (
                (self._before if end is None else self._not_after)(source, reader)
                if source >= 0
                else TRUE
            )
            if order != -TRUE:
                choices.append(chosen := solver.new_var())
                solver.add_clause([-chosen, order])
                solver.add_clause([-chosen, present[source]])
                for threat, is_later in threats.items():
                    solver.add_clause(
                        [-chosen, -present[threat], is_later, self._before(threat, source)]
                    )
        solver.add_clause([-present[reader], *choices])

    def solve(
        self, prices: Prices, deadline: Number | None, seconds: float
    ) -> Work[list[Event] | None]:
        """An order that is better by the solver's rounded times. Afterwards see `is_exhausted`."""
        trace, solver, present = self._trace, self._solver, self._present
        costs = {present[s]: prices.cost * trace.costs[s] + prices.step for s in trace.ends}
        costs.pop(TRUE, None)
        unit = prices.time / self._scale or max(map(abs, costs.values()), default=0) / 10**6 or 1
        weights = {literal: round(cost / unit) for literal, cost in costs.items()}
        now = sum(weights.values()) + self._ticks(trace.makespan) * bool(prices.time)
        weights[self._makespan] = int(bool(prices.time))
        if deadline is not None:
            solver.add_at_least({self._makespan: -1}, -self._ticks(deadline))
        if deadline is None or trace.makespan <= deadline:
            solver.add_at_least({term: -weight for term, weight in weights.items()}, 1 - now)
        tied = [
            len(weights) * weight + (term != self._makespan) for term, weight in weights.items()
        ]
        solver.minimise(np.array([*weights]), np.array(tied, object))
        model = yield from solver.optimise(seconds, seconds)
        return None if model is None else self._sequence()

    @property
    def is_exhausted(self) -> bool:
        return self._solver.proved_bound() == inf

    def _sequence(self) -> list[Event]:
        def holds(literal: int) -> bool:
            return bool(self._solver.value_of(abs(literal))) == (literal > 0)

        events, window = self._trace.events, self._window
        times = {
            p: self._solver.value_of(self._times[p]) for p in window if holds(self._present[p])
        }
        ties = [*self._ties, *((start, end, TRUE) for start, end in self._trace.ends.items())]
        ties = [
            t
            for t in ties
            if t[0] != t[1] and times.get(t[0], -1) == times.get(t[1]) and holds(t[2])
        ]
        ranks = dict.fromkeys(times, 0)
        for _ in range(4):
            for first, second, _ in ties:
                ranks[second] = max(ranks[second], ranks[first] + 1)
        order = sorted(times, key=lambda place: (times[place], ranks[place]))
        return [
            *events[: window.start],
            *(events[place] for place in order),
            *events[window.stop :],
        ]
