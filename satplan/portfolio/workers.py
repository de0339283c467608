"""Running strategies on one or two cores. A lane is a process in which they take turns."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from satplan.options import Encoding
from satplan.runtime.workers import Channel, Finished, Worker, WorkerDied
from satplan.strategies.gap import News
from satplan.strategies.job import Job, Strategy
from satplan.task import Task
from satplan.task.question import Question

_SOLO_SECONDS = 0.04
"""A question that is settled this soon never pays for a second process."""


class Turn(NamedTuple):
    strategy: Strategy
    share: float
    """Of its lane's time, relative to the others."""
    delay: float = 0.0
    """Seconds before it starts, unless the lane would be idle."""


Lineup = Callable[[Job, int], list[Turn]]
"""The strategies of lane 0 or 1. It must pickle, and is called in that lane's process."""


def run_lanes(job: Job, lineup: Lineup, lanes: int, is_done: Callable[[], bool]) -> None:
    """Run until `is_done`, or until no strategy has more to add."""
    with ExitStack() as cleanup:
        turns = take_turns(job, lineup(job, 0))
        cleanup.callback(turns.close)
        second: _SecondLane | None = None
        start = time.perf_counter()
        is_busy, is_wanted = True, lanes > 1 and bool(lineup(job, 1))
        while not is_done() and (is_busy or (second and second.is_busy)):
            is_due = time.perf_counter() - start > _SOLO_SECONDS or job.task.num_actions > 2000
            if is_wanted and second is None and is_due:
                second = cleanup.enter_context(closing(_SecondLane(job, lineup)))
            is_busy = next(turns, False)
            if second is not None and not is_done():
                second.listen(0 if is_busy else 1)


@dataclass
class _Running:
    steps: Iterator[None]
    turn: Turn
    used: float
    """Seconds, divided by the share."""


def take_turns(job: Job, turns: list[Turn]) -> Generator[bool, None, None]:
    """Give each slice to the strategy that is furthest behind its share."""
    waiting = sorted(turns, key=lambda turn: turn.delay)
    running: list[_Running] = []
    start = time.perf_counter()
    while waiting or running:
        now = time.perf_counter()
        while waiting and (not running or waiting[0].delay <= now - start):
            turn = waiting.pop(0)
            level = min((other.used for other in running), default=0.0)
            running.append(_Running(turn.strategy(job), turn, level))
        behind = min(running, key=lambda other: other.used)
        try:
            next(behind.steps)
        except StopIteration:
            running.remove(behind)
        behind.used += (time.perf_counter() - now) / behind.turn.share
        yield True


class _SecondLane:
    """Keeps the gap of another process in step with ours."""

    def __init__(self, job: Job, lineup: Lineup) -> None:
        self.is_busy = True
        self._gap = gap = job.gap
        self._announce = gap.announce
        self._worker = Worker.borrow()
        nameless = replace(job.task, fact_names=[""] * job.task.num_facts, action_names=())
        known = [news for news in (gap.incumbent, gap.bound) if news is not None]
        self._worker.start(
            f"{__name__}:serve",
            (nameless, job.question, job.encoding, job.shorter_plan, lineup, known),
        )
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
        except (WorkerDied, MemoryError):  # the first lane is complete without it
            messages = [Finished(None)]
        for message in messages:
            if isinstance(message, Finished):
                self.is_busy = False
            elif self._gap.absorb(message):
                self._announce(message)

    def close(self) -> None:
        self._gap.announce = self._announce
        self._worker.give_back()


def serve(
    task: Task,
    question: Question,
    encoding: Encoding,
    shorter_plan: list[int] | None,
    lineup: Lineup,
    known: list[News],
    channel: Channel,
) -> None:
    """The second lane's process."""
    job = replace(Job.of(task, question, encoding), shorter_plan=shorter_plan)
    job.gap.announce = channel.send
    for news in known:
        job.gap.absorb(news)
    for _ in take_turns(job, lineup(job, 1)):
        for news in channel.poll():
            job.gap.absorb(news)
        if job.gap.is_settled:
            return
