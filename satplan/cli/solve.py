"""`satplan solve`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

import satplan
from satplan.api.options import Source
from satplan.cli import options
from satplan.cli.outcome import Exit, answer
from satplan.cli.progress import live_line
from satplan.errors import InputError
from satplan.options import Proof
from satplan.render.solution import describe_progress, describe_result
from satplan.results import Result


@options.bounds
@options.objective
@options.engine
@options.encoding
@options.checks
@options.limits
def solve(
    problem: options.Problem,
    *,
    plan_file: options.PlanFile = None,
    certificate: options.Certificate = None,
    proof: options.Proof = Proof.AUTO,
    html: options.Html = None,
    as_json: options.AsJson = False,
    **given: Any,
) -> Exit:
    """Find the best plan within the bounds, or prove there is none."""
    if proof is not Proof.AUTO and certificate is None:
        raise InputError("--proof picks the kind of certificate, so it needs --certificate FILE")
    sources: Sequence[Source] = problem
    if html and not all(path.is_file() for path in problem):  # a pipe can be read only once
        sources = [satplan.load_problem(problem)]
    result, interrupted = _solve_watched(sources, certificate=certificate, proof=proof, **given)
    if plan_file and result.plan is not None:
        satplan.write_plan(result, plan_file)
    if html and not interrupted:
        limits = {name: given[name] for name in ("time_limit", "memory_limit")}
        with live_line(lambda: "writing the page"):
            satplan.write_html(result, html, *sources, **limits)
    code = answer(result, describe_result, as_json)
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
