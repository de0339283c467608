"""Times a whole process and samples the memory of its tree. POSIX only."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SATPLAN = [sys.executable, "-m", "satplan"]
SAMPLE_SECONDS = 0.1

interrupted = threading.Event()
"""Once set, every running process is killed. They have their own groups, out of Ctrl-C's reach."""


@dataclass
class Measurement:
    seconds: float = 0.0
    peak_megabytes: float = 0.0
    """Of the process and its descendants together."""
    own_megabytes: float = 0.0
    exit_code: int = 0
    output: str = ""
    errors: str = ""


def measure(command: Sequence[object], folder: str | Path, kill_after: float) -> Measurement:
    # Every installed program has its bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    result, ended = Measurement(), threading.Event()
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        watcher = threading.Thread(
            target=_watch, args=(process.pid, start + kill_after, result, ended)
        )
        watcher.start()
        try:
            result.exit_code = process.wait()
            result.seconds = time.perf_counter() - start
        finally:
            ended.set()
            _kill_group(process.pid)
            watcher.join()
        output.seek(0)
        errors.seek(0)
        result.output, result.errors = output.read(), errors.read()
    return result


def measure_success(command: Sequence[object], folder: str | Path) -> Measurement:
    """For commands whose time means nothing if they fail."""
    result = measure(command, folder, kill_after=3600)
    if result.exit_code != 0:
        sys.exit(f"{command} ended with status {result.exit_code}:\n{result.errors}")
    return result


def _watch(pid: int, deadline: float, result: Measurement, ended: threading.Event) -> None:
    pause = 0.01  # at first, so that a short run is sampled too
    while not ended.wait(pause):
        pause = min(pause * 1.5, SAMPLE_SECONDS)
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            sizes = [p.memory_info().rss / 2**20 for p in (root, *root.children(recursive=True))]
            result.own_megabytes = max(result.own_megabytes, sizes[0])
            result.peak_megabytes = max(result.peak_megabytes, sum(sizes))
        if time.perf_counter() > deadline or interrupted.is_set():
            _kill_group(pid)


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def available_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def pin(cores: Sequence[int]) -> None:
    """Keep this thread, and the processes that it starts, on these cores, where Linux allows."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cores)
