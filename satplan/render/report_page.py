"""The page of one batch run, or of runs side by side."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import geometric_mean

from satplan.render import batch as summaries
from satplan.render.pages import write_page
from satplan.render.report_table import ProblemTable, seconds_of, speed_up
from satplan.results.batch import Row, natural_order
from satplan.results.comparison import Comparison
from satplan.runtime.files import guard

PAGE_SIZE = 200
"""Lines of the table that are shown at first. Laying out thousands takes a browser seconds."""


def write_batch_page(rows: Iterable[Row], path: str | Path, group_by: str | None = None) -> None:
    """Write the page of one run: its totals, a cactus plot and a sortable table."""
    write_comparison_page({"this run": rows}, path, group_by)


def write_comparison_page(
    runs: Mapping[str, Iterable[Row]], path: str | Path, group_by: str | None = None
) -> None:
    """The same page for any number of named runs, with a line of the table for each problem.

    The totals are by domain, or by the label or setting `group_by`.
    """
    comparison = Comparison(runs, group_by)
    listed = comparison.rows.values()
    guard([(path, "page")], {file for rows in listed for row in rows for file in row.files})
    table = ProblemTable(comparison)
    times = [
        sorted({r.search: seconds_of(r) for r in rows if _is_timed(r)}.values()) for rows in listed
    ]
    parts = [summary.parts for summary in comparison.summaries.values()]
    groups = sorted({name for run in parts for name in run}, key=natural_order)
    write_page(
        path,
        "batch.html",
        comparison=comparison,
        words=summaries,
        parts=parts,
        groups={name: place for place, name in enumerate(groups)},
        table=table,
        page_size=PAGE_SIZE,
        answered=[sum(row.is_answered for row in rows) for rows in listed],
        speed_ups=[_mean_speed_up(table.lines, run) for run in range(len(listed))],
        cactus=_cactus(times),
    )


def _is_timed(row: Row) -> bool:
    return row.is_answered and not row.grade_only


def _mean_speed_up(lines: list[list[Row | None]], run: int) -> tuple[int, float] | None:
    """Over the first run: on how many problems, and by what factor."""
    ratios = {row.search: x for line in lines if (row := line[run]) and (x := speed_up(line, run))}
    return (len(ratios), geometric_mean(ratios.values())) if ratios else None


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
