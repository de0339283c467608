"""Callbacks for path parameters. They refuse a bad output path before any work starts."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import typer

from satplan.errors import InputError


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
        folder = Path(os.path.realpath(path)).parent
        if path.is_dir():
            cause = "it is a folder"
        elif any(_same(path, other) for other in [*inputs, *_implied_domain(path, inputs)]):
            cause = "it is an input of this command"
        elif not folder.is_dir():
            cause = "its folder does not exist"
        elif not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
            cause = "permission denied"
        else:
            return
    except OSError as error:
        cause = str(error.strerror)
    raise InputError(f"cannot write the file: {cause}", str(path))


def _implied_domain(output: Path, inputs: list[Path]) -> list[Path]:
    """The domain that a lone PDDL problem would bring in, if the output could be that file."""
    if output.suffix == ".pddl" and len(inputs) == 1:
        from satplan.frontends.pddl.files import domain_beside

        with suppress(InputError):
            return [domain_beside(inputs[0])]
    return []


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
