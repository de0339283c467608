"""Reading users' files and writing ours."""

import glob
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from satplan.errors import InputError

MAX_INPUT_BYTES = 256 * 2**20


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
