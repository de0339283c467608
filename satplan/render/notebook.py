"""Shows results in Jupyter and IPython as the command line words them."""

import sys
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

_DESCRIBERS = {
    "solution:Result": "describe_result",
    "count:Count": "describe_count",
    "usage:ActionUsage": "describe_usage",
    "explanation:Explanation": "describe_explanation",
    "validation:Validation": "describe_validation",
    "verdict:Verdict": "describe_verdict",
    "batch:BatchSummary": "describe_batch",
}
"""A type in results/, and its function in the file of the same name in render/."""


def register() -> None:
    """Teach the running shell, if there is one. Types are given by name, so none is imported."""
    get_ipython: Callable[[], Any] = getattr(sys.modules["IPython"], "get_ipython", lambda: None)
    if (shell := get_ipython()) is None:
        return
    formatters = shell.display_formatter.formatters
    for place, function in _DESCRIBERS.items():
        module, name = place.split(":")
        describer = f"satplan.render.{module}:{function}"
        for mime_type, display in ("text/html", _as_html), ("text/plain", _as_text):
            formatters[mime_type].for_type_by_name(
                {"solution": "satplan.results", "validation": "satplan.model.plans"}.get(
                    module, f"satplan.results.{module}"
                ),
                name,
                partial(display, describer),
            )


def _lines(describer: str, result: object) -> list[str]:
    from satplan.render.text import printable

    return [printable(line) for line in resolve_name(describer)(result)]


def _as_html(describer: str, result: object) -> str:
    from satplan.render.html import fill

    return fill("notebook.html", lines=_lines(describer, result))


def _as_text(describer: str, result: object, printer: Any, _is_cycle: bool) -> None:
    printer.text("\n".join(_lines(describer, result)))
