"""What a run has to do and has done. It lives in a temporary database, so memory stays flat."""

import math
import os
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from satplan.batch.entry import Entry
from satplan.batch.glance import digest, glance
from satplan.batch.tasks import spell_question
from satplan.results import Status
from satplan.results.batch import Row

_SCHEMA = """
pragma journal_mode = off;
create table items (
    fingerprint text unique, subject text, problem blob, search text, entry blob, domain text,
    position integer
);
create table repeats (fingerprint text primary key, times integer);
create index by_subject on items (subject);
create index by_search on items (search);
"""


class Item(NamedTuple):
    entry: Entry
    domain: str
    subject: str
    fingerprint: str
    search: str
    """Items with the same digest here need the same call of `solve`."""


class Agenda:
    """An item is done once it has the position of its row in the results file."""

    def __init__(self, results: Path, folders: Sequence[Path | None]) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._home = results.absolute().parent
        self._folders = [folder and self._portable(folder) for folder in folders]

    def close(self) -> None:
        self._database.close()

    def add(self, entry: Entry) -> None:
        """A file that two folders or globs both name is done once."""
        problem = self._portable(entry.problem)
        subject = digest(problem, entry.plan_path and self._portable(entry.plan_path))
        contents = [glance(path).digest for path in entry.sources]
        question = digest(problem, contents, _settings(entry.options), self._folders)
        plan = glance(entry.plan_path).digest if entry.plan_path else _inline_plan(entry)
        labels = sorted(entry.labels.items())
        fingerprint = digest(subject, question, plan, str(entry.expected), labels)
        if entry.is_listed:
            fingerprint = digest(fingerprint, self._count_repeat(fingerprint))
        search = digest(question, *map(entry.options.get, ("time_limit", "memory_limit")))
        order = os.fsencode(entry.problem)
        self._database.execute(
            "insert or ignore into items values (?, ?, ?, ?, ?, ?, null)",
            (
                fingerprint,
                subject,
                order,
                search,
                pickle.dumps(entry),
                glance(entry.problem).domain,
            ),
        )

    def _count_repeat(self, fingerprint: str) -> int:
        query = "select times + 1 from repeats where fingerprint = ?"
        (times,) = self._database.execute(query, [fingerprint]).fetchone() or (1,)
        self._database.execute("replace into repeats values (?, ?)", (fingerprint, times))
        return int(times)

    def _portable(self, path: str | Path) -> str:
        """The same from any working directory, and after the files have moved with the results."""
        with suppress(ValueError):  # on another drive
            path = os.path.relpath(path, self._home)
        return str(path).replace(os.sep, "/")

    def count(self) -> int:
        return int(self._database.execute("select count(*) from items").fetchone()[0])

    def claim(self, position: int, row: Row) -> bool:
        """Take an earlier run's row as an item's answer, if it still is one."""
        query = "select entry from items where fingerprint = ? and position is null"
        found = self._database.execute(query, [row.fingerprint]).fetchone()
        if found is None or _deserves_another_try(row, pickle.loads(found[0])):
            return False
        self.mark_done(position, row)
        return True

    def mark_done(self, position: int, row: Row) -> None:
        query = "update items set position = ? where fingerprint = ?"
        self._database.execute(query, (position, row.fingerprint))

    def covers(self, row: Row) -> bool:
        query = "select 1 from items where subject = ?"
        return self._database.execute(query, [row.subject]).fetchone() is not None

    def is_current(self, position: int, row: Row) -> bool:
        """False for a row that this run has replaced. Rows of other problems stay."""
        query = "select position from items where fingerprint = ?"
        found = self._database.execute(query, [row.fingerprint]).fetchone()
        return found == (position,) or not self.covers(row)

    def searches(self) -> Iterator[Item]:
        """One waiting item for each call of `solve` that is needed, in the order of their paths."""
        self._database.execute(
            "create table searches as select min(rowid) as item from items"
            " where position is null group by search order by problem, item"
        )
        return self._items(
            "searches cross join items on item = items.rowid order by searches.rowid"
        )

    def sharing(self, search: str) -> Iterator[Item]:
        """The waiting items that one call of `solve` serves."""
        return self._items("items where search = ? and position is null", search)

    def _items(self, source: str, *parameters: str) -> Iterator[Item]:
        query = f"select entry, domain, subject, fingerprint, search from {source}"
        for entry, *rest in self._database.execute(query, parameters):
            yield Item(pickle.loads(entry), *rest)


def _settings(options: dict[str, Any]) -> list[str]:
    """Defaults are left out, so that an option added later does not void stored rows."""
    methods = [
        f"{k}={options.get(k)}"
        for k in ("engine", "encoding", "proof")
        if (options.get(k) or "auto") != "auto"
    ]
    checks = [name for name in ("cross_check", "unique") if options.get(name)]
    return [spell_question(options), *methods, *checks]


def _inline_plan(entry: Entry) -> tuple[str, str] | None:
    """With its line in the manifest, which is all that tells whose plan it is."""
    if entry.plan_text is None:
        return None
    return str(entry.graded_plan).rpartition(":")[2], entry.plan_text


def _deserves_another_try(row: Row, entry: Entry) -> bool:
    """Whether a limit may have cut the row short, and there is now more room."""
    is_cut_short = row.status is not Status.ERROR and (row.message is not None or row.has_error)
    return is_cut_short and any(
        (entry.options.get(limit) or math.inf) > (getattr(row, limit) or math.inf)
        for limit in ("time_limit", "memory_limit")
    )
