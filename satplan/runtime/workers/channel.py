"""Pickled messages over pipes.

A thread at each end reads whatever arrives, so that two senders never wait for each other on full
pipes. Threads are also the one way to wait for a pipe that works on every system.
"""

import pickle
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from queue import Empty, SimpleQueue
from typing import IO, Any, ClassVar

_HEADER = struct.Struct("<BQ")


class Kind(IntEnum):
    CALL = 0
    MESSAGE = 1
    RETURN = 2
    RAISE = 3
    PROCESS = 4
    """The id of a process whose memory counts as the sender's."""
    CLOSED = 5


Frame = tuple[Kind, bytes]


def pack(kind: Kind, value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return _HEADER.pack(kind, len(body)) + body


def write_all(pipe: IO[bytes], data: bytes) -> None:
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
            write_all(self._pipe, frame)
