"""Path arguments. A bad output path is refused before any work starts."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from satplan.errors import InputError

INPUT = click.Path(path_type=Path, readable=False)
"""A file or folder that the command reads. Its reader reports what is wrong with it."""
OUTPUT = click.Path(path_type=Path, readable=False)
"""A file that the command writes."""


class Command(click.Command):
    """A command whose `OUTPUT` paths are writable, and differ from each other and its `INPUT`s."""

    def invoke(self, ctx: click.Context) -> Any:
        inputs = list(self._paths(ctx, INPUT))
        outputs = list(self._paths(ctx, OUTPUT))
        for index, output in enumerate(outputs):
            check_output(output, inputs)
            if not _is_device(output) and any(_same(output, other) for other in outputs[:index]):
                raise InputError("two outputs would go to this one file", str(output))
        return super().invoke(ctx)

    def _paths(self, ctx: click.Context, kind: click.Path) -> Iterator[Path]:
        for parameter in self.params:
            if parameter.type is kind and (value := ctx.params[str(parameter.name)]):
                yield from value if isinstance(value, tuple) else [value]


def check_output(path: Path, inputs: list[Path]) -> None:
    """Raise `InputError` if `path` is one of the inputs, or cannot be written."""
    try:
        if _is_device(path):
            return
        folder = Path(os.path.realpath(path)).parent
        if path.is_dir():
            cause = "it is a folder"
        elif any(_same(path, other) for other in inputs):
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


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
