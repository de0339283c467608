"""The page of one result: its plan to step through, or why there is none."""

from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from satplan import tuning
from satplan.commands import Request, files_among
from satplan.commands.check import check
from satplan.commands.explain import explain
from satplan.errors import InputError, TooLargeToGround
from satplan.explanation import ExplainedStep, Explanation
from satplan.explanation.trace import Change, Trace
from satplan.frontends.load import Source, path_of
from satplan.model.calls import split_call
from satplan.options import CONDITIONS
from satplan.problem import Problem
from satplan.render import explain as explain_words
from satplan.render import solve
from satplan.render.pages import write_page
from satplan.render.schedule import bars
from satplan.render.text import Repeat, repeats
from satplan.render.towers import places, towers
from satplan.results import Attempt, Result, Status
from satplan.results.words import action_noun
from satplan.runtime.files import guard
from satplan.runtime.workers.supervise import run_limited

_NO = (Status.NO_PLAN, Status.UNSOLVABLE)


def write_html(result: Result, path: str | Path, *problem: Source, **limits: Any) -> None:
    """Write the page of a result that `solve` gave for `problem`, to step through its plan.

    This explains the answer and checks the result's certificate, each within the limits.
    """
    guard([(path, "page")], files_among(problem))
    plan = [] if result.schedule is not None else result.plan or []
    legs = list(repeats(plan))
    if result.kind == "blocks" or result.initial_board:  # every move is drawn
        legs = [Repeat(at, [action]) for at, action in enumerate(plan, 1)]
    trace, untraced = _trace(result, problem, legs, limits)
    result = replace(result, kind=result.kind or trace.kind)
    explanation = _explanation(result, problem, limits)
    steps = explanation.steps if explanation.valid else []
    if len(legs) < len(steps):
        steps = [step for _, step in explain_words.collapsed(steps)]
    verdict = None
    if result.certificate is not None and Path(result.certificate).is_file():
        verdict = check(*problem, certificate=result.certificate, **limits)
    parallel = result.steps or []
    write_page(
        path,
        "result.html",
        result=result,
        name=", ".join(map(_name, problem)),
        noun=action_noun(result.kind),
        words=solve,
        explain_words=explain_words,
        explanation=explanation,
        why_not=_why_not(explanation) if result.status in _NO else None,
        legs=legs,
        prices=solve.prices(result, [leg.last for leg in legs] or None),
        steps=steps,
        goal=trace.goal,
        untraced=untraced,
        walk=_walk(result, trace, legs, steps),
        parallel_ends=[0, *accumulate(map(len, parallel))],
        parallel=repeats(["  ".join(step) for step in parallel]),
        repeats=repeats,
        series=_series(result.attempts),
        are_attempts_cut=len(result.attempts) >= tuning.ATTEMPTS_KEPT,
        verdict=verdict,
        bars=bars(result.schedule or []),
        critical={event.step for event in explanation.critical_path},
    )


def _trace(
    result: Result, problem: tuple[Source, ...], legs: list[Repeat], limits: dict[str, Any]
) -> tuple[Trace, str | None]:
    """And the limit that cut it short, if one did."""
    bare = Trace(result.initial_state or [], boards=[result.initial_board])
    if result.status is Status.ERROR or not problem:
        return bare, "the problem was not read"
    request = Request.of(problem, limits)
    seconds = request.limits.time_limit and max(request.limits.time_limit, tuning.TRACE_SECONDS)
    arguments = request.problem, result.query, [[*leg.items] * leg.times for leg in legs]
    target = f"{Trace.__module__}:trace"
    outcome = run_limited(target, arguments, replace(request.limits, time_limit=seconds))
    return outcome.value or bare, outcome.message


def _explanation(
    result: Result, problem: tuple[Source, ...], limits: dict[str, Any]
) -> Explanation:
    """It can take far longer than the answer did, or for ever, so it always has a time limit."""
    question = vars(result.query)
    if result.plan is not None:
        question = {name: question[name] for name in (*CONDITIONS, "epsilon")}
        question["plan"] = result.schedule or result.plan
    if not problem or not (result.plan or result.status in _NO):
        return Explanation(Status.UNKNOWN)
    seconds = limits.get("time_limit") or tuning.EXPLAINING_SECONDS + 5 * result.seconds
    options: dict[str, Any] = question | limits | {"time_limit": seconds}
    try:
        return explain(*problem, **options)
    except InputError as refusal:
        subject = "the task is " * isinstance(refusal, TooLargeToGround)
        return Explanation(Status.UNKNOWN, message=subject + refusal.cause)


def _why_not(explanation: Explanation) -> list[str]:
    """What `explain` prints below its headline. The page draws the board itself."""
    lines = explain_words.describe(replace(explanation, initial_board=None))[1:]
    return lines if explanation.status in _NO else []


def _walk(
    result: Result, trace: Trace, legs: list[Repeat], steps: list[ExplainedStep]
) -> dict[str, Any]:
    """For walk.js. A timed plan has one stop besides the start, its end."""
    start, changes, stops = trace.start, trace.changes, [leg.last for leg in legs]

    def derived(facts: list[str] | None) -> list[str]:
        return [fact for fact in facts or () if split_call(fact)[0] in trace.derived]

    if result.schedule:
        before, after = set(start), set(result.final_state or ())
        unmet = [index for index, (_, is_met) in enumerate(trace.goal or ()) if not is_met]
        changes, stops = [Change(sorted(after - before), sorted(before - after), unmet)], [1]
    elif trace.derived and len(steps) == len(changes):  # only the ground task has them all
        start = start + derived(result.initial_state)
        changes = [
            Change(added + derived(step.added), deleted + derived(step.deleted), goals)
            for (added, deleted, goals), step in zip(changes, steps, strict=True)
        ]
    frames = places(towers(start), result.plan or []) if trace.kind == "blocks" else []
    return {
        "start": start,
        "met": [is_met for _, is_met in trace.goal or ()],
        "changes": changes,
        "stops": [0, *stops[: len(changes)]],
        "blocks": [list(frame.items()) for frame in frames],  # a key `__proto__` would be lost
        "boards": trace.boards if trace.boards[0] else [],
    }


def _series(attempts: list[Attempt]) -> dict[tuple[str, str, str], list[Attempt]]:
    """Horizons can be compared only within one strategy, engine and encoding."""
    series = defaultdict(list)
    for attempt in attempts:
        series[attempt.strategy, attempt.engine, attempt.encoding].append(attempt)
    return series


def _name(source: Source) -> str:
    return source.name if isinstance(source, Problem) else Path(path_of(source) or "a problem").name
