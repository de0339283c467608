"""The entries of a batch, and how a manifest lists them: as a table, or as JSON Lines."""

import csv
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, get_args

from satplan.commands import Request
from satplan.errors import InputError
from satplan.options import (
    CONDITIONS,
    SHARED,
    Declared,
    Limits,
    Objective,
    Query,
    Settings,
    declared,
    parse_metric,
)
from satplan.results import Status, words
from satplan.results.batch import plain
from satplan.runtime.files import failing_to

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")
MAX_LINE_CHARACTERS = 2**24
MAX_TITLE_LINES = 20

_Cells = list[tuple[str, Any]]
_OPTIONS = {name: each for name, each in SHARED.items() if each.option.shapes_answer}
_FILES = ("problem", "domain", "plan", "phrases")
_ALIASES = {
    "timeout": "time_limit",
    **{f"{name}_{end}": name for name in _FILES for end in ("file", "path")},
    **dict.fromkeys(("expect", "expected_cost", "expected_status"), "expected"),
    **dict.fromkeys(("cost", "optimal_cost"), "expected"),
}
_COLUMNS = {
    spelling.replace("_", ""): _ALIASES.get(spelling, spelling)
    for spelling in (*_FILES, "expected", "any", *_OPTIONS, *_ALIASES)
}
_WORDS = ("solved", "speed", "phases")
"""Likelier labels than slips, though one letter from a column."""
_UNITS = re.compile(r"(in|plan|action|step|move|len|length|sec|second|ms|[mg]b|[kns])+$")
"""What may follow an option's name and leave its meaning, as in `time_limit_s`."""
_MEASURE = "(len|length|step|move|action|plan|depth|horizon|cost|time|sec|mem|memory)"
_LIKE_A_COLUMN = re.compile(
    rf"^(expect|atleast|plantext|max(imum)?{_MEASURE})|{_MEASURE}s?(limit|bound|budget)|revisit"
)
_PATH = re.compile(
    r"""(?ix) (?![(\[{]|n/a$) (?!.*[<>|?*"])
    ( .*\S\.[a-z]\w{0,7} | \S*[a-z]\.\d+  # ada.plan; sas_plan.1
    | (?=.*[/\\]) (\S+\ ){0,3} \S*\w )    # my plans/ada"""
)
_LABEL_MARK = re.compile(r"(?i)^label\s*:\s*")
AS_LABEL = "if it is a label, name the column 'label:{}'"


class Reply(NamedTuple):
    """A plan that stands in the manifest itself."""

    manifest: str
    line: int
    text: str
    is_blank: bool
    """Unlike the empty list of actions, whose text is empty too."""

    def __str__(self) -> str:
        return f"{self.manifest}:{self.line}"


@dataclass(frozen=True)
class Entry:
    problem: str
    domain_file: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords of `solve`, with checked values."""
    expected: Decimal | Status | None = None
    plan: str | Reply | None = None
    """The plan to grade, or its path."""
    labels: dict[str, str] = field(default_factory=dict)
    is_listed: bool = False
    """From a manifest, where even a repeated row gets a row of results."""
    phrases: str | None = None
    """The path of the phrases by which the plan is read."""

    @property
    def sources(self) -> list[str]:
        return [self.problem] if self.domain_file is None else [self.domain_file, self.problem]

    @cached_property
    def question(self) -> str:
        """The query as it would be typed."""
        return " ".join(
            each.flag if item is True else f"{each.flag} {_spelled(item)}"
            for each, value in self._chosen(Query)
            for item in (value if isinstance(value, tuple) else [value])
        )

    @property
    def query(self) -> Query:
        return _query(self.question, *self.options.items())

    @cached_property
    def settings(self) -> list[str]:
        """All the options that shape the answer, but for the limits."""
        chosen = self._chosen(Settings)
        return [self.question, *(o.name if x is True else f"{o.name}={x}" for o, x in chosen)]

    @property
    def limits(self) -> dict[str, float | None]:
        return {name: self.options.get(name) for name in declared(Limits)}

    @property
    def stem(self) -> str:
        """The problem's folder and name, safe as part of a file name on any system."""
        path = Path(os.path.abspath(self.problem))  # noqa: PTH100
        return re.sub("[^A-Za-z0-9]", "-", f"{path.parent.name[-40:]}-{path.stem[:60]}").strip("-")

    def _chosen(self, group: type) -> list[tuple[Declared, Any]]:
        """Defaults are left out, so that an option added later does not void stored rows."""
        return [
            (each, self.options[name])
            for name, each in declared(group).items()
            if each.option.shapes_answer and self.options.get(name, each.default) != each.default
        ]


@lru_cache(maxsize=16)
def _query(_question: str, *options: tuple[str, Any]) -> Query:
    """The question is in the key to keep apart equal numbers, such as 4.5 and 4.50."""
    return Query.of(dict(options))


def _spelled(value: object) -> str:
    return words.number(value) if isinstance(value, int | Decimal) else shlex.quote(str(value))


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
            if not filled or row == header or (filled == row[:1] and row[0].startswith("#")):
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
            if "problem" in (_COLUMNS.get(plain(name)) for name in names):
                return skipped, line, delimiter
    raise InputError("a manifest needs a header with a column named 'problem'", path, 1)


@lru_cache(maxsize=256)
def _column(name: str) -> str | None:
    """None for a label. A near miss is refused, since ignoring it would change the question."""
    bare, advice = plain(name)[:100], AS_LABEL.format(name)
    if bare in _COLUMNS or bare in _WORDS or _LABEL_MARK.match(name):
        return _COLUMNS.get(bare)
    if bare in map(plain, SHARED):
        raise InputError(f"{name} is an option of the whole batch, not of a row; {advice}")
    if near := next((_COLUMNS[known] for known in _COLUMNS if _is_near(bare, known)), None):
        raise InputError(f"there is no column {name!r}; did you mean '{near}'? Or, {advice}")
    if _LIKE_A_COLUMN.search(bare):
        columns = ", ".join(dict.fromkeys(_COLUMNS.values()))
        raise InputError(f"there is no column {name!r}; the columns are {columns}; {advice}")
    return None


def _is_near(name: str, known: str) -> bool:
    """A typing slip or, of an option, another form: `exact`, `forbidden_actions`."""
    is_alike = abs(len(name) - len(known)) <= 1 and (name[:1] == known[0] or name == known[1:])
    is_slip = is_alike and SequenceMatcher(None, name, known).ratio() >= 0.82
    stem = _UNITS.sub("", name)
    is_short = known.startswith(stem) and 3 * len(stem) >= 2 * len(known)
    is_form = is_short or re.fullmatch(rf"{known[:-1]}\w?(e|e?d|de|ing|ne|ment)?", stem) is not None
    return is_slip or sorted(name) == sorted(known) or (is_form and _COLUMNS[known] in _OPTIONS)


def _text(name: str, value: object) -> str:
    """A label or a reply may be any JSON, and is kept as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if not isinstance(value, list | dict):
        return "" if value is None else str(value).strip()
    if _column(name) not in (None, "plan"):
        raise InputError(f"{name} must be text, a number or a list of text")
    return json.dumps(value, ensure_ascii=False)


def _entry(cells: _Cells, path: str, line: int, options: dict[str, Any]) -> Entry:
    values: dict[str, Any] = {}
    labels, plan = {}, None
    for name, value in ((name.strip(), value) for name, value in cells):
        column, text = _column(name), _text(name, value)
        if column == "plan" and (text or plan is None):
            plan = _plan(Reply(path, line, text, is_blank=not text and value != []), name)
        if text and column is None:
            labels[_LABEL_MARK.sub("", name)] = text
        elif text and column is not None:
            if column in values:
                raise InputError(f"{column} is given twice")
            try:
                values[column] = _parsed(column, text)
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
        options=options | {name: value for name, value in values.items() if name in _OPTIONS},
        expected=values.get("expected"),
        plan=plan,
        labels=labels,
        is_listed=True,
        phrases=_beside(path, values["phrases"]) if "phrases" in values else None,
    )


def _parsed(column: str, text: str) -> object:
    """A `ValueError` says what the cell should have been."""
    if column in _OPTIONS:
        return _OPTIONS[column].checked(_typed(_OPTIONS[column], text))
    if column != "expected":
        return _flag(text) if column == "any" else text
    if (word := re.sub(r"[ -]", "_", text.lower())) in list(Status):
        return Status(word)
    try:
        return parse_metric(text)
    except InputError:
        raise ValueError("a cost such as 2.5, or a status such as no_plan") from None


def _typed(option: Declared, text: str) -> object:
    """The text in the option's declared type. Its own check comes after."""
    kinds = (option.type, *get_args(option.type))
    if option.name in CONDITIONS:
        return _conditions(text)
    if option.type == Sequence[str]:  # `(pick a) (drop a)`, `move(a, b); rest`, or one a line
        return tuple(filter(None, map(str.strip, re.split(r"[;\n]|(?<=\))[ ,]*", text))))
    if isinstance(option.default, StrEnum):
        return text.lower()
    if int in kinds:
        if not re.fullmatch(r"\+?\d{1,18}(\.0{1,2})?", text):  # pandas writes 5 as 5.0
            raise ValueError("a whole number")
        return int(Decimal(text))
    if float in kinds:
        try:
            return float(text)
        except ValueError:
            raise ValueError("a number such as 2.5") from None
    return _flag(text) if bool in kinds else text


def _conditions(text: str) -> list[str]:
    """Outside brackets, a semicolon or a line break starts another."""
    if re.fullmatch(r"(?i)true|false|yes|no|[-+.\d]+", text):
        raise ValueError("a condition on states")
    conditions, depth = [""], 0
    for piece in re.split(r"[;\n]", text):
        conditions[-1] += f" {piece}"
        depth += piece.count("(") - piece.count(")")
        conditions += [""] * (depth <= 0)
    return list(filter(str.strip, conditions))


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "yes", "y", "x", "1", "false", "no", "n", "0"):
        raise ValueError("true or false")
    return text.lower() in ("true", "yes", "y", "x", "1")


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
