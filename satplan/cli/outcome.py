"""How a command ends: what it prints, and its exit code."""

import sys
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import TypeVar

import typer

from satplan.render.text import printable
from satplan.results import Status

_Answer = TypeVar("_Answer")


class Exit(IntEnum):
    YES = 0
    BAD_INPUT = 2
    NO = 10
    UNKNOWN = 20
    BUG = 70
    INTERRUPTED = 130
    PIPE_CLOSED = 141


_EXITS: dict[object, Exit] = {
    False: Exit.NO,
    "rejected": Exit.NO,
    Status.NO_PLAN: Exit.NO,
    Status.UNSOLVABLE: Exit.NO,
    Status.UNKNOWN: Exit.UNKNOWN,
    Status.ERROR: Exit.BAD_INPUT,
}


def exit_code(result: object) -> Exit:
    """The exit code that a result's `valid`, `verdict` or `status` calls for. None is a limit."""
    if result is None:
        return Exit.UNKNOWN
    findings = (getattr(result, key, None) for key in ("valid", "verdict", "status"))
    return next((_EXITS[finding] for finding in findings if finding in _EXITS), Exit.YES)


def answer(result: _Answer, describe: Callable[[_Answer], Iterable[str]], as_json: bool) -> Exit:
    """Print a result, as JSON or as the lines that `describe` gives, and return its exit code."""
    if as_json:
        _print_json(result)
    else:
        show(describe(result))
    return exit_code(result)


def show(lines: Iterable[str]) -> None:
    """Print lines as plain text, whatever names they hold. The first is the answer, in bold."""
    headline, *rest = [*map(printable, lines)] or [""]
    emit("\n".join([typer.style(headline, bold=True), *rest]))


def emit(text: str) -> None:
    """Print text as it is. Styles are dropped unless a terminal reads them."""
    typer.echo(text)


def complain(message: str, as_json: bool, advice: str = "") -> None:
    """Report an error on standard error, and with `--json` on standard output too."""
    lines = f"satplan: {message}\n{advice}".rstrip().split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    if as_json:
        _print_json({"status": Status.ERROR, "message": message})


def _print_json(result: object) -> None:
    from satplan.render.json import to_json

    emit(to_json(result))
