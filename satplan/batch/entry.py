"""One thing to do in a batch, which ends as one row."""

import os
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from satplan.results import Status


@dataclass(frozen=True)
class Entry:
    problem: str
    domain_file: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Keywords of `solve`."""
    expected: Decimal | Status | None = None
    graded_plan: str | None = None
    """The path of a plan to grade or, with `plan_text`, its place in the manifest."""
    plan_text: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    is_listed: bool = False
    """From a manifest, where even a repeated row gets a row of results."""

    @property
    def sources(self) -> list[str]:
        return [self.problem] if self.domain_file is None else [self.domain_file, self.problem]

    @property
    def plan_path(self) -> str | None:
        return self.graded_plan if self.plan_text is None else None

    @property
    def stem(self) -> str:
        """The problem's folder and name, safe as part of a file name on any system."""
        folder, name = os.path.split(os.path.abspath(self.problem))  # noqa: PTH100
        words = f"{folder.rpartition(os.sep)[2][-40:]}-{name.rsplit('.', 1)[0][:60]}"
        return "".join(c if c.isascii() and c.isalnum() else "-" for c in words).strip("-")
