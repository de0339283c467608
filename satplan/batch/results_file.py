"""The results file: JSON Lines that are only ever appended, or replaced as a whole."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from satplan.errors import InputError
from satplan.render.json import to_json
from satplan.results import Result
from satplan.results.batch import Row
from satplan.runtime.files import failing_to, write_atomically

VERSION = 1
MAX_ROW_BYTES = 2**28
_OPENING = b'{"satplan_batch": '
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


class _Version(msgspec.Struct):
    satplan_batch: int


_decode_version = msgspec.json.Decoder(_Version).decode
_decode_row = msgspec.json.Decoder(Row).decode


def read_rows(path: str | Path) -> Iterator[Row]:
    """The rows of a results file. A half-written last line is passed over."""
    return (row for row, _, _ in _scan(Path(path)))


def _scan(path: Path) -> Iterator[tuple[Row, bytes, int]]:
    """Each row, with its line and the offset at which that ends."""
    with failing_to("read", path), path.open("rb") as file:
        has_rows, end = False, 0
        for number, raw in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), b""), 1):
            end += len(raw)
            if not (line := raw.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            try:
                if (version := _decode_version(line).satplan_batch) > VERSION:
                    cause = f"these results are in format {version}, which needs a newer satplan"
                    raise InputError(cause, str(path), number)
                row = _decode_row(line)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                is_ours = has_rows or _OPENING.startswith(raw[: len(_OPENING)])
                if is_ours and not raw.endswith(b"\n") and not file.read(1):
                    return
                cause = "the file is not the results of 'satplan batch'"
                if is_ours:
                    cause = f"the line is not a row of results ({error}); mend or delete it"
                raise InputError(cause, str(path), number) from None
            has_rows = True
            yield row, line, end


class ResultsFile:
    """The right to write a results file, which one run holds at a time."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however the run ends. It is on a file beside the results,
        because those may be replaced."""
        from filelock import FileLock, Timeout

        with failing_to("write", self.path):
            if self.path.exists() and not self.path.is_file():
                raise InputError("the results need a regular file, to resume from", str(self.path))
            target = Path(os.path.realpath(self.path))
            lock = FileLock(target.with_name(f".{target.name}.lock"))
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise InputError("another batch is writing this file", str(self.path)) from None
        try:
            yield
        finally:
            lock.release()

    def recover(self) -> Iterator[Row]:
        """Yield the rows so far, then cut off what a killed run left half written."""
        end = 0
        if self.path.exists():
            for row, _, end in _scan(self.path):  # noqa: B007
                yield row
        with failing_to("write", self.path), self.path.open("a+b") as file:
            if file.seek(0, os.SEEK_END) > end:
                file.truncate(end)
            file.seek(max(0, end - 1))
            if file.read(1) not in (b"", b"\n"):
                file.write(b"\n")

    def append(self, problem: str, result: Result, **members: object) -> Row:
        text = to_json(result, satplan_batch=VERSION, problem=problem, **members)
        # A name or a reply may hold lone surrogates, which strict JSON readers refuse.
        line = _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text).encode()
        row = _decode_row(line)
        with failing_to("write", self.path), self.path.open("ab") as file:
            file.write(line + b"\n")
        return row

    def drop(self, positions: Iterator[int]) -> None:
        """Remove rows, given in order, in one step that cannot be left half done."""
        if (dropped := next(positions, None)) is None:
            return
        with write_atomically(self.path) as file:
            for position, (_, line, _) in enumerate(_scan(self.path)):
                if position == dropped:
                    dropped = next(positions, None)
                else:
                    file.write(line + b"\n")
            file.flush()
            os.fsync(file.fileno())
