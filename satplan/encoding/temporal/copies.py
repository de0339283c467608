"""A model of every plan: a few optional copies of each action, and a count of further occurrences.

The copies, as in Aries (Bit-Monnot 2018), are an action's first occurrences and its last. The rest
are abstract, as in Tempest (Panjkovic and Micheli 2023). docs/time-proofs.md has the argument.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, chain, repeat
from math import floor
from operator import mul
from typing import NamedTuple

from satplan import tuning
from satplan.encoding.numeric.terms import Linear, constant, indicator, plus, weighted_sum
from satplan.encoding.temporal.activities import Activities, Activity, Snap
from satplan.encoding.temporal.counts import Counts
from satplan.encoding.temporal.critical_path import Earliest
from satplan.encoding.temporal.exclusion import Exclusion
from satplan.encoding.temporal.moments import Clock, Estimate, Instant, Moment, Order, Repeats
from satplan.encoding.temporal.reals import Reals
from satplan.encoding.temporal.separation import separate
from satplan.encoding.temporal.timeline import Timeline
from satplan.results import TimedAction
from satplan.runtime.scheduler import Work
from satplan.solvers.formula import FALSE, TRUE
from satplan.solvers.scheduling import OptionalInterval, SchedulingSolver
from satplan.task.numbers import COST
from satplan.task.polynomials import Number, common_divisor, exact


class Analysis(NamedTuple):
    """What holds of some best plan, whatever the number of copies."""

    source: Activities
    earliest: Mapping[Activity, Number]
    after: Callable[[Snap], Earliest]
    """How soon anything can follow an event."""
    exclusion: Exclusion
    counts: Counts
    apart: list[list[Activity]]
    touching: list[list[Activity]]
    locks: set[int]


class CopyModel:
    def __init__(
        self,
        analysis: Analysis,
        copies: Mapping[Activity, int],
        limit: Number | None,
        stretch: int,
    ) -> None:
        """Of the plans whose makespan is within the limit, if there is one.

        `stretch` scales the durations and changes that it follows exactly.
        """
        self._analysis, self._source, self._limit = analysis, analysis.source, limit
        self._actions, self._wanted = analysis.counts.actions, copies
        self.solver, self._stretch = SchedulingSolver(), stretch
        self.reals = Reals(self.solver)
        lengths = [action.longest or action.shortest for action in self._actions]
        self._longest_wait = stretch * (max([0, *lengths]) + 2 * self._source.epsilon)
        self._horizon = self._far_enough() if limit is None else limit
        self.clock = self._choose_clock()
        self._spans_are_true = self.clock.is_exact and all(a.is_rigid for a in self._actions)
        work = tuning.FURTHER_OCCURRENCES * sum(length + self._source.epsilon for length in lengths)
        latest = self._horizon + work + self._longest_wait if limit is None else limit
        self.makespan = self._time(0, latest)
        self.reals.demand(plus(constant(self.clock.ticks(latest)), self.makespan, -1))
        self._copies: dict[Activity, list[tuple[Moment, ...]]] = {}
        self._further: dict[Activity, tuple[Moment, ...]] = {}
        self._counts: dict[Activity, Linear] = {}
        self.doubts: list[int] = []
        """Unless one of these holds, a solution is a plan."""

    def _far_enough(self) -> Number:
        """After every fixed time, any longer wait between the copies' events can be cut short."""
        events = sum(self._wanted.get(action) or 1 for action in self._actions)
        fixed = [*(time for time, _ in self._source.timed), *self._analysis.earliest.values()]
        return max([0, *fixed]) + (2 * events + 2) * self._longest_wait

    def _choose_clock(self) -> Clock:
        source = self._source
        times = [source.epsilon, *(time for time, _ in source.timed)]
        tick = common_divisor([*times, *(action.shortest for action in self._actions)])
        is_exact = all(a.is_rigid and (a.shortest or not a.invariant) for a in self._actions)
        if self._horizon <= tuning.COPY_MODEL_TICKS * tick and is_exact:
            return Clock(tick, True)
        part = Fraction(source.epsilon, 1000)
        coarser = accumulate(repeat(10), mul, initial=part)
        ticks = chain([common_divisor([tick, self._horizon]), tick], coarser)
        return Clock(
            next(tick for tick in ticks if self._horizon <= tuning.COPY_MODEL_TICKS * tick), False
        )

    def _time(self, least: Number, most: Number) -> Linear:
        return self.reals.variable(
            self.clock.ticks(least), self.clock.ticks(most), not self.clock.is_exact
        )

    def _later(self, time: Linear, by: Number) -> Linear:
        return plus(time, constant(self.clock.ticks(by)))

    def build(self) -> Work[None]:
        source = self._source
        moments = [Moment(snap, self._later({}, time)) for time, snap in source.timed]
        for action in self._actions:
            self._add_occurrences(action)
            moments += [m for copy in self._copies[action] for m in copy]
            moments += self._further.get(action, ())
            yield
        self._timeline = Timeline(
            source,
            self._analysis.exclusion,
            self.reals,
            self.clock,
            moments,
            self._stretch * source.magnitude,
            self._distance,
        )
        locks = self._analysis.locks if self._spans_are_true else set()
        for action in self._actions:
            yield from self._add_conditions(action, locks)
        for lit in source.task.goal.tolist():
            self._timeline.require(lit, Instant(), TRUE)
        for weights, rest in self._analysis.counts.balances:
            self.require_counts(weights, rest)
            yield
        for group in self._analysis.apart:
            self._add_resource(group, source.epsilon)
        for group in self._analysis.touching:
            self._add_resource(group, 0)
            yield
        self._add_loans()
        if self._limit is not None:
            yield from self._add_distances()
        apart = self._analysis.apart if self._spans_are_true else []
        self.doubts.append(
            (yield from separate(source, self._timeline, self.reals, moments, apart))
        )

    def finish(self) -> Work[None]:
        yield from self._timeline.finish()
        self.doubts += self._timeline.doubts

    def _add_occurrences(self, action: Activity) -> None:
        reals, earliest = self.reals, self._analysis.earliest[action]
        is_single = action not in self._analysis.counts.overlapping
        most = self._analysis.counts.most.get(
            action, tuning.FURTHER_OCCURRENCES + self._wanted.get(action, 0) + 1
        )
        period = action.shortest + self._source.epsilon
        if self._limit is not None and (is_single or earliest + action.shortest > self._limit):
            most = min(most, max(0, 1 + (self._limit - earliest - action.shortest) // period))
        copies = self._copies[action] = []
        follows = [self._later({}, earliest)]
        for index in range(min(most, self._wanted.get(action, 0))):
            copy = self._new_copy(action, earliest + index * period * is_single)
            if copies:
                self.solver.add_clause([-copy[0].present, copies[-1][0].present])
                reals.demand(plus(copy[0].time, follows[-1], -1), copy[0].present)
            follows.append(
                self._later(copy[-1].time, self._source.epsilon) if is_single else copy[0].time
            )
            copies.append(copy)
        count = weighted_sum((indicator(copy[0].present), 1) for copy in copies)
        if most > len(copies):
            present, repeats = self._new_repeats(action, most - len(copies))
            self.solver.add_clause([-present, copies[-1][0].present if copies else TRUE])
            begun = follows[-2] if len(copies) > 1 else follows[-1]
            begun = begun if copies else self._time(earliest, self._horizon - action.shortest)
            ended = self._later(begun, action.shortest)
            start = Moment(action.snaps[0], begun, present, further=repeats)
            ends = [
                Moment(s, ended, present, start=start, further=repeats) for s in action.snaps[1:]
            ]
            self._further[action] = start, *ends
            reals.demand(plus(self.makespan, ended, -1), present)
            if len(copies) > 1:  # the last copy is then the occurrence that ends last
                last = self._later(copies[-1][-1].time, -period * is_single)
                start.latest = self._later(last, -action.shortest)
                reals.demand(plus(start.latest, begun, -1), present)
                for end in ends:
                    end.latest = last
            count = plus(count, repeats.number)
        self._counts[action] = count

    def _new_copy(self, action: Activity, earliest: Number) -> tuple[Moment, ...]:
        reals, present = self.reals, self.solver.new_var()
        begin = self._time(earliest, self._horizon - action.shortest)
        end, duration = self._later(begin, action.shortest), Estimate(constant(action.shortest))
        if not action.is_rigid:
            least, end = end, self._time(earliest + action.shortest, self._horizon)
            reals.demand(plus(end, least, -1), present)
            duration = Estimate(weighted_sum(((end, self.clock.tick), (begin, -self.clock.tick))))
            if action.longest is not None:
                reals.demand(plus(self._later(begin, action.longest), end, -1), present)
            elif self._limit is None:
                is_cut = reals.implying(plus(duration.known, constant(-self._longest_wait)))
                duration = duration._replace(higher=is_cut)
                self.doubts.append(is_cut)
        reals.demand(plus(self.makespan, end, -1), present)
        start = Moment(action.snaps[0], begin, present, duration)
        return start, *(Moment(snap, end, present, duration, start) for snap in action.snaps[1:])

    def _new_repeats(self, action: Activity, most: int) -> tuple[int, Repeats]:
        reals = self.reals
        count = reals.variable(0, min(most, tuning.FURTHER_OCCURRENCES), False)
        present = reals.is_not_negative(count, is_strict=True)
        are_more = (
            reals.implying(plus(count, constant(-tuning.FURTHER_OCCURRENCES)))
            if most > tuning.FURTHER_OCCURRENCES
            else FALSE
        )
        self.doubts.append(present)
        longest = self._limit if action.longest is None else action.longest
        duration = plus({}, count, action.shortest) if action.is_rigid else None
        if duration is None and longest is not None:
            duration = reals.variable(
                0, min(most, tuning.FURTHER_OCCURRENCES) * longest, True, self.clock.tick
            )
            reals.demand(plus(duration, count, -action.shortest))
            reals.demand(weighted_sum(((count, longest), (duration, -1))))
        return present, Repeats(count, duration, are_more)

    def _add_conditions(self, action: Activity, locks: set[int]) -> Work[None]:
        timeline, reals = self._timeline, self.reals
        for copy in self._copies[action]:
            start, present = copy[0], copy[0].present
            for moment in copy:
                for lit in moment.snap.needs:
                    if not (lit in locks and moment.snap.consumes(lit)):
                        timeline.require(lit, Instant(moment), present)
            if action.invariant:
                lasts = reals.implying(plus(copy[-1].time, start.time, -1), present, is_strict=True)
                lasts = present if action.shortest else lasts
                is_instant = reals.all_of([present, -lasts])
                reals.demand(plus(start.time, copy[-1].time, -1), is_instant)
                for lit in action.invariant:
                    if lasts != FALSE:
                        timeline.maintain(lit, start, copy[-1], lasts)
                    if is_instant != FALSE:
                        timeline.require(lit, Instant(start, Order.BEFORE), is_instant)
            yield
        if action in self._further and not self._copies[action]:
            start = self._further[action][0]
            for lit in start.snap.needs:
                timeline.require_made(
                    lit, self._later(start.time, -self._source.epsilon), start.present
                )
            for lit in action.invariant:
                timeline.require_made(lit, start.time, start.present)
            for lit in action.snaps[-1].needs:
                timeline.require_made(lit, self.makespan, start.present)

    def require_counts(self, weights: Mapping[Activity, Number], rest: Number) -> None:
        """That the counts times these weights, plus the rest, are at least 0."""
        counted = [(self._counts.get(action, {}), weight) for action, weight in weights.items()]
        helping = [self._repeats(action) for action, weight in weights.items() if weight > 0]
        enough = self.reals.any_of(repeats.are_more for repeats in helping)
        self.reals.demand(weighted_sum([*counted, ({TRUE: 1}, rest)]), -enough)

    def _repeats(self, action: Activity) -> Repeats:
        repeats = self._further[action][0].further if action in self._further else None
        return repeats or Repeats({}, {}, FALSE)

    def _span(self, action: Activity, copy: Sequence[Moment], gap: Number) -> OptionalInterval:
        (start,) = copy[0].time
        return OptionalInterval(
            start, floor(self.clock.ticks(action.shortest + gap)), copy[0].present
        )

    def _add_resource(self, group: Sequence[Activity], gap: Number) -> None:
        """The actions run one at a time, so all their work must fit in the makespan."""
        reals, ticks = self.reals, self.clock.ticks
        spans: list[OptionalInterval] = []
        work: list[tuple[Linear, Number]] = [(self.makespan, 1), ({TRUE: 1}, ticks(gap))]
        firsts = {}
        for action in group:
            copies = self._copies[action]
            if first := copies[0] if copies else self._further.get(action):
                firsts[action] = first[0].present
            size = floor(ticks(action.shortest + gap))
            if action in self._analysis.counts.overlapping:
                spans += [self._span(action, copy, gap) for copy in copies[:1]]
                work.append((indicator(firsts.get(action, FALSE)), -size))
                continue
            spans += [self._span(action, copy, gap) for copy in copies]
            lasting = None if action.is_rigid else self._repeats(action).duration
            if lasting is not None and (self._limit is not None or action.longest is not None):
                durations = [reals.gated(c[0].present, c[0].duration.known) for c in copies]
                work += [(duration, -ticks(1)) for duration in (*durations, lasting)]
                size = floor(ticks(gap))
            work.append((self._counts[action], -size))
        if len(spans) > 1:
            self.solver.add_no_overlap(spans)
        room = weighted_sum(work)
        reals.demand(room)
        if head := min((self._analysis.earliest[action] for action in firsts), default=0):
            reals.demand(self._later(room, -head), reals.any_of(firsts.values()))

    def _distance(self, one: Snap, two: Snap) -> Number | None:
        """The least time from one to the other. Without a limit, waits must be free to shrink."""
        return 0 if self._limit is None else self._analysis.after(one).of(two)

    def _add_distances(self) -> Work[None]:
        """What the goal takes after each copy, and that rivals which need time apart get it."""
        copies = [(action, copy) for action, each in self._copies.items() for copy in each]
        order, epsilon = self._timeline.order, self._source.epsilon
        for index, (action, one) in enumerate(copies):
            rest = self._analysis.after(one[-1].snap).makespan()
            finished: Linear = (
                {TRUE: -1}
                if rest is None
                else plus(self.makespan, self._later(one[-1].time, rest), -1)
            )
            self.reals.demand(finished, one[0].present)
            for other, two in copies[:index]:
                gaps = (self._distance(a[-1].snap, b[0].snap) for a, b in ((one, two), (two, one)))
                if self._analysis.exclusion.excludes(action, other) and any(
                    gap is None or gap > epsilon for gap in gaps
                ):
                    orders = [
                        order(a[-1], b[0], Order.NOT_AFTER) for a, b in ((one, two), (two, one))
                    ]
                    self.solver.add_clause([-one[0].present, -two[0].present, *orders])
            yield

    def _add_loans(self) -> None:
        """A whole number that is only ever borrowed, and only while enough is left."""
        source = self._source
        spoilt = {effect.variable for _, snap in source.timed for effect in snap.changes}
        borrowers = defaultdict(list)
        for action in self._actions:
            loans = source.loans(action)
            spoilt |= {variable for variable, _ in source.moves(action)} - loans.keys()
            for variable, amount in loans.items():
                borrowers[variable].append((action, amount))
        for variable, each in borrowers.items():
            rooms = [source.room(action, variable, amount) for action, amount in each]
            if variable in spoilt or None in rooms or len({by > 0 for _, by in each}) > 1:
                continue
            unit = common_divisor(amount for _, amount in each)
            capacity = max(0, *(room // unit for room in rooms if room is not None))
            loaned = [(a, c, max(by, -by) // unit) for a, by in each for c in self._copies[a]]
            if len(loaned) > 1 and capacity < sum(amount for *_, amount in loaned) < 2**32:
                spans = [self._span(action, copy, source.epsilon) for action, copy, _ in loaned]
                self.solver.add_cumulative(spans, [amount for *_, amount in loaned], capacity)

    def length(self) -> Linear:
        return weighted_sum((count, 1) for count in self._counts.values())

    def cost(self) -> tuple[Linear, Estimate]:
        """In the task's units: the fixed costs of the events, and what their effects add."""
        parts = [(self._counts[a], sum(snap.cost for snap in a.snaps)) for a in self._actions]
        parts += [({TRUE: 1}, snap.cost) for _, snap in self._source.timed]
        return weighted_sum(parts), self._timeline.value(COST, Instant())

    def schedule(self) -> list[TimedAction]:
        """The copies in the last solution."""
        value, tick = self.reals.value, self.clock.tick
        return [
            TimedAction(exact(value(start.time) * tick), action.name, value(start.duration.known))
            for action, copies in self._copies.items()
            for start, *_ in copies
            if self.reals.holds_now(start.present)
        ]

    def unseen(self) -> dict[Activity, int]:
        """The further occurrences in the last solution."""
        counts = {a: int(self.reals.value(self._repeats(a).number)) for a in self._further}
        return {action: count for action, count in counts.items() if count}
