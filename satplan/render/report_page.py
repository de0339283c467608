"""The page of one batch run, or of runs side by side."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import geometric_mean

from satplan.render.pages import write_page
from satplan.results import Status
from satplan.results.batch import BatchSummary, Row
from satplan.runtime.files import guard

SHORTEST_TIME = 0.001
"""Shorter times count as this, since the plot and the ratio take logarithms."""


class _Comparison(list[Row | None]):
    """A problem's row in each run; None where a run lacks it."""

    @property
    def first(self) -> Row:
        return next(row for row in self if row is not None)

    @property
    def questions(self) -> str:
        """What was asked, as options; for each run if they differ."""
        asked = [row.question for row in self if row is not None]
        return asked[0] if len(set(asked)) == 1 else " / ".join(q or "defaults" for q in asked)

    @property
    def speed_up(self) -> float | None:
        """How many times as fast the second run was, if both answered."""
        match [_seconds(row) for row in self if row is not None and row.is_answered]:
            case [before, after]:
                return before / after
        return None

    @property
    def differs(self) -> bool:
        return len({row and (row.status, row.cost) for row in self}) > 1


def write_batch_page(rows: Iterable[Row], path: str | Path, group_by: str | None = None) -> None:
    """Write the page of one run: its totals, a cactus plot and a sortable table."""
    write_comparison_page({"this run": rows}, path)


def write_comparison_page(runs: Mapping[str, Iterable[Row]], path: str | Path) -> None:
    """The same page for named runs, with a line of the table for each problem."""
    listed = {name: list(rows) for name, rows in runs.items()}
    guard([(path, "page")], {file for rows in listed.values() for r in rows for file in r.files})
    lines = _match(list(listed.values()))
    speed_ups = [ratio for line in lines if (ratio := line.speed_up)]
    times = {name: sorted(_seconds(r) for r in listed[name] if r.is_answered) for name in listed}
    write_page(
        path,
        "batch.html",
        summaries={name: BatchSummary.of(rows) for name, rows in listed.items()},
        times=times,
        statuses=list(Status),
        lines=lines,
        domain_files=Counter(p for p, _ in {(x.first.problem, x.first.domain_file) for x in lines}),
        shared=len(speed_ups),
        speed_up=geometric_mean(speed_ups) if speed_ups else None,
        cactus=_cactus(list(times.values())),
    )


def _seconds(row: Row) -> float:
    return max(row.seconds, SHORTEST_TIME)


def _match(runs: list[list[Row]]) -> list[_Comparison]:
    """Pair rows by problem, so that runs with other options compare too.

    The question tells apart only those rows whose problem occurs more than once in a run.
    """
    counts = [Counter(row.problem for row in rows) for rows in runs]
    repeated = {problem for run in counts for problem in run if run[problem] > 1}
    lines: dict[tuple[tuple[str, ...], int], _Comparison] = {}
    for column, rows in enumerate(runs):
        seen: Counter[tuple[str, ...]] = Counter()
        for row in rows:
            details = (row.question, row.graded_plan or "", row.domain_file or "")
            key = (row.problem, *(details if row.problem in repeated else ()))
            seen[key] += 1
            lines.setdefault((key, seen[key]), _Comparison([None] * len(runs)))[column] = row
    return [lines[key] for key in sorted(lines)]


def _cactus(runs: list[list[float]]) -> dict[str, object] | None:
    """Problems answered against time, on a log scale. Positions are fractions of the axes."""
    if not (times := [time for run in runs for time in run]):
        return None
    low, high = math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 1
    most = max(map(len, runs))
    stride = math.ceil(most / 6)
    top = stride * math.ceil(most / stride)

    def across(time: float) -> float:
        return (math.log10(time) - low) / (high - low)

    return {
        "curves": [[(across(time), n / top) for n, time in enumerate(run, 1)] for run in runs],
        "x_ticks": {f"{10**power:g}": across(10**power) for power in range(low, high + 1)},
        "y_ticks": {count: count / top for count in range(0, top + 1, stride)},
    }
