"""Which lifted strategies run, and how they share the cores with a worker that grounds the task."""

from collections.abc import Callable
from contextlib import nullcontext
from math import inf
from typing import Any

from satplan import tuning
from satplan.errors import InputError
from satplan.options import Engine, Settings, Strategy
from satplan.results import Result
from satplan.runtime import log
from satplan.runtime.clock import process_time
from satplan.runtime.scheduler import Turn, Work, take_turns
from satplan.runtime.workers import Finished, Worker, WorkerDied
from satplan.strategies import engines_of, implementation
from satplan.strategies.gap import Credit
from satplan.strategies.lifted.job import LiftedJob


class LiftedPortfolio:
    """It keeps its strategies between calls, so that they can go on after a refusal to ground."""

    def __init__(self, job: LiftedJob, settings: Settings) -> None:
        self._job, self._settings = job, settings
        self._turns = take_turns(self._schedule())
        self._is_busy = self._may_prove = True

    @property
    def may_settle(self) -> bool:
        """If not, more work can at best improve the plan."""
        job = self._job
        is_provable = self._may_prove and job.least_weight > 0
        return self._is_busy and not job.is_settled and (job.best is None or is_provable)

    def _schedule(self) -> list[Turn[None]]:
        job, named = self._job, self._settings.strategy
        if named is not Strategy.AUTO:
            if self._settings.engine not in (Engine.AUTO, *engines_of(named)):
                raise InputError(f"strategy {named} needs engine {' or '.join(engines_of(named))}")
            if unsupported := job.features & ~implementation(named).supports:
                raise InputError(f"strategy {named} does not support {unsupported.in_words()}")
            return [Turn(self._run(named))]

        def pace() -> float:
            """Search finds first plans far sooner, but only the encoding proves anything."""
            return 3 if job.best or job.query.is_narrowed else 0.15

        delay = 0.05 if job.query.is_narrowed or job.least_weight else 1
        return [
            Turn(self._run(Strategy.LIFTED_SEARCH)),
            Turn(self._run(Strategy.LIFTED_HORIZONS), 1, delay, pace),
        ]

    def _run(self, name: Strategy) -> Work[None]:
        job, engines = self._job, engines_of(name)
        engine = engines[0] if self._settings.engine is Engine.AUTO else self._settings.engine
        if engine in engines and job.features in implementation(name).supports:
            job.working = credit = Credit(name.value, engine.value)
            for _ in log.watched(name.value, implementation(name)(job)):
                yield
                job.working = credit
        self._may_prove &= name is not Strategy.LIFTED_HORIZONS

    def work(self, seconds: float = inf) -> None:
        """Until the job is settled, no strategy has more to add, or the processor time is up."""
        deadline = process_time() + seconds
        while self._is_busy and not self._job.is_settled and process_time() < deadline:
            self._is_busy = next(self._turns, False) is None

    def race(
        self, target: str, arguments: tuple[Any, ...], hear: Callable[[Result], None], share: float
    ) -> Result | None:
        """Work while another process calls `"module:function"`, whose reports go to `hear`.

        Returns what that does, or None if it dies or we settle the job first. Once it has settled
        the job itself, it may finish its checks. On one core, we get `share` turns to its one.
        """
        is_shared = self._settings.jobs == 1
        with Worker.borrow() as worker:
            worker.start("satplan.runtime.workers.serve:call_with_reports", (target, arguments))
            while True:
                is_working = self.may_settle
                try:
                    message = worker.receive(
                        tuning.RACE_SLICE if is_shared or not is_working else 0
                    )
                except (WorkerDied, MemoryError):
                    return None
                if isinstance(message, Finished):
                    return message.value  # type: ignore[no-any-return]
                if message is not None:
                    hear(*message)
                elif is_working:
                    with worker.paused() if is_shared else nullcontext():
                        self.work(share * tuning.RACE_SLICE if is_shared else tuning.SLICE)
                    if self._job.is_settled:
                        return None

    def close(self) -> None:
        self._turns.close()
