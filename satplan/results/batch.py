"""The answers of `batch`: a row for each problem, and their totals."""

import os
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Literal, Self
from unicodedata import normalize

from satplan.errors import InputError
from satplan.options import Limits, Settings, declared
from satplan.results import Statistics, Status
from satplan.results.mistakes import Mistake

UNREAD_FILE = "cannot read the file"

LISTED = 20
"""How many errors and missed expectations a summary names. The rows have them all."""

SETTINGS = {name: each for name, each in declared(Settings).items() if each.option.shapes_answer}
RECORDED = ("question", *SETTINGS, *declared(Limits), "phrases", "grade_only", "satplan_version")
"""All that shapes a row besides its files."""
GROUPINGS = ("problem", "domain", *RECORDED)
"""What rows can be grouped by, besides their labels."""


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
    mistake: Mistake | None = None
    says_no_plan: bool = False
    """Whether the graded answer is that no plan exists."""
    choice: str | None = None
    """If the reply has several lists that differ: which was graded, and by what rule."""
    phrases: str | None = None
    """The path of the phrases by which the reply was read."""
    grade_only: bool = False
    """No optimum was searched for, so `unknown` tells of no limit."""
    satplan_version: str | None = None
    settings: dict[str, bool | int | float | str | None] = field(default_factory=dict)
    """Each option that shapes an answer, but for the question and the limits."""
    digests: dict[str, str] = field(default_factory=dict)
    """Of the texts that were read: `problem`, `domain`, `plan` and `phrases`."""
    ordinal: int = 0
    """Tells apart the rows of one run that have the same `topic`."""
    initial_state: list[str] | None = None
    final_state: list[str] | None = None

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
            return self.message is None and not self.grade_only
        return self.status in (Status.OPTIMAL, Status.NO_PLAN, Status.UNSOLVABLE)

    @property
    def is_optimal(self) -> bool | None:
        """Whether no answer is better than the graded one. None if no optimum is known."""
        if self.graded_plan is None or self.grade_only:
            return None
        if self.valid:
            return self.says_no_plan or (None if self.gap is None else self.gap == 0)
        return False if self.is_answered and self.status is not Status.FEASIBLE else None

    @property
    def topic(self) -> tuple[str, str]:
        """What the row is about, and its domain's file. A rerun replaces rows on its topics."""
        about = self.subject, self.question, sorted(self.labels.items()), self.graded_plan is None
        # Seen from the problem, since a row's paths start from wherever its run did.
        return ascii(about), ascii(self.domain_file and relative(self.domain_file, self.problem))

    @property
    def search(self) -> tuple[str, str, float]:
        """The same for the replies that shared one search, whose time counts once."""
        return self.problem, self.question, self.seconds

    @property
    def findings(self) -> int:
        """A bit for each thing that the row settles."""
        findings = (
            self.status is not Status.ERROR,
            self.status is not Status.ERROR and not self.grade_only,
            self.is_answered or self.plan is not None,
            self.is_answered,
            self.unique is not None,
            self.graded_plan is not None and not self.lacks_grade,
        )
        return sum(found << bit for bit, found in enumerate(findings))

    def group(self, column: str) -> str:
        """The row's label of that name, or else its value among the `GROUPINGS`."""
        if column in self.labels or column not in GROUPINGS:
            return normalize("NFC", self.labels.get(column, ""))
        return getattr(self, column) if column not in RECORDED else self.setting(column) or ""

    def setting(self, name: str) -> str | None:
        """One of the `RECORDED` in words; None if the row is from before that was recorded."""
        if self.satplan_version is None and (name in SETTINGS or name == "satplan_version"):
            return None
        option = SETTINGS.get(name)
        value = self.settings.get(name, option.default) if option else getattr(self, name)
        if value in (None, ""):
            return "default" if name == "question" else "none"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:g}" if isinstance(value, float) else str(value)

    @property
    def files(self) -> list[str]:
        """The paths that the row names. That of a reply is its manifest's."""
        plan = re.sub(r":\d+$", "", self.graded_plan or "")
        return [*filter(None, (self.problem, self.domain_file, plan, self.phrases, self.plan_file))]


def relative(path: str, start: str) -> str:
    with suppress(ValueError):  # on another drive
        path = os.path.relpath(path, start)
    return path.replace(os.sep, "/")


def grouping(name: str, labels: Collection[str]) -> str:
    """The column that `--group-by` names. Case and punctuation do not matter, as in a manifest."""
    columns = [*sorted(labels, key=name.__ne__), *GROUPINGS]
    for column in columns:
        if plain(column) == plain(name.removeprefix("label:")):
            return column
    raise InputError(f"there is no column {name!r} to group by; there are {', '.join(columns)}")


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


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
    graded_optimal: int | None = None
    """None if no optimum is known."""
    optimum_unknown: int = 0
    """Valid plans that may be optimal or not."""
    mistakes: Counter[Mistake] = field(default_factory=Counter)
    seconds: float = 0.0

    def add(self, row: Row) -> None:
        self.problems += 1
        if not row.grade_only or row.status is Status.ERROR:
            self.statuses[row.status] += 1
        self.errors += row.has_error
        self.expected += row.expectation is not None
        self.missed += row.expectation == "missed"
        self.graded += row.graded_plan is not None
        if row.grade is not None:
            vars(self)[row.grade] += 1
        if (is_optimal := row.is_optimal) is not None:
            self.graded_optimal = (self.graded_optimal or 0) + is_optimal
        self.optimum_unknown += row.grade == "valid" and is_optimal is None
        if row.mistake is not None:
            self.mistakes[row.mistake] += 1
        if row.graded_plan is None or row.search not in self._recent_searches:
            self._recent_searches.append(row.search)
            self.seconds += row.seconds

    @cached_property
    def _recent_searches(self) -> deque[tuple[str, str, float]]:
        """The rows that share a search are written close together."""
        return deque(maxlen=256)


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
    group_by: str | None = None
    groups: dict[str, Totals] = field(default_factory=dict)
    """For each value of that column."""

    @classmethod
    def of(cls, rows: Iterable[Row], group_by: str | None = None) -> Self:
        summary = cls(group_by=group_by)
        for row in rows:
            summary.add(row)
        return summary

    @property
    def parts(self) -> dict[str, Totals]:
        """The groups that people are shown, in order and each with a name."""
        parts = self.domains if self.group_by is None else self.groups
        return {name or "(none)": parts[name] for name in sorted(parts, key=natural_order)}

    def add(self, row: Row) -> None:
        self.total.add(row)
        _totals(self.domains, row.domain).add(row)
        if self.group_by is not None:
            _totals(self.groups, row.group(self.group_by)).add(row)
        if row.expectation == "missed" and len(self.first_missed) < LISTED:
            self.first_missed.append(row)
        if row.has_error and len(self.first_errors) < LISTED:
            self.first_errors.append(row)


def _totals(parts: dict[str, Totals], name: str) -> Totals:
    return parts.get(name) or parts.setdefault(name, Totals())


def natural_order(name: str) -> str:
    """A key that sorts p2 before p10."""
    return re.sub(r"(?<![.\d])\d+", lambda digits: digits[0].zfill(12), name)
