"""Running a schedule on the cores. Each has a process in which strategies take turns."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from satplan import tuning
from satplan.portfolio.schedules.cores import second_tries, spread
from satplan.portfolio.schedules.slots import Schedule, Slot
from satplan.rows import Ints
from satplan.runtime import counters, log
from satplan.runtime.clock import spend
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.runtime.workers import Channel, Finished, Worker, WorkerDied
from satplan.runtime.workers.memory import spare_megabytes
from satplan.strategies import engines_of, implementation
from satplan.strategies.evidence import Evidence, Kept
from satplan.strategies.gap import Credit, Incumbent, News
from satplan.strategies.job import Job
from satplan.transforms import Transformed
from satplan.transforms.shuffling import shuffle

if TYPE_CHECKING:
    from satplan.strategies.temporal.job import TimedJob

AnyJob: TypeAlias = "Job | TimedJob"
_Message = TypeVar("_Message")


def run_schedule(
    job: AnyJob, schedule: Schedule, is_done: Callable[[], bool], cores: int = 2
) -> None:
    """Run until `is_done`, or until no strategy has more to add."""
    own, *others = spread(schedule, cores)
    shifts = [(slots, 0) for slots in others]
    if isinstance(job, Job) and cores > 2:
        shifts += [([slot], seed) for slot, seed in islice(second_tries(schedule), 4 * cores)]
    with (
        closing(_in_turns(job, own)) as turns,
        closing(_Team(job, shifts, max(1, cores - 1))) as team,
    ):
        is_busy = True
        while not is_done() and (is_busy or team.is_busy):
            is_busy = next(turns, False) is None
            if not is_done():
                team.grow(at_once=not is_busy)
                team.listen(0 if is_busy else tuning.SLICE)


def _in_turns(job: AnyJob, slots: list[Slot]) -> Work[None]:
    yield  # the second worker of a large task starts before the first strategy does
    yield from take_turns(
        Turn(_run(job, slot), slot.share, slot.delay, partial(slot.pace, job.gap)) for slot in slots
    )


def _run(job: AnyJob, slot: Slot) -> Work[None]:
    """A strategy that does not support the job is passed over."""
    strategy = implementation(slot.strategy, job.features)
    engines = engines_of(slot.strategy, job.features)
    engine = slot.engine if slot.engine in engines else engines[0]
    if job.features in strategy.supports:
        job.gap.working = credit = Credit(slot.strategy.value, engine.value)
        size = job.task.num_actions if isinstance(job, Job) else 0
        for _ in log.watched(credit.strategy, strategy(replace(job, engine=engine.value))):
            spend(tuning.TURN_SECONDS + tuning.ACTION_SECONDS * size)
            yield
            job.gap.working = credit


class _Team:
    """The other workers. All news passes through this process, which keeps their gaps in step."""

    def __init__(self, job: AnyJob, shifts: list[tuple[list[Slot], int]], size: int) -> None:
        self.members: list[_Member] = []
        self._job, self._waiting, self._size = job, deque(shifts), size
        self._next_start = time.perf_counter() + (0 if job.is_large else tuning.SOLO_SECONDS)
        self._announce, job.gap.announce = job.gap.announce, self._announce_to_all

    @property
    def is_busy(self) -> bool:
        return bool(self.members or self._waiting)

    def grow(self, at_once: bool) -> None:
        """One at a time, so that an easy question starts few processes."""
        while (
            self._waiting
            and self._job.gap.incumbent
            and all(s.is_brief for s in self._waiting[0][0])
        ):
            self._waiting.popleft()
        is_due = time.perf_counter() >= self._next_start or (at_once and not self.members)
        if is_due and self._waiting and len(self.members) < self._size:
            self._next_start = time.perf_counter() + tuning.JOINING_SECONDS
            if not self.members or spare_megabytes() > tuning.WORKER_MEGABYTES * len(self.members):
                self.members.append(_Member(self._job, *self._waiting.popleft()))

    def listen(self, seconds: float) -> None:
        for member in self.members[:]:
            for message in member.messages(seconds / len(self.members)):
                if isinstance(message, Finished):
                    self.members.remove(member)
                    member.worker.give_back()
                elif isinstance(message, Counter):
                    counters.update(message)
                elif isinstance(message, Kept):
                    assert isinstance(self._job, Job) and self._job.evidence
                    self._job.evidence.keep(message.work)
                elif self._job.gap.absorb(message):
                    self._announce_to_all(message, member)

    def _announce_to_all(self, news: News, source: "_Member | None" = None) -> None:
        for member in self.members:
            if member is not source:
                member.worker.send(_renumbered(news, member.places))
        self._announce(news)

    def close(self) -> None:
        self._job.gap.announce = self._announce
        for member in self.members:
            member.worker.give_back()


class _Member:
    """A worker with its slots. Given a seed, it has the task with its actions shuffled."""

    def __init__(self, job: AnyJob, slots: list[Slot], seed: int) -> None:
        self.worker = Worker.borrow()
        self.origins = self.places = None
        known = [news for news in (job.gap.incumbent, job.gap.bound) if news is not None]
        if seed and isinstance(job, Job):
            shuffled = shuffle(Transformed.of(job.task), seed)
            self.origins, self.places = shuffled.origins, shuffled.origins.argsort()
            job = Job.of(shuffled.task, job.question, job.encoding)
        known = [_renumbered(news, self.places) for news in known]
        keeps = isinstance(job, Job) and job.evidence is not None
        self.worker.start(f"{__name__}:serve", (*job.for_second_worker(), slots, known, keeps))

    def messages(self, seconds: float) -> list[Any]:
        try:
            first = self.worker.receive(seconds)
            messages = [] if first is None else [first]
            if first is not None and not isinstance(first, Finished):
                messages += self.worker.poll()
        except (WorkerDied, MemoryError):  # the first worker is complete without it
            return [Finished(None)]
        return [_renumbered(message, self.origins) for message in messages]


def _renumbered(message: _Message, actions: Ints | None) -> _Message | Incumbent:
    if actions is None or not isinstance(message, Incumbent):
        return message
    return message._replace(plan=tuple(actions[list(message.plan)].tolist()))


def serve(
    make_job: Callable[..., AnyJob],
    arguments: Sequence[object],
    slots: list[Slot],
    known: list[News],
    keeps_evidence: bool,
    channel: Channel,
) -> None:
    """The process of each worker but the first."""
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
    if keeps_evidence and isinstance(job, Job):
        job = replace(job, evidence=Evidence(job.structure, job.question, channel.send))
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
