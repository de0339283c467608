"""What the web pages share. Their templates escape every value, and load nothing from outside."""

from pathlib import Path
from typing import Any

import jinja2

from satplan.render.schedule import brief
from satplan.results.words import number, plural
from satplan.runtime.files import write_atomically

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: "" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = lambda value: None if value is None else number(value)
_TEMPLATES.filters["plural"] = plural
_TEMPLATES.filters["brief"] = brief


def fill(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def write_page(path: str | Path, template: str, **values: Any) -> None:
    with write_atomically(path) as file:
        file.write(fill(template, **values).encode(errors="replace"))
