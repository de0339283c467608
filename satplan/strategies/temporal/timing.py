"""The durations, footprints and costs of a compressed task's actions, in tables for kernels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from satplan.analysis.temporal.footprints import Part
from satplan.analysis.temporal.scheduling import Event
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.world import Inapplicable, World
from satplan.results import TimedAction
from satplan.runtime.scheduler import Work
from satplan.search.packed_numbers import as_float, scales_of
from satplan.search.temporal.annealing import timestamps as stamps
from satplan.strategies.temporal.compression import Compressed
from satplan.strategies.temporal.job import TimedJob
from satplan.strategies.temporal.prices import prices_of, run_event


class Timetable:
    """`timing` is replaced when it has to grow."""

    def __init__(self, job: TimedJob, source: Compressed, first_value: int) -> None:
        self._job, self._source, self._world, task = job, source, World(job.model), source.task
        self._meanings = source.meanings + [[Event(i)] for i in range(len(job.model.timed))]
        self._by_event: dict[tuple[str | int, Part], list[int]] = {}
        self._items: dict[int, int] = {}
        self._counts_costs = bool(prices_of(job).cost)
        scaled = enumerate(zip(task.numbers.variables, scales_of(task), strict=True), first_value)
        self._words = {v.name: (word, as_float(v.unit) / scale) for word, (v, scale) in scaled}
        self._used, size = 0, task.num_actions + len(job.model.timed) + 1
        self.timing = stamps.Timing._make(
            [
                *np.zeros((2, size), np.int64),
                *np.zeros((3, size)),
                *np.full((3, size), -1),
                np.zeros(0, np.int64),
                *np.zeros((2, 0)),
                stamps.gaps_between_uses(float(job.question.epsilon)),
            ]
        )

    def prepare(self) -> Work[None]:
        """The task may have lost timed literals that help no plan. So all follow its actions."""
        count = self._source.task.num_actions
        for action, events in enumerate(self._meanings):
            self._sketch(action, events)
            if action >= count:
                self.describe(action)
            else:
                self._by_event.setdefault(events[0][:2], []).append(action)
            if action % 1000 == 999:
                yield

    def _sketch(self, action: int, events: list[Event]) -> None:
        """What a relaxed plan must know of every action."""
        event, model, timing = events[0], self._job.model, self.timing
        if isinstance(event.action, int):
            timing.kinds[action] = stamps.TIMED
            timing.floors[action] = as_float(model.timed[event.action][0])
            return
        if len(events) == 1 and split_call(event.name)[0] in model.durative:
            timing.kinds[action] = stamps.CLOSES if event.part else stamps.OPENS
            timing.partners[action] = min(
                self._by_event.get((event.name, part), [action])[0]
                for part in (Part.START, Part.END)
            )
        timing.durations[action] = 0 if event.part else self._duration(event)

    def _duration(self, start: Event) -> float:
        try:
            return as_float(self._source.scheduler.limits(start, self._world)[0])
        except Inapplicable:
            return 0

    def _slopes(self, start: Event) -> Iterator[tuple[int, float]]:
        """A duration that depends on the state is taken to be linear in it."""
        schema, binding = self._source.scheduler.bound(start)
        if start.part or schema.name not in self._source.scheduler.depends_on_state:
            return
        limits, before = self._job.model.durative[schema.name].duration, self._duration(start)
        for fluent in {f.bound(binding) for limit in limits for f in ex.fluents_in(limit)}:
            value = self._job.model.values.get(fluent)
            word = self._words.get(ex.show_expression(fluent, {}))
            if word and isinstance(value, int | Fraction):
                rises = []
                for step in (1, -1):  # one way may pass 0, where durations stop
                    old = self._world.update({fluent: value + step})
                    rises.append(step * (self._duration(start) - before))
                    self._world.update(old)
                yield word[0], word[1] * max(rises, key=abs)

    def describe(self, action: int) -> None:
        """Write the action's entries, and its cost in the initial state."""
        scheduler, events = self._source.scheduler, self._meanings[action]
        timing, uses = self.timing, list[tuple[int, int, int]]()
        for at_end, event in enumerate(events):
            uses += [(item, use, at_end) for item, use in scheduler.footprint(event).possible]
            if timing.kinds[action] != stamps.TIMED and (len(events) == 2 or timing.kinds[action]):
                use = stamps.RELEASE if event.part else stamps.HOLD
                uses += [(item, use, at_end) for item in scheduler.held(event.name)]
        entries = list(self._slopes(events[0]))
        slopes = len(entries)
        for item, how, at_end in uses:
            entries.append(
                (stamps.USES * self._items.setdefault(item, len(self._items)) + how, at_end)
            )
        first, self._used = self._used, self._used + len(entries)
        if self._used > len(timing.keys) or stamps.USES * len(self._items) > len(timing.ready):
            self.timing = timing = timing._replace(
                keys=np.resize(timing.keys, 2 * self._used),
                amounts=np.resize(timing.amounts, 2 * self._used),
                ready=np.zeros(stamps.USES * (len(self._items) * 5 // 4)),
            )
        for at, (key, amount) in enumerate(entries, first):
            timing.keys[at], timing.amounts[at] = key, amount
        timing.firsts[action], timing.middles[action] = first, first + slopes
        timing.lasts[action] = self._used
        if self._counts_costs and timing.kinds[action] != stamps.TIMED:
            timing.costs[action] = self._cost(events)

    def _cost(self, events: list[Event]) -> float:
        total, undo, scheduler = 0.0, [], self._source.scheduler
        with suppress(Inapplicable):
            self._world.set_duration(scheduler.limits(events[0]._replace(part=Part.START))[0])
            for event in events:
                _, old, cost = run_event(self._world, *scheduler.bound(event))
                total += cost
                undo.append(old)
        for old in reversed(undo):
            self._world.update(old)
        return total

    def plans_of(self, schedule: Sequence[TimedAction]) -> Iterator[list[int]]:
        """Its actions by their starts, and by their ends. No plan, if they must overlap."""
        events = self._source.scheduler.events_of(schedule)
        for part in (Part.START, Part.END):
            plan = []
            for name, at, _ in events:
                whole = self._by_event.get((name, Part.START), [])[-1:]
                if whole and len(self._meanings[whole[0]]) == 2:
                    plan += whole * (at is part)
                else:
                    plan += self._by_event.get((name, at), [])[-1:]
            yield plan
