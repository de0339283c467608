"""Hands a worklist's problems and plans to an executor, and writes a row for each answer."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from satplan import __version__, tuning
from satplan.batch import results_file, tasks, verdicts
from satplan.batch.sources import InputFile, read_sources
from satplan.batch.tasks import FaultyProblem, Graded, Submission
from satplan.batch.worklist import Item, Worklist
from satplan.errors import InputError
from satplan.options import Limits, Objective
from satplan.render.solve import write_plan
from satplan.render.text import printable
from satplan.results import Result, Status
from satplan.results.batch import SETTINGS, BatchSummary
from satplan.runtime import log
from satplan.runtime.files import guard

Progress = Callable[[BatchSummary, int], object]
"""Takes the summary so far and the number of problems in all."""


class _Solved(NamedTuple):
    files: Sequence[InputFile]
    result: Result
    plan_file: Path | None


_Step = tuple[partial[Any], Callable[[Any], None]]
"""A call for the executor, and what to do with its result."""


@dataclass
class Run:
    """Solves each problem once, then grades the plans that wait for its optimum."""

    worklist: Worklist
    results: Path
    folders: list[Path | None]
    """For plans, and for certificates."""
    progress: Progress
    summary: BatchSummary
    backlog: deque[Iterator[_Step]] = field(default_factory=deque)

    def resume(self, columns: set[str]) -> None:
        """`columns` are the options that manifests set, which older rows may hold as labels."""
        for position, row in enumerate(results_file.recover(self.results)):
            kept = zip(self.folders, (row.plan_file, row.certificate), strict=True)
            is_whole = all((at / Path(path).name).exists() for at, path in kept if at and path)
            if claimed := self.worklist.claim(position, row, is_whole):
                self.summary.add(claimed)
                self.summary.resumed += 1
                continue
            self.summary.other_rows += 1
            if row.statistics is None and (name := min(columns & {*row.labels}, default="")):
                cause = f"{name} is a label here, and now an option; name the column 'label:{name}'"
                raise InputError(f"{cause}, or use a new results file", str(self.results))
        self.progress(self.summary, self.worklist.size)

    def finish(self, executor: Any) -> None:
        for item in self.worklist.searches() if any(self.folders) else ():
            self._kept_files(item)  # a path is refused before any work
        if self.worklist.grade_only:  # this leaves only the replies that say there is no plan
            self._drain(self._serving(self.worklist.waiting(), None), executor)
        self._drain(map(self._solving, self.worklist.searches()), executor)

    def _drain(self, steps: Iterator[_Step], executor: Any) -> None:
        ended: SimpleQueue[Any] = SimpleQueue()
        under_way: dict[Any, Callable[[Any], None]] = {}
        self.backlog.append(steps)
        while self.backlog or under_way:
            if len(under_way) >= executor.capacity() or not self.backlog:
                with suppress(Empty):
                    future = ended.get(timeout=0.25)  # on Windows, Ctrl-C waits for this
                    under_way.pop(future)(executor.result(future))
            elif step := next(self.backlog[0], None):
                future = executor.submit(step[0])
                under_way[future] = step[1]
                future.add_done_callback(ended.put)
            else:
                self.backlog.popleft()

    def _kept_files(self, item: Item) -> list[Path | None]:
        """Where the item's plan and certificate go."""
        name, (plans, proofs) = f"{item.entry.stem}-{item.search[:16]}", self.folders
        paths = [plans and plans / f"{name}.plan", proofs and proofs / f"{name}.cert"]
        for path, kind in zip(paths, ("plan", "certificate"), strict=True):
            if path:
                guard([(path, kind)], self.worklist.inputs_at(path))
        return paths

    def _solving(self, item: Item) -> _Step:
        files, options = read_sources(item.entry), item.entry.options
        as_read = item._replace(contents=[file.digest for file in files])
        plan_file, certificate = self._kept_files(as_read) if any(self.folders) else (None, None)

        def then(result: Result | str) -> None:
            if isinstance(result, str):
                result = Result(Status.ERROR, message=result)
            result = replace(result, query=item.entry.query)
            if plan_file and result.plan is not None:
                write_plan(result, plan_file)
            solved = _Solved(files, result, None if result.plan is None else plan_file)
            self.backlog.appendleft(self._serving(self.worklist.sharing(item), solved))

        options = options | {"certificate": certificate and str(certificate)}
        if self.worklist.grade_only:
            options |= {"objective": Objective.NONE, "unique": False}
        return partial(tasks.solve, files, **options), then

    def _serving(self, items: Iterable[Item], solved: _Solved | None) -> Iterator[_Step]:
        """Write the rows that need nothing more, and have the others' plans graded in bundles."""
        for limits, alike in groupby(items, lambda item: item.entry.limits):
            bundle, characters = list[tuple[Item, Submission]](), 0
            for item in alike:
                if item.entry.plan is None:
                    self._record(item, solved or _unsolved(item, read_sources(item.entry)))
                    continue
                submission = Submission.of(item.entry, solved and solved.files)
                sent = bundle[-1][1].files if bundle else ()
                texts = (submission.plan, *(file for file in submission.files if file not in sent))
                characters += sum(len(each.text) + 100 for each in texts)  # even a blank has a row
                bundle.append((item, submission))
                if characters > tuning.BUNDLE_CHARACTERS:
                    yield self._grading(bundle, Limits(**limits), solved)
                    bundle, characters = [], 0
            if bundle:
                yield self._grading(bundle, Limits(**limits), solved)

    def _grading(
        self, bundle: list[tuple[Item, Submission]], limits: Limits, solved: _Solved | None
    ) -> _Step:
        def then(grades: list[Graded] | str) -> None:
            each = [grades] * len(bundle) if isinstance(grades, str) else grades
            for (item, (files, plan, phrases, _)), graded in zip(bundle, each, strict=True):
                if solved or isinstance(graded, str) or not graded.says_no_plan:
                    read = plan.digest if isinstance(plan, InputFile) else item.plan
                    as_read = item._replace(plan=read, phrases=phrases and phrases.digest)
                    self._record(item, solved or _unsolved(item, files, graded), as_read, graded)

        return partial(tasks.grade, [submission for _, submission in bundle], limits), then

    def _record(
        self, item: Item, solved: _Solved, as_read: Item | None = None, graded: Graded | None = None
    ) -> None:
        entry, result = item.entry, verdicts.unless_refuted(solved.result, graded)
        as_read = (as_read or item)._replace(contents=[file.digest for file in solved.files])
        members: dict[str, object] = {
            "domain": solved.files[-1].domain,
            "domain_file": entry.domain_file,
            "question": entry.question,
            "plan_file": solved.plan_file,
            "graded_plan": entry.plan and str(entry.plan),
            "phrases": entry.plan and entry.phrases,
            "labels": entry.labels,
            **{name: x for name, x in entry.limits.items() if x != math.inf},  # not in JSON
            "grade_only": self.worklist.grade_only,
            "settings": {name: entry.options.get(name, x.default) for name, x in SETTINGS.items()},
            "satplan_version": __version__,
            "subject": item.subject,
            "fingerprint": as_read.fingerprint,
            "digests": as_read.digests,
            "ordinal": self.worklist.next_ordinal(item),
        }
        members = {key: value for key, value in members.items() if value}
        if entry.expected is not None and not self.worklist.grade_only:
            members |= verdicts.expectation_members(entry.expected, result)
        if graded is not None:
            members |= verdicts.grade_members(graded, result)
        row = results_file.append(self.results, entry.problem, result, **members)
        self.worklist.mark_done(item, row)
        self.summary.add(row)
        if entry.options.get("verbose"):
            about = filter(None, (row.problem, row.question, row.graded_plan))
            log.write(printable(f"{' '.join(about)}: {row.grade or row.status}"))
        self.progress(self.summary, self.worklist.size)


def _unsolved(item: Item, files: Sequence[InputFile], graded: Graded | None = None) -> _Solved:
    """What stands for satplan's own answer where it sought none."""
    unread = next((str(file.error) for file in files if file.error), None)
    fault = graded if isinstance(graded, FaultyProblem) else unread
    status = Status.ERROR if fault else Status.UNKNOWN
    return _Solved(files, Result(status, query=item.entry.query, message=fault), None)
