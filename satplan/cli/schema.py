"""`satplan schema`."""

from enum import StrEnum
from typing import Annotated

import typer

from satplan.cli.outcome import Exit, emit
from satplan.render.schema import SHAPES, json_schema

Subject = StrEnum("Subject", list(SHAPES))  # type: ignore[misc]


def schema(
    name: Annotated[Subject, typer.Argument(help="A kind of model file, or a command.")],
) -> Exit:
    """Print the JSON Schema of a model file or of a result."""
    import json

    emit(json.dumps(json_schema(name), indent=2))
    return Exit.YES
