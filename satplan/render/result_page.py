"""The web page of one result, on which a reader steps through the plan."""

from pathlib import Path
from typing import Unpack

from satplan.api.check import check
from satplan.api.explain import explain
from satplan.api.options import LimitOptions, Source
from satplan.model.problem import Problem
from satplan.render import solution
from satplan.render.html import write_page
from satplan.render.text import action_noun
from satplan.render.towers import places, towers
from satplan.results import Result


def write_html(
    result: Result, path: str | Path, *problem: Source, **limits: Unpack[LimitOptions]
) -> None:
    """Write the page of a result that `solve` gave for `problem`.

    This explains the plan and checks the result's certificate, each within the limits.
    """
    explanation = verdict = None
    if result.plan is not None:
        explanation = explain(*problem, plan=result.plan, **limits)
    if result.certificate is not None and Path(result.certificate).is_file():
        verdict = check(*problem, certificate=result.certificate, **limits)
    steps = explanation.steps if explanation and explanation.valid else None
    walk: dict[str, object] = {
        "initial": result.initial_state,
        "changes": [(step.added, step.deleted) for step in steps or []],
        "blocks": None,
    }
    if result.kind == "blocks":
        walk["blocks"] = places(towers(result.initial_state or []), result.plan or [])
    write_page(
        path,
        "result.html",
        result=result,
        name=", ".join(p.name if isinstance(p, Problem) else Path(p).name for p in problem),
        noun=action_noun(result.kind),
        words=solution,
        explanation=explanation,
        steps=steps,
        walk=walk,
        verdict=verdict,
    )
