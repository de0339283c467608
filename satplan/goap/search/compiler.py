"""Gets the kernel compiled without making a game wait.

numba would hold the GIL for seconds, so a short-lived process compiles and fills the cache, and
a thread only links the result.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from threading import Thread, main_thread

from satplan.errors import SatplanError
from satplan.runtime.native import Call

_PATIENCE = 0.005
"""Seconds of interpreting before any of this starts: a script that asks once needs none of it."""

_interpreted_seconds = 0.0
_started_in: set[int] = set()
"""Process ids, because a fork inherits this but not the thread."""


def load_linker() -> None:
    """Loading LLVM's library holds the GIL for a frame or two, so no thread can hide it."""
    import_module("llvmlite.binding")


def note_interpreted(call: Call, seconds: float) -> None:
    global _interpreted_seconds
    _interpreted_seconds += seconds
    if _interpreted_seconds > _PATIENCE and os.getpid() not in _started_in:
        _started_in.add(os.getpid())
        Thread(target=_prepare, args=(call,), name="satplan compiler", daemon=True).start()


def _prepare(call: Call) -> None:
    # In a frozen game, sys.executable is the game. Where no process can fill the cache, the
    # thread compiles instead.
    if not call.is_cached and not getattr(sys, "frozen", False):
        from satplan.runtime.workers import Worker, WorkerDied

        with suppress(OSError, WorkerDied, SatplanError):
            worker = Worker()
            try:
                worker.start("satplan.goap.planner:fill_cache")
                worker.receive()
            finally:
                worker.kill()
    if main_thread().is_alive():  # no daemon: the interpreter must not exit from under LLVM
        with suppress(RuntimeError):
            Thread(target=call.compile, name="satplan linker", daemon=False).start()
