"""Running a schedule on one core or two. Each has a process in which strategies take turns."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from satplan import tuning
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.runtime import counters
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.runtime.workers import Channel, Finished, Worker, WorkerDied
from satplan.strategies import engines_of, implementation
from satplan.strategies.gap import Credit, News
from satplan.strategies.job import Job

if TYPE_CHECKING:
    from satplan.strategies.temporal.job import TimedJob

AnyJob: TypeAlias = "Job | TimedJob"


def run_schedule(job: AnyJob, schedule: Schedule, is_done: Callable[[], bool]) -> None:
    """Run until `is_done`, or until no strategy has more to add."""
    with ExitStack() as cleanup:
        turns = cleanup.enter_context(closing(_in_turns(job, schedule.first)))
        second: _SecondWorker | None = None
        start, is_busy = time.perf_counter(), True
        while not is_done() and (is_busy or (second and second.is_busy)):
            is_busy = next(turns, False) is None
            is_due = job.is_large or time.perf_counter() - start > tuning.SOLO_SECONDS
            if schedule.second and second is None and (is_due or not is_busy) and not is_done():
                second = cleanup.enter_context(closing(_SecondWorker(job, schedule.second)))
            if second is not None and not is_done():
                second.listen(0 if is_busy else 1)


def _in_turns(job: AnyJob, slots: list[Slot]) -> Work[None]:
    yield  # the second worker of a large task starts before the first strategy does
    yield from take_turns(Turn(_run(job, slot), slot.share, slot.delay) for slot in slots)


def _run(job: AnyJob, slot: Slot) -> Work[None]:
    """A strategy that does not support the job is passed over."""
    strategy = implementation(slot.strategy, job.features)
    engines = engines_of(slot.strategy, job.features)
    engine = slot.engine if slot.engine in engines else engines[0]
    if job.features in strategy.supports:
        job.gap.working = credit = Credit(slot.strategy.value, engine.value)
        for _ in strategy(replace(job, engine=engine.value)):
            yield
            job.gap.working = credit


class _SecondWorker:
    """Keeps the gap of another process in step with ours."""

    def __init__(self, job: AnyJob, slots: list[Slot]) -> None:
        self.is_busy = True
        self._gap = gap = job.gap
        self._announce = gap.announce
        self._worker = Worker.borrow()
        known = [news for news in (gap.incumbent, gap.bound) if news is not None]
        self._worker.start(f"{__name__}:serve", (*job.for_second_worker(), slots, known))
        gap.announce = self._announce_to_both

    def _announce_to_both(self, news: News) -> None:
        if self.is_busy:
            self._worker.send(news)
        self._announce(news)

    def listen(self, seconds: float) -> None:
        if not self.is_busy:
            return
        try:
            first = self._worker.receive(seconds)
            messages = [] if first is None else [first]
            if first is not None and not isinstance(first, Finished):
                messages += self._worker.poll()
        except (WorkerDied, MemoryError):  # the first worker is complete without it
            messages = [Finished(None)]
        for message in messages:
            if isinstance(message, Finished):
                self.is_busy = False
            elif isinstance(message, Counter):
                counters.update(message)
            elif self._gap.absorb(message):
                self._announce(message)

    def close(self) -> None:
        self._gap.announce = self._announce
        self._worker.give_back()


def serve(
    make_job: Callable[..., AnyJob],
    arguments: Sequence[object],
    slots: list[Slot],
    known: list[News],
    channel: Channel,
) -> None:
    """The second worker's process."""
    counted_at = 0.0

    def send_counters() -> None:
        nonlocal counted_at
        channel.send(counters)
        counters.clear()
        counted_at = time.perf_counter()

    def announce(news: News) -> None:
        send_counters()  # first, since the news may end the run
        channel.send(news)

    counters.clear()
    job = make_job(*arguments)
    job.gap.announce = announce
    for news in known:
        job.gap.absorb(news)
    for _ in _in_turns(job, slots):
        for news in channel.poll():
            job.gap.absorb(news)
        if job.gap.is_settled:
            return
        if time.perf_counter() - counted_at > tuning.REPORT_SECONDS:
            send_counters()
