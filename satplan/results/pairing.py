"""Which rows of several runs are about the same problem, however its path was spelled."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from satplan.results import Status
from satplan.results.batch import Row

_Thing = TypeVar("_Thing")
_Key = Callable[[_Thing], Hashable]
_Line = dict[int, _Thing]
"""What belongs together, by the number of its run."""


def paired(runs: Sequence[Sequence[Row]]) -> Iterator[list[Row | None]]:
    """Each row once, beside those of the other runs for the same problem.

    The question and the labels tell rows apart only where a run has several for one problem.
    """
    files = [*map(_problem_files, runs)]
    depth = max((len(file.parts) for run in files for file in run), default=0)
    by_text = [partial(_ProblemFile.text_and_end, length=n) for n in range(depth, -1, -1)]
    by_place: list[_Key[_ProblemFile]] = [
        lambda file: (file.real_path, file.rows[0].domain_file),
        lambda file: file.real_path,
        *(lambda file, n=n: file.parts[-n:] for n in range(depth, 0, -1)),
    ]
    for problem in _joined(files, by_text, by_place, _ProblemFile.is_same):
        rows = [problem[run].rows if run in problem else [] for run in range(len(runs))]
        is_single = max(map(len, rows)) == 1
        for line in _joined(rows, [lambda _: "any"] if is_single else _ROW_KEYS):
            yield [line.get(run) for run in range(len(runs))]


def _reply(row: Row) -> Hashable:
    return row.question, *sorted(row.labels.items())


_ROW_KEYS: list[_Key[Row]] = [
    lambda row: (_reply(row), row.digests.get("plan"), *row.settings.items()),
    lambda row: (_reply(row), row.digests.get("plan")),
    lambda row: (_reply(row), posixpath.basename(row.graded_plan or "")),
    _reply,
    lambda row: (row.question, row.graded_plan is None),
]


@dataclass
class _ProblemFile:
    """With its domain, as one run read it."""

    rows: list[Row] = field(default_factory=list)

    @cached_property
    def parts(self) -> tuple[str, ...]:
        path = posixpath.normpath(self.rows[0].problem.replace("\\", "/"))
        return tuple(part for part in path.split("/") if part != "..")

    @cached_property
    def real_path(self) -> str:
        return os.path.realpath(self.rows[0].problem.replace("\0", ""))

    def text_and_end(self, length: int) -> Hashable:
        """Copies of one text pair up by how much of their paths' ends they share."""
        row = self.rows[0]
        if "problem" not in row.digests or row.status is Status.ERROR:  # it may have had no text
            return None
        return row.digests["problem"], row.digests.get("domain"), self.parts[::-1][:length]

    def is_same(self, other: "_ProblemFile") -> bool:
        """For paths that end alike. Rows without digests are judged by what else they hold."""
        one, two = self.rows[0], other.rows[0]
        is_here = self.real_path == other.real_path
        if one.digests and two.digests:
            names = ["problem"] if is_here else ["problem", "domain"]
            return all(one.digests.get(name) == two.digests.get(name) for name in names)
        traits = zip(_traits(one), _traits(two), strict=True)
        if any(None not in pair and pair[0] != pair[1] for pair in traits):
            return False
        length = min(len(self.parts), len(other.parts))
        if is_here or (length > 1 and self.parts[-length:] == other.parts[-length:]):
            return True
        return one.final_state is not None and one.final_state == two.final_state


def _traits(row: Row) -> list[object]:
    """What two rows for one problem must agree on, where both know it."""
    has_optimum = row.status is Status.OPTIMAL and row.initial_state and not row.question
    return [row.domain or None, row.initial_state, row.cost if has_optimum else None]


def _problem_files(rows: Iterable[Row]) -> list[_ProblemFile]:
    files: dict[Hashable, _ProblemFile] = defaultdict(_ProblemFile)
    for row in rows:
        files[row.problem, row.domain_file, *map(row.digests.get, ("problem", "domain"))].rows += [
            row
        ]
    return list(files.values())


def _joined(
    runs: Sequence[Sequence[_Thing]],
    sure: Sequence[_Key[_Thing]],
    hints: Sequence[_Key[_Thing]] = (),
    agree: Callable[[_Thing, _Thing], bool] = lambda *_: True,
) -> list[_Line[_Thing]]:
    """Put each thing on a line that has an equal key, by the first of the keys that finds one.

    None is no key. A hint counts only if it leaves no choice, and the things agree.
    """
    lines: list[_Line[_Thing]] = []
    for run, left in enumerate(runs):
        for key in (*sure, *hints) if lines else ():
            waiting, offers = defaultdict(list), defaultdict[Hashable, list[_Line[_Thing]]](list)
            for thing in left:
                waiting[key(thing)].append(thing)
            for line in lines if left else ():
                for value in {*map(key, line.values())} - {None} if run not in line else ():
                    offers[value].append(line)
            for value, things in waiting.items():
                free = [line for line in offers[value] if run not in line]
                if key in sure or (
                    len(things) == len(free) == 1
                    and all(agree(things[0], other) for other in free[0].values())
                ):
                    for line, thing in zip(free, things, strict=False):
                        line[run] = thing
            placed = {id(line.get(run)) for line in lines}
            left = [thing for thing in left if id(thing) not in placed]
        lines += [{run: thing} for thing in left]
    return lines
