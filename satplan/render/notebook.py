"""Shows results in Jupyter and IPython as the command line words them."""

import sys
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, cast


def register() -> None:
    """Teach the running shell, if there is one."""
    get_ipython: Callable[[], Any] = getattr(sys.modules["IPython"], "get_ipython", lambda: None)
    if (shell := get_ipython()) is None:
        return
    from satplan.commands import command_names, public_function
    from satplan.results.batch import BatchSummary

    # Where two commands return one type, the later in the alphabet words it.
    describers = {
        public_function(name).__annotations__["return"]: f"satplan.render.{name}:describe"
        for name in command_names()
    } | {BatchSummary: "satplan.render.batch:describe_batch"}
    for shape in filter(is_dataclass, describers):
        for mime_type, display in ("text/html", _as_html), ("text/plain", _as_text):
            formatter = shell.display_formatter.formatters[mime_type]
            formatter.for_type(shape, partial(display, describers[shape]))


def _lines(describer: str, result: object) -> list[str]:
    from satplan.render.text import printable

    return [printable(line) for line in resolve_name(describer)(result)]


def _as_html(describer: str, result: object) -> str:
    from satplan.render.pages import fill
    from satplan.render.schedule import bars
    from satplan.render.solve import prices
    from satplan.results import Result

    drawn = bars(getattr(result, "schedule", None) or [])
    rest = replace(cast("Any", result), schedule=[]) if drawn else result
    critical = {event.step for event in getattr(result, "critical_path", ())}
    priced = prices(result) if drawn and isinstance(result, Result) else []
    lines = _lines(describer, rest)
    return fill("notebook.html", lines=lines, bars=drawn, critical=critical, prices=priced)


def _as_text(describer: str, result: object, printer: Any, _is_cycle: bool) -> None:
    printer.text("\n".join(_lines(describer, result)))
