"""A batch's summary for the terminal."""

from satplan.render.text import printable
from satplan.results import Status
from satplan.results.batch import BatchSummary, Row, Totals
from satplan.results.words import number, plural


def describe_batch(summary: BatchSummary) -> list[str]:
    total = summary.total
    lines = [f"{plural(total.problems, 'problem')}: {describe_totals(total)}."]
    if summary.resumed:
        lines.append(f"An earlier run had written {summary.resumed} of the rows.")
    if summary.other_rows:
        lines.append(f"The file also holds {plural(summary.other_rows, 'row')} of other runs.")
    lines += ["", *_table(summary)]
    missed = f"Missed expectations ({total.missed} of {total.expected}):"
    lines += _listing(missed, [*map(_describe_miss, summary.first_missed)], total.missed)
    return lines + _listing("Errors:", [*map(_describe_error, summary.first_errors)], total.errors)


def describe_totals(totals: Totals) -> str:
    parts = [f"{totals.statuses[s]} {s.replace('_', ' ')}" for s in Status if totals.statuses[s]]
    if totals.graded:
        parts.append(f"{totals.valid} of {plural(totals.graded, 'graded plan')} valid")
        parts += [f"{count} {grade}" for grade, count in _failures(totals).items() if count]
    if totals.expected:
        met = f"{plural(totals.expected, 'expectation')} met"
        parts.append(f"{plural(totals.missed, 'expectation')} missed" if totals.missed else met)
    return ", ".join(parts)


def _failures(totals: Totals) -> dict[str, int]:
    counts = {"invalid": totals.invalid, "unreadable": totals.unreadable, "blank": totals.blank}
    return counts | {"not graded": totals.graded - totals.valid - sum(counts.values())}


def _columns(totals: Totals) -> dict[str, int]:
    statuses = {status.replace("_", " "): totals.statuses[status] for status in Status}
    grades = {"graded": totals.graded, "valid": totals.valid, **_failures(totals)}
    answers = {"problems": totals.problems, **statuses, "missed": totals.missed}
    return answers | grades | {"at optimum": totals.graded_optimal}


def _table(summary: BatchSummary) -> list[str]:
    """A line for each domain. Columns that would hold only zeros are left out."""
    shown = [name for name, count in _columns(summary.total).items() if count]
    groups = [(printable(name) or "?", summary.domains[name]) for name in sorted(summary.domains)]
    rows = [["domain", *shown, "seconds"]]
    for name, totals in [*groups, ("total", summary.total)] if len(groups) > 1 else groups:
        counts = _columns(totals)
        rows.append([name, *(str(counts[column]) for column in shown), f"{totals.seconds:.2f}"])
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
