"""Finished runs as a report shows them: the rows that count, their totals and their settings."""

from collections.abc import Hashable, Iterable, Mapping

from satplan.results import Status
from satplan.results.batch import RECORDED, BatchSummary, Row, grouping, natural_order


class Comparison:
    def __init__(self, runs: Mapping[str, Iterable[Row]], group_by: str | None = None) -> None:
        self.rows = {name: _current(rows) for name, rows in runs.items()}
        labels = {label for rows in self.rows.values() for row in rows for label in row.labels}
        self.group_by = grouping(group_by, labels) if group_by else None
        self.summaries = {name: BatchSummary.of(x, self.group_by) for name, x in self.rows.items()}
        self.settings = {name: _settings(rows) for name, rows in self.rows.items()}
        """For each run and setting, the values that its rows record."""

    @property
    def differences(self) -> list[str]:
        """The settings that differ between runs that record them."""
        runs = self.settings.values()
        return [name for name in RECORDED if len({run[name] for run in runs} - {()}) > 1]


def _settings(rows: list[Row]) -> dict[str, tuple[str, ...]]:
    values = {name: {row.setting(name) for row in rows} for name in RECORDED}
    return {name: (*sorted(filter(None, values[name]), key=natural_order),) for name in values}


def _current(rows: Iterable[Row]) -> list[Row]:
    outdated = superseded(listed := list(rows))
    return [row for position, row in enumerate(listed) if position not in outdated]


def superseded(rows: Iterable[Row]) -> set[int]:
    """The positions of the rows that another row of the file stands for.

    A run removes the rows that it replaces only at its end, and keeps any that settled more.
    """
    outdated: set[int] = set()
    latest: dict[Hashable, tuple[int, int, int]] = {}
    for position, row in enumerate(rows):
        findings, texts = row.findings, hash(tuple(row.digests.items()))
        keys = [row.fingerprint, hash((row.topic, row.ordinal))] if row.fingerprint else []
        # Older rows have no ordinal, so two of them on one topic may come from one run.
        rivals = {latest[key] for key in keys[: 2 if row.satplan_version else 1] if key in latest}
        for earlier, found, read in rivals:
            if not found & ~findings or (read != texts and row.status is not Status.ERROR):
                outdated.add(earlier)
            elif row.grade_only:
                outdated.add(position)
        if position not in outdated:
            latest.update(dict.fromkeys(keys, (position, findings, texts)))
    return outdated
