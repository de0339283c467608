"""The live line that shows a person at a terminal how far a run has come."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from satplan import tuning
from satplan.render.text import printable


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
        redirect_stderr=False,
    ) as live:
        while not done.wait(0.1):
            spinner.update(text=Text(f"{monotonic() - start:.1f} s  {printable(describe())}"))
            live.refresh()
