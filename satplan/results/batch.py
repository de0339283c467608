"""The answers of `batch`: a row for each problem, and their totals."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, Self

from satplan.results import Statistics, Status

UNREAD_FILE = "cannot read the file"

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
    """A digest of the problem's path, and the graded plan's path or else its manifest and text."""
    fingerprint: str = ""
    """A digest of the paths, the texts that were solved and graded, and the options but limits."""
    grade: Literal["valid", "invalid", "unreadable", "blank"] | None = None
    """None without a plan to grade, or if an error or a limit came first."""
    domain_file: str | None = None
    unique: bool | None = None
    strategy: str | None = None
    checked_by: str | None = None
    statistics: Statistics | None = None
    """None in a row that the first release wrote."""
    makespan: Decimal | None = None
    graded_makespan: Decimal | None = None
    unordered: bool = False
    """Whether `unique` leaves out reorderings."""

    def __post_init__(self) -> None:
        if self.graded_plan is not None and self.grade is None:
            is_unread = (self.reason or "").startswith(f"{self.graded_plan}:")
            grades = {True: "valid", False: "invalid", None: "unreadable" if is_unread else None}
            object.__setattr__(self, "grade", grades[self.valid])

    @property
    def lacks_grade(self) -> bool:
        """Through no fault of the plan's author."""
        is_unread = (self.reason or "").startswith(f"{self.graded_plan}: {UNREAD_FILE}")
        return self.graded_plan is not None and (self.grade is None or is_unread)

    @property
    def has_error(self) -> bool:
        return self.status is Status.ERROR or self.lacks_grade

    @property
    def is_answered(self) -> bool:
        """Whether the question was settled. A plan is enough only if no limit cut the run short."""
        if self.status is Status.FEASIBLE:
            return self.message is None
        return self.status in (Status.OPTIMAL, Status.NO_PLAN, Status.UNSOLVABLE)

    @property
    def files(self) -> list[str]:
        """The paths that the row names. That of a reply is its manifest's."""
        plan = re.sub(r":\d+$", "", self.graded_plan or "")
        return [*filter(None, (self.problem, self.domain_file, plan, self.plan_file))]


@dataclass
class Totals:
    problems: int = 0
    statuses: Counter[Status] = field(default_factory=Counter)
    errors: int = 0
    expected: int = 0
    missed: int = 0
    graded: int = 0
    valid: int = 0
    invalid: int = 0
    unreadable: int = 0
    blank: int = 0
    graded_optimal: int = 0
    seconds: float = 0.0

    def add(self, row: Row) -> None:
        self.problems += 1
        self.statuses[row.status] += 1
        self.errors += row.has_error
        self.expected += row.expectation is not None
        self.missed += row.expectation == "missed"
        self.graded += row.graded_plan is not None
        if row.grade is not None:
            vars(self)[row.grade] += 1
        self.graded_optimal += row.gap == 0
        self.seconds += row.seconds


@dataclass
class BatchSummary:
    total: Totals = field(default_factory=Totals)
    domains: dict[str, Totals] = field(default_factory=dict)
    resumed: int = 0
    """How many of the rows an earlier run had written."""
    other_rows: int = 0
    """How many more rows the results file holds, from other runs. No total counts them."""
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
        self.domains.setdefault(row.domain, Totals()).add(row)
        if row.expectation == "missed" and len(self.first_missed) < LISTED:
            self.first_missed.append(row)
        if row.has_error and len(self.first_errors) < LISTED:
            self.first_errors.append(row)
