"""Where the tasks of a batch run."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from satplan.batch.entry import Entry
from satplan.batch.tasks import Task
from satplan.runtime.workers import cancelled_when


class Executor(Protocol):
    def capacity(self) -> int:
        """How many tasks are worth having under way."""

    def submit(self, task: Task, entry: Entry, done: Callable[[Callable[[], Any]], None]) -> None:
        """Later, from any thread, call `done` with a function that gives the task's result."""

    def close(self) -> None:
        """Abandon what is under way."""


class LocalExecutor:
    """Each thread supervises one warm worker at a time."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._is_closed = threading.Event()

    def capacity(self) -> int:
        return 2 * self._jobs  # so that no core waits while a row is written

    def submit(self, task: Task, entry: Entry, done: Callable[[Callable[[], Any]], None]) -> None:
        self._threads.submit(self._run, task, entry).add_done_callback(lambda f: done(f.result))

    def close(self) -> None:
        self._is_closed.set()
        self._threads.shutdown(cancel_futures=True)

    def _run(self, task: Task, entry: Entry) -> Any:
        with cancelled_when(self._is_closed.is_set):
            return task(entry)
