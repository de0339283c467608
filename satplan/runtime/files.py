"""Reading users' files and writing ours, without destroying any of theirs."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from satplan.errors import InputError

MAX_INPUT_BYTES = 256 * 2**20

_HEAD = 2**20
"""Characters that are read to tell a file's kind."""


@contextmanager
def failing_to(verb: str, path: str | Path, noun: str = "file") -> Iterator[None]:
    """Turn the system's errors into ours: "cannot read the file: ...", for example."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} the {noun}: {error.strerror}", str(path)) from None


def read_text(path: str | Path) -> str:
    """The file as UTF-8. Other bytes become U+FFFD, which is harmless inside a comment."""
    with failing_to("read", path), Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        too_large = size > MAX_INPUT_BYTES
        text = "" if too_large else file.read(-1 if size else MAX_INPUT_BYTES + 1)
    if too_large or len(text) > MAX_INPUT_BYTES:
        raise InputError(f"the file is over the limit of {MAX_INPUT_BYTES >> 20} MB", str(path))
    if "\0" in text:
        raise InputError("the file is not UTF-8 text; save it as UTF-8", str(path))
    return text


@contextmanager
def write_atomically(path: str | Path) -> Iterator[BinaryIO]:
    """Open a file whose content replaces `path` only once the block has ended well.

    A file that is replaced keeps its mode, and its draft is never more open than that.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    with failing_to("write", path):
        if Path(path).exists() and not Path(path).is_file():  # a device or pipe is not replaced
            with Path(path).open("wb") as file:
                yield file
            return
        try:
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
            opener = partial(os.open, mode=0o666 if mode is None else mode)
            with open(draft, "xb", opener=opener) as file:
                if mode is not None:
                    draft.chmod(mode)  # whatever the umask took away
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def discard_drafts(path: str | Path) -> None:
    """Remove what a process that was killed inside `write_atomically` left behind."""
    target = Path(path).resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink(missing_ok=True)


def make_folder(folder: Path) -> None:
    with failing_to("make", folder, "folder"):
        folder.mkdir(parents=True, exist_ok=True)


class _Kind(NamedTuple):
    words: str
    sign: str
    """How such a file begins. The first kind that matches counts."""
    names: str = ""
    """Text of no known kind is replaced only if its file's name ends in such a word."""


_KINDS = {
    "certificate": _Kind("a certificate", r"satplan certificate ", "cert|certificate|proof"),
    "results": _Kind("the results of a batch", r'\s*\{"satplan_batch"', "jsonl"),
    "page": _Kind("a web page", r"\s*<(!doctype html|html)", "html?"),
    "spreadsheet": _Kind("results as CSV", r"problem,status,domain,", "csv"),
    "formula": _Kind("a formula", r"(c\b[^\n]*+\n)*+(p cnf |c\b[^\n]*+\Z)", "cnf|dimacs"),
    "lemmas": _Kind("a DRAT proof", r"((d )?(-?\d++ )*+0\n)++[-d\d ]*+\Z", "drat|proof"),
    "level": _Kind("a level", r'([#;] |\{\s*"name": ")A level written by satplan explore'),
    "problem": _Kind(
        "an input file, a problem",
        r"""(?ms).*?(^[^;\n]*?\(\s*define\s*\(|(^|[{,])[ \t]*["']?kind["']?\s*[=:]\s*["'])""",
    ),
    "manifest": _Kind("an input file, a manifest", r'([^\n]*[{,;\t]\s*)?"?problem"?\s*[:,;\t\r\n]'),
    "plan": _Kind("a plan", r"(\s*+;[^\n]*+)*+\s*+([\d.]++:\s*+)?(\(|\Z)", "plan|soln?"),
    "table": _Kind("a table of other data", r"[^\n,;\t]*+[,;\t][^\n]*+\n[^\n]*[,;\t]"),
}


def guard(outputs: Iterable[tuple[str | Path, str]], inputs: Iterable[str | Path] = ()) -> None:
    """Raise `InputError` unless each path can take a file of its kind. Call it before the work.

    No output destroys an input or a file of another kind. Not every input is named: domains are
    found beside problems, and manifests name plans. So what a file already holds decides too.
    """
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
    is_named_so = re.search(rf"(?i)(^out(put)?|(\b|_)({_KINDS[kind].names}))(\.txt)?$", path.name)
    return None if is_named_so and "\0" not in head else "a file of another kind"


def file_identity(path: str | Path) -> str:
    """The same for every name of a file, even of one that is yet to be written."""
    real = os.path.realpath(path)
    try:
        status = os.stat(real)  # noqa: PTH116
    except OSError:
        return ascii(real)
    return f"{status.st_dev}:{status.st_ino}"
