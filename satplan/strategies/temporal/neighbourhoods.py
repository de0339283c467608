"""Better and better schedules: annealing changes the actions, and CP-SAT their order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from math import ceil, inf
from random import Random

from satplan import tuning
from satplan.analysis.temporal.scheduling import Event, Scheduler
from satplan.options import Engine, Objective
from satplan.results import TimedAction
from satplan.runtime.choices import chosen
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.search.space import state_space
from satplan.solvers.solver import BeyondSolver
from satplan.strategies.temporal.annealing import Annealing
from satplan.strategies.temporal.compression import Compressed, compressed, compression
from satplan.strategies.temporal.durations import improve_durations
from satplan.strategies.temporal.greedy import greedy
from satplan.strategies.temporal.job import ANY_TIMED_QUESTION, TimedGap, TimedJob, TimedQuestion
from satplan.strategies.temporal.prices import prices_of
from satplan.strategies.temporal.timing import Timetable
from satplan.task.features import Feature, supports
from satplan.transforms.temporal.compression import envelopes


@supports(ANY_TIMED_QUESTION)
def neighbourhoods(job: TimedJob) -> Iterator[None]:
    """It proves nothing. Until there is an incumbent, it starts from a plan that misses a bound."""
    unbounded, asked = job, job.question
    if Feature.UPPER_BOUNDS in asked.features:
        question = TimedQuestion(asked.epsilon, Objective.NONE, min_length=asked.min_length)
        unbounded = replace(job, question=question, gap=TimedGap(job.model, question))
    finder = replace(unbounded, engine=Engine.ASTAR.value)
    improver = _Improver(job, unbounded.gap)
    finders = [Turn[None](_until_found(s(finder), improver), 3) for s in (greedy, compression)]
    yield from take_turns([*finders, Turn(improver.run(), 1, tuning.FIRST_ANNEALING)])
    if not improver.has_begun and improver.schedule is not None:
        yield from improver.run()


def _until_found(finding: Iterator[None], improver: "_Improver") -> Work[None]:
    while improver.schedule is None and next(finding, False) is None:
        yield


class _Improver:
    def __init__(self, job: TimedJob, unbounded: TimedGap) -> None:
        self._job, self._unbounded = job, unbounded
        self._scheduler = Scheduler(job.model, job.shared.footprints, job.question.epsilon)
        self._latest: Sequence[TimedAction] | None = None
        """The last valid schedule offered, which may be past a bound."""
        self._random, self._width, self._share = (
            Random(chosen().seed),
            tuning.FIRST_WINDOW,
            tuning.RESCHEDULING_SHARE,
        )
        self._settled: set[tuple[TimedAction, ...]] = set()
        """Schedules whose actions have no better order."""
        self._best: Sequence[int] = []
        self._record = inf
        """The best plan of the compressed task, and its value there."""
        self.has_begun = False
        """Whether it has had a schedule to improve."""

    @property
    def schedule(self) -> Sequence[TimedAction] | None:
        if (best := self._job.gap.incumbent) is not None:
            return best.schedule
        first = self._unbounded.incumbent
        return self._latest if self._latest is not None or first is None else first.schedule

    def _offer(self, events: Sequence[Event]) -> bool:
        """Whether they fit in time, and are a plan."""
        schedule = self._scheduler.of_events(events)
        if schedule is None or not self._job.gap.offer_schedule(schedule).valid:
            return False
        self._latest = schedule
        return True

    def run(self) -> Work[None]:
        gap, fruitless = self._job.gap, 0
        rounds = self._anneal(frozenset(envelopes(self._job.model)))
        for index in count():
            if len(self.schedule or ()) > tuning.LONGEST_IMPROVED:
                return
            before, start = (gap.upper_bound, self.schedule is None), process_time()
            for is_over in rounds:
                if is_over:
                    seconds = (process_time() - start) * self._share
                    break
                yield
            else:  # there is no task to anneal
                seconds = tuning.FIRST_ANNEALING * tuning.ROUND_GROWTH**fruitless
            self.has_begun = self.schedule is not None
            if index:
                yield from self._reschedule(seconds)
            yield
            fruitless = fruitless + 1 if (gap.upper_bound, self.schedule is None) == before else 0
            if fruitless >= tuning.FRUITLESS_ROUNDS or gap.is_settled:
                return

    def _anneal(self, split: frozenset[str]) -> Iterator[bool]:
        """Yields True after each round.

        If no schedule is a plan of the task, for its overlaps, it goes on with all actions split.
        """
        job, every = self._job, frozenset(self._job.model.durative)
        if (source := compressed(job, split)) is None:
            return
        space = state_space(source.task)
        table = Timetable(job, source, space.first_value)
        for _ in table.prepare():
            yield False
        longest = 3 * (len(self.schedule or ()) or tuning.LONGEST_IMPROVED) + 200
        annealing = Annealing(job, source, space, table, longest)
        seen, first, heat, restarts = None, None, tuning.FIRST_HEAT, False
        self._best, self._record = (), inf
        for index in count():
            if (schedule := self.schedule) is not None and schedule is not seen:
                seen, plans = schedule, chain(table.plans_of(schedule), [source.offered])
                plan = next(filter(annealing.adopt, plans), None)
                if plan is not None and annealing.value <= self._record:
                    self._best, self._record, first = plan, annealing.value, first or plan
            has_plan = annealing.adopt(first if restarts and first else self._best)
            if schedule and not has_plan and index > 2 and split != every:
                yield from self._anneal(every)
                return
            growth, before = (
                tuning.ROUND_GROWTH ** min(index, tuning.LAST_GROWING_ROUND),
                self._record,
            )
            moves = ceil(tuning.ROUND_MOVES * growth * (3 + len(schedule or self._best)) ** 2)
            cooling = annealing.cool(
                tuning.FIRST_ANNEALING * growth, moves, tuning.FIRST_HEAT if restarts else heat
            )
            yield from self._offering(source, annealing, cooling)
            if self._record == before < inf and not restarts:
                is_astray = annealing.value > before + tuning.ASTRAY * abs(before)
                heat = heat / 2 if is_astray else min(tuning.MOST_HEAT, 3 * heat)
            restarts = not restarts and self._record >= before - tuning.STALLED_GAIN * abs(before)
            yield True

    def _offering(
        self, source: Compressed, annealing: Annealing, cooling: Iterator[None]
    ) -> Iterator[bool]:
        """Run a round. Offer its records now and then, and its best plan at the end."""
        gap, next_offer = self._job.gap, 0.0
        for is_over in chain((False for _ in cooling), [True]):
            start = process_time()
            is_due = annealing.record < self._record and start >= next_offer
            if annealing.best is not None and (is_over or is_due):
                gap.working = gap.working._replace(engine=Engine.ASTAR.value)  # search found it
                if self._offer(source.events(annealing.best)) and annealing.record <= self._record:
                    self._best, self._record = annealing.best, annealing.record
                next_offer = start + tuning.OFFER_PAUSE * (process_time() - start)
            yield False

    def _reschedule(self, seconds: float) -> Work[None]:
        from satplan.strategies.temporal.rescheduling import Rescheduling, Trace

        job, before, end = self._job, self._job.gap.upper_bound, process_time() + seconds
        while (left := end - process_time()) > 0:
            fresh = [
                s for s in (self._latest, self.schedule) if s and tuple(s) not in self._settled
            ]
            if not fresh or job.gap.is_settled:
                break
            trace = Trace(self._scheduler, schedule := self._random.choice(fresh))
            yield from improve_durations(self._scheduler, trace.events, self._offer)
            size, width = len(trace.events), self._width
            first = max(0, min(size - width, self._random.randrange(-width // 2, size)))
            with suppress(BeyondSolver):
                model = Rescheduling(trace, range(first, min(size, first + width)))
                yield from model.encode()
                found = yield from model.solve(
                    prices_of(job), job.question.deadline, max(left, tuning.FIRST_ANNEALING) / 2
                )
                is_valid = found is not None and self._offer(found)
                if found is None and not model.is_exhausted:
                    self._width = max(16, min(size, width) * 2 // 3)
                    continue
                self._width = min(size, width) * 5 // 4 + 2
                if width < size and is_valid is (found is not None):
                    continue
            self._settled.add(tuple(schedule))
        self._share = tuning.RESCHEDULING_SHARE * (4 if job.gap.upper_bound < before else 1)
