"""Reads a manifest: a table or JSON Lines, each row a problem and what to ask of it."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal, InvalidOperation
from difflib import get_close_matches
from enum import StrEnum
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from satplan.batch.entry import Entry
from satplan.batch.tasks import check_options
from satplan.errors import InputError
from satplan.options import Encoding, Engine, Objective, parse_cost
from satplan.results import Status
from satplan.runtime.files import failing_to

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
MAX_LINE_CHARACTERS = 2**24
MAX_TITLE_LINES = 20

_Cells = list[tuple[str, Any]]


def _whole(text: str) -> int:
    if not re.fullmatch(r"\+?\d{1,18}(\.0{1,2})?", text):  # pandas writes 5 as 5.0
        raise ValueError("a whole number")
    return int(Decimal(text))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError("a number such as 2.5") from None


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "yes", "y", "x", "1", "false", "no", "n", "0"):
        raise ValueError("true or false")
    return text.lower() in ("true", "yes", "y", "x", "1")


def _choice(kind: type[StrEnum], text: str) -> StrEnum:
    if text.lower() not in list(kind):
        raise ValueError(f"one of {', '.join(kind)}")
    return kind(text.lower())


def _actions(text: str) -> tuple[str, ...]:
    """`(pick a) (drop a)`, `move(a, b, c); move(c, d, e)`, or one action a line."""
    return tuple(filter(None, map(str.strip, re.split(r"[;\n]|(?<=\))[ ,]*", text))))


def _expectation(text: str) -> Decimal | Status:
    word = re.sub(r"[ -]", "_", text.lower())
    if word in list(Status):
        return Status(word)
    try:
        return parse_cost(text)
    except (InputError, InvalidOperation):
        raise ValueError("a cost such as 2.5, or a status such as no_plan") from None


_OPTIONS: dict[str, Callable[[str], object]] = {
    "exactly": _whole,
    "at_most": _whole,
    "max_cost": parse_cost,
    "no_revisit": _flag,
    "require": _actions,
    "forbid": _actions,
    "objective": partial(_choice, Objective),
    "any": _flag,
    "engine": partial(_choice, Engine),
    "encoding": partial(_choice, Encoding),
    "cross_check": _flag,
    "unique": _flag,
    "time_limit": _number,
    "memory_limit": _number,
}
_PARSERS = {"problem": str, "domain": str, "plan": str, "expected": _expectation, **_OPTIONS}
_ALIASES = {
    "timeout": "time_limit",
    **{
        f"{name}_{suffix}": name
        for name in ("problem", "domain", "plan")
        for suffix in ("file", "path")
    },
    **dict.fromkeys(
        ("expect", "expected_cost", "expected_status", "optimal_cost", "cost"), "expected"
    ),
}
_COLUMNS = {
    spelling.replace("_", ""): _ALIASES.get(spelling, spelling)
    for spelling in (*_PARSERS, *_ALIASES)
}


def read_manifest(path: str) -> Iterator[Entry]:
    """The rows, one at a time. Their paths start from the manifest's folder."""
    is_table = path.lower().endswith((".csv", ".tsv"))
    with (
        failing_to("read", path),
        Path(path).open(encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        lines = _checked(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), path)
        for line, cells in (_table_rows if is_table else _json_rows)(lines, path):
            try:
                entry = _entry(cells, path, line)
                check_options(entry.options)
            except InputError as error:
                raise InputError(error.cause, path, line) from None
            except RecursionError:
                raise InputError("a label is nested too deep", path, line) from None
            yield entry


def _checked(lines: Iterable[str], path: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise InputError("the file is not UTF-8 text; save it as UTF-8", path, number)
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line may have {MAX_LINE_CHARACTERS:,} characters", path, number)
        yield line


def _json_rows(lines: Iterator[str], path: str) -> Iterator[tuple[int, _Cells]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line, parse_float=str, parse_int=str, object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            cause = f"each line must be one JSON object: {getattr(error, 'msg', 'nested too deep')}"
            raise InputError(cause, path, number) from None
        if not isinstance(cells, tuple):
            raise InputError(
                'each line must be an object such as {"problem": "p.pddl"}', path, number
            )
        if cells and cells[0][0] == "satplan_batch":
            raise InputError("this file holds results, and is not a manifest", path, number)
        yield number, list(cells)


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
            if not filled or row == header or (filled == row[:1] and row[0].startswith("#")):
                continue
            if any(cell.strip() for cell in row[len(header) :]):
                cause = (
                    f"the row has more cells than the header; quote a cell that holds {delimiter!r}"
                )
                raise InputError(cause, path, number)
            yield number, list(zip(header, row, strict=False))
    except csv.Error as error:
        raise InputError(f"a quote is out of place: {error}", path, number + 1) from None


def _find_header(lines: Iterator[str], path: str) -> tuple[int, str, str]:
    """How many lines precede the one that names a `problem` column; that line; its delimiter."""
    for skipped, line in zip(range(MAX_TITLE_LINES), lines, strict=False):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if "problem" in (_COLUMNS.get(_plain(name)) for name in names):
                return skipped, line, delimiter
    raise InputError("a manifest needs a header with a column named 'problem'", path, 1)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=256)
def _column(name: str) -> str | None:
    """None for a label. A near miss is refused, since ignoring it would change the question."""
    plain = _plain(name)
    if plain in _COLUMNS:
        return _COLUMNS[plain]
    as_long = [known for known in _COLUMNS if abs(len(known) - len(plain)) <= 1]
    if near := get_close_matches(plain, as_long, n=1, cutoff=0.82):
        raise InputError(f"there is no column {name!r}; did you mean '{_COLUMNS[near[0]]}'?")
    if re.match(
        r"expect|max(imum)?(len|step|move|action|plan|depth|horizon|cost|time|sec|mem)", plain
    ):
        raise InputError(f"there is no column {name!r}; the columns are {', '.join(_PARSERS)}")
    return None


def _text(name: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if isinstance(value, list | tuple):
        raise InputError(f"{name} must be text, a number or a list of text")
    return "" if value is None else str(value).strip()


def _label(value: object) -> str:
    """Whatever JSON a row brings along is kept, as text."""
    try:
        return _text("", value)
    except InputError:
        return json.dumps(_objects(value), ensure_ascii=False)


def _objects(value: object) -> object:
    if isinstance(value, tuple):
        return {name: _objects(member) for name, member in value}
    return [*map(_objects, value)] if isinstance(value, list) else value


def _entry(cells: _Cells, path: str, line: int) -> Entry:
    values: dict[str, Any] = {}
    labels = {}
    is_plan_listed = False
    for name, value in cells:
        column = _column(name)
        text = _text(name, value) if column else _label(value)
        is_plan_listed |= column == "plan" and isinstance(value, list)
        if text and column is None:
            labels[name.strip()] = text
        elif text and column is not None:
            if column in values:
                raise InputError(f"{column} is given twice")
            try:
                values[column] = _PARSERS[column](text)
            except ValueError as error:
                raise InputError(f"{name.strip()} must be {error}, not {text[:60]!r}") from None
    if "problem" not in values:
        raise InputError("the row names no problem")
    if values.pop("any", False) and values.setdefault("objective", Objective.NONE) != "none":
        raise InputError(f"any asks for no objective, but objective is {values['objective']}")
    plan = values.get("plan", "")
    is_inline = is_plan_listed or _is_plan_text(plan, path)
    return Entry(
        problem=_beside(path, values["problem"]),
        domain_file=_beside(path, values["domain"]) if "domain" in values else None,
        options={name: value for name, value in values.items() if name in _OPTIONS},
        expected=values.get("expected"),
        graded_plan=f"{path}:{line}" if is_inline else _beside(path, plan) if plan else None,
        plan_text=plan if is_inline else None,
        labels=labels,
        is_listed=True,
    )


def _is_plan_text(cell: str, manifest: str) -> bool:
    """Whether it holds actions, rather than naming a file, even a missing one."""
    if "\n" in cell:
        return True
    if not re.search(r"[\s(\[]", cell) or os.path.exists(_beside(manifest, cell)):  # noqa: PTH110
        return False
    is_bracketed = cell.startswith("(") or cell.endswith(")")
    return is_bracketed or not re.search(r"[/\\]|\.\w{1,8}$", cell)


def _beside(manifest: str, path: str) -> str:
    """Backslashes separate folders too, so that a manifest from Windows works anywhere."""
    if "\0" in path:
        raise InputError(f"{path!r} is not a path")
    return str(Path(manifest).parent / os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111
