"""Results as CSV."""

import codecs
import csv
from dataclasses import fields
from decimal import Decimal
from pathlib import Path

from satplan.batch.results_file import read_rows
from satplan.render.text import printable
from satplan.results import Statistics
from satplan.results.batch import Row
from satplan.results.words import number
from satplan.runtime.files import write_atomically
from satplan.runtime.outputs import file_identity, guard

_LEFT_OUT = ("plan", "labels", "subject", "fingerprint", "statistics")
_COUNTERS = [field.name for field in fields(Statistics)]
_KEYS = [field.name for field in fields(Row) if field.name not in _LEFT_OUT]
_COLUMNS = [*_KEYS, *_COUNTERS]


def export_csv(results: str | Path, path: str | Path) -> None:
    """Write a line for each row of a results file. The manifest's labels come last."""
    target, named = file_identity(path), (file for row in read_rows(results) for file in row.files)
    guard([(path, "spreadsheet")], {results, *(f for f in named if file_identity(f) == target)})
    labels = list(dict.fromkeys(name for row in read_rows(results) for name in row.labels))
    with write_atomically(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file))  # Excel needs the mark
        writer.writerow(
            [*_COLUMNS, *(_as_text(f"label {n}" if n in _COLUMNS else n) for n in labels)]
        )
        for row in read_rows(results):
            cells = [_cell(name, getattr(row, name)) for name in _KEYS]
            cells += [getattr(row.statistics, name, None) for name in _COUNTERS]
            writer.writerow(cells + [_as_text(row.labels.get(name, "")) for name in labels])


def _cell(name: str, value: object) -> object:
    if isinstance(value, Decimal):
        return number(value)
    if isinstance(value, str) and name != "expected":
        return _as_text(value)
    return value


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula, a number or a date."""
    text = printable(text)
    start = text.lstrip()[:1]
    is_numeric = start.isdigit() and not text.strip("0123456789.,:/-+eE% ")
    return f"'{text}" if is_numeric or start in tuple("=+-@") else text
