"""A batch's summary for the terminal."""

from collections.abc import Iterator

from satplan.render.text import number, plural, printable
from satplan.results import Status
from satplan.results.batch import BatchSummary, Row, Tally


def describe_batch(summary: BatchSummary) -> list[str]:
    total = summary.total
    headline = f"{plural(total.problems, 'problem')}: {describe_tally(total)}."
    lines = [headline]
    if summary.resumed:
        lines.append(f"An earlier run had written {summary.resumed} of the rows.")
    lines += ["", *_table(summary)]
    if total.missed:
        lines += ["", f"Missed expectations ({total.missed} of {total.expected}):"]
        lines += [f"  {_describe_miss(row)}" for row in summary.first_missed]
        lines += _more(total.missed - len(summary.first_missed))
    if summary.first_errors:
        lines += ["", "Errors:"]
        lines += [f"  {_describe_error(row)}" for row in summary.first_errors]
        lines += _more(total.errors - len(summary.first_errors))
    return lines


def describe_tally(tally: Tally) -> str:
    parts = [f"{tally.statuses[s]} {s.replace('_', ' ')}" for s in Status if tally.statuses[s]]
    if tally.graded:
        parts.append(f"{tally.valid} of {plural(tally.graded, 'graded plan')} valid")
    if tally.expected:
        met = f"{plural(tally.expected, 'expectation')} met"
        parts.append(f"{plural(tally.missed, 'expectation')} missed" if tally.missed else met)
    return ", ".join(parts)


def _columns(tally: Tally) -> Iterator[tuple[str, int]]:
    yield "problems", tally.problems
    yield from ((status.replace("_", " "), tally.statuses[status]) for status in Status)
    yield "missed", tally.missed
    yield "graded", tally.graded
    yield "valid", tally.valid
    yield "at optimum", tally.graded_optimal


def _table(summary: BatchSummary) -> list[str]:
    """A line for each domain. Columns that would hold only zeros are left out."""
    shown = [name for name, count in _columns(summary.total) if count]
    tallies = [(printable(name) or "?", summary.domains[name]) for name in sorted(summary.domains)]
    rows = [["domain", *shown, "seconds"]]
    for name, tally in [*tallies, ("total", summary.total)] if len(tallies) > 1 else tallies:
        counts = dict(_columns(tally))
        rows.append([name, *(str(counts[column]) for column in shown), f"{tally.seconds:.2f}"])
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


def _more(count: int) -> list[str]:
    return [f"  and {count} more"] if count else []
