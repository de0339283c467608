"""A batch's summary for the terminal, and the columns that the page shares with it."""

from collections.abc import Callable, Sequence
from typing import Any

from satplan.render.text import printable
from satplan.results import Status
from satplan.results.batch import BatchSummary, Row, Totals
from satplan.results.comparison import Comparison
from satplan.results.words import number, plural

_Columns = dict[str, object]

COMMONEST = 3
"""How many kinds of mistake are named for a group, and how many values for a setting."""


def describe_batch(summary: BatchSummary) -> list[str]:
    total = summary.total
    lines = [f"{plural(total.problems, 'problem')}: {describe_totals(total) or 'no rows'}."]
    if summary.resumed:
        lines.append(f"An earlier run had written {summary.resumed} of the rows.")
    if summary.other_rows:
        lines.append(f"The file also holds {plural(summary.other_rows, 'row')} of other runs.")
    parts = [*summary.parts.items(), *[("total", total)] * (len(summary.parts) > 1)]
    for columns in (grade_columns, answer_columns):
        if shown := shown_columns(columns, [total]):
            cells = ([name, *map(columns(totals).get, shown)] for name, totals in parts)
            cells = (line for line in cells if line[1])  # a group may have no plans
            is_second = columns is answer_columns and total.graded > 0
            lines += ["", *["satplan's own answers:"] * is_second]
            lines += _table([[summary.group_by or "domain", *shown], *cells])
    mistakes = [f"{name}: {commonest(totals)}" for name, totals in parts if totals.mistakes]
    lines += _listing("Commonest mistakes:", mistakes, 0)
    missed = f"Missed expectations ({total.missed} of {total.expected}):"
    lines += _listing(missed, [*map(_describe_miss, summary.first_missed)], total.missed)
    return lines + _listing("Errors:", [*map(_describe_error, summary.first_errors)], total.errors)


def describe_comparison(comparison: Comparison) -> list[str]:
    lines = []
    for name, summary in comparison.summaries.items():
        headline, *rest = describe_batch(summary)
        lines += [f"{name}: {headline}", *rest, ""]
    differences = [
        [name, *(values(settings[name]) for settings in comparison.settings.values())]
        for name in comparison.differences
    ]
    if differences:
        return [*lines, "Settings that differ:", *_table([["", *comparison.rows], *differences])]
    return [*lines, "No recorded setting differs."] if len(comparison.rows) > 1 else lines[:-1]


def values(found: Sequence[str]) -> str:
    """Those that a setting takes in a run."""
    more = [f"and {len(found) - COMMONEST} more"] * (len(found) > COMMONEST)
    return "; ".join([*found[:COMMONEST], *more]) or "not recorded"


def describe_totals(totals: Totals) -> str:
    parts = [f"{totals.statuses[s]} {s.replace('_', ' ')}" for s in Status if totals.statuses[s]]
    if totals.graded:
        parts.append(f"{totals.valid} of {plural(totals.graded, 'graded plan')} valid")
        parts += [f"{count} {grade}" for grade, count in _failures(totals).items() if count]
    if totals.expected:
        met = f"{plural(totals.expected, 'expectation')} met"
        parts.append(f"{plural(totals.missed, 'expectation')} missed" if totals.missed else met)
    return ", ".join(parts)


def commonest(totals: Totals, most: int | None = COMMONEST) -> str:
    ranked = sorted(totals.mistakes.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{mistake.words} ({count})" for mistake, count in ranked[:most])


def _failures(totals: Totals) -> dict[str, int]:
    counts = {"invalid": totals.invalid, "unreadable": totals.unreadable, "blank": totals.blank}
    return counts | {"not graded": totals.graded - totals.valid - sum(counts.values())}


def grade_columns(totals: Totals) -> _Columns:
    optimal = "-" if totals.graded_optimal is None else totals.graded_optimal
    counts = {"graded": totals.graded, "valid": totals.valid, "optimal": optimal}
    return {**counts, "optimum unknown": totals.optimum_unknown, **_failures(totals)}


def answer_columns(totals: Totals) -> _Columns:
    statuses = {status.replace("_", " "): totals.statuses[status] for status in Status}
    rest = {"missed": totals.missed, "seconds": f"{totals.seconds:.2f}"}
    return {"problems": totals.problems, **statuses, **rest}


def shown_columns(columns: Callable[[Totals], _Columns], totals: Sequence[Totals]) -> list[str]:
    """None for a table that has nothing to say. A count of zero stays only for a grade."""
    filled = {name for each in totals for name, x in columns(each).items() if x not in (0, "-")}
    if "graded" in filled:
        filled |= {"valid", "invalid", "unreadable", "blank", "optimal"}
        if all(each.graded_optimal is None for each in totals):
            filled -= {"optimal", "optimum unknown"}
    is_plain = filled <= {"problems", "optimal", "error", "seconds"}  # the headline says it all
    is_empty = is_plain and all(each.graded == each.problems for each in totals)
    return [] if is_empty else [name for name in columns(Totals()) if name in filled]


def _table(cells: list[list[Any]]) -> list[str]:
    rows = [[printable(str(cell)) for cell in row] for row in cells]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in rows
    ]


def _describe_miss(row: Row) -> str:
    found = row.status if row.cost is None else f"cost {number(row.cost)} ({row.status})"
    return f"{f'{row.problem} {row.question}'.rstrip()}: expected {row.expected}, got {found}"


def _describe_error(row: Row) -> str:
    is_problem = row.status is Status.ERROR
    path, message = (row.problem, row.message) if is_problem else (row.graded_plan, row.reason)
    cause = str(message).partition("\n")[0]
    return cause if cause.startswith(f"{path}:") else f"{path}: {cause}"


def _listing(heading: str, first: list[str], count: int) -> list[str]:
    more = [f"and {count - len(first)} more"] * (count > len(first))
    return ["", heading, *(f"  {line}" for line in first + more)] if first else []
