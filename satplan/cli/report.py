"""`satplan report`."""

from pathlib import Path
from typing import Annotated

import typer

from satplan.cli.outcome import Exit, show
from satplan.cli.paths import is_input, is_output


def report(
    results: Annotated[Path, typer.Argument(callback=is_input, help="What 'satplan batch' wrote.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            "--html",
            callback=is_output,
            metavar="FILE",
            help="The page to write.",
        ),
    ],
    other: Annotated[
        Path | None, typer.Argument(callback=is_input, help="A second run's results.")
    ] = None,
) -> Exit:
    """Show a batch's results as a web page, or compare two runs."""
    from satplan.batch.results_file import read_rows
    from satplan.render.batch_page import write_comparison_page

    runs = {str(path): read_rows(path) for path in (results, other) if path}
    write_comparison_page(runs, output)
    show([f"Wrote {output}."])
    return Exit.YES
