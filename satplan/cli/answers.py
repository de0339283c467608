"""The commands about one problem that also write files, or print as they go."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer

import satplan
from satplan.cli.console import Exit, answer, complain, exit_code, live_line, show
from satplan.cli.parameters import like
from satplan.frontends.load import Source
from satplan.options import Objective, Option
from satplan.render.solve import describe, describe_as_popf, describe_progress
from satplan.results import Result, Status

DEFAULT_LIMIT = 10
"""Of a listing that no bound ends."""

PlanFile = Annotated[Path | None, Option("Write the plan, one action per line.", writes="plan")]
Page = Annotated[Path | None, Option("Write the answer as a web page.", writes="page")]
AsPopf = Annotated[bool, Option("Print the plan as POPF does, for PlanSys2 and ROSPlan.")]


@like(satplan.solve)
def solve(
    problem: list[Path],
    as_json: bool,
    plan_file: PlanFile = None,
    html: Page = None,
    popf: AsPopf = False,
    **given: Any,
) -> Exit:
    if popf and as_json:
        raise typer.BadParameter("--popf contradicts --json")
    sources: Sequence[Source] = problem
    if html and not all(path.is_file() for path in problem):  # a pipe can be read only once
        sources = [satplan.load_problem(problem)]
    result, interrupted = _solve_watched(sources, **given)
    if plan_file and result.plan is not None:
        satplan.write_plan(result, plan_file)
    if html:
        limits = {name: given.get(name) for name in ("time_limit", "memory_limit")}
        try:
            with live_line(lambda: "writing the page"):
                satplan.write_html(result, html, *sources, **limits)
        except KeyboardInterrupt:  # explaining can take long, and must not cost the answer
            interrupted = True
            complain(f"{html}: interrupted, so the page was not written", as_json=False)
    code = answer(result, describe_as_popf if popf else describe, as_json)
    return Exit.INTERRUPTED if interrupted else code


def _solve_watched(sources: Sequence[Source], **given: Any) -> tuple[Result, bool]:
    """The result, and whether Ctrl-C cut it short. That must not lose the best plan so far."""
    latest: deque[Result] = deque(maxlen=1)
    start = monotonic()
    try:
        with live_line(lambda: describe_progress(latest[0]) if latest else "working"):
            return satplan.solve(*sources, progress=latest.append, **given), False
    except KeyboardInterrupt:
        if not latest or latest[0].plan is None:
            raise
        return replace(latest[0], message="interrupted", seconds=monotonic() - start), True


@like(satplan.plans)
def plans(problem: list[Path], as_json: bool, **given: Any) -> Exit:
    """List plans, best first: 10, or all if there is a bound."""
    from satplan.render.plans import describe_ending, describe_ranked_plan, listing_to_json

    has_optimum = given.get("optimal") and given.get("objective") != Objective.NONE
    if not (has_optimum or given.keys() & {"exactly", "at_most", "max_cost", "exact_cost"}):
        given.setdefault("limit", DEFAULT_LIMIT)
    with satplan.plans(*problem, must_end=as_json, **given) as listing:
        if as_json:
            with live_line():
                text = listing_to_json(listing)
            typer.echo(text)
        else:
            listed = 0
            for plan in listing:
                listed = plan.rank
                show(describe_ranked_plan(plan, listing.state.kind))
            show(describe_ending(listed, listing.state, "unordered" in given))
    return exit_code(listing.state)


@like(satplan.encode)
def encode(problem: list[Path], as_json: bool, output: Path, **given: Any) -> Exit:
    from satplan.render.encode import describe

    with live_line():
        encoded = satplan.encode(*problem, output=output, **given)
    if encoded.path and not output.is_file():  # a solver may be reading standard output
        return Exit.YES
    return answer(encoded, describe, as_json)


@like(satplan.decode)
def decode(problem: list[Path], as_json: bool, plan_file: PlanFile = None, **given: Any) -> Exit:
    from satplan.render.validate import describe_decoded

    validation = satplan.decode(*problem, **given)
    if plan_file and validation.valid:
        satplan.write_plan(Result(Status.FEASIBLE, validation.plan, validation.cost), plan_file)
    return answer(validation, describe_decoded, as_json)
