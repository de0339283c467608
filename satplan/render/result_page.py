"""The web page of one result, on which a reader steps through the plan."""

from pathlib import Path
from typing import Any

from satplan.commands import files_among
from satplan.commands.check import check
from satplan.commands.explain import explain
from satplan.frontends.load import Source, path_of
from satplan.problem import Problem
from satplan.render import solve
from satplan.render.html import write_page
from satplan.render.towers import places, towers
from satplan.results import Result
from satplan.results.words import action_noun
from satplan.runtime.outputs import guard


def write_html(result: Result, path: str | Path, *problem: Source, **limits: Any) -> None:
    """Write the page of a result that `solve` gave for `problem`.

    This explains the plan and checks the result's certificate, each within the limits.
    """
    guard([(path, "page")], files_among(problem))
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
        name=", ".join(map(_name, problem)),
        noun=action_noun(result.kind),
        words=solve,
        explanation=explanation,
        steps=steps,
        walk=walk,
        verdict=verdict,
    )


def _name(source: Source) -> str:
    return source.name if isinstance(source, Problem) else Path(path_of(source) or "a problem").name
