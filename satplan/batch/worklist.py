"""What a run has to do, and which stored rows it takes or replaces.

It lives in a temporary database, so memory stays flat.
"""

import math
import os
import pickle
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from satplan import __version__, tuning
from satplan.batch.entry import Entry, Reply
from satplan.batch.sources import digest, listed
from satplan.batch.tasks import BUG, Submission, grade
from satplan.options import Limits
from satplan.results import Status
from satplan.results.batch import UNREAD_FILE, Row, relative
from satplan.runtime.files import file_identity

_SCHEMA = """
pragma journal_mode = off;
create table items (fingerprint text unique, search text, problem blob, item blob, done integer);
create index by_search on items (search);
create table repeats (fingerprint text primary key, times integer);
create table inputs (identity text primary key, path blob);
create table ours (topic, domain, findings, primary key (topic, domain, findings));
create table ordinals (topic text primary key, next integer);
create table others (position integer primary key, topic, domain, findings);
"""
_REPLACED = """
from others where exists (
    select 1 from ours where topic = others.topic and others.findings & ~findings = 0
    and (domain = others.domain or others.findings = 0)
)"""
"""A row gives way to one on its topic that settles as much. A bare error's domain may be a slip."""

_PASSING_FAILURE = re.compile(
    f"cannot write the file|the worker process|every Dask worker|short of memory|{BUG}"
)
_REFUSED_BY_THE_FIRST_RELEASE = re.compile(
    "(than action costs|durative actions|timed initial literals|state-dependent costs) are not"
    r"|only \(:metric minimize|maximize is not supported, only|must start at 0"
)


class Item(NamedTuple):
    """An entry with the parts of its fingerprint. Stored rows depend on their exact form."""

    entry: Entry
    problem: str
    """This and the other paths start from the results' folder, and may move with it."""
    contents: list[str]
    """The digests of the domain's text and the problem's."""
    folders: list[str | None]
    plan_path: str | None = None
    manifest: str | None = None
    plan: str | tuple[str, str] | None = None
    """The digest of the plan file's text, or the reply with its line."""
    is_readable: bool = True
    repeat: int = 0
    phrases: str | None = None
    """The digest of their text."""

    @property
    def subject(self) -> str:
        reply = (self.manifest, self.entry.plan.text) if isinstance(self.entry.plan, Reply) else ()
        return digest(self.problem, self.plan_path, *reply)

    @property
    def search(self) -> str:
        """The same for items that need the same call of `solve`."""
        return digest(self._asked, *self.entry.limits.values())

    @property
    def fingerprint(self) -> str:
        paths, labels = digest(self.problem, self.plan_path), sorted(self.entry.labels.items())
        whole = digest(paths, self._asked, self.plan, str(self.entry.expected), labels)
        whole = digest(whole, self.phrases) if self.phrases else whole
        return digest(whole, self.repeat) if self.repeat else whole

    @property
    def digests(self) -> dict[str, str]:
        plan = digest(self.plan[1]) if isinstance(self.plan, tuple) else self.plan
        digests = dict(zip(("problem", "domain"), reversed(self.contents), strict=False))
        return digests | {k: x for k, x in (("plan", plan), ("phrases", self.phrases)) if x}

    @property
    def topic(self) -> str:
        """The same for two items if `Row.topic` is for their rows."""
        return digest(self.subject, self.entry.question, sorted(self.entry.labels.items()))

    @property
    def _asked(self) -> str:
        return digest(self.problem, self.contents, self.entry.settings, self.folders)


class Worklist:
    def __init__(self, results: Path, folders: Sequence[Path | None], grade_only: bool) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._run = self._database.execute
        remembering = lru_cache(maxsize=tuning.REMEMBERED_FILES)
        self._portable = remembering(partial(relative, start=str(results.absolute().parent)))
        self._note_input = remembering(self._insert_input)
        self._folders = [self._portable(str(folder)) if folder else None for folder in folders]
        self.grade_only, self.size = grade_only, 0

    def close(self) -> None:
        self._database.close()

    def add(self, entry: Entry) -> None:
        """A file that two folders or globs both name is done once."""
        files, plan = [*map(listed, entry.sources)], entry.plan
        item = Item(entry, self._portable(entry.problem), [f.digest for f in files], self._folders)
        if isinstance(plan, str):
            files.append(listed(plan))
            item = item._replace(plan_path=self._portable(plan), plan=files[-1].digest)
        elif plan:
            inline = None if plan.is_blank else (str(plan.line), plan.text)
            item = item._replace(manifest=self._portable(plan.manifest), plan=inline)
        if plan and entry.phrases:
            files.append(listed(entry.phrases))
            item = item._replace(phrases=files[-1].digest)
        item = item._replace(is_readable=not any(file.error for file in files))
        if entry.is_listed:
            key = item.fingerprint
            before = self._run("select times from repeats where fingerprint = ?", [key]).fetchone()
            item = item._replace(repeat=before[0] + 1 if before else 1)
            self._run("replace into repeats values (?, ?)", (key, item.repeat))
        values = item.fingerprint, item.search, os.fsencode(entry.problem), pickle.dumps(item)
        added = self._run("insert or ignore into items values (?, ?, ?, ?, 0)", values)
        self.size += added.rowcount
        for path in filter(None, (*(file.path for file in files), entry.phrases)):
            self._note_input(path)

    def _insert_input(self, path: str) -> None:
        named = file_identity(path), os.fsencode(path)
        self._run("insert or ignore into inputs values (?, ?)", named)

    def inputs_at(self, path: str | Path) -> list[str]:
        """The input that is this very file, if any. The guard need not be handed them all."""
        found = self._run("select path from inputs where identity = ?", [file_identity(path)])
        return [os.fsdecode(name) for (name,) in found]

    def claim(self, position: int, row: Row, has_its_files: bool) -> Row | None:
        """Take a stored row as an item's answer, if it still is one."""
        item = next(self._items("items where fingerprint = ? and not done", row.fingerprint), None)
        if item and isinstance(reply := item.entry.plan, Reply) and row.statistics is None:
            # The first release left a reply out of the subject, and did not grade a blank one.
            row = replace(row, subject=item.subject, graded_plan=str(reply))
            row = replace(row, grade="blank") if reply.is_blank else row
        is_same = item and item.subject == row.subject and has_its_files
        if item and is_same and not _is_retried(row, item, self.grade_only):
            self.mark_done(item, row)
            return row
        self._run("insert into others values (?, ?, ?, ?)", (position, *row.topic, row.findings))
        return None

    def mark_done(self, item: Item, row: Row) -> None:
        self._run("update items set done = 1 where fingerprint = ?", [item.fingerprint])
        self._run("insert or ignore into ours values (?, ?, ?)", (*row.topic, row.findings))
        after = max(self.next_ordinal(item), row.ordinal + 1)
        self._run("replace into ordinals values (?, ?)", (item.topic, after))

    def next_ordinal(self, item: Item) -> int:
        """One that no row of this run has on the item's topic."""
        found = self._run("select next from ordinals where topic = ?", [item.topic]).fetchone()
        return found[0] if found else 0

    def replaced(self) -> Iterator[int]:
        """The positions of the stored rows that are out of date, once every item is done."""
        return (position for (position,) in self._run(f"select position {_REPLACED} order by 1"))

    def waiting(self) -> Iterator[Item]:
        """In the order of their problems' paths."""
        return self._items("items where not done order by problem, rowid")

    def searches(self) -> Iterator[Item]:
        """One waiting item for each call of `solve` that is needed, in the order of their paths."""
        self._run(
            "create table if not exists searches as select min(rowid) as first from items"
            " where not done group by search order by problem, first"
        )
        return self._items("searches s cross join items on first = items.rowid order by s.rowid")

    def sharing(self, item: Item) -> Iterator[Item]:
        """The waiting items that the same call of `solve` serves."""
        return self._items("items where search = ? and not done", item.search)

    def _items(self, source: str, *values: str) -> Iterator[Item]:
        return (pickle.loads(item) for (item,) in self._run(f"select item from {source}", values))


def _is_retried(row: Row, item: Item, grade_only: bool) -> bool:
    """Whether the row tells of a failure that may pass, a wrong grade or a limit since raised."""
    causes = f"{row.message} {row.reason if row.lacks_grade else ''}"
    # A missing file has the digest of an empty one, so the fingerprint does not tell.
    has_come_or_gone = UNREAD_FILE in causes if item.is_readable else row.grade == "blank"
    if has_come_or_gone or _PASSING_FAILURE.search(causes):
        return True
    if _REFUSED_BY_THE_FIRST_RELEASE.search(causes):
        return True
    if row.grade_only and not grade_only:
        return True
    # The first release misread some plans, and any other version may have left more unread.
    is_doubtful = row.statistics is None or row.grade == "unreadable"
    if is_doubtful and row.satplan_version != __version__ and item.entry.plan and not row.has_error:
        (graded,) = grade([Submission.of(item.entry)], Limits.of(item.entry.options))
        if not isinstance(graded, str) and (graded.valid != row.valid or graded.says_no_plan):
            return True
    if grade_only and not row.lacks_grade:
        return False
    is_cut_short = row.status is not Status.ERROR and (row.message is not None or row.has_error)
    return is_cut_short and any(
        (limit or math.inf) > (getattr(row, name, None) or math.inf)
        for name, limit in item.entry.limits.items()
    )
