"""`satplan.run_batch`."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated, Any, NamedTuple

from satplan.batch import tasks
from satplan.batch.agenda import Agenda, Item
from satplan.batch.entry import Entry
from satplan.batch.executors import Executor, LocalExecutor
from satplan.batch.results_file import ResultsFile
from satplan.batch.sources import find_entries
from satplan.batch.tasks import Failure
from satplan.commands import LIMITS, QUERY, SETTINGS, command
from satplan.errors import InputError
from satplan.model.plans import Validation
from satplan.options import Option, Query, Settings
from satplan.render.plan_file import write_plan
from satplan.results import Result, Status
from satplan.results.batch import BatchSummary, Row

Progress = Callable[[BatchSummary, int], object]
"""Takes the summary so far and the number of problems in all."""


@command(*QUERY, *(name for name in SETTINGS if name != "certificate"), *LIMITS)
def run_batch(
    *paths: str | Path,
    output: Annotated[
        str | Path,
        Option("The results, a JSON line for each problem.", aliases=("-o",), writes="results"),
    ],
    domain: Annotated[
        str | Path | None, Option("The domain of every PDDL problem.", reads=True)
    ] = None,
    plans: Annotated[
        str | Path | None, Option("Keep the plans here.", "DIR", aliases=("--plan-file",))
    ] = None,
    certificates: Annotated[
        str | Path | None, Option("Keep a proof of each answer.", "DIR", aliases=("--certificate",))
    ] = None,
    scheduler: Annotated[
        str | None, Option("Run on the cluster of this Dask scheduler.", "ADDRESS")
    ] = None,
    progress: Progress | None = None,
    **options: Any,
) -> BatchSummary:
    """Answer each problem in `paths` (files, folders, globs, manifests) with a row of `output`.

    Rows that `output` already holds are not solved again. The options are those of `solve`; the
    limits hold for each problem, and `jobs` problems run at once. `plans` and `certificates` are
    folders to keep those in, and `scheduler` is the address of a Dask scheduler.
    """
    checked = {**options, "certificate": certificates}
    tasks.check_options(checked)
    folders = _Folders(*(Path(folder) if folder else None for folder in (plans, certificates)))
    results = ResultsFile(output)
    with results.locked(), closing(Agenda(results.path, folders)) as agenda:
        named = list(dict.fromkeys(map(str, paths)))
        for entry in find_entries(named, str(domain) if domain else None, dict(options)):
            agenda.add(entry)
        if not agenda.count():
            raise InputError("there is no problem to solve: give problems, folders or a manifest")
        run = _Run(agenda, results, folders, progress or (lambda *_: None))
        run.resume()
        if run.is_unfinished:
            folders.create()
            with closing(_executor(scheduler, Settings.of(checked).jobs)) as executor:
                run.finish(executor)
        if run.has_outdated_rows:  # only now, so that a mistaken command can still be interrupted
            results.keep_only(agenda.is_current)
    return run.summary


def _executor(scheduler: str | None, jobs: int) -> Executor:
    if scheduler is None:
        return LocalExecutor(jobs)
    from satplan.batch.cluster import ClusterExecutor

    return ClusterExecutor(scheduler)


class _Folders(NamedTuple):
    plans: Path | None
    certificates: Path | None

    def create(self) -> None:
        for folder in filter(None, self):
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"cannot make the folder: {error.strerror}", str(folder)) from None

    def hold_files_of(self, row: Row) -> bool:
        kept = zip(self, (row.plan_file, row.certificate), strict=True)
        return all((folder / Path(path).name).exists() for folder, path in kept if folder and path)


class _Solved(NamedTuple):
    result: Result
    plan_file: Path | None


class _Step(NamedTuple):
    task: tasks.Task
    entry: Entry
    then: Callable[[Any], None]


class _Run:
    """Solves each problem once, then grades the plans that wait for its optimum."""

    def __init__(
        self, agenda: Agenda, results: ResultsFile, folders: _Folders, progress: Progress
    ) -> None:
        self.summary = BatchSummary()
        self.has_outdated_rows = False
        self._agenda = agenda
        self._results = results
        self._folders = folders
        self._progress = progress
        self._total = agenda.count()
        self._rows_in_file = 0
        self._backlog: deque[Iterator[_Step]] = deque()

    @property
    def is_unfinished(self) -> bool:
        return self.summary.total.problems < self._total

    def resume(self) -> None:
        for row in self._results.recover():
            if self._folders.hold_files_of(row) and self._agenda.claim(self._rows_in_file, row):
                self.summary.add(row)
                self.summary.resumed += 1
            elif self._agenda.covers(row):
                self.has_outdated_rows = True
            self._rows_in_file += 1
        self._progress(self.summary, self._total)

    def finish(self, executor: Executor) -> None:
        ended: SimpleQueue[tuple[_Step, Callable[[], Any]]] = SimpleQueue()
        self._backlog.append(map(self._solving, self._agenda.searches()))
        under_way = 0
        while self._backlog or under_way:
            capacity = executor.capacity()
            while self._backlog and under_way < capacity:
                if (step := next(self._backlog[0], None)) is None:
                    self._backlog.popleft()
                    continue
                executor.submit(step.task, step.entry, partial(_post, ended, step))
                under_way += 1
            if under_way:
                try:
                    step, result = ended.get(timeout=0.25)  # on Windows, Ctrl-C waits for this
                except Empty:
                    continue
                under_way -= 1
                step.then(result())

    def _solving(self, item: Item) -> _Step:
        entry = replace(item.entry, graded_plan=None, plan_text=None)
        name = f"{entry.stem}-{item.search[:16]}"
        if folder := self._folders.certificates:
            entry = replace(entry, options=entry.options | {"certificate": folder / f"{name}.cert"})

        def then(result: Result | Failure) -> None:
            if isinstance(result, Failure):
                query = Query.of(entry.options)
                result = Result(Status.ERROR, query=query, message=result.message)
            plan_file = None
            if self._folders.plans and result.plan is not None:
                write_plan(result, plan_file := self._folders.plans / f"{name}.plan")
            self._serve(item.search, _Solved(result, plan_file))

        return _Step(tasks.solve, entry, then)

    def _serve(self, search: str, solved: _Solved) -> None:
        """Write the rows that needed only this answer. Grading for the others comes next."""
        for item in self._agenda.sharing(search):
            if item.entry.graded_plan is None:
                self._record(item, solved)
        self._backlog.appendleft(
            _Step(tasks.grade, item.entry, partial(self._record, item, solved))
            for item in self._agenda.sharing(search)
        )

    def _record(
        self, item: Item, solved: _Solved, graded: Validation | Failure | None = None
    ) -> None:
        entry, result = item.entry, tasks.unless_refuted(solved.result, graded)
        members: dict[str, object] = {
            "domain": item.domain,
            "domain_file": entry.domain_file,
            "question": tasks.spell_question(entry.options),
            "plan_file": solved.plan_file,
            "graded_plan": entry.graded_plan,
            "labels": entry.labels,
            **{
                limit: _finite(entry.options.get(limit)) for limit in ("time_limit", "memory_limit")
            },
            "subject": item.subject,
            "fingerprint": item.fingerprint,
        }
        members = {key: value for key, value in members.items() if value}
        if entry.expected is not None:
            members |= tasks.expectation_members(entry.expected, result)
        if graded is not None:
            members |= tasks.grade_members(graded, result)
        row = self._results.append(entry.problem, result, **members)
        self._agenda.mark_done(self._rows_in_file, row)
        self._rows_in_file += 1
        self.summary.add(row)
        self._progress(self.summary, self._total)


def _post(queue: SimpleQueue[Any], *item: object) -> None:
    queue.put(item)


def _finite(limit: float | None) -> float | None:
    """JSON has no infinity."""
    return None if limit == float("inf") else limit
