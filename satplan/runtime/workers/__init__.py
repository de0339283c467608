"""Work runs in child processes, so that limits hold even inside a call that never returns.

Here are the two ends of the line, `Worker` and `Channel`, and the pool that keeps workers warm.
A thread at each end reads whatever arrives, so that two senders never wait for each other on full
pipes. Threads are also the one way to wait for a pipe that works on every system.

It imports little, since the command line calls `prestart` before it has imported anything else.
"""

import atexit
import os
import pickle
import signal
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from enum import IntEnum
from queue import Empty, SimpleQueue
from typing import IO, Any, ClassVar, NamedTuple

from satplan import tuning
from satplan.runtime import log
from satplan.runtime.choices import chosen
from satplan.runtime.workers.launch import Launched, current_folder, spawn
from satplan.runtime.workers.memory import resident_megabytes

_HEADER = struct.Struct("<BQ")


class Kind(IntEnum):
    CALL = 0
    MESSAGE = 1
    RETURN = 2
    RAISE = 3
    PROCESS = 4
    """The id of a process whose memory counts as the sender's."""
    CLOSED = 5
    LOG = 6


Frame = tuple[Kind, bytes]


def pack(kind: Kind, value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _HEADER.pack(kind, len(body)) + body


def _write_all(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[pipe.write(rest) :]


def read_frames(pipe: IO[bytes]) -> Iterator[Frame]:
    """Yield frames until the other end closes. One that was cut short is dropped."""
    with suppress(EOFError, OSError):
        while True:
            kind, size = _HEADER.unpack(_read_exactly(pipe, _HEADER.size))
            yield Kind(kind), _read_exactly(pipe, size)


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    chunks = []
    while size:
        if not (chunk := pipe.read(min(size, 2**20))):
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


class Channel:
    """A worker's end of the line to its caller. A message is anything that pickles but None."""

    to_caller: ClassVar["Channel | None"] = None
    """Set in a process that is itself a worker."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self.inbox: SimpleQueue[bytes] = SimpleQueue()
        self._pipe = pipe
        self._lock = threading.Lock()

    def send(self, message: object) -> None:
        """Once this returns, the message survives even if the worker is killed."""
        self.write(pack(Kind.MESSAGE, message))

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, or None if none comes in time."""
        try:
            return pickle.loads(self.inbox.get(timeout=timeout))
        except Empty:
            return None

    def poll(self) -> list[Any]:
        """The messages that have arrived, without waiting."""
        return [self.receive() for _ in range(self.inbox.qsize())]

    def write(self, frame: bytes) -> None:
        with self._lock:
            _write_all(self._pipe, frame)


class Finished(NamedTuple):
    """The last message of a call: what the function returned."""

    value: Any


class Stopped(Exception):
    """A call ended before its function did. The text says why, for the user."""


class WorkerDied(Stopped):
    """The process ended in the middle of a call."""


class Worker(AbstractContextManager["Worker"]):
    """A process that runs one function at a time. Leaving a `with` block gives it back."""

    def __init__(self, preload: Sequence[str] = (), launched: Launched | None = None) -> None:
        self.is_running = False
        self.prestarted_at: float | None = None
        """When the command began, if this worker waits for that command's call."""
        self._is_alive = True
        self._inbox: deque[Frame] = deque()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._bell: SimpleQueue[None] = SimpleQueue()  # rung once for each frame of the inbox
        with _lock:  # a fork must not copy pipes that it does not know to close
            self._process, self._lifeline = launched or spawn(preload)
            _living.add(self)
        self._pids: list[int] = []
        self._count_process(self._process.pid)
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True).start()

    @classmethod
    def borrow(cls, max_megabytes: float = tuning.IDLE_MEGABYTES) -> "Worker":
        """A warm worker of at most that size, or else a new one, without waiting for it."""
        while True:
            try:
                worker = _idle.pop()
            except IndexError:
                return cls()
            is_unused = worker.prestarted_at is not None
            if worker._is_alive and (is_unused or worker.megabytes() <= max_megabytes):
                return worker
            worker.kill()

    def megabytes(self) -> float:
        """The resident memory of the worker and of its own workers."""
        total = 0.0
        for pid in self._pids[:]:
            if (size := resident_megabytes(pid)) is None:
                self._pids.remove(pid)
            total += size or 0
        return total

    def start(self, target: str, args: Sequence[Any] = ()) -> None:
        """Have the worker call `"module:function"` as `function(*args, channel=Channel)`."""
        call = pack(Kind.CALL, (current_folder(), target, tuple(args), log.began.get(), chosen()))
        self.is_running, self.prestarted_at = True, None
        self._outbox.put(call)

    def send(self, message: object) -> None:
        """Never waits. A message that comes after the function has ended is dropped."""
        self._outbox.put(pack(Kind.MESSAGE, message))

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, `Finished` at the end, or None if nothing comes in time.

        Raises what the function raised (a `SatplanError` or `MemoryError`), or `WorkerDied`.
        """
        try:
            self._bell.get(timeout=None if timeout is None else max(0, timeout))
        except Empty:
            return None
        kind, body = self._inbox.popleft()
        if kind is Kind.MESSAGE:
            return pickle.loads(body)
        self.is_running = False
        if kind is Kind.RETURN:
            return Finished(pickle.loads(body))
        if kind is Kind.CLOSED:
            self._deliver((kind, body))
            raise WorkerDied(_describe_end(self._process.returncode))
        raise pickle.loads(body)

    def poll(self) -> list[Any]:
        """The messages that have arrived. An error is raised once those before it are taken."""
        messages: list[Any] = []
        while self._inbox and (not messages or self._inbox[0][0] in (Kind.MESSAGE, Kind.RETURN)):
            messages.append(self.receive())
        return messages

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The worker gets no processor time within this block."""
        import psutil

        with ExitStack() as cleanup:
            for pid in {*self._pids} - {os.getpid()}:
                with suppress(psutil.NoSuchProcess):
                    (process := psutil.Process(pid)).suspend()
                    cleanup.enter_context(suppress(psutil.NoSuchProcess))
                    cleanup.callback(process.resume)
            yield

    def give_back(self, patience: float = 0.0) -> None:
        """Keep the worker warm if its function ends within `patience` seconds; else kill it."""
        deadline = time.monotonic() + patience
        with suppress(Exception):  # nobody wants the outcome any more
            while self.is_running and self.receive(deadline - time.monotonic()) is not None:
                pass
        is_fit = self._is_alive and not self.is_running and not self._inbox
        if is_fit and len(_idle) < _MAX_IDLE and self.megabytes() <= tuning.IDLE_MEGABYTES:
            _idle.append(self)
        else:
            self.kill()

    def kill(self) -> None:
        """End the process, and through their lifelines its own workers, without waiting."""
        self._is_alive = False
        self._process.kill()

    def __exit__(self, *_: object) -> None:
        self.give_back()

    def _count_process(self, pid: int) -> None:
        if pid not in self._pids:
            self._pids.append(pid)
        if Channel.to_caller is not None:
            Channel.to_caller.write(pack(Kind.PROCESS, pid))

    def _read(self, pipe: IO[bytes]) -> None:
        for kind, body in read_frames(pipe):
            if kind is Kind.PROCESS:
                self._count_process(pickle.loads(body))
            elif kind is Kind.LOG:
                log.write(pickle.loads(body))
            else:
                self._deliver((kind, body))
        self._is_alive = False
        self._outbox.put(None)
        self._process.wait()
        pipe.close()
        if self._lifeline is not None:
            self._lifeline.close()
        _living.discard(self)
        self._deliver((Kind.CLOSED, b""))

    def _deliver(self, frame: Frame) -> None:
        self._inbox.append(frame)
        self._bell.put(None)

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the reader reports the death
            while (frame := self._outbox.get()) is not None:
                _write_all(pipe, frame)
                del frame  # it may be a whole task


def prestart(worker: Worker) -> None:
    """Keep a worker for the command line's one call.

    The limits of that call cover the whole command: the time from now, and this process's memory.
    """
    worker.prestarted_at = time.monotonic()
    worker._count_process(os.getpid())
    _idle.append(worker)


def warm_spare(*modules: str) -> None:
    """Have a worker import the modules now, unless one is waiting already."""
    if not _idle:
        _idle.append(Worker(modules))


@contextmanager
def warming_spare_after(seconds: float, *modules: str) -> Iterator[None]:
    """If the block takes this long, a second worker will be wanted soon after it."""
    timer = threading.Timer(seconds, warm_spare, modules)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


@contextmanager
def cancelled_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Stop this thread's runs once the condition holds. Ctrl-C reaches only the main thread."""
    token = is_cancelled.set(condition)
    try:
        yield
    finally:
        is_cancelled.reset(token)


def _describe_end(status: int | None) -> str:
    if status is not None and status < 0:
        return f"the worker process was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"the worker process ended with status {status}"


def _kill_all() -> None:
    workers = list(_living)
    for worker in workers:
        worker.kill()
    for worker in workers:
        worker._process.wait()


def _disown_all() -> None:
    """After a fork: the workers are the parent's, and our copy of a lifeline would keep them."""
    _lock.release()
    for worker in _living:
        worker._is_alive = False
        worker._process.returncode = 0
        for pipe in (worker._process.stdin, worker._process.stdout, worker._lifeline):
            if pipe is not None:
                pipe.close()
    _living.clear()
    _idle.clear()
    Channel.to_caller = None


_MAX_IDLE = max(4, os.cpu_count() or 1)
_idle: list[Worker] = []
_living: set[Worker] = set()
_lock = threading.Lock()

atexit.register(_kill_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_all
    )
