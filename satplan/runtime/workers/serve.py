"""The main loop of a worker process."""

import gc
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any

from satplan.runtime import log
from satplan.runtime.choices import choosing
from satplan.runtime.start_up import Stopwatch
from satplan.runtime.workers import Channel, Kind, Worker, pack, prestart, read_frames
from satplan.runtime.workers.launch import fork

_Call = tuple[bytes, SimpleQueue[bytes]]
_Pipes = tuple[IO[bytes], IO[bytes]]


def start_early(*modules: str) -> None:
    """Have a worker import the modules while the command line is still being parsed."""
    prestart(Worker(modules, fork(modules, main) if hasattr(os, "fork") else None))


def main(preload: list[str], lifeline_end: int | None, pipes: _Pipes | None = None) -> None:
    """Without `pipes`, the standard streams are the line to the caller."""
    if lifeline_end is not None:
        _die_when_closed(lifeline_end)
    incoming, outgoing = _take_over_standard_streams(pipes)
    channel = Channel.to_caller = Channel(outgoing)
    log.write = lambda line: channel.write(pack(Kind.LOG, line))
    calls: SimpleQueue[_Call] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, calls), daemon=True).start()
    if sys.platform == "win32":  # a virtual environment's python.exe is only a launcher
        channel.write(pack(Kind.PROCESS, os.getpid()))
    if sys.platform == "linux":  # should the kernel have to kill, let it take us and not the caller
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:  # noqa: PTH123
            file.write("1000")
    _import_without_collecting(preload)
    with suppress(BrokenPipeError):
        while True:
            call, channel.inbox = calls.get()
            channel.write(_answer(call, channel))
    os._exit(0)


def _die_when_closed(descriptor: int) -> None:
    """Have the kernel end this process when the lifeline's other end closes."""
    import fcntl

    if sys.platform == "linux":
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGKILL)
    else:  # the BSDs always send SIGIO; a handler in C needs no GIL
        import ctypes

        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGIO, libc._exit)
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(descriptor, 1)
    except BlockingIOError:
        return
    os._exit(1)  # the parent died before the signal was set up


def _take_over_standard_streams(pipes: _Pipes | None) -> _Pipes:
    """Move the pipes out of the way, so that what a solver prints goes to standard error."""
    if sys.stderr is None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if pipes is None:
        pipes = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _listen(pipe: IO[bytes], calls: SimpleQueue[_Call]) -> None:
    """Each call has its own inbox, so that a late message cannot reach the next one."""
    inbox: SimpleQueue[bytes] = SimpleQueue()
    for kind, body in read_frames(pipe):
        if kind is Kind.CALL:
            inbox = SimpleQueue()
            calls.put((body, inbox))
        else:
            inbox.put(body)
    os._exit(0)


def _import_without_collecting(modules: list[str]) -> None:
    """Imports make many objects and no garbage."""
    gc.disable()
    for module in modules:
        with suppress(Exception):  # the call that needs the module will report it
            import_module(module)
    gc.freeze()
    gc.set_threshold(50_000)  # nor does reading a large problem, of which it took half the time
    gc.enable()


def _answer(call: bytes, channel: Channel) -> bytes:
    try:
        folder, target, args, began, choices = pickle.loads(call)
        log.began.set(began)
        os.chdir(folder)
        with choosing(choices):
            return pack(Kind.RETURN, _resolve(target)(*args, channel=channel))
    except BaseException as error:
        from satplan.errors import InternalError, SatplanError

        if isinstance(error, MemoryError):
            return pack(Kind.RAISE, MemoryError())
        if isinstance(error, SatplanError):
            return pack(Kind.RAISE, error)
        from traceback import format_exc

        return pack(Kind.RAISE, InternalError(f"unexpected {error!r}\n{format_exc()}"))
    finally:
        os.chdir(os.sep)  # Windows cannot delete a folder that a process sits in


def _resolve(target: str) -> Any:
    module, _, name = target.partition(":")
    return getattr(import_module(module), name)


def call_with_reports(target: str, args: tuple[Any, ...], channel: Channel) -> Any:
    return _resolve(target)(*args, report=lambda value: channel.send((value,)))


def call_timed(target: str, args: tuple[Any, ...], channel: Channel) -> tuple[Any, float]:
    """The worker's side of `run_limited`."""
    stopwatch = Stopwatch()
    return call_with_reports(target, args, channel), stopwatch.seconds()


def yield_on_demand(target: str, args: tuple[Any, ...], channel: Channel) -> None:
    """The worker's side of `stream_limited`."""
    for item in _resolve(target)(*args):
        channel.send((item,))
        if not channel.receive():
            break
