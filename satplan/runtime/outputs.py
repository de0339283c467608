"""The one guard on what users ask us to write: it destroys no input and no other kind of file.

Not every input is named: domains are found beside problems, and manifests name plans. So what a
file already holds decides too.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from satplan.errors import InputError

_HEAD = 2**20
"""Characters that are read to tell a file's kind."""


class _Kind(NamedTuple):
    words: str
    sign: str
    """How such a file begins. The first kind that matches counts."""
    name: str = "^$"
    """Text of no known kind is replaced only if this is in its file's name."""


_KINDS = {
    "certificate": _Kind("a certificate", r"satplan certificate ", "cert|proof"),
    "results": _Kind("the results of a batch", r'\s*\{"satplan_batch"', r"\.jsonl$"),
    "page": _Kind("a web page", r"\s*<(!doctype html|html)", r"\.html?$"),
    "spreadsheet": _Kind("results as CSV", r"problem,status,domain,", r"\.csv$"),
    "formula": _Kind("a formula", r"(c\b[^\n]*+\n)*+(p cnf |c\b[^\n]*+\Z)", "cnf|dimacs"),
    "lemmas": _Kind("a DRAT proof", r"((d )?(-?\d++ )*+0\n)++[-d\d ]*+\Z", "drat|proof"),
    "problem": _Kind(
        "an input file, a problem",
        r"""(?ms).*?(^[^;\n]*?\(\s*define\s*\(|(^|[{,])[ \t]*["']?kind["']?\s*[=:]\s*["'])""",
    ),
    "manifest": _Kind("an input file, a manifest", r'([^\n]*[{,;\t]\s*)?"?problem"?\s*[:,;\t\r\n]'),
    "plan": _Kind("a plan", r"(\s*+;[^\n]*+)*+\s*+([\d.]++:\s*+)?(\(|\Z)", r"plan\b|\.sol"),
    "table": _Kind("a table of other data", r"[^\n]*[,;\t][^\n]*\n[^\n]*[,;\t]"),
}


def guard(outputs: Iterable[tuple[str | Path, str]], inputs: Iterable[str | Path] = ()) -> None:
    """Raise `InputError` unless each path can take a file of its kind. Call it before the work."""
    taken = [(Path(path), "it is an input file") for path in inputs]
    for path, kind in outputs:
        try:
            cause = _objection(Path(path), kind, taken)
        except FileNotFoundError:
            cause = "its folder does not exist"
        except OSError as error:
            cause = error.strerror
        if cause:
            raise InputError(f"cannot write the file: {cause}", str(path))
        taken.append((Path(path), "two outputs would go to this one file"))


def _objection(path: Path, kind: str, taken: list[tuple[Path, str]]) -> str | None:
    if path.is_char_device() or path.is_fifo():
        return None
    if path.is_dir():
        return "it is a folder"
    for other, cause in taken:
        if file_identity(path) == file_identity(other):
            return cause
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    if path.exists() and (content := _other_content(path, kind)):
        return f"it is {content}, and not {_KINDS[kind].words}; delete it first if you mean that"
    from tempfile import TemporaryFile

    TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
    return None


def _other_content(path: Path, kind: str) -> str | None:
    """What the file holds, if that must not give way to this kind."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(_HEAD)
    if not head.strip():
        return None
    for name, known in _KINDS.items():
        if re.match(known.sign, head, re.IGNORECASE):
            return None if name == kind else known.words
    is_named_so = re.search(rf"(?i)^out(put)?(\.txt)?$|{_KINDS[kind].name}", path.name)
    return None if is_named_so and "\0" not in head else "a file of another kind"


def file_identity(path: str | Path) -> str:
    """The same for every name of a file, even of one that is yet to be written."""
    real = os.path.realpath(path)
    try:
        status = os.stat(real)  # noqa: PTH116
    except OSError:
        return ascii(real)
    return f"{status.st_dev}:{status.st_ino}"
