"""The answers of `batch`: a row for each problem, and their totals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Self

from satplan.results import Status

LISTED = 20
"""How many errors and missed expectations a summary names. The rows have them all."""


@dataclass(frozen=True, kw_only=True)
class Row:
    """A line of a results file, which also holds the other keys of a `Result`."""

    problem: str
    status: Status
    domain: str = ""
    """The name of the PDDL domain, or the kind of the model file."""
    plan: list[str] | None = None
    cost: Decimal | None = None
    length: int | None = None
    lower_bound: Decimal | None = None
    engine: str | None = None
    cross_check: str = "skipped"
    seconds: float = 0.0
    message: str | None = None
    question: str = ""
    """The bounds and the objective, spelled as options; empty for the default question."""
    expected: str | None = None
    """A cost or a status."""
    expectation: Literal["met", "missed"] | None = None
    graded_plan: str | None = None
    """The path of the plan that was graded, or where in the manifest it stands."""
    valid: bool | None = None
    failed_step: int | None = None
    reason: str | None = None
    """Why the graded plan is invalid, or could not be graded."""
    graded_cost: Decimal | None = None
    graded_length: int | None = None
    gap: Decimal | None = None
    """How far the graded plan is above the proved optimum."""
    plan_file: str | None = None
    certificate: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """The manifest's other columns."""
    time_limit: float | None = None
    memory_limit: float | None = None
    subject: str = ""
    """A digest of the paths of the problem and the graded plan."""
    fingerprint: str = ""
    """A digest of the subject, the files' content and the options, but not the limits."""

    @property
    def has_error(self) -> bool:
        """The problem could not be solved, or its plan could not be graded."""
        return self.status is Status.ERROR or (self.graded_plan is not None and self.valid is None)


@dataclass
class Tally:
    """The totals of some rows."""

    problems: int = 0
    statuses: Counter[Status] = field(default_factory=Counter)
    errors: int = 0
    expected: int = 0
    missed: int = 0
    graded: int = 0
    valid: int = 0
    graded_optimal: int = 0
    seconds: float = 0.0

    def add(self, row: Row) -> None:
        self.problems += 1
        self.statuses[row.status] += 1
        self.errors += row.has_error
        self.expected += row.expectation is not None
        self.missed += row.expectation == "missed"
        self.graded += row.graded_plan is not None
        self.valid += row.valid is True
        self.graded_optimal += row.gap == 0
        self.seconds += row.seconds


@dataclass
class BatchSummary:
    total: Tally = field(default_factory=Tally)
    domains: dict[str, Tally] = field(default_factory=dict)
    resumed: int = 0
    """How many of the rows an earlier run had written."""
    first_missed: list[Row] = field(default_factory=list)
    first_errors: list[Row] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        summary = cls()
        for row in rows:
            summary.add(row)
        return summary

    def add(self, row: Row) -> None:
        self.total.add(row)
        self.domains.setdefault(row.domain, Tally()).add(row)
        if row.expectation == "missed" and len(self.first_missed) < LISTED:
            self.first_missed.append(row)
        if row.has_error and len(self.first_errors) < LISTED:
            self.first_errors.append(row)
