"""`satplan plans`."""

from typing import Annotated, Any

from typer import Option

import satplan
from satplan.cli import options
from satplan.cli.outcome import Exit, emit, exit_code, show
from satplan.cli.progress import live_line
from satplan.render.ranked_plan import describe_ending, describe_ranked_plan, listing_to_json

DEFAULT_LIMIT = 10


@options.bounds
@options.objective
@options.engine
@options.limits
def plans(
    problem: options.Problem,
    *,
    limit: Annotated[
        int | None,
        Option(
            "--limit",
            "-n",
            metavar="N",
            help=f"List at most N plans. Default: all within a bound, else {DEFAULT_LIMIT}.",
        ),
    ] = None,
    optimal: Annotated[bool, Option("--optimal", help="List only the best plans.")] = False,
    unordered: Annotated[
        bool, Option("--unordered", help="List one plan for each set of reorderings.")
    ] = False,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """List distinct plans, best first."""
    has_length = given["exactly"] is not None or given["at_most"] is not None
    has_optimum = optimal and given["objective"] != "none"
    if limit is None and not (has_length or has_optimum or given["max_cost"] is not None):
        limit = DEFAULT_LIMIT
    listing = satplan.plans(
        *problem, limit=limit, optimal=optimal, unordered=unordered, must_end=as_json, **given
    )
    with listing:
        if as_json:
            with live_line():
                text = listing_to_json(listing)
            emit(text)
        else:
            listed = 0
            for plan in listing:
                listed = plan.rank
                show(describe_ranked_plan(plan, listing.state.kind))
            show(describe_ending(listed, listing.state, unordered))
    return exit_code(listing.state)
