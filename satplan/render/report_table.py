"""The report's table of problems: which columns it has, and what each cell says."""

from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from satplan.results import Status
from satplan.results.batch import SETTINGS, Row, natural_order
from satplan.results.comparison import Comparison
from satplan.results.pairing import paired
from satplan.results.words import number

SHORTEST_TIME = 0.001
"""Shorter times count as this, since the plot and the ratio take logarithms."""
LONGEST_LABEL = 120
"""A label may be a whole prompt."""

_Line = list[Row | None]


class Cell(NamedTuple):
    text: str = ""
    style: str = ""


class Column(NamedTuple):
    title: str
    run: int
    is_number: bool
    cells: list[Cell]


class ProblemTable:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._names = comparison, list(comparison.rows)
        self.lines = sorted(paired(list(comparison.rows.values())), key=self._order)
        files = {(row.problem, row.domain_file) for row in map(self.first, self.lines)}
        self._domain_files = Counter(problem for problem, _ in files)
        every = (column for run in range(len(self._names)) for column in self._columns(run))
        self.columns = [column for column in every if any(cell.text for cell in column.cells)]

    @staticmethod
    def first(line: _Line) -> Row:
        return next(filter(None, line))

    def _order(self, line: _Line) -> list[str]:
        row = self.first(line)
        return [*map(natural_order, (row.problem, row.question, row.graded_plan or ""))]

    def about(self, line: _Line) -> list[str]:
        """What tells the line from others for the same problem, in any of the runs."""
        parts = []
        for row in filter(None, line):
            has_several = self._domain_files[row.problem] > 1
            parts += [row.domain, row.domain_file if has_several else None, row.question]
            parts += [f"{name}: {_shortened(value)}" for name, value in row.labels.items()]
            parts.append(row.graded_plan)
        return [*dict.fromkeys(filter(None, parts))]

    def groups(self, line: _Line) -> list[str]:
        column = self._comparison.group_by or "domain"
        return sorted({row.group(column) or "(none)" for row in filter(None, line)})

    @staticmethod
    def differs(line: _Line) -> bool:
        return len({row and _outcome(row) for row in line}) > 1

    def notes(self, line: _Line) -> Iterator[tuple[int, list[Cell]]]:
        """For each run that has any."""
        domain = self.first(line).digests.get("domain")
        for run, row in enumerate(line):
            notes = [note for note in _notes(row) if note.text] if row else []
            if row and domain and row.digests.get("domain", domain) != domain:
                notes.append(Cell("its domain has another text"))
            if notes:
                yield run, notes

    @staticmethod
    def details(line: _Line) -> list[tuple[int, str]]:
        return [(run, text) for run, row in enumerate(line) if row and (text := _details(row))]

    def _columns(self, run: int) -> Iterator[Column]:
        """Beside other runs, only the outcome has room."""

        def column(title: str, cell: Callable[[Row], object], is_number: bool = True) -> Column:
            cells = [_cell(cell(row)) if (row := line[run]) else Cell() for line in self.lines]
            return Column(title, run, is_number, cells)

        absent = Cell("not run", "faint")
        outcomes = [_verdict(row) if (row := line[run]) else absent for line in self.lines]
        yield Column("result", run, False, outcomes)
        yield column("cost", lambda row: row.graded_cost if row.graded_plan else row.cost)
        yield column("gap", lambda row: row.gap)
        if len(self._names) == 1:
            yield column("makespan", lambda r: r.graded_makespan if r.graded_plan else r.makespan)
            yield column("length", lambda row: row.graded_length if row.graded_plan else row.length)
            yield column("optimum", lambda r: r.cost if r.graded_plan and _is_best(r) else None)
            yield column("lower bound", lambda row: None if _is_best(row) else row.lower_bound)
            yield column("settled by", lambda row: row.strategy or row.engine, False)
        for name, values in self._comparison.settings[self._names[run]].items():
            if len(values) > 1 and name in SETTINGS:
                yield column(name.replace("_", " "), partial(Row.setting, name=name), False)
        yield column("seconds", lambda row: None if row.grade_only else f"{row.seconds:.3f}")
        ratios = (speed_up(line, run) for line in self.lines)
        yield Column("speed-up", run, True, [Cell(f"{x:.2f}" if x else "") for x in ratios])


def seconds_of(row: Row) -> float:
    return max(row.seconds, SHORTEST_TIME)


def speed_up(line: _Line, run: int) -> float | None:
    """How many times as fast as the first run a later one was, if both answered."""
    rows = [row for row in (line[0], line[run]) if row and row.is_answered and not row.grade_only]
    return seconds_of(rows[0]) / seconds_of(rows[1]) if run and len(rows) == 2 else None


def _is_best(row: Row) -> bool:
    return row.status is Status.OPTIMAL


def _outcome(row: Row) -> object:
    return (row.grade, row.graded_cost) if row.graded_plan else (row.status, row.cost)


def _verdict(row: Row) -> Cell:
    """A graded row is about its plan, so how satplan's own search ended goes in the notes."""
    if row.graded_plan is not None:
        if row.lacks_grade:
            return Cell("not graded", "error")
        return Cell(f"{row.grade}{', optimal' * bool(row.is_optimal)}", str(row.grade))
    is_skipped = row.grade_only and row.status is not Status.ERROR
    return Cell("not solved", "faint") if is_skipped else Cell(row.status, row.status)


def _notes(row: Row) -> Iterator[Cell]:
    if row.expectation:
        yield Cell(f"expected {row.expected}: {row.expectation}", row.expectation)
    if row.mistake:
        yield Cell(row.mistake.words, "invalid")
    if row.reason != row.message:
        yield Cell(_first_line(row.reason), "error" * row.lacks_grade)
    if row.graded_plan and row.status in (Status.NO_PLAN, Status.UNSOLVABLE):
        yield Cell(
            f"satplan proves that there is no plan{', as the reply says' * row.says_no_plan}"
        )
    yield Cell(row.choice or "", "faint")
    yield Cell(_first_line(row.message), "error" * (row.status is Status.ERROR))


def _first_line(message: str | None) -> str:
    """The others quote the file."""
    return (message or "").partition("\n")[0]


def _details(row: Row) -> str:
    methods = {"strategy": row.strategy, "engine": row.engine, "checked by": row.checked_by}
    parts = [f"{name} {value}" for name, value in methods.items() if value]
    for name, count in vars(row.statistics).items() if row.statistics else ():
        parts += [f"{count:,.0f} {'MB' if name == 'peak_memory' else name}"] * bool(count)
    return ", ".join(parts)


def _cell(value: object) -> Cell:
    if isinstance(value, Decimal):
        return Cell(number(value))
    return Cell("" if value is None else str(value))


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_LABEL else f"{text[:LONGEST_LABEL]}…"
