"""A manifest's columns: what a name stands for, and what a cell may hold."""

import re
from collections.abc import Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from enum import StrEnum
from functools import lru_cache
from typing import get_args

from satplan.errors import InputError
from satplan.options import (
    CONDITIONS,
    SHARED,
    Declared,
    parse_metric,
)
from satplan.results import Status
from satplan.results.batch import plain

OPTIONS = {name: each for name, each in SHARED.items() if each.option.shapes_answer}
_FILES = ("problem", "domain", "plan", "phrases")
_ALIASES = {
    "timeout": "time_limit",
    **{f"{name}_{end}": name for name in _FILES for end in ("file", "path")},
    **dict.fromkeys(("expect", "expected_cost", "expected_status"), "expected"),
    **dict.fromkeys(("cost", "optimal_cost"), "expected"),
}
COLUMNS = {
    spelling.replace("_", ""): _ALIASES.get(spelling, spelling)
    for spelling in (*_FILES, "expected", "any", *OPTIONS, *_ALIASES)
}
_WORDS = ("solved", "speed", "phases")
"""Likelier labels than slips, though one letter from a column."""
_UNITS = re.compile(r"(in|plan|action|step|move|len|length|sec|second|ms|[mg]b|[kns])+$")
"""What may follow an option's name and leave its meaning, as in `time_limit_s`."""
_MEASURE = "(len|length|step|move|action|plan|depth|horizon|cost|time|sec|mem|memory)"
_LIKE_A_COLUMN = re.compile(
    rf"^(expect|atleast|plantext|max(imum)?{_MEASURE})|{_MEASURE}s?(limit|bound|budget)|revisit"
)
LABEL_MARK = re.compile(r"(?i)^label\s*:\s*")
AS_LABEL = "if it is a label, name the column 'label:{}'"


@lru_cache(maxsize=256)
def column_of(name: str) -> str | None:
    """None for a label. A near miss is refused, since ignoring it would change the question."""
    bare, advice = plain(name)[:100], AS_LABEL.format(name)
    if bare in COLUMNS or bare in _WORDS or LABEL_MARK.match(name):
        return COLUMNS.get(bare)
    if bare in map(plain, SHARED):
        raise InputError(f"{name} is an option of the whole batch, not of a row; {advice}")
    if near := next((COLUMNS[known] for known in COLUMNS if _is_near(bare, known)), None):
        raise InputError(f"there is no column {name!r}; did you mean '{near}'? Or, {advice}")
    if _LIKE_A_COLUMN.search(bare):
        columns = ", ".join(dict.fromkeys(COLUMNS.values()))
        raise InputError(f"there is no column {name!r}; the columns are {columns}; {advice}")
    return None


def _is_near(name: str, known: str) -> bool:
    """A typing slip or, of an option, another form: `exact`, `forbidden_actions`."""
    is_alike = abs(len(name) - len(known)) <= 1 and (name[:1] == known[0] or name == known[1:])
    is_slip = is_alike and SequenceMatcher(None, name, known).ratio() >= 0.82
    stem = _UNITS.sub("", name)
    is_short = known.startswith(stem) and 3 * len(stem) >= 2 * len(known)
    is_form = is_short or re.fullmatch(rf"{known[:-1]}\w?(e|e?d|de|ing|ne|ment)?", stem) is not None
    return is_slip or sorted(name) == sorted(known) or (is_form and COLUMNS[known] in OPTIONS)


def parsed(column: str, text: str) -> object:
    """A `ValueError` says what the cell should have been."""
    if column in OPTIONS:
        return OPTIONS[column].checked(_typed(OPTIONS[column], text))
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
