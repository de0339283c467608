"""`satplan report`."""

from pathlib import Path

import click

from satplan.cli import options
from satplan.cli.outcome import Exit, show
from satplan.cli.paths import INPUT, OUTPUT


@options.command
@click.argument("results", type=INPUT)
@click.argument("other", type=INPUT, required=False)
@click.option(
    "--output",
    "-o",
    "--html",
    required=True,
    type=OUTPUT,
    metavar="FILE",
    help="The page to write.",
)
def report(results: Path, other: Path | None, output: Path) -> Exit:
    """Show a batch's results as a web page, or compare two runs.

    RESULTS and OTHER are files that 'satplan batch' wrote.
    """
    from satplan.batch.results_file import read_rows
    from satplan.render.batch_page import write_comparison_page

    runs = {str(path): read_rows(path) for path in (results, other) if path}
    write_comparison_page(runs, output)
    show([f"Wrote {output}."])
    return Exit.YES
