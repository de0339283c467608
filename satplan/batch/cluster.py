"""Runs a batch's tasks on Dask. Files travel with each task, so no file system is shared."""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from satplan.batch.entry import Entry
from satplan.batch.tasks import Failure, Task
from satplan.errors import InputError
from satplan.results import Result
from satplan.runtime.files import read_text, write_atomically
from satplan.runtime.workers import cancelled_when

try:
    from distributed import Client, KilledWorker, get_worker
except ImportError:
    raise InputError("--scheduler needs Dask: pip install 'satplanner[dask]'") from None

RECOUNT_SECONDS = 1.0
"""How often the cluster's size is asked for, since workers come and go."""


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        self._address = address
        try:
            self._client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        self._futures: set[Any] = set()  # Dask forgets a task whose future is dropped
        self._threads, self._counted_at = 0, -RECOUNT_SECONDS

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at >= RECOUNT_SECONDS:
            try:
                self._threads = sum(self._client.nthreads().values())
            except Exception as error:  # which one depends on how far the client has shut down
                raise self._lost(error) from None
            self._counted_at = time.monotonic()
        return (
            4 * self._threads + 4
        )  # a backlog hides the latency, and makes adaptive clusters grow

    def submit(self, task: Task, entry: Entry, done: Callable[[Callable[[], Any]], None]) -> None:
        try:
            texts = {path: read_text(path) for path in (*entry.sources, entry.plan_path) if path}
        except InputError as error:
            done(partial(Failure, str(error)))
            return
        try:
            future = self._client.submit(partial(_run_remotely, task, entry, texts), pure=False)
        except Exception as error:
            raise self._lost(error) from None
        self._futures.add(future)
        future.add_done_callback(lambda _: done(partial(self._collect, future, entry)))

    def close(self) -> None:
        log = logging.getLogger("distributed.client")
        level = log.level
        log.setLevel(logging.CRITICAL)  # a reconnection cut short would log its traceback
        try:
            self._client.close()
        finally:
            log.setLevel(level)

    def _collect(self, future: Any, entry: Entry) -> Any:
        self._futures.discard(future)
        try:
            result, certificate = future.result()
        except KilledWorker:
            return Failure("every Dask worker that took this problem died")
        except (CancelledError, OSError) as error:
            raise self._lost(error) from None
        finally:
            future.release()
        if certificate is not None:
            with write_atomically(entry.options["certificate"]) as file:
                file.write(certificate)
        return result

    def _lost(self, error: Exception) -> InputError:
        cause = f"lost the Dask cluster at {self._address} ({type(error).__name__})"
        return InputError(f"{cause}; run the same command again to resume")


def _run_remotely(task: Task, entry: Entry, texts: dict[str, str]) -> tuple[Any, bytes | None]:
    """On a Dask worker: the task's result, as if it had run beside the files, and its proof."""
    with TemporaryDirectory() as folder, cancelled_when(_abandonment()):
        copies = {}
        for number, (path, text) in enumerate(texts.items()):
            copy = Path(folder, str(number), f"file{os.path.splitext(path)[1]}")  # noqa: PTH122
            copy.parent.mkdir()
            copy.write_text(text, encoding="utf-8")
            copies[path] = str(copy)
        proof, wanted = Path(folder, "certificate"), entry.options.get("certificate")
        result = task(
            replace(
                entry,
                problem=copies[entry.problem],
                domain_file=entry.domain_file and copies[entry.domain_file],
                graded_plan=copies[entry.plan_path] if entry.plan_path else entry.graded_plan,
                options=entry.options | {"certificate": wanted and proof},
            )
        )
        if isinstance(result, Result) and result.certificate is not None:
            return replace(result, certificate=os.fspath(wanted or "")), proof.read_bytes()
        if isinstance(result, Failure):
            for path, name in copies.items():
                result = Failure(result.message.replace(name, path))
        return result, None


def _abandonment() -> Callable[[], bool]:
    """Whether the batch has gone. Dask cannot stop a running task, but it marks it."""
    worker: Any = get_worker()
    key = worker.get_current_task()
    return lambda: getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"
