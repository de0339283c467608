"""`satplan.run_batch`."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Annotated, Any, NamedTuple

from satplan.batch import results_file, tasks
from satplan.batch.sources import InputFile, find_entries, read_input, read_sources
from satplan.batch.worklist import Item, Worklist
from satplan.commands import Request, command
from satplan.errors import InputError
from satplan.options import SHARED, Option, Query
from satplan.render.solve import write_plan
from satplan.results import Result, Status
from satplan.results.batch import BatchSummary
from satplan.runtime.files import guard, make_folder
from satplan.runtime.workers import cancelled_when

Progress = Callable[[BatchSummary, int], object]
"""Takes the summary so far and the number of problems in all."""
_Path = str | Path | None


@command(*(name for name, each in SHARED.items() if not each.option.writes))
def run_batch(
    *paths: str | Path,
    output: Annotated[
        str | Path,
        Option("The results, a JSON line for each problem.", aliases=("-o",), writes="results"),
    ],
    domain: Annotated[_Path, Option("The domain of every PDDL problem.", reads=True)] = None,
    plans: Annotated[_Path, Option("Keep the plans here.", "DIR", aliases=("--plan-file",))] = None,
    certificates: Annotated[
        _Path, Option("Keep a proof of each answer.", "DIR", aliases=("--certificate",))
    ] = None,
    csv: Annotated[_Path, Option("Also write the results as CSV.", writes="spreadsheet")] = None,
    html: Annotated[_Path, Option("Also write them as a web page.", writes="page")] = None,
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
    checked = {name: SHARED[name].checked(x) for name, x in options.items() if x is not None}
    checked["certificate"] = certificates or None
    jobs = Request.of((), checked | {"seed": None}).settings.jobs  # each row has one core anyway
    folders = [Path(folder) if folder else None for folder in (plans, certificates)]
    wanted = (output, "results"), (csv, "spreadsheet"), (html, "page")
    outputs, results = [(path, kind) for path, kind in wanted if path], Path(output)
    with closing(Worklist(results, folders)) as worklist:
        columns: set[str] = set()
        named = list(dict.fromkeys(map(str, paths)))
        for entry in find_entries(named, str(domain) if domain else None, checked):
            worklist.add(entry)
            columns |= entry.options.keys() - checked.keys()
        if not worklist.size:
            raise InputError("there is no problem to solve: give problems, folders or a manifest")
        for folder in filter(None, folders):
            make_folder(folder)
        guard(outputs, [file for path, _ in outputs for file in worklist.inputs_at(path)])
        with results_file.locked(results):
            run = _Run(worklist, results, folders, progress or (lambda *_: None))
            run.resume(columns)
            try:
                if run.summary.resumed < worklist.size:
                    with closing(_executor(scheduler, jobs)) as executor:
                        run.finish(executor)
            except KeyboardInterrupt:  # an earlier run's page must not pass for this one's
                _export(results, csv, html)
                raise
            results_file.drop(results, worklist.replaced())
            run.summary.other_rows -= sum(1 for _ in worklist.replaced())
    _export(results, csv, html)
    return run.summary


def _export(results: Path, csv: _Path, html: _Path) -> None:
    if csv:
        results_file.export_csv(results, csv)
    if html:
        from satplan.render.report_page import write_batch_page

        write_batch_page(results_file.read_rows(results), html)


class _LocalExecutor:
    """Each thread supervises one warm worker at a time."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._is_closed = threading.Event()

    def capacity(self) -> int:
        return 2 * self._jobs  # so that no core waits while a row is written

    def submit(self, call: partial[Any]) -> Future[Any]:
        return self._threads.submit(cancelled_when(self._is_closed.is_set)(call))

    result = staticmethod(Future.result)

    def close(self) -> None:
        self._is_closed.set()
        self._threads.shutdown(cancel_futures=True)


def _executor(scheduler: str | None, jobs: int) -> Any:
    """Both kinds have the same methods."""
    if scheduler is None:
        return _LocalExecutor(jobs)
    from satplan.batch.cluster import ClusterExecutor

    return ClusterExecutor(scheduler)


class _Solved(NamedTuple):
    files: list[InputFile]
    result: Result
    plan_file: Path | None


_Step = tuple[partial[Any], Callable[[Any], None]]
"""A call for the executor, and what to do with its result."""


@dataclass
class _Run:
    """Solves each problem once, then grades the plans that wait for its optimum."""

    worklist: Worklist
    results: Path
    folders: list[Path | None]
    """For plans, and for certificates."""
    progress: Progress
    summary: BatchSummary = field(default_factory=BatchSummary)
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

    def finish(self, executor: _LocalExecutor) -> None:
        for item in self.worklist.searches() if any(self.folders) else ():
            self._kept_files(item)  # a path is refused before any work
        ended: SimpleQueue[Any] = SimpleQueue()
        under_way: dict[Any, Callable[[Any], None]] = {}
        self.backlog.append(map(self._solving, self.worklist.searches()))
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
                result = Result(Status.ERROR, query=Query.of(options), message=result)
            if plan_file and result.plan is not None:
                write_plan(result, plan_file)
            solved = _Solved(files, result, None if result.plan is None else plan_file)
            self.backlog.appendleft(self._serving(item, solved))

        options = options | {"certificate": certificate and str(certificate)}
        return partial(tasks.solve, files, **options), then

    def _serving(self, first: Item, solved: _Solved) -> Iterator[_Step]:
        """Write the rows that needed only this answer, and have the others' plans graded."""
        for item in self.worklist.sharing(first):
            entry = item.entry
            if plan := read_input(entry.plan) if isinstance(entry.plan, str) else entry.plan:
                read = plan.digest if isinstance(plan, InputFile) else item.plan
                call = partial(tasks.grade, solved.files, plan, entry.options)
                yield call, partial(self._record, item, solved, read)
            else:
                self._record(item, solved)

    def _record(self, item: Item, solved: _Solved, plan: Any = None, graded: Any = None) -> None:
        entry, result = item.entry, tasks.unless_refuted(solved.result, graded)
        as_read = item._replace(contents=[file.digest for file in solved.files], plan=plan)
        members: dict[str, object] = {
            "domain": solved.files[-1].domain,
            "domain_file": entry.domain_file,
            "question": entry.question,
            "plan_file": solved.plan_file,
            "graded_plan": entry.plan and str(entry.plan),
            "labels": entry.labels,
            **{name: x for name, x in entry.limits.items() if x != math.inf},  # not in JSON
            "subject": item.subject,
            "fingerprint": as_read.fingerprint,
        }
        members = {key: value for key, value in members.items() if value}
        if entry.expected is not None:
            members |= tasks.expectation_members(entry.expected, result)
        if graded is not None:
            members |= tasks.grade_members(graded, result)
        row = results_file.append(self.results, entry.problem, result, **members)
        self.worklist.mark_done(item, row)
        self.summary.add(row)
        self.progress(self.summary, self.worklist.size)
