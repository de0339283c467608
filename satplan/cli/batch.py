"""`satplan batch` and `satplan report`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import satplan
from satplan.cli.console import Exit, answer, show
from satplan.cli.parameters import like
from satplan.options import declared
from satplan.render.batch import describe_batch, describe_comparison, describe_totals
from satplan.results.batch import BatchSummary
from satplan.results.comparison import Comparison
from satplan.runtime.files import guard

_GROUP_BY = declared(satplan.run_batch)["group_by"].option
_PATHS = typer.Argument(
    metavar="PATH", help="Problems, folders, globs, or manifests in CSV or JSON Lines."
)


@like(satplan.run_batch, _PATHS)
def batch(paths: list[Path], as_json: bool, **given: Any) -> Exit:
    """Solve or grade many problems; run it again to resume.

    The limits hold for each problem, and --jobs problems run at once.
    """
    with _progress_bar() as progress:
        summary = satplan.run_batch(*paths, progress=progress, **given)
    answer(summary, describe_batch, as_json)
    return Exit.NO if summary.total.missed else Exit.YES


def report(
    results: Annotated[
        list[Path], typer.Argument(help="The results file of each 'satplan batch' run.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", "--html", metavar="FILE", help="The page to write."),
    ] = None,
    group_by: Annotated[str | None, typer.Option(metavar="LABEL", help=_GROUP_BY.help)] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> Exit:
    """Summarise or compare batches' results, also as a web page."""
    guard([(output, "page")] if output else [], results)
    runs = {str(path): list(satplan.read_rows(path)) for path in results}
    comparison = Comparison(runs, group_by)
    if output:
        satplan.write_comparison_page(runs, output, group_by)
    if as_json:
        keys = ("summaries", "settings", "differences")
        typer.echo(satplan.to_json({key: getattr(comparison, key) for key in keys}))
    else:
        show([*describe_comparison(comparison), *["", f"Wrote {output}."] * bool(output)])
    return Exit.YES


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
            words = describe_totals(summary.total)
            bar.update(line, total=total, completed=done, description=words)

        yield update
