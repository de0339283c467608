"""Why a schedule ends when it does: the chain of events of which each waits for the one before."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from satplan.analysis.temporal.footprints import Footprints, Part, Use, interfere
from satplan.explanation import CriticalEvent, Explanation, Wait
from satplan.model import expressions as ex
from satplan.model.calls import split_call
from satplan.model.schemas import Model
from satplan.model.timed_replay import ROUNDING
from satplan.problem import Problem
from satplan.results import Status, TimedAction, as_written


def explain_schedule(
    problem: Problem, schedule: Sequence[TimedAction], epsilon: Decimal
) -> Explanation:
    replayed = problem.replay_timed(schedule, epsilon)
    named = zip(schedule, replayed.plan, strict=True)
    steps = [TimedAction(each.start, name, each.duration) for each, name in named]
    has_path = replayed.valid and steps
    return Explanation(
        Status.FEASIBLE if replayed.valid else None,
        replayed.plan,
        replayed.cost,
        replayed.length,
        kind=problem.kind,
        valid=replayed.valid,
        failed_step=replayed.failed_step,
        message=replayed.reason,
        maximises=problem.model.maximises,
        makespan=replayed.makespan,
        schedule=steps,
        critical_path=_Events(problem.model, steps, Fraction(epsilon)).path() if has_path else [],
    )


class _PathEvent(NamedTuple):
    time: Fraction
    step: int
    """Counted from 1; 0 for timed literals."""
    part: Part
    uses: frozenset[tuple[int, Use]]


class _Link(NamedTuple):
    """From an event to the one that it waits for, by their places in time."""

    earlier: int
    wait: Wait
    item: int | None = None
    slack: Fraction = Fraction(0)


class _Events:
    def __init__(self, model: Model, steps: list[TimedAction], epsilon: Fraction) -> None:
        self._model, self._steps, self._epsilon = model, steps, epsilon
        self._footprints = footprints = Footprints(model)
        events = [
            _PathEvent(Fraction(time), 0, Part.START, footprints.of_timed(index).possible)
            for index, (time, _) in enumerate(model.timed)
        ]
        for step, each in enumerate(steps, 1):
            times = Fraction(each.start), Fraction(each.start) + Fraction(each.duration)
            is_durative = split_call(each.action)[0] in model.durative
            for part in (Part.START, Part.END)[: 1 + is_durative]:
                uses = footprints.of(each.action, part).possible
                events.append(_PathEvent(times[part], step, part, uses))
        self._events = sorted(events, key=lambda event: event[:3])
        self._times = [event.time for event in self._events]
        self._places = {event[1:3]: place for place, event in enumerate(self._events)}
        for each in steps:  # numbers what only `over all` reads
            footprints.of(each.action, Part.INVARIANT)
        self._facts = list(footprints.items)

    def path(self) -> list[CriticalEvent]:
        place = max(place for place, event in enumerate(self._events) if event.step)
        path = []
        while True:
            for later, link in self._chain(place):
                path.append(self._described(later, link))
                place = link.earlier
            if self._is_source(place) or (loose := self._loose_link(place)) is None:
                return [self._described(place, None), *reversed(path)]
            path.append(self._described(place, loose))
            place = loose.earlier

    def _is_source(self, place: int) -> bool:
        return not (self._events[place].step and self._times[place])

    def _chain(self, last: int) -> list[tuple[int, _Link]]:
        """Links without slack, back to time 0 or a timed literal, or else as far as they go."""
        reached, came_from = [last], dict[int, tuple[int, _Link]]()
        for place in reached:
            for link in () if self._is_source(place) else self._tight_links(place):
                if link.earlier != last and link.earlier not in came_from:
                    came_from[link.earlier] = place, link
                    reached.append(link.earlier)
        place, chain = next(filter(self._is_source, reached), min(reached)), []
        while place != last:
            chain.append(came_from[place])
            place = came_from[place][0]
        return chain[::-1]

    def _tight_links(self, place: int) -> Iterator[_Link]:
        time, step, part, _ = self._events[place]
        if part is Part.END:
            yield _Link(self._places[step, Part.START], Wait.DURATION)
        first = bisect_left(self._times, time - self._epsilon - ROUNDING)
        for earlier in range(first, bisect_right(self._times, time + ROUNDING)):
            if (link := self._link(earlier, place)) and not link.slack:
                yield link
        if part is Part.START and (step, Part.END) in self._places:
            yield _Link(self._places[step, Part.END], Wait.OWN_END)

    def _loose_link(self, place: int) -> _Link | None:
        links = (self._link(earlier, place) for earlier in reversed(range(place)))
        return next(filter(None, links), None)

    def _link(self, earlier: int, later: int) -> _Link | None:
        before, after = self._events[earlier], self._events[later]
        gap, uses = after.time - before.time, dict[int, list[Use]]()
        for item, use in before.uses if gap + ROUNDING >= self._epsilon else ():
            uses.setdefault(item, []).append(use)
        items = [i for i, use in after.uses if any(interfere(use, u) for u in uses.get(i, ()))]
        if items:
            wait, gap = Wait.EPSILON, gap - self._epsilon
        elif after.part is Part.START and (items := self._changed(after.step, before, True)):
            wait = Wait.OVER_ALL
        elif before.part is Part.END and (items := self._changed(before.step, after, False)):
            wait = Wait.RELEASE
        else:
            return None
        return _Link(earlier, wait, min(items), gap * (gap > ROUNDING))

    def _changed(self, step: int, by: _PathEvent, in_favour: bool) -> list[int]:
        """What the step needs over all and the other event may change, for or against it."""
        action = self._steps[step - 1].action
        if step == by.step or (step, Part.END) not in self._places:
            return []
        held = self._footprints.of(action, Part.INVARIANT).possible
        atoms = ex.atoms_in(self._model.durative[split_call(action)[0]].invariant)
        signs = {(a.predicate, Use.ADD if a.positive == in_favour else Use.DELETE) for a in atoms}
        named = {predicate for predicate, _ in signs}
        return [
            item
            for item, use in by.uses
            if use is not Use.READ and (item, Use.READ) in held
            if (name := self._facts[item][0]) not in named or (name, use) in signs
        ]

    def _described(self, place: int, link: _Link | None) -> CriticalEvent:
        time, step, part, _ = self._events[place]
        name = self._steps[step - 1].action if step else "a timed literal"
        if (step, Part.END) in self._places:
            name = f"{'end' if part else 'start'} of {name}"
        if link is None:
            return CriticalEvent(as_written(time), name, step or None)
        fact = None if link.item is None else ex.Fluent(*self._facts[link.item])
        shown = None if fact is None else ex.show_expression(fact, {})
        return CriticalEvent(as_written(time), name, step, link.wait, shown, as_written(link.slack))
