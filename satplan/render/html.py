"""Fills the HTML templates. They escape every value, and load nothing from the network."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from satplan.render.text import number, plural
from satplan.runtime.files import write_atomically
from satplan.runtime.outputs import guard


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def write_page(path: str | Path, template: str, **values: Any) -> None:
    guard([(path, "page")])
    with write_atomically(path) as file:
        file.write(fill(template, **values).encode(errors="replace"))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: None if value is None else number(value)
    environment.filters["plural"] = plural
    return environment
