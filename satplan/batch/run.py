"""`satplan.run_batch`."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from satplan.batch import results_file
from satplan.batch.dispatch import Progress, Run
from satplan.batch.sources import find_entries
from satplan.batch.worklist import Worklist
from satplan.commands import Request, command
from satplan.errors import InputError
from satplan.options import SHARED, Option
from satplan.results.batch import BatchSummary, grouping
from satplan.runtime.files import guard, make_folder
from satplan.runtime.workers import cancelled_when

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
        _Path, Option("Keep a proof of each answer here.", "DIR", aliases=("--certificate",))
    ] = None,
    csv: Annotated[_Path, Option("Also write the results as CSV.", writes="spreadsheet")] = None,
    html: Annotated[_Path, Option("Also write them as a web page.", writes="page")] = None,
    grade_only: Annotated[bool, Option("Grade the plans, and search for no optimum.")] = False,
    phrases: Annotated[
        _Path, Option("Read steps in English by the phrases in this file.", reads=True)
    ] = None,
    group_by: Annotated[
        str | None, Option("Summarise by this column, in place of the domain.", "LABEL")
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
    folders to keep those in, and `scheduler` is the address of a Dask scheduler. `grade_only`
    solves a problem only if a reply says that it has no plan.
    """
    checked = {name: SHARED[name].checked(x) for name, x in options.items() if x is not None}
    checked["certificate"] = certificates or None
    jobs = Request.of((), checked | {"seed": None}).settings.jobs  # each has one core anyway
    if grade_only and (plans or certificates):
        raise InputError("--grade-only solves nothing, so it has no plans or certificates to keep")
    folders = [Path(folder) if folder else None for folder in (plans, certificates)]
    wanted = (output, "results"), (csv, "spreadsheet"), (html, "page")
    outputs, results = [(path, kind) for path, kind in wanted if path], Path(output)
    with closing(Worklist(results, folders, grade_only)) as worklist:
        columns, labels, has_plans = set[str](), set[str](), False
        named = list(dict.fromkeys(map(str, paths)))
        domain_file, phrase_file = (str(path) if path else None for path in (domain, phrases))
        for entry in find_entries(named, domain_file, phrase_file, checked):
            worklist.add(entry)
            columns |= entry.options.keys() - checked.keys()
            labels.update(entry.labels)
            has_plans |= entry.plan is not None
        if not worklist.size:
            raise InputError("there is no problem to solve: give problems, folders or a manifest")
        if (grade_only or phrases) and not has_plans:
            raise InputError("there is no plan to grade: give a manifest with a column 'plan'")
        summary = BatchSummary(group_by=grouping(group_by, labels) if group_by else None)
        for folder in filter(None, folders):
            make_folder(folder)
        guard(outputs, [file for path, _ in outputs for file in worklist.inputs_at(path)])
        with results_file.locked(results):
            run = Run(worklist, results, folders, progress or (lambda *_: None), summary)
            run.resume(columns)
            try:
                if summary.resumed < worklist.size:
                    with closing(_executor(scheduler, jobs)) as executor:
                        run.finish(executor)
            except KeyboardInterrupt:  # an earlier run's page must not pass for this one's
                _export(results, csv, html, summary.group_by)
                raise
            results_file.drop(results, worklist.replaced())
            summary.other_rows -= sum(1 for _ in worklist.replaced())
    _export(results, csv, html, summary.group_by)
    return summary


def _export(results: Path, csv: _Path, html: _Path, group_by: str | None) -> None:
    if csv:
        results_file.export_csv(results, csv)
    if html:
        from satplan.render.report_page import write_batch_page

        write_batch_page(results_file.read_rows(results), html, group_by)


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
