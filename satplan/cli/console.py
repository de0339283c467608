"""What a command prints while it runs and when it ends, and its exit code."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from time import monotonic
from typing import TypeVar

import typer

import satplan
from satplan import tuning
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
    "no_level": Exit.NO,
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
        typer.echo(satplan.to_json(result))
    else:
        show(describe(result))
    return exit_code(result)


def show(lines: Iterable[str]) -> None:
    """Print lines as plain text, whatever names they hold. The first is the answer, in bold."""
    headline, *rest = [*map(printable, lines)] or [""]
    typer.echo("\n".join([typer.style(headline, bold=True), *rest]))


def complain(message: str, as_json: bool, advice: str = "") -> None:
    """Report an error on standard error, and with `--json` on standard output too."""
    lines = f"satplan: {message}\n{advice}".rstrip().split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    if as_json:
        typer.echo(satplan.to_json({"status": Status.ERROR, "message": message}))


@contextmanager
def live_line(describe: Callable[[], str] = lambda: "working") -> Iterator[None]:
    """While the block runs, show a spinner, the time and `describe()` on a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()
    painter = threading.Thread(target=_paint, args=(describe, done), daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint(describe: Callable[[], str], done: threading.Event) -> None:
    start = monotonic()
    if done.wait(tuning.QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    with Live(
        spinner,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=True,  # so that the lines of --verbose go above it
    ) as live:
        while not done.wait(0.1):
            spinner.update(text=Text(f"{monotonic() - start:.1f} s  {printable(describe())}"))
            live.refresh()
