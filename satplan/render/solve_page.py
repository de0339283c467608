"""The page of one result, which steps through its plan."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from satplan.commands import files_among
from satplan.commands.check import check
from satplan.commands.explain import explain
from satplan.errors import TooLargeToGround
from satplan.explanation import Explanation
from satplan.frontends.load import Source, path_of
from satplan.problem import Problem
from satplan.render import solve
from satplan.render.explain import amounts, collapsed, why_then
from satplan.render.pages import write_page
from satplan.render.schedule import bars
from satplan.render.text import Repeat, repeats
from satplan.render.towers import places, towers
from satplan.results import Result, Status
from satplan.results.words import action_noun
from satplan.runtime.files import guard


def write_html(result: Result, path: str | Path, *problem: Source, **limits: Any) -> None:
    """Write the page of a result that `solve` gave for `problem`, to step through its plan.

    This explains the plan and checks the result's certificate, each within the limits.
    """
    guard([(path, "page")], files_among(problem))
    explanation = verdict = None
    if result.schedule is not None:
        epsilon = result.query.epsilon
        explanation = explain(*problem, plan=result.schedule, epsilon=epsilon, **limits)
    elif result.plan is not None:
        try:
            explanation = explain(*problem, plan=result.plan, **limits)
        except TooLargeToGround as refusal:
            explanation = Explanation(Status.UNKNOWN, message=f"the task is {refusal.cause}")
    if result.certificate is not None and Path(result.certificate).is_file():
        verdict = check(*problem, certificate=result.certificate, **limits)
    explained = explanation.steps if explanation and explanation.valid else []
    start = towers(result.initial_state or []) if result.kind == "blocks" else None
    if start is None and not result.initial_board:
        steps = collapsed(explained)
    else:  # every move is drawn
        steps = [(Repeat(at, [step.action]), step) for at, step in enumerate(explained, 1)]
    parallel = result.steps or []
    walk: dict[str, Any] = {
        "initial": result.initial_state,
        "changes": [(step.added, step.deleted) for _, step in steps],
        "stops": [0, *(repeat.last for repeat, _ in steps)],
        "blocks": None if start is None else places(start, result.plan or []),
        "boards": result.initial_board and [result.initial_board, *(s.board for _, s in steps)],
    }
    write_page(
        path,
        "result.html",
        result=result,
        name=", ".join(map(_name, problem)),
        noun=action_noun(result.kind),
        words=solve,
        explanation=explanation,
        steps=steps,
        shows_costs=any(step.cost != 1 for step in explained) or result.cost != result.length,
        parallel_ends=[0, *accumulate(map(len, parallel))],
        parallel=repeats(["  ".join(step) for step in parallel]),
        repeats=repeats,
        amounts=amounts,
        walk=walk,
        verdict=verdict,
        bars=bars(result.schedule or []),
        critical={event.step for event in explanation.critical_path} if explanation else (),
        why_then=why_then,
    )


def _name(source: Source) -> str:
    return source.name if isinstance(source, Problem) else Path(path_of(source) or "a problem").name
