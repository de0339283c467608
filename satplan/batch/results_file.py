"""The results file, of JSON Lines that are only appended or replaced whole, and its CSV form."""

import codecs
import csv
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from decimal import Decimal
from pathlib import Path

import msgspec

from satplan.errors import InputError
from satplan.render.json import to_json
from satplan.render.text import printable
from satplan.results import Result, Statistics, words
from satplan.results.batch import SETTINGS, Row
from satplan.results.comparison import superseded
from satplan.runtime.files import failing_to, file_identity, guard, write_atomically

VERSION = 1
MAX_ROW_BYTES = 2**28
_OPENING = b'{"satplan_batch": '
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")

_LEFT_OUT = (
    *("plan", "initial_state", "final_state", "labels", "statistics", "settings"),
    *("subject", "fingerprint", "digests", "ordinal"),
)
_COUNTERS = [field.name for field in fields(Statistics)]
_KEYS = [field.name for field in fields(Row) if field.name not in _LEFT_OUT]
_COLUMNS = [*_KEYS, *_COUNTERS, *(f"settings.{name}" for name in SETTINGS)]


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


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One run at a time may write the results. The system frees the lock however the run ends.

    The lock is on a file beside the results, because those may be replaced.
    """
    from filelock import FileLock, Timeout

    with failing_to("write", path):
        if path.exists() and not path.is_file():
            raise InputError("the results need a regular file, to resume from", str(path))
        target = Path(os.path.realpath(path))
        lock = FileLock(target.with_name(f".{target.name}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError("another batch is writing this file", str(path)) from None
    try:
        yield
    finally:
        lock.release()


def recover(path: Path) -> Iterator[Row]:
    """Yield the rows so far, then cut off what a killed run left half written."""
    end = 0
    if path.exists():
        for row, _, end in _scan(path):  # noqa: B007
            yield row
    with failing_to("write", path), path.open("a+b") as file:
        if file.seek(0, os.SEEK_END) > end:
            file.truncate(end)
        file.seek(max(0, end - 1))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")


def append(path: Path, problem: str, result: Result, **members: object) -> Row:
    text = to_json(result, satplan_batch=VERSION, problem=problem, **members)
    # A name or a reply may hold lone surrogates, which strict JSON readers refuse.
    line = _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text).encode()
    row = _decode_row(line)
    with failing_to("write", path), path.open("ab") as file:
        file.write(line + b"\n")
    return row


def drop(path: Path, positions: Iterator[int]) -> None:
    """Remove rows, given in order, in one step that cannot be left half done."""
    if (dropped := next(positions, None)) is None:
        return
    with write_atomically(path) as file:
        for position, (_, line, _) in enumerate(_scan(path)):
            if position == dropped:
                dropped = next(positions, None)
            else:
                file.write(line + b"\n")
        file.flush()
        os.fsync(file.fileno())


def export_csv(results: str | Path, path: str | Path) -> None:
    """Write a line for each current row of a results file. The manifest's labels come last."""
    target, named = file_identity(path), (file for row in read_rows(results) for file in row.files)
    guard([(path, "spreadsheet")], {results, *(f for f in named if file_identity(f) == target)})
    labels = list(dict.fromkeys(name for row in read_rows(results) for name in row.labels))
    outdated = superseded(read_rows(results))
    with write_atomically(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file))  # Excel needs the mark
        writer.writerow(
            [*_COLUMNS, *(_as_text(f"label {n}" if n in _COLUMNS else n) for n in labels)]
        )
        for position, row in enumerate(read_rows(results)):
            if position in outdated:
                continue
            cells = [_cell(name, getattr(row, name)) for name in _KEYS]
            cells += [getattr(row.statistics, name, None) for name in _COUNTERS]
            cells += [_cell(name, row.settings.get(name)) for name in SETTINGS]
            writer.writerow(cells + [_as_text(row.labels.get(name, "")) for name in labels])


def _cell(name: str, value: object) -> object:
    if isinstance(value, Decimal):
        return words.number(value)
    if isinstance(value, str) and name != "expected":
        return _as_text(value)
    return value


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula, a number or a date."""
    text = printable(text)
    start = text.lstrip()[:1]
    is_numeric = start.isdigit() and not text.strip("0123456789.,:/-+eE% ")
    return f"'{text}" if is_numeric or start in tuple("=+-@") else text
