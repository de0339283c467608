"""How a manifest lists the entries of a batch: as a table, or as JSON Lines."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from satplan.batch.columns import AS_LABEL, COLUMNS, LABEL_MARK, OPTIONS, column_of, parsed
from satplan.batch.entry import Entry, Reply
from satplan.commands import Request
from satplan.errors import InputError
from satplan.options import (
    Objective,
)
from satplan.results.batch import plain
from satplan.runtime.files import failing_to

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
MAX_LINE_CHARACTERS = 2**24
MAX_TITLE_LINES = 20

_Cells = list[tuple[str, Any]]
_PATH = re.compile(
    r"""(?ix) (?![(\[{]|n/a$) (?!.*[<>|?*"])
    ( .*\S\.[a-z]\w{0,7} | \S*[a-z]\.\d+  # ada.plan; sas_plan.1
    | (?=.*[/\\]) (\S+\ ){0,3} \S*\w )    # my plans/ada"""
)


class _JsonObject(dict[str, Any]):
    """Keeps a key that is given twice, so that it can be refused."""

    def __init__(self, cells: _Cells) -> None:
        super().__init__(cells)
        self.cells = cells


def read_manifest(path: str, options: dict[str, Any]) -> Iterator[Entry]:
    """The rows, with `options` where they give none. Paths start from the manifest's folder."""
    is_table = path.lower().endswith((".csv", ".tsv"))
    sound = None
    with (
        failing_to("read", path),
        Path(path).open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file,
    ):
        lines = _checked(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), path)
        for line, cells in (_table_rows if is_table else _json_rows)(lines, path):
            try:
                entry = _entry(cells, path, line, options)
                if entry.options != sound:
                    Request.of((), sound := entry.options)  # options that contradict each other
            except InputError as error:
                raise InputError(error.cause, path, line) from None
            except RecursionError:
                raise InputError("a label is nested too deep", path, line) from None
            yield entry


def _checked(lines: Iterable[str], path: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if re.search("[\0\udc80-\udcff]", line):  # the bytes that did not decode
            raise InputError("the file is not UTF-8 text; save it as UTF-8", path, number)
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line may have {MAX_LINE_CHARACTERS:,} characters", path, number)
        yield line


def _json_rows(lines: Iterator[str], path: str) -> Iterator[tuple[int, _Cells]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_float=str, parse_int=str, object_pairs_hook=_JsonObject)
        except (ValueError, RecursionError) as error:
            cause = f"each line must be one JSON object: {getattr(error, 'msg', 'nested too deep')}"
            raise InputError(cause, path, number) from None
        if not isinstance(row, _JsonObject):
            cause = 'each line must be an object such as {"problem": "p.pddl"}'
            raise InputError(cause, path, number)
        if "satplan_batch" in row:
            raise InputError("this file holds results, and is not a manifest", path, number)
        yield number, row.cells


def _table_rows(lines: Iterator[str], path: str) -> Iterator[tuple[int, _Cells]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    skipped, first, delimiter = _find_header(lines, path)
    reader = csv.reader(
        chain([first], lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = skipped + 1
    try:
        header = next(reader)
        for row in reader:
            number = skipped + reader.line_num
            filled = [cell for cell in row if cell.strip()]
            is_remark = filled == row[:1] and row and row[0].startswith(("#", "```"))
            if not filled or row == header or is_remark:
                continue
            if any(cell.strip() for cell in row[len(header) :]):
                cause = f"the row has more cells than the header; quote any that hold {delimiter!r}"
                raise InputError(cause, path, number)
            yield number, list(zip_longest(header, row, fillvalue=""))
    except csv.Error as error:
        raise InputError(f"a quote is out of place: {error}", path, number + 1) from None


def _find_header(lines: Iterator[str], path: str) -> tuple[int, str, str]:
    """How many lines precede the one that names a `problem` column; that line; its delimiter."""
    for skipped, line in zip(range(MAX_TITLE_LINES), lines, strict=False):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if "problem" in (COLUMNS.get(plain(name)) for name in names):
                return skipped, line, delimiter
    raise InputError("a manifest needs a header with a column named 'problem'", path, 1)


def _text(name: str, value: object) -> str:
    """A label or a reply may be any JSON, and is kept as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if not isinstance(value, list | dict):
        return "" if value is None else str(value).strip()
    if column_of(name) not in (None, "plan"):
        raise InputError(f"{name} must be text, a number or a list of text")
    return json.dumps(value, ensure_ascii=False)


def _entry(cells: _Cells, path: str, line: int, options: dict[str, Any]) -> Entry:
    values: dict[str, Any] = {}
    labels, plan = {}, None
    for name, value in ((name.strip(), value) for name, value in cells):
        column, text = column_of(name), _text(name, value)
        if column == "plan" and (text or plan is None):
            plan = _plan(Reply(path, line, text, is_blank=not text and value != []), name)
        if text and column is None:
            labels[LABEL_MARK.sub("", name)] = text
        elif text and column is not None:
            if column in values:
                raise InputError(f"{column} is given twice")
            try:
                values[column] = parsed(column, text)
            except (ValueError, InputError) as error:
                cause = getattr(error, "cause", f"{name} must be {error}, not {text[:60]!r}")
                raise InputError(f"{cause}; {AS_LABEL.format(name)}") from None
    if "problem" not in values:
        raise InputError("the row names no problem")
    if values.get("any") and values.setdefault("objective", Objective.NONE) != "none":
        raise InputError(f"any asks for no objective, but objective is {values['objective']}")
    if values.get("unordered") and not (options | values).get("unique"):
        raise InputError(f"unordered needs unique; {AS_LABEL.format('unordered')}")
    return Entry(
        problem=_beside(path, values["problem"]),
        domain_file=_beside(path, values["domain"]) if "domain" in values else None,
        options=options | {name: value for name, value in values.items() if name in OPTIONS},
        expected=values.get("expected"),
        plan=plan,
        labels=labels,
        is_listed=True,
        phrases=_beside(path, values["phrases"]) if "phrases" in values else None,
    )


def _plan(cell: Reply, column: str) -> str | Reply | None:
    """The file that a cell names, even a missing one; or else the cell is the reply itself."""
    is_file_column = plain(column) != "plan"
    if not re.fullmatch(r"[^\0\n\ud800-\udfff]{1,1024}", cell.text):
        return None if is_file_column and cell.is_blank else cell
    path = _beside(cell.manifest, cell.text)
    is_path = _PATH.fullmatch(cell.text) or (is_file_column and not re.search(r"[ (\[]", cell.text))
    return path if is_path or os.path.isfile(path) else cell  # noqa: PTH113


def _beside(manifest: str, path: str) -> str:
    """Backslashes separate folders too, so that a manifest from Windows works anywhere."""
    if re.search(r"[\0\ud800-\udc7f\udd00-\udfff]", path):
        raise InputError(f"{path!r} is not a path")
    return str(Path(manifest).parent / os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111
