"""Callbacks for path parameters. They refuse a bad output path before any work starts."""

import os
import re
from pathlib import Path
from typing import Any

import typer

from satplan.errors import InputError
from satplan.runtime.files import read_text

_SIGNS_OF_A_PROBLEM = {
    ".pddl": r"\(\s*define\b",
    ".toml": r"\bkind\b",
    ".json": r'"goal"\s*:',
}


def is_input(context: typer.Context, value: Any) -> Any:
    """Marks a path, or a list of them, that the command reads. Its reader reports any fault."""
    return _note(context, "inputs", value)


def is_output(context: typer.Context, value: Any) -> Any:
    """Marks a file that the command writes: it must be writable, and serve no other purpose."""
    return _note(context, "outputs", value)


def _note(context: typer.Context, role: str, value: Any) -> Any:
    if value and not context.resilient_parsing:  # completion parses half-typed lines
        paths = value if isinstance(value, list | tuple) else [value]
        context.meta.setdefault(role, []).extend(map(Path, paths))
        outputs = context.meta.get("outputs", [])
        for index, output in enumerate(outputs):
            check_output(output, context.meta.get("inputs", []))
            if not _is_device(output) and any(_same(output, other) for other in outputs[:index]):
                raise InputError("two outputs would go to this one file", str(output))
    return value


def check_output(path: Path, inputs: list[Path]) -> None:
    """Raise `InputError` if `path` is one of the inputs, or cannot be written."""
    try:
        if _is_device(path):
            return
        if path.is_dir():
            cause = "it is a folder"
        elif any(_same(path, other) for other in inputs) or _holds_a_problem(path):
            cause = "it is an input file"
        elif path.exists() and not os.access(path, os.W_OK):
            cause = "it is read-only"
        else:
            from tempfile import TemporaryFile

            TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
            return
    except FileNotFoundError:
        cause = "its folder does not exist"
    except OSError as error:
        cause = str(error.strerror)
    raise InputError(f"cannot write the file: {cause}", str(path))


def _holds_a_problem(path: Path) -> bool:
    """Not every input is named: domains are found beside problems, and batches search folders."""
    sign = _SIGNS_OF_A_PROBLEM.get(path.suffix.lower())
    return bool(sign and path.is_file() and re.search(sign, read_text(path), re.IGNORECASE))


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
