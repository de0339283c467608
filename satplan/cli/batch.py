"""`satplan batch`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.paths import is_input, is_output
from satplan.options import Proof
from satplan.render.batch import describe_batch, describe_tally
from satplan.results.batch import BatchSummary

Paths = Annotated[
    list[str],
    Argument(
        callback=is_input,
        metavar="PATH",
        help="Problems, folders, globs, or manifests in CSV or JSON Lines.",
    ),
]
Output = Annotated[
    Path,
    Option(
        "--output",
        "-o",
        callback=is_output,
        metavar="FILE",
        help="The results, one JSON line for each problem. A second run resumes from it.",
    ),
]
Domain = Annotated[
    Path | None,
    Option(callback=is_input, metavar="FILE", help="The domain of every PDDL problem."),
]
Plans = Annotated[
    Path | None, Option("--plans", "--plan-file", metavar="DIR", help="Keep the plans here.")
]
Certificates = Annotated[
    Path | None,
    Option("--certificates", "--certificate", metavar="DIR", help="Keep a proof of each answer."),
]
Csv = Annotated[
    Path | None, Option(callback=is_output, metavar="FILE", help="Also write the results as CSV.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the cluster of this Dask scheduler.")
]


@options.bounds
@options.objective
@options.engine
@options.encoding
@options.checks
@options.limits
def batch(
    paths: Paths,
    output: Output,
    *,
    domain: Domain = None,
    plans: Plans = None,
    certificates: Certificates = None,
    proof: options.Proof = Proof.AUTO,
    scheduler: Scheduler = None,
    csv: Csv = None,
    html: options.Html = None,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Solve or grade many problems; run it again to resume.

    The limits hold for each problem, and --jobs problems run at once.
    """
    with _progress_bar() as progress:
        summary = satplan.run_batch(
            *paths,
            output=output,
            domain=domain,
            plans=plans,
            certificates=certificates,
            proof=proof,
            scheduler=scheduler,
            progress=progress,
            **given,
        )
    if csv:
        satplan.export_csv(output, csv)
    if html:
        from satplan.render.batch_page import write_batch_page

        write_batch_page(satplan.read_rows(output), html)
    answer(summary, describe_batch, as_json)
    return Exit.NO if summary.total.missed else Exit.YES


@contextmanager
def _progress_bar() -> Iterator[Callable[[BatchSummary, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left  {task.description}"),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=3600,
    ) as bar:
        line = bar.add_task("finding the problems", total=None)

        def update(summary: BatchSummary, total: int) -> None:
            done = summary.total.problems
            if done == summary.resumed:  # an earlier run's rows say nothing of the speed
                bar.reset(line, completed=done)
            bar.update(line, total=total, completed=done, description=describe_tally(summary.total))

        yield update
