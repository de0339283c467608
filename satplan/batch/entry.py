"""What a batch is asked to do for one row."""

import os
import re
import shlex
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from satplan.options import (
    Declared,
    Limits,
    Query,
    Settings,
    declared,
)
from satplan.results import Status, words


class Reply(NamedTuple):
    """A plan that stands in the manifest itself."""

    manifest: str
    line: int
    text: str
    is_blank: bool
    """Unlike the empty list of actions, whose text is empty too."""

    def __str__(self) -> str:
        return f"{self.manifest}:{self.line}"


@dataclass(frozen=True)
class Entry:
    problem: str
    domain_file: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords of `solve`, with checked values."""
    expected: Decimal | Status | None = None
    plan: str | Reply | None = None
    """The plan to grade, or its path."""
    labels: dict[str, str] = field(default_factory=dict)
    is_listed: bool = False
    """From a manifest, where even a repeated row gets a row of results."""
    phrases: str | None = None
    """The path of the phrases by which the plan is read."""

    @property
    def sources(self) -> list[str]:
        return [self.problem] if self.domain_file is None else [self.domain_file, self.problem]

    @cached_property
    def question(self) -> str:
        """The query as it would be typed."""
        return " ".join(
            each.flag if item is True else f"{each.flag} {_spelled(item)}"
            for each, value in self._chosen(Query)
            for item in (value if isinstance(value, tuple) else [value])
        )

    @property
    def query(self) -> Query:
        return _query(self.question, *self.options.items())

    @cached_property
    def settings(self) -> list[str]:
        """All the options that shape the answer, but for the limits."""
        chosen = self._chosen(Settings)
        return [self.question, *(o.name if x is True else f"{o.name}={x}" for o, x in chosen)]

    @property
    def limits(self) -> dict[str, float | None]:
        return {name: self.options.get(name) for name in declared(Limits)}

    @property
    def stem(self) -> str:
        """The problem's folder and name, safe as part of a file name on any system."""
        path = Path(os.path.abspath(self.problem))  # noqa: PTH100
        return re.sub("[^A-Za-z0-9]", "-", f"{path.parent.name[-40:]}-{path.stem[:60]}").strip("-")

    def _chosen(self, group: type) -> list[tuple[Declared, Any]]:
        """Defaults are left out, so that an option added later does not void stored rows."""
        return [
            (each, self.options[name])
            for name, each in declared(group).items()
            if each.option.shapes_answer and self.options.get(name, each.default) != each.default
        ]


@lru_cache(maxsize=16)
def _query(_question: str, *options: tuple[str, Any]) -> Query:
    """The question is in the key to keep apart equal numbers, such as 4.5 and 4.50."""
    return Query.of(dict(options))


def _spelled(value: object) -> str:
    return words.number(value) if isinstance(value, int | Decimal) else shlex.quote(str(value))
